"""A reference to a model that holds no local path, so that any machine can follow it."""

import hashlib
from collections.abc import Mapping

import msgspec


class ModelRef(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A hub model at a commit or, with no revision, a folder among the pipeline's own files."""

    name: str
    revision: str | None = None

    def __str__(self) -> str:
        return f"{self.name}@{self.revision}" if self.revision else self.name

    def own_files(self, files: Mapping[str, str]) -> dict[str, str]:
        """Pick this model's entries, named relative to its folder, from a pipeline's files."""
        if self.revision is not None:
            return {}
        prefix = f"{self.name}/"
        return {n.removeprefix(prefix): v for n, v in sorted(files.items()) if n.startswith(prefix)}

    def identity(self, files: Mapping[str, str]) -> object:
        """Return a JSON value that changes when the model does, given a pipeline's file hashes."""
        return self.own_files(files) if self.revision is None else [self.name, self.revision]


def digest(identity: object) -> str:
    """Hash a JSON value, whatever the order of its keys."""
    return hashlib.sha256(msgspec.json.encode(identity, order="deterministic")).hexdigest()
