from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import msgspec
from anyio import to_thread
from fastapi import APIRouter, HTTPException, Query, Request
from pydantic import Field, create_model
from sqlalchemy import Engine

from emoglot import settings
from emoglot.corpus import Reader, ReadOptions
from emoglot.corpus.inputs import Input
from emoglot.corpus.preview import preview
from emoglot.corpus.streams import section
from emoglot.errors import ConflictError, InputError
from emoglot.records import MAX_UPLOAD_FILES, Preview, Upload
from emoglot_api import forms
from emoglot_api.access import PRINTABLE, Body, Database, Id, IdempotencyKey, Name, Who, example
from emoglot_api.turns import in_turn
from emoglot_db import corpora, ingest
from emoglot_db.tokens import OPERATOR, Caller

router = APIRouter(tags=["corpora"])

_Option = Annotated[str | None, Field(max_length=1000), PRINTABLE]
_fields: dict[str, Any] = dict.fromkeys(ReadOptions.__struct_fields__, (_Option, None))
Options = create_model("ReadOptions", __base__=Body, **_fields)
OptionsQuery = Annotated[Options, Query()]  # type: ignore[valid-type]


class Import(Body):
    model_config = example(paths=["posts.csv"])
    paths: Annotated[list[Name], Field(min_length=1, max_length=MAX_UPLOAD_FILES)]


@router.post("/preview", openapi_extra=forms.BODY)
async def preview_files(request: Request, _: Who, options: OptionsQuery) -> Preview:
    """The first posts of files as an upload would read them, and the columns to choose from.

    Nothing is stored. The start of a text file is enough.
    """
    reading = read_options(options)
    async with forms.files(request) as files:
        return await in_turn(request, lambda: preview(_as_inputs(files), reading))


@router.post("/corpora/{corpus_id}/posts", openapi_extra=forms.BODY)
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
    reading = read_options(options)
    async with forms.files(request) as files:

        def store() -> Upload:
            return _append(engine, corpus_id, None, _as_inputs(files), reading, key)

        return await in_turn(request, store)


@router.post("/corpora/{corpus_id}/imports")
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
    store = partial(_append, engine, corpus_id, root, new.paths, read_options(options), key)
    return await in_turn(request, store)


def _check(engine: Engine, who: Caller, corpus_id: int) -> None:
    with engine.begin() as db:
        if corpora.get(db, who, corpus_id).owner == OPERATOR.owner:
            raise ConflictError(
                f"Corpus {corpus_id} belongs to `emoglot label`, and takes no uploads."
            )


def read_options(options: Body) -> ReadOptions:
    try:
        given = options.model_dump(include=set(_fields), exclude_none=True)
        return msgspec.convert(given, ReadOptions, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(str(error)) from None


def _as_inputs(files: list[forms.File]) -> list[Input]:
    if len({file.name for file in files}) < len(files):
        raise InputError("Two files have one name, and rows name their file. Rename one.")
    return list(map(as_input, files))


def as_input(file: forms.File) -> Input:
    """The field `found` marks a file from a folder. If it is unreadable, the rest are read."""
    file.content.fileno()  # moves a small upload from memory to a file
    file.content.flush()
    return Input(
        file.name, section(file.content, 0, file.content.seek(0, 2)), file.field == "found"
    )


def _append(
    engine: Engine,
    corpus_id: int,
    root: Path | None,
    inputs: Sequence[str] | Sequence[Input],
    options: ReadOptions,
    key: str | None,
) -> Upload:
    with (
        ingest.appending(engine, corpus_id) as corpus,
        Reader(inputs, options, first_position=corpus.size, root=root) as reader,
    ):
        return corpus.append(reader, key)
