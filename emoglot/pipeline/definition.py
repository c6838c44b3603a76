"""What a pipeline is: its definition, and the files that it names."""

import hashlib
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal, get_args

import msgspec

from emoglot.errors import ModelError
from emoglot.hub.reference import ModelRef

StageName = Literal["translate", "embed", "classify"]
STAGES: tuple[StageName, ...] = get_args(StageName)

DEFINITION_FILE = "pipeline.json"
FORMAT = 1
LEARNED_HEAD = "learned"  # the last side head, with the labels that only an adaptation gives
TRANSLATOR_FOLDER = "translator"  # where the files of a translator that is not on the hub lie

# `logits` is for a classifier whose head cannot be lifted off: the whole model is the encoder.
Pooling = Literal["cls", "mean", "mean_max", "pooler", "last_token", "logits"]
Activation = Literal["softmax", "sigmoid"]


class _Record(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class TranslatorSpec(_Record, frozen=True):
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


class EncoderSpec(_Record, frozen=True):
    model: ModelRef
    pooling: Pooling
    max_tokens: int  # of one window, special tokens included
    preprocessing: str = "none"
    adapter: str | None = None  # a name in `files`
    # Run the encoder without its adapter as well: a vector is then the frozen one, then the tuned.
    with_frozen: bool = False


class TrainedHeadSpec(_Record, frozen=True, tag_field="kind", tag="trained"):
    """A head made by `emoglot train`. Its thresholds are in its file."""

    file: str = "head.safetensors"
    bags: str | None = None  # a file of n-gram models, which several heads may share

    @property
    def files(self) -> list[str]:
        return [self.file, self.bags] if self.bags else [self.file]


class ClassifierHeadSpec(_Record, frozen=True, tag_field="kind", tag="classifier"):
    """The classification layers of the encoder's own Hugging Face checkpoint."""

    activation: Activation
    threshold: float = 0.5  # for sigmoid; under softmax the highest score wins


class SideHead(_Record, frozen=True):
    """A further head on the same vectors. Its weights are in each route's trained head's file."""

    name: str
    labels: tuple[str, ...]
    activation: Activation

    @property
    def score_names(self) -> list[str]:
        """Each label as results name it: `sentiment_negative` under softmax, else `hope`."""
        prefix = f"{self.name}_" if self.activation == "softmax" else ""
        return [prefix + label for label in self.labels]


class AdaptationSpec(_Record, frozen=True):
    """A layer after the heads, from `emoglot adapt`. It decides the labels in `thresholds`."""

    base: str  # the name of the pipeline that it started from
    posts: int  # the distinct texts that it was fitted on
    model_labelled: bool
    thresholds: dict[str, float]
    file: str = "adaptation.safetensors"


class Route(_Record, frozen=True):
    """An encoder, and the head that reads its vectors."""

    encoder: EncoderSpec
    head: TrainedHeadSpec | ClassifierHeadSpec


class Definition(_Record, frozen=True, kw_only=True):
    """The contents of pipeline.json. It holds no local path."""

    format: int = FORMAT
    name: str
    labels: tuple[str, ...]
    intensities: bool = False
    side_heads: tuple[SideHead, ...] = ()
    languages: tuple[str, ...] | None = None  # what the models cover; None when unknown
    translator: TranslatorSpec | None = None
    encoder: EncoderSpec
    head: TrainedHeadSpec | ClassifierHeadSpec
    # Languages with models of their own. Every other text goes to `encoder` and `head`.
    routes: dict[str, Route] = {}
    adaptation: AdaptationSpec | None = None
    files: dict[str, str] = {}  # relative name -> sha256, for each file that is not on the hub

    def __post_init__(self) -> None:
        for name in self.files:
            path = PurePosixPath(name)
            if path.is_absolute() or ".." in path.parts:
                raise ValueError(f"the file {name} is outside the pipeline's folder")

    @property
    def score_names(self) -> list[str]:
        """The name of each of a post's scores, in order."""
        return [*self.labels, *(name for head in self.side_heads for name in head.score_names)]

    def unadapted(self) -> Definition:
        side_heads = tuple(head for head in self.side_heads if head.name != LEARNED_HEAD)
        return msgspec.structs.replace(self, side_heads=side_heads, adaptation=None)

    def all_routes(self) -> dict[str | None, Route]:
        """Return the main route under None, then the others in a fixed order."""
        main = Route(self.encoder, self.head)
        return {None: main, **{code: self.routes[code] for code in sorted(self.routes)}}

    def named_files(self) -> set[str]:
        """Return the files that the models are known to need."""
        names = {self.adaptation.file} if self.adaptation else set()
        if self.translator and self.translator.revision is None:
            names.add(f"{self.translator.name}/config.json")
        for route in self.all_routes().values():
            if route.encoder.model.revision is None:
                names.add(f"{route.encoder.model.name}/config.json")
            if route.encoder.adapter:
                names.add(route.encoder.adapter)
            if isinstance(route.head, TrainedHeadSpec):
                names.update(route.head.files)
        return names


class Pipeline(msgspec.Struct, frozen=True):
    """A definition, and where each of its files lies on this machine."""

    definition: Definition
    paths: Mapping[str, Path]


def hash_files(paths: Mapping[str, Path]) -> dict[str, str]:
    """Return the value of `Definition.files` for these files."""
    hashes = {}
    for name, path in sorted(paths.items()):
        try:
            with path.open("rb") as file:
                hashes[name] = hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            raise ModelError(
                f"The pipeline's file {path} cannot be read: {error.strerror}."
            ) from None
    return hashes


def write_definition(folder: Path, definition: Definition, name: str = DEFINITION_FILE) -> None:
    """Write a definition into a folder that holds each of `definition.files`."""
    text = msgspec.json.format(msgspec.json.encode(definition), indent=2)
    (folder / name).write_bytes(text + b"\n")
