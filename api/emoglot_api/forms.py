"""Files sent as a form.

They are read here, since FastAPI reads a form that a route declares before it checks the token.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import IO, NamedTuple

from fastapi import HTTPException, Request
from starlette.datastructures import UploadFile

from emoglot.corpus import clean_text
from emoglot.errors import InputError
from emoglot.records import MAX_UPLOAD_FILES

_FILES = {"type": "array", "minItems": 1, "items": {"type": "string", "format": "binary"}}
_FORM = {"type": "object", "properties": {"file": _FILES}, "required": ["file"]}
BODY = {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _FORM}}}}


class File(NamedTuple):
    field: str
    name: str
    content: IO[bytes]


@asynccontextmanager
async def files(request: Request) -> AsyncIterator[list[File]]:
    if not request.headers.get("content-type", "").startswith("multipart/form-data"):
        raise HTTPException(415, "Send the files as a form, like `curl -F file=@posts.csv`.")
    async with request.form(max_files=MAX_UPLOAD_FILES) as form:
        found = [
            File(field, clean_text(part.filename or "") or "upload", part.file)
            for field, part in form.multi_items()
            if isinstance(part, UploadFile)
        ]
        if not found or len(found) < len(form.multi_items()):
            raise InputError("The form should hold only files. Options go in the query string.")
        yield found
