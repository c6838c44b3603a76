"""What each family of translators expects, read from its own tokenizer. Runs as a conversion."""

import re
import shutil
from pathlib import Path
from typing import Any

import msgspec
import transformers

from emoglot.errors import ModelError
from emoglot.hub.checkpoints import load_hub_tokenizer
from emoglot.languages.codes import language_name
from emoglot.translate import vocabulary
from emoglot.translate.model_codes import code_language
from emoglot.translate.vocabulary import Family, Manifest, Prompt

_NLLB_CODE = re.compile(r"[a-z]{3}_[A-Z][a-z]{3}")
_MADLAD_CODE = re.compile(r"<2([a-z]{2,3}(?:[-_][A-Za-z]+)*)>")
_T5_PAIR = re.compile(r"translation_(\w+)_to_(\w+)")

Frames = dict[str, Prompt]


def export_vocabulary(target: Path, source: str) -> None:
    """Write the manifest, and the tokenizer in a form that loads without transformers."""
    config = transformers.AutoConfig.from_pretrained(source, trust_remote_code=False)
    if config.model_type not in ("m2m_100", "marian", "t5", "mt5"):
        raise ModelError(
            f"The translator is a {config.model_type} model. "
            "Name an NLLB, M2M100, Marian, MADLAD or T5 model."
        )
    tokenizer = load_hub_tokenizer(Path(source))
    tokens = tokenizer.get_vocab()

    family: Family
    if config.model_type == "marian":
        family, (sources, targets) = "marian", _marian(tokenizer)
    elif config.model_type == "m2m_100" and hasattr(tokenizer, "get_lang_id"):
        codes = {code: tokenizer.get_lang_id(code) for code in tokenizer.lang_code_to_id}
        family, (sources, targets) = "m2m100", _forced(tokenizer, codes, config.vocab_size)
    elif config.model_type == "m2m_100":
        codes = {token: i for token, i in tokens.items() if _NLLB_CODE.fullmatch(token)}
        family, (sources, targets) = "nllb", _forced(tokenizer, codes, config.vocab_size)
    elif named := [found[1] for token in tokens if (found := _MADLAD_CODE.fullmatch(token))]:
        family, (sources, targets) = "madlad", _madlad(tokenizer, named)
    else:
        family, (sources, targets) = "t5", _t5(config)
    if family != "t5" and not any(map(code_language, targets)):
        raise ModelError(
            "The translator's tokenizer names no target language. Save the model's own tokenizer "
            "beside it; for a Marian model, set target_lang in tokenizer_config.json."
        )

    asking = [i for frame in targets.values() for i in frame.before[-1:] + frame.start]
    manifest = Manifest(
        family=family,
        sources=sources,
        targets=targets,
        end=tokenizer.eos_token_id,
        unknown=tokenizer.unk_token_id,
        controls=sorted({*tokenizer.all_special_ids, *asking}),
        max_positions=getattr(config, "max_position_embeddings", 512),
    )
    if family in ("marian", "m2m100"):
        files = tokenizer.spm_files if family == "marian" else [tokenizer.spm_file] * 2
        shutil.copyfile(files[0], target / vocabulary.SOURCE_PIECES)
        shutil.copyfile(files[1], target / vocabulary.TARGET_PIECES)
        manifest.source_ids = tokenizer.encoder
        manifest.target_ids = getattr(tokenizer, "target_encoder", None)
    else:
        backend = tokenizer.backend_tokenizer
        backend.no_truncation()
        backend.no_padding()
        backend.save(str(target / vocabulary.TOKENIZER_FILE), pretty=False)
    (target / vocabulary.MANIFEST_FILE).write_bytes(msgspec.json.encode(manifest))


def _forced(tokenizer: Any, codes: dict[str, int], size: int) -> tuple[Frames, Frames]:
    """NLLB and M2M100: the tokenizer marks the source, and the output's first token is forced."""
    sources, targets = {}, {}
    for code, token in codes.items():
        if token < size:
            tokenizer.src_lang = code
            sources[code] = Prompt(tuple(tokenizer.prefix_tokens), tuple(tokenizer.suffix_tokens))
            targets[code] = Prompt(start=(token,))
    return sources, targets


def _marian(tokenizer: Any) -> tuple[Frames, Frames]:
    """One pair, or a family of languages. With several targets, input starts with `>>code<<`."""
    tagged = {
        token[2:-2]: Prompt(before=(tokenizer.encoder[token],))
        for token in tokenizer.encoder
        if re.fullmatch(r">>\w+<<", token)
    }
    ending = Prompt(after=(tokenizer.eos_token_id,))
    return (
        dict.fromkeys(_listed(tokenizer.source_lang), ending),
        tagged or dict.fromkeys(_listed(tokenizer.target_lang)[:1], Prompt()),
    )


def _listed(languages: str | None) -> list[str]:
    """Split "de+nl" into codes. A family, such as "roa" or "ROMANCE", gives none."""
    codes = (languages or "").split("+")
    found = [code_language(code) for code in codes]
    groups = ("languages", "pidgins")
    return codes if all(f and not language_name(f).endswith(groups) for f in found) else []


def _madlad(tokenizer: Any, codes: list[str]) -> tuple[Frames, Frames]:
    """The input starts with `<2code>`. The source is not named, but must be one of those."""
    targets = {}
    for code in codes:
        ids = tuple(tokenizer(f"<2{code}>", add_special_tokens=False)["input_ids"])
        if ids[-1] == tokenizer.convert_tokens_to_ids(f"<2{code}>"):
            targets[code] = Prompt(before=ids)
    return dict.fromkeys(targets, Prompt(after=(tokenizer.eos_token_id,))), targets


def _t5(config: Any) -> tuple[Frames, Frames]:
    """The first T5 knows only the pairs in its config. Flan copied that list but is not bound."""
    tasks = (getattr(config, "task_specific_params", None) or {}) if not config.is_gated_act else {}
    pairs = [found for task in tasks if (found := _T5_PAIR.fullmatch(task))]
    return {pair[1]: Prompt() for pair in pairs}, {pair[2]: Prompt() for pair in pairs}
