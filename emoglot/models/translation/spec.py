"""The translator of a pipeline, as its definition records it."""

from typing import Literal

import msgspec

Family = Literal["nllb", "m2m100", "marian", "madlad", "t5"]

# Where a definition's files hold a translator that is not on the hub.
FOLDER = "translator"


class TranslatorSpec(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A translator and its use. Without a revision, its files are the pipeline's own."""

    name: str
    family: Family
    target: str
    revision: str | None = None
    only_unknown: bool = False  # leave alone the languages that the classifier knows
    max_new_tokens: int = 200  # for one sentence
