"""The translator of a pipeline, as its definition records it."""

from typing import Annotated

import msgspec

from emoglot.hub.reference import ModelRef

# Where a definition's files hold a translator that is not on the hub.
FOLDER = "translator"


class TranslatorSpec(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A translator and its use. Without a revision, its files are the pipeline's own."""

    name: str
    target: str
    revision: str | None = None
    only_unknown: bool = False  # leave alone the languages that the classifier knows
    max_new_tokens: Annotated[int, msgspec.Meta(ge=16)] = 200  # for one sentence
    # A sentence and its translation must be at least this alike. At 0, no encoder is loaded.
    min_cosine: Annotated[float, msgspec.Meta(ge=0, lt=1)] = 0.3

    @property
    def model(self) -> ModelRef:
        return ModelRef(self.name, self.revision)
