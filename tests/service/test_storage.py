from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import numpy as np
import pytest
from alembic import command

from emoglot.corpus import Reader
from emoglot.errors import ConflictError, InputError, ServiceError
from emoglot.pipeline.items import SCORE_STEPS, Scored
from emoglot.stages import CLASSIFY
from emoglot_db import corpora, ingest, jobs, reclaim, results, tick
from emoglot_db.engine import DatabaseError, make_engine, run
from emoglot_db.job_corpus import job_table
from emoglot_db.tokens import OPERATOR
from emoglot_migrations import config, upgrade
from tests.service.support import sentences, write_posts

CONTENTS = "texts", "translations", "embeddings", "scores"


def test_the_migrations_make_the_schema_that_the_tables_describe(engine):
    with engine.begin() as db:
        command.check(config(db))  # raises on any drift


def test_arrays_are_packed_as_the_stages_now_store_them(empty_database_url):
    scores = [n / SCORE_STEPS for n in range(SCORE_STEPS + 1)]
    scored = Scored(scores, [n % 4 for n in range(len(scores))])
    with make_engine(empty_database_url).connect() as db:
        command.upgrade(config(db), "0009")
        run(db, "SET session_replication_role = replica")  # no foreign keys
        run(db, "INSERT INTO scores VALUES (1, 1, :scores, :levels)", **scored._asdict())
        run(db, "INSERT INTO embeddings VALUES (1, 1, '', :own)", own=["", "a\nb", "\x01 c", ""])
        upgrade(db)
        assert run(db, "SELECT scores, levels, precision FROM scores").one() == CLASSIFY.encode(
            scored
        )
        assert run(db, "SELECT tokens FROM embeddings").scalar_one() == "\na b\n\x01 c\n"


def test_statistics_read_the_scores_and_levels_that_exports_do(queue):
    job_id = queue.submit(queue.corpus(["", *sentences(40, 0)]))
    blank, *rows = queue.finish(job_id)
    frame = job_table(queue.engine, queue.do(results.snapshot, OPERATOR, job_id)).frame
    scores, marks = (frame.select(f"^{kind}_\\d+$") for kind in ("score", "has"))
    assert (blank.scores, set(scores.row(0)), set(marks.row(0))) == (None, {None}, {None})
    assert np.array_equal(scores[1:], np.float32([row.scores for row in rows]))
    assert np.array_equal(marks[1:], np.array([row.levels for row in rows]) > 0)


def test_a_later_releases_database_is_refused(queue):
    queue.sql("UPDATE alembic_version SET version_num = 'future'")
    with pytest.raises(ServiceError, match="later emoglot"):
        queue.do(upgrade)


def test_posts_come_back_as_they_were_read(queue, tmp_path):
    path = tmp_path / "posts.jsonl"
    path.write_text(
        '{"id": 12345678901234567890123, "text": "a\\u0000b\\ud800 \\\\N\\t\'); --", "z": 1.5,'
        ' "a": {"n": [12345678901234567890123]}, "created_at": "2024-02-29T23:59:59.5+01:00",'
        ' "author": "añ", "lang": "es"}\n{"text": "broken\n{"id": "x", "text": null}\n'
    )
    corpus_id = queue.do(corpora.create, OPERATOR, "odd").id
    with ingest.appending(queue.engine, corpus_id) as corpus, Reader([path]) as reader:
        corpus.append(reader)
        expected = list(reader)
    rows = queue.finish(queue.submit(corpus_id))
    assert [row.post for row in rows] == expected
    assert [row.status for row in rows] == ["ok", "failed", "empty"]
    assert "line 2" in rows[1].note


@pytest.mark.parametrize("failure", [InputError, KeyboardInterrupt])
def test_a_broken_upload_leaves_nothing(queue, tmp_path, monkeypatch, failure):
    monkeypatch.setattr(ingest, "BATCH_POSTS", 10)
    corpus_id = queue.corpus(["kept"])

    def fail(count):
        if count > 30:
            raise failure

    with (
        pytest.raises(failure),
        ingest.appending(queue.engine, corpus_id) as corpus,
        Reader([write_posts(tmp_path / "more.csv", ["kept", *sentences(99, 0)])]) as reader,
    ):
        corpus.append(reader, progress=fail)
    assert queue.do(corpora.get, OPERATOR, corpus_id).posts == 1
    queue.append(corpus_id, ["next"])
    assert queue.sql("SELECT text FROM texts ORDER BY id") == [("kept",), ("next",)]
    assert queue.count("posts") == 2


def test_an_upload_is_stored_once_for_its_key(queue):
    corpus_id = queue.corpus(["first"])
    assert queue.append(corpus_id, ["a", "b"], "k") == queue.append(corpus_id, ["a", "b"], "k")
    with pytest.raises(ConflictError):
        queue.append(corpus_id, ["a", "c"], "k")
    assert queue.count("posts") == 3


def test_uploads_at_once_keep_every_post_and_share_their_texts(queue, tmp_path, monkeypatch):
    monkeypatch.setattr(ingest, "BATCH_POSTS", 50)
    texts = sentences(400, 0)
    ids = [queue.do(corpora.create, OPERATOR, "c").id for _ in range(2)]

    def upload(n):
        path = write_posts(tmp_path / f"{n}.csv", texts[:: 1 if n % 2 else -1])
        with ingest.appending(queue.engine, ids[n // 2]) as corpus, Reader([path]) as reader:
            corpus.append(reader)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(upload, range(4)))
    assert [queue.do(corpora.get, OPERATOR, n).posts for n in ids] == [800, 800]
    assert (queue.count("posts"), queue.count("texts")) == (1600, 400)


def test_deleting_a_corpus_removes_only_what_no_other_holds(queue):
    doomed, kept = queue.corpus(["secret", "shared"]), queue.corpus(["shared"])
    queue.finish(queue.submit(doomed))
    job_id = queue.submit(kept)
    rows = queue.finish(job_id)
    queue.do(corpora.delete, OPERATOR, doomed)
    reclaim.purge(queue.engine)
    assert [queue.count(table) for table in (*CONTENTS, "corpora", "jobs")] == [1] * 6
    assert queue.rows(job_id) == rows


def test_reclaiming_removes_only_results_that_no_job_uses(queue, other_head):
    corpus_id = queue.corpus(sentences(10, 0))
    old = queue.submit(corpus_id)
    queue.finish(old)
    queue.pipeline_id = queue.register(other_head)
    new = queue.submit(corpus_id)
    rows = queue.finish(new)
    files = queue.count("pipeline_files")
    queue.sql("UPDATE pipelines SET used_at = now() - interval '1 day'")
    assert not +reclaim.collect(queue.engine)

    queue.do(jobs.delete, OPERATOR, old)
    assert +reclaim.collect(queue.engine) == {"scores": 10, "pipelines": 1}
    assert queue.count("pipeline_files") == files - 1
    assert queue.rows(new) == rows

    assert queue.do(reclaim.forget_jobs, timedelta(1)) == 0
    assert queue.do(reclaim.forget_jobs, timedelta(0)) == 1
    reclaim.collect(queue.engine)
    assert [queue.count(table) for table in CONTENTS] == [0] * 4


def test_a_frozen_workers_transaction_is_ended(queue, monkeypatch):
    monkeypatch.setattr(tick, "STALLED_SECONDS", 0)
    with pytest.raises(DatabaseError), queue.engine.begin() as frozen:
        run(frozen, "LOCK TABLE jobs")
        queue.do(tick.end_stalled_sessions)
        assert queue.count("jobs") == 0
        run(frozen, "SELECT 1")
