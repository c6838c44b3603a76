"""Appending posts to a corpus, all or nothing.

Readers see only the positions below a corpus's `size`. New posts are committed in batches above
it, and one last transaction raises `size`. A single long transaction would block every other
upload that has a text in common with this one.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from hashlib import blake2b

import msgspec
from sqlalchemy import Connection, Engine

from emoglot.corpus import Reader, Summary
from emoglot.errors import ConflictError, NotFoundError
from emoglot.posts import Post, in_batches
from emoglot.records import Upload
from emoglot_db import reclaim
from emoglot_db.engine import DatabaseError, Lock, copy, disk_of, fetch, lock, run

BATCH_POSTS = 5_000


@contextmanager
def appending(engine: Engine, corpus_id: int) -> Iterator[Appender]:
    """Lock the corpus for one upload, after waiting for any other upload to it."""
    with engine.connect() as db:
        try:
            with db.begin():
                sql = "SELECT pg_advisory_lock(:kind, CAST(:id AS int))"
                run(db, sql, kind=int(Lock.CORPUS), id=corpus_id)
            appender = Appender(db, corpus_id)
            appender.discard_unfinished()
            try:
                yield appender
            except Exception:
                # If this fails too, the next upload or `reclaim` removes the posts.
                with suppress(*DatabaseError):
                    appender.discard_unfinished()
                raise
        finally:
            db.invalidate()  # ending the session is what releases its lock


class Appender:
    """A session that holds one corpus's lock. It owns its transactions."""

    def __init__(self, db: Connection, corpus_id: int) -> None:
        self._db = db
        self._corpus_id = corpus_id
        with db.begin():
            self.size, self._owner, self._summary = self._lock_corpus()

    def _lock_corpus(self) -> tuple[int, str, Summary]:
        row = run(
            self._db,
            "SELECT * FROM corpora WHERE id = :id AND NOT deleted FOR NO KEY UPDATE",
            id=self._corpus_id,
        ).first()
        if row is None:
            raise NotFoundError(f"There is no corpus {self._corpus_id}.")
        return row.size, row.owner, msgspec.convert(row.summary, Summary)

    def discard_unfinished(self) -> None:
        if self._db.invalidated:
            return  # the lock was lost with the connection, so the posts may be another upload's
        removed = True
        while removed:
            with self._db.begin():
                removed = reclaim.remove_posts(self._db, self._corpus_id)

    def append(
        self, reader: Reader, key: str | None = None, progress: Callable[[int], None] | None = None
    ) -> Upload:
        """Store the reader's posts, unless an upload with this key already did."""
        digest = reader.digest()
        if key is not None and (earlier := self._earlier(key, digest)):
            return earlier
        position = self.size
        with ThreadPoolExecutor(1) as writer:  # Postgres writes a batch while we read the next
            writing: Future[None] | None = None
            for batch in in_batches(reader, BATCH_POSTS, Post.chars):
                if writing:
                    writing.result()
                writing = writer.submit(self._write, position, batch)
                position += len(batch)
                if progress:
                    progress(position - self.size)
            if writing:
                writing.result()
        summary = reader.summary
        receipt = Upload(
            self._corpus_id, position - self.size, summary.describe(), list(summary.problems)
        )
        self._publish(receipt, summary, key, digest)
        return receipt

    def _earlier(self, key: str, digest: str) -> Upload | None:
        with self._db.begin():
            sql = "SELECT digest, receipt FROM uploads WHERE corpus_id = :id AND key = :key"
            row = run(self._db, sql, id=self._corpus_id, key=key).first()
        if row is not None and row.digest != digest:
            raise ConflictError("This idempotency key was used for an upload of other content.")
        return None if row is None else msgspec.convert(row.receipt, Upload)

    def _write(self, start: int, batch: list[Post]) -> None:
        disk_of(self._db).require_room()
        digests = [
            blake2b(f"{post.language or ''}\0{post.text}".encode(), digest_size=16).digest()
            for post in batch
        ]
        encode = msgspec.json.encode
        with self._db.begin():
            lock(self._db, Lock.CONTENTS)
            self._lock_corpus()
            ids = _text_ids(self._db, self._owner, dict(zip(digests, batch, strict=True)))
            copy(
                self._db,
                "posts",
                # Binary COPY sends json as plain bytes, so `extra` can be written as bytea.
                """corpus_id int8, position int8, text_id int8, created_at timestamptz, chars int4,
                all_chars int8, id text, author text, source text, extra bytea, error text""",
                (
                    (
                        *(self._corpus_id, position, ids[digest], post.created_at, len(post.text)),
                        *(post.chars(), post.id, post.author, post.source),
                        *(encode(post.extra) if post.extra else None, post.error),
                    )
                    for position, (post, digest) in enumerate(
                        zip(batch, digests, strict=True), start
                    )
                ),
            )

    def _publish(self, receipt: Upload, summary: Summary, key: str | None, digest: str) -> None:
        with self._db.begin():
            self._lock_corpus()
            run(
                self._db,
                "UPDATE corpora SET size = size + :posts, summary = :summary WHERE id = :id",
                id=self._corpus_id,
                posts=receipt.posts,
                summary=msgspec.json.encode(self._summary.merge(summary)).decode(),
            )
            if key is not None:
                run(
                    self._db,
                    "INSERT INTO uploads VALUES (:id, :key, :digest, :receipt)",
                    id=self._corpus_id,
                    key=key,
                    digest=digest,
                    receipt=msgspec.json.encode(receipt).decode(),
                )


def _text_ids(db: Connection, owner: str, posts: dict[bytes, Post]) -> dict[bytes, int]:
    """Return each digest's text id, storing the new texts. The caller holds `Lock.CONTENTS`."""
    sql = "SELECT digest, id FROM texts WHERE digest = ANY(%(digests)b) AND owner = %(owner)s"
    ids: dict[bytes, int] = dict(fetch(db, sql, digests=list(posts), owner=owner))
    new = [digest for digest in posts if digest not in ids]
    if new:
        # Texts are numbered in the posts' order, so a shard's results are adjacent in each index.
        last = run(
            db, "SELECT setval('texts_id_seq', nextval('texts_id_seq') + :n - 1)", n=len(new)
        ).scalar_one()
        ids.update(zip(new, range(last - len(new) + 1, last + 1), strict=True))
        rows = ((ids[d], owner, d, posts[d].text, posts[d].language) for d in new)
        copy(db, "texts", "id int8, owner text, digest bytea, text text, language text", rows)
    return ids
