import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Annotated, Any

import msgspec
from anyio import to_thread
from fastapi import APIRouter, HTTPException, Query, Request
from pydantic import Field, create_model
from sqlalchemy import Engine
from starlette.datastructures import UploadFile

from emoglot import settings
from emoglot.corpus import Reader, ReadOptions
from emoglot.errors import ConflictError, InputError
from emoglot.records import MAX_UPLOAD_FILES, Upload
from emoglot_api.access import PRINTABLE, Body, Database, Id, IdempotencyKey, Name, Who
from emoglot_db import corpora, ingest
from emoglot_db.tokens import OPERATOR, Caller

router = APIRouter(prefix="/corpora", tags=["corpora"])

_Option = Annotated[str | None, Field(max_length=1000, pattern=PRINTABLE)]
_fields: dict[str, Any] = dict.fromkeys(ReadOptions.__struct_fields__, (_Option, None))
Options = create_model("ReadOptions", __base__=Body, **_fields)
OptionsQuery = Annotated[Options, Query()]  # type: ignore[valid-type]

# Described by hand, since FastAPI would take in a declared body before it checks the token.
_FILES = {"type": "array", "minItems": 1, "items": {"type": "string", "format": "binary"}}
_FORM = {"type": "object", "properties": {"file": _FILES}, "required": ["file"]}
_BODY = {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _FORM}}}}


class Import(Body):
    paths: Annotated[list[Name], Field(min_length=1, max_length=MAX_UPLOAD_FILES)]


@router.post("/{corpus_id}/posts", openapi_extra=_BODY)
async def upload_posts(
    corpus_id: Id,
    request: Request,
    who: Who,
    engine: Database,
    options: OptionsQuery,
    key: IdempotencyKey = None,
) -> Upload:
    """Append the posts of one or more files, in any format that emoglot reads, or none of them."""
    await to_thread.run_sync(_check, engine, who, corpus_id)
    reading = _read_options(options)
    if not request.headers.get("content-type", "").startswith("multipart/form-data"):
        raise HTTPException(415, "Send the files as a form, like `curl -F file=@posts.csv`.")
    async with request.form(max_files=MAX_UPLOAD_FILES) as form:
        files = [part for _, part in form.multi_items() if isinstance(part, UploadFile)]
        if not files or len(files) < len(form.multi_items()):
            raise InputError("The form should hold only files. Options go in the query string.")

        def store() -> Upload:
            with tempfile.TemporaryDirectory(prefix="emoglot-upload-") as folder:
                root = Path(folder).resolve()
                names = [_save(file, root) for file in files]
                return _append(engine, corpus_id, root, names, reading, key)

        return await to_thread.run_sync(store, limiter=request.app.state.long_requests)


@router.post("/{corpus_id}/imports")
async def import_posts(
    corpus_id: Id,
    new: Import,
    request: Request,
    who: Who,
    engine: Database,
    options: OptionsQuery,
    key: IdempotencyKey = None,
) -> Upload:
    """Append the posts of files or folders in the operator's import folder, or none of them."""
    await to_thread.run_sync(_check, engine, who, corpus_id)
    if (root := settings.import_folder()) is None:
        raise HTTPException(403, "This server has no import folder. Upload the files instead.")
    return await to_thread.run_sync(
        *(_append, engine, corpus_id, root, new.paths, _read_options(options), key),
        limiter=request.app.state.long_requests,
    )


def _check(engine: Engine, who: Caller, corpus_id: int) -> None:
    with engine.begin() as db:
        if corpora.get(db, who, corpus_id).owner == OPERATOR.owner:
            raise ConflictError(f"Corpus {corpus_id} mirrors the files of an `emoglot label`.")


def _read_options(options: Body) -> ReadOptions:
    try:
        return msgspec.convert(options.model_dump(exclude_none=True), ReadOptions, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(str(error)) from None


def _save(file: UploadFile, root: Path) -> str:
    """Write an uploaded file below the root, under as much of its name as stays there."""
    parts = [part for part in PurePosixPath(file.filename or "").parts if part.strip("/.")]
    name = "/".join(parts) or "upload"
    try:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        target = (root / name).open("xb")
    except (OSError, ValueError):
        raise InputError(f"The file name {name!r} is repeated or cannot be used.") from None
    with target:
        shutil.copyfileobj(file.file, target, 1 << 20)
    file.file.close()
    return name


def _append(
    engine: Engine,
    corpus_id: int,
    root: Path,
    names: Sequence[str],
    options: ReadOptions,
    key: str | None,
) -> Upload:
    with (
        ingest.appending(engine, corpus_id) as corpus,
        Reader(names, options, first_position=corpus.size, root=root) as reader,
    ):
        return corpus.append(reader, key)
