"""What every route takes: the database, the caller, and checked parameters."""

from typing import Annotated, Any

from fastapi import Depends, Header, HTTPException, Path, Query, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from sqlalchemy import Engine

from emoglot_db import tokens
from emoglot_db.tokens import Caller

MAX_ID = 2**31 - 1


def _printable(value: str | None) -> str | None:
    if value and min(value) < " ":
        raise ValueError("it holds a control character")
    return value


# Not a pattern, from which `/docs` would make up random examples.
PRINTABLE = AfterValidator(_printable)

Id = Annotated[int, Path(ge=1, le=MAX_ID)]
IdField = Annotated[int, Field(ge=1, le=MAX_ID)]
Name = Annotated[str, Field(min_length=1, max_length=1000), PRINTABLE]
Before = Annotated[int | None, Query(ge=1, le=MAX_ID, description="List only smaller ids.")]
Limit = Annotated[int, Query(ge=1, le=1000)]
IdempotencyKey = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        min_length=1,
        max_length=200,
        description="A request that repeats a key does nothing, and gets the first one's answer.",
    ),
    PRINTABLE,
]


class Body(BaseModel):
    # Otherwise a misspelt field would be ignored, and its default used.
    model_config = ConfigDict(extra="forbid")


def example(**fields: Any) -> ConfigDict:
    """Return a body's `model_config`, with the example that `/docs` offers to send."""
    return ConfigDict(json_schema_extra={"examples": [fields]})


async def _engine(request: Request) -> Engine:
    engine: Engine = request.app.state.engine
    return engine


Database = Annotated[Engine, Depends(_engine)]
Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def identify(request: Request, engine: Database, bearer: Bearer) -> Caller:
    caller = None
    if bearer is not None:
        with engine.begin() as db:
            caller = tokens.authenticate(db, bearer.credentials)
    address = request.client.host if request.client else ""
    request.app.state.rate_limit.count(f"owner:{caller.owner}" if caller else f"from:{address}")
    if caller is None:
        raise HTTPException(
            401,
            "Send a valid token as `Authorization: Bearer TOKEN`. "
            "The operator makes one with `emoglot token create`.",
            headers={"WWW-Authenticate": "Bearer"},
        )
    request.state.owner = caller.owner
    return caller


Who = Annotated[Caller, Depends(identify)]
