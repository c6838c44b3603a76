from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import AwareDatetime, Field

from emoglot.languages.codes import require_language
from emoglot.posts import Status
from emoglot.records import Choices, FoundPosts
from emoglot_api.access import Body, Database, Id, Name, Who
from emoglot_db import browsing, results

router = APIRouter(prefix="/jobs/{job_id}", tags=["results"])


class SearchQuery(Body):
    label: Name | None = None
    status: Status | None = None
    language: Name | None = None
    column: Name | None = Field(None, description="Each post's value in it is given as `group`.")
    value: Name | None = Field(None, description="Keep the posts that have this in `column`.")
    since: AwareDatetime | None = None
    before: AwareDatetime | None = None
    words: Name | None = Field(None, description='All are needed. Quotes make a "phrase".')
    start: int = Field(0, ge=0, description="The position to search from.")
    limit: int = Field(25, ge=1, le=1000)


@router.get("/posts")
def search_posts(
    job_id: Id, who: Who, engine: Database, query: Annotated[SearchQuery, Query()]
) -> FoundPosts:
    """The finished posts that meet all the conditions, in order, each cut at 10,000 characters.

    A request searches for about half a second, and says in `next` where to go on.
    """
    conditions = query.model_dump(exclude={"start", "limit"})
    conditions["language"] = query.language and require_language(query.language)
    with engine.begin() as db:
        found = results.snapshot(db, who, job_id)
        return browsing.search(db, found, browsing.Search(**conditions), query.start, query.limit)


@router.get("/choices")
def list_choices(job_id: Id, who: Who, engine: Database) -> Choices:
    """The job's labels, and the languages and column values of 2,000 of its posts."""
    with engine.begin() as db:
        return browsing.choices(db, results.snapshot(db, who, job_id))
