"""What a pipeline is: its definition, the files it names, and each stage's fingerprint."""

import hashlib
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Literal, get_args

import msgspec

from emoglot.errors import ModelError
from emoglot.hub.reference import ModelRef
from emoglot.pipeline.translator_spec import TranslatorSpec

Stage = Literal["translate", "embed", "classify"]
STAGES: tuple[Stage, ...] = get_args(Stage)

DEFINITION_FILE = "pipeline.json"
FORMAT = 1

# Raise a stage's number whenever a change of code changes its output: stored results are then
# made again. `translate` covers models/prepare.py, language identification and translation.
CODE_VERSIONS: dict[Stage, int] = {"translate": 2, "embed": 1, "classify": 2}

# `logits` is for a classifier whose head cannot be lifted off: the whole model is the encoder.
Pooling = Literal["cls", "mean", "mean_max", "pooler", "last_token", "logits"]


class _Record(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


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

    activation: Literal["softmax", "sigmoid"]
    threshold: float = 0.5  # for sigmoid; under softmax the highest score wins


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
    languages: tuple[str, ...] | None = None  # what the models cover; None when unknown
    translator: TranslatorSpec | None = None
    encoder: EncoderSpec
    head: TrainedHeadSpec | ClassifierHeadSpec
    # Languages with models of their own. Every other text goes to `encoder` and `head`.
    routes: dict[str, Route] = {}
    files: dict[str, str] = {}  # relative name -> sha256, for each file that is not on the hub

    def __post_init__(self) -> None:
        for name in self.files:
            path = PurePosixPath(name)
            if path.is_absolute() or ".." in path.parts:
                raise ValueError(f"the file {name} is outside the pipeline's folder")

    def all_routes(self) -> dict[str | None, Route]:
        """Return the main route under None, then the others in a fixed order."""
        main = Route(self.encoder, self.head)
        return {None: main, **{code: self.routes[code] for code in sorted(self.routes)}}

    def named_files(self) -> set[str]:
        """Return the files that the models are known to need."""
        names = set()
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

    def fingerprint(self, stage: Stage) -> str:
        """Hash all that shapes a stage's output, earlier stages included, and nothing else."""
        routes = self.all_routes()
        own: object
        if stage == "translate":
            files = {n: h for n, h in self.files.items() if n.startswith("translator/")}
            own = [self.translator, files, self.languages and sorted(self.languages)]
        elif stage == "embed":
            encoders = [[code, self._encoder_identity(r.encoder)] for code, r in routes.items()]
            own = [self.fingerprint("translate"), encoders]
        else:
            heads = [
                [self.files[name] for name in r.head.files]
                if isinstance(r.head, TrainedHeadSpec)
                else r.head
                for r in routes.values()
            ]
            own = [self.fingerprint("embed"), heads, self.labels, self.intensities]
        return digest([stage, CODE_VERSIONS[stage], own])

    def _encoder_identity(self, spec: EncoderSpec) -> object:
        # Files count by their contents, so a renamed or copied pipeline keeps its results.
        return msgspec.structs.asdict(spec) | {
            "model": spec.model.identity(self.files),
            "adapter": spec.adapter and self.files[spec.adapter],
        }


class Pipeline(msgspec.Struct, frozen=True):
    """A definition, and where each of its files lies on this machine."""

    definition: Definition
    paths: Mapping[str, Path]


def digest(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="deterministic")).hexdigest()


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
