"""Read a folder that holds a pipeline.json."""

from pathlib import Path

import msgspec

from emoglot.errors import ModelError
from emoglot.pipeline.definition import DEFINITION_FILE, FORMAT, Definition, Pipeline, hash_files


class _Versioned(msgspec.Struct):
    format: int = FORMAT


def read_pipeline(folder: Path, name: str = DEFINITION_FILE) -> Pipeline:
    """Return a folder's pipeline, with each file hashed as it is now."""
    path = folder.absolute() / name
    try:
        text = path.read_text(encoding="utf-8-sig")
        if (found := msgspec.json.decode(text, type=_Versioned).format) != FORMAT:
            raise ModelError(
                f"{path} has format {found} and this emoglot reads format {FORMAT}. "
                "Use the version of emoglot that wrote it."
            )
        definition = msgspec.json.decode(text, type=Definition)
    except (OSError, ValueError, msgspec.DecodeError) as error:
        raise ModelError(f"{path} is not a pipeline's definition: {error}") from None

    if unlisted := sorted(definition.named_files() - definition.files.keys()):
        raise ModelError(f'{path} uses {", ".join(unlisted)}. List each under "files".')
    paths = {name: path.parent / name for name in definition.files}
    # A file that was swapped since training must never be answered from the old one's results.
    return Pipeline(msgspec.structs.replace(definition, files=hash_files(paths)), paths)
