from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from pydantic import Field
from sqlalchemy import Connection

from emoglot.records import Coder, Marks
from emoglot.statistics.findings import Sample
from emoglot_api.access import Bearer, Body, Database, Id, Name, Who, example, identify
from emoglot_api.routes.results import download
from emoglot_api.stored_labels import Coded
from emoglot_db import coders, samples
from emoglot_db.engine import transact_deletion
from emoglot_db.tokens import Caller

router = APIRouter(tags=["checking"])


class NewCoder(Body):
    model_config = example(name="Ada")
    name: Annotated[Name, Field(max_length=100)]


class Marking(Body):
    model_config = example(marks={"joy": True})
    marks: Marks = Field(description="A label that is left out is false. No emotion is neutral.")


@dataclass(frozen=True)
class Invitation:
    key: str


@dataclass(frozen=True)
class Coding:
    """All that a coder sees. Nothing in it tells what the model said, or who wrote a post."""

    coder: str
    sample: str
    instructions: str
    codebook: dict[str, str]
    emotions: list[str]
    further: dict[str, list[str]]  # other columns and their choices; none means yes or no
    texts: list[str]
    marks: list[Marks]  # of the first texts


def _owner(coder_id: Id, request: Request, engine: Database, bearer: Bearer) -> Caller:
    """Take the coder's own key in place of a token."""
    with engine.begin() as db:
        owner = bearer and coders.inviter(db, coder_id, bearer.credentials)
    if not owner:
        return identify(request, engine, bearer)
    request.app.state.rate_limit.count(f"coder:{coder_id}")
    return owner


CoderOrOwner = Annotated[Caller, Depends(_owner)]


def _work(db: Connection, who: Caller, coder_id: int) -> tuple[Coder, Coded]:
    coder = coders.get(db, who, coder_id)
    drawn = samples.content(db, who, coder.sample_id)
    assert isinstance(drawn, Sample)  # an uploaded sheet has no coders
    return coder, Coded(coder.name, drawn, coders.all_marks(db, coder_id))


@router.post("/samples/{sample_id}/coders", status_code=201)
def add_coder(sample_id: Id, new: NewCoder, who: Who, engine: Database) -> Coder:
    """Add a coder, or get the sample's coder of that name."""
    with engine.begin() as db:
        return coders.add(db, who, sample_id, new.name)


@router.post("/coders/{coder_id}/key")
def invite_coder(coder_id: Id, who: Who, engine: Database) -> Invitation:
    """A key that opens only this coder's posts, sent as a token is. Any earlier one stops."""
    with engine.begin() as db:
        return Invitation(coders.invite(db, who, coder_id))


@router.get("/coders/{coder_id}/posts")
def show_coding(coder_id: Id, who: CoderOrOwner, engine: Database) -> Coding:
    with engine.begin() as db:
        coder, (_, drawn, marks) = _work(db, who, coder_id)
        name = samples.show(db, who, coder.sample_id).name
    guide = drawn.instructions, drawn.codebook, drawn.emotions, drawn.further
    return Coding(coder.name, name, *guide, [post.text for post in drawn.posts], marks)


@router.put("/coders/{coder_id}/posts/{number}", status_code=204)
def mark_post(coder_id: Id, number: Id, new: Marking, who: CoderOrOwner, engine: Database) -> None:
    """Label the coder's next post, or change an earlier one. The first is number 1."""
    with engine.begin() as db:
        coders.mark(db, who, coder_id, number, new.marks)


@router.get(
    "/coders/{coder_id}/sheet",
    response_class=Response,
    responses={200: {"content": {"text/csv": {}}}},
)
def download_coding(coder_id: Id, who: Who, engine: Database) -> Response:
    """The coder's labels, as a checked sheet."""
    with engine.begin() as db:
        return download(_work(db, who, coder_id)[1].csv(), "text/csv", f"coder-{coder_id}.csv")


@router.delete("/coders/{coder_id}", status_code=204)
def delete_coder(coder_id: Id, who: Who, engine: Database) -> None:
    """Delete the coder with their labels and their key."""
    transact_deletion(engine, lambda db: coders.delete(db, who, coder_id))
