"""The identifier's table of n-gram probabilities: py3langid's columns, and ours from posts.

py3langid learned 139 languages from edited prose. Our columns add four languages that it lacks,
and the online spelling of others. Both kinds are probabilities of the same n-grams, so a language
with an added column has no advantage over one without.
"""

import hashlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from py3langid.langid import MODEL_FILE, LanguageIdentifier

from emoglot.hub.conversion import converted
from emoglot.languages.codes import normalise_language
from emoglot.languages.features import Automaton

COUNTS_FILE = Path(__file__).parents[1] / "weights" / "languages" / "counts.npz"
COUNT_STEPS = 8  # a count is stored as round(COUNT_STEPS * log1p(count))
COST_STEPS = 12  # a cost is stored as round(COST_STEPS * -log(probability))

_VERSION = 1
_SMOOTHING = 0.02
_PROSE_SHARE = 0.2  # the weight, in an added column, of py3langid's column for the language
_KIN = {"arq": "ary", "su": "id", "ti": "am"}  # whose column is used where py3langid has none


class NgramCosts(NamedTuple):
    automaton: Automaton
    costs: NDArray[np.uint8]  # (n-grams, columns)
    languages: list[str]  # of each column, sorted; a language may have several columns


def load_table() -> NgramCosts:
    """Memory-map the table from the cache, so that it loads at once and processes share it."""
    identity = [_VERSION, hashlib.sha256(COUNTS_FILE.read_bytes()).hexdigest()]
    folder = converted(f"{__name__}:build_table", identity, dict)
    *automaton, costs, languages = (
        np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))
        for name in (*Automaton._fields, "costs", "languages")
    )
    return NgramCosts(Automaton(*automaton), costs, languages.tolist())


def read_py3langid() -> tuple[Automaton, NDArray[np.float16], list[str | None]]:
    """Return py3langid's automaton, its log probabilities and the language of each column."""
    model = LanguageIdentifier.from_model_file(MODEL_FILE)
    automaton = Automaton(
        np.asarray(model.tk_nextmove, np.uint32),
        np.asarray(model.tk_row, np.uint32) * np.uint32(256),
        np.asarray(model.tk_output, np.int32),
    )
    return automaton, model.nb_ptc, [normalise_language(code) for code in model.nb_classes]


def build_table(folder: Path) -> None:
    automaton, prose, codes = read_py3langid()
    columns = [(code, _costs(prose[:, i])) for i, code in enumerate(codes) if code]
    with np.load(COUNTS_FILE) as counted:
        for name, stored in counted.items():
            counts = np.expm1(stored / COUNT_STEPS) + _SMOOTHING
            shares = counts / counts.sum()
            if (kin := _KIN.get(name, name)) in codes:
                edited = np.exp(prose[:, codes.index(kin)], dtype=np.float64)
                shares += _PROSE_SHARE * (edited - shares)
            columns.append((name.partition("-")[0], _costs(np.log(shares))))
    languages, costs = zip(*sorted(columns, key=lambda column: column[0]), strict=True)
    arrays = automaton._asdict() | {"costs": np.stack(costs, axis=1), "languages": languages}
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", np.asarray(array))


def _costs(log_shares: NDArray[np.floating]) -> NDArray[np.uint8]:
    steps = np.rint(log_shares.astype(np.float32) * -COST_STEPS)
    return np.asarray(steps.clip(0, 255), np.uint8)
