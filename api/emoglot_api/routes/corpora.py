from contextlib import suppress

from fastapi import APIRouter

from emoglot.records import Corpus, StoredPost, Upload
from emoglot_api.access import Before, Body, Database, Id, IdempotencyKey, Limit, Name, Who, example
from emoglot_db import corpora, reclaim
from emoglot_db.engine import DatabaseError, transact_deletion

router = APIRouter(prefix="/corpora", tags=["corpora"])


class Named(Body):
    model_config = example(name="March")
    name: Name


@router.post("", status_code=201)
def create_corpus(new: Named, who: Who, engine: Database, key: IdempotencyKey = None) -> Corpus:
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


@router.patch("/{corpus_id}")
def rename_corpus(corpus_id: Id, new: Named, who: Who, engine: Database) -> Corpus:
    with engine.begin() as db:
        return corpora.rename(db, who, corpus_id, new.name)


@router.get("/{corpus_id}/reading")
def show_reading(corpus_id: Id, who: Who, engine: Database) -> Upload:
    """How the corpus's files were read, as if they had been one upload."""
    with engine.begin() as db:
        posts, summary = corpora.get(db, who, corpus_id).posts, corpora.summary(db, corpus_id)
    return Upload(corpus_id, posts, summary.describe(), summary.problems)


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
