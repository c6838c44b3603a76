from contextlib import suppress

from fastapi import APIRouter

from emoglot.records import Corpus, StoredPost
from emoglot_api.access import Before, Body, Database, Id, IdempotencyKey, Limit, Name, Who
from emoglot_db import corpora, reclaim
from emoglot_db.engine import DatabaseError, transact_deletion

router = APIRouter(prefix="/corpora", tags=["corpora"])


class NewCorpus(Body):
    name: Name


@router.post("", status_code=201)
def create_corpus(new: NewCorpus, who: Who, engine: Database, key: IdempotencyKey = None) -> Corpus:
    with engine.begin() as db:
        return corpora.create(db, who, new.name, key)


@router.get("")
def list_corpora(
    who: Who, engine: Database, before: Before = None, limit: Limit = 100
) -> list[Corpus]:
    """Newest first."""
    with engine.begin() as db:
        return corpora.list_newest(db, who, before, limit)


@router.get("/{corpus_id}")
def show_corpus(corpus_id: Id, who: Who, engine: Database) -> Corpus:
    with engine.begin() as db:
        return corpora.get(db, who, corpus_id)


@router.get("/{corpus_id}/posts")
def preview_posts(corpus_id: Id, who: Who, engine: Database, limit: Limit = 10) -> list[StoredPost]:
    """The first posts as they were read, each cut at 2,000 characters."""
    with engine.begin() as db:
        return corpora.first_posts(db, who, corpus_id, limit)


@router.delete("/{corpus_id}", status_code=204)
def delete_corpus(corpus_id: Id, who: Who, engine: Database) -> None:
    """Delete a corpus with its jobs and schedules, and the texts and results that only it holds.

    What takes longer than ten seconds is finished in the background.
    """
    transact_deletion(engine, lambda db: corpora.delete(db, who, corpus_id))
    with suppress(*DatabaseError):  # the corpus is deleted, and housekeeping removes the rest
        reclaim.purge(engine, seconds=10)
