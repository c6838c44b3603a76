"""A database and a trained folder that emoglot 0.1.0 made. See tests/released/make_fixtures.py."""

import json
import lzma
import shutil
import tarfile
from pathlib import Path

import psycopg
import pytest
from click.testing import CliRunner

from emoglot import EmotionClassifier
from emoglot.exports import Rows, write_export
from emoglot.pipeline import presets
from emoglot.posts import Post
from emoglot.reports.page import build
from emoglot.resolve import resolve_pipeline
from emoglot.statistics.study import Study
from emoglot_cli.main import main
from emoglot_db import corpora, jobs, pipelines, results, schedules
from emoglot_db.engine import run
from emoglot_db.job_corpus import job_table
from emoglot_db.tokens import OPERATOR
from emoglot_workers.courier.known_posts import FilePosts, KnownPosts
from tests.reports.test_report import numbers
from tests.service.stepper import Stepper
from tests.service.support import TOLERANCE, assert_same, read_lines, sentences

RELEASED = Path(__file__).parents[1] / "released"
DONE, CANCELLED, RUNNING = range(1, 6), 6, 7


def emoglot(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(RELEASED / "files.tar.xz") as archive:
        archive.extractall(folder)
    return folder


@pytest.fixture
def database_url(empty_database_url):
    with psycopg.connect(empty_database_url) as connection:
        connection.execute(lzma.decompress((RELEASED / "database.sql.xz").read_bytes()))
    return empty_database_url


@pytest.fixture
def ship(monkeypatch):
    """Make a tiny folder this release's `default`, `fast` and `accurate`."""

    def ship(folder):
        preset = presets.Preset(lambda: resolve_pipeline(folder))
        for name in presets.SHIPPED:
            monkeypatch.setitem(presets.PRESETS, name, preset)

    return ship


@pytest.fixture
def queue(engine, tmp_path, files, ship, other_head):
    ship(other_head)
    emoglot("migrate")
    return Stepper(engine, tmp_path, files / "tiny")


def assert_holds(new, old):
    """Provenance may gain fields, but none that it had may change."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert_holds(new[key], value)
    else:
        assert new == old


def test_every_done_jobs_export_is_unchanged_but_for_columns_at_its_end(queue, files, tmp_path):
    queue.finish(RUNNING)  # new results must not take the place of old ones
    for job_id in DONE:
        found = queue.do(results.snapshot, OPERATOR, job_id)
        for name in f"{job_id}.csv", f"{job_id}.jsonl":
            rows = results.stream(queue.engine, found)
            write_export(rows, str(tmp_path / name), found.layout, found.provenance)
            both = ((own / name).read_bytes().splitlines() for own in (tmp_path, files / "exports"))
            for new, old in zip(*both, strict=True):
                assert new == old or new.startswith(old.removesuffix(b"}") + b",")
        new, old = (
            json.loads((folder / f"{name}.provenance.json").read_text())
            for folder in (tmp_path, files / "exports")
        )
        for part in "job", "pipeline", "thresholds", "quality", "inputs":
            assert_holds(new[part], old[part])


@pytest.mark.parametrize("job_id", [1, 2])
def test_a_done_jobs_report_builds(queue, files, job_id):
    found = queue.do(results.snapshot, OPERATOR, job_id)
    (page,) = build(Study(job_table(queue.engine, found), by="topic")).values()
    rows = read_lines(files / "exports" / f"{job_id}.jsonl")
    assert len(numbers(page.decode(), "map")) == sum(row["status"] == "ok" for row in rows)


def test_a_trained_folder_gives_the_same_scores(files):
    expected = json.loads((files / "trained.json").read_text())
    rows = EmotionClassifier(files / "trained").predict([row["text"] for row in expected])
    for row, old in zip(rows, expected, strict=True):
        assert row["status"] == old["status"]
        for label in "hope", "worry", "pride":
            # Each kind of CPU rounds int8 in its own way.
            assert row[label] == pytest.approx(old[label], abs=TOLERANCE)


@pytest.mark.parametrize(("job_id", "seed"), [(RUNNING, "running"), (CANCELLED, "cancelled")])
def test_an_unfinished_job_ends_with_this_releases_results(queue, files, job_id, seed):
    assert len(queue.rows(CANCELLED)) == 128  # it keeps its rows until it is retried
    if job_id == CANCELLED:
        queue.do(jobs.cancel, OPERATOR, RUNNING)
        assert queue.do(jobs.retry, OPERATOR, job_id) == job_id
    queue.sql("UPDATE jobs SET shard_size = NULL")
    rows, job = queue.finish(job_id), queue.job(job_id)
    assert (job.state, job.statuses["ok"], set(job.stages.values())) == ("done", 700, {700})
    expected = EmotionClassifier(files / "tiny").predict(sentences(700, seed))
    joys = [result.joy for result in expected]
    assert [row.scores[3] for row in rows] == pytest.approx(joys, abs=2e-4)


def test_shipped_names_follow_upgrades_and_the_operators_stay(queue, ship, tiny, other_head):
    def stored(folder):
        return queue.do(pipelines.store, resolve_pipeline(folder))

    def pointed_at():
        return [queue.do(pipelines.find, name) for name in ("default", "accurate", "fast")]

    own = 4  # the operator had pointed `fast` at this
    assert pointed_at() == [stored(other_head), stored(other_head), own]

    queue.do(jobs.cancel, OPERATOR, RUNNING)
    queue.sql("UPDATE schedules SET next_run_at = now()")
    assert [queue.do(schedules.run_one_due) for _ in range(3)] == [True, True, False]
    for schedule in queue.do(schedules.list_all, OPERATOR):
        assert len(queue.finish(schedule.last_job_id)) == 206
    used = queue.sql("SELECT pipeline_id FROM jobs WHERE id > 7 ORDER BY pipeline_name")
    assert used == [(stored(other_head),), (own,)]

    emoglot("pipeline", "add", "accurate", shutil.copytree(other_head, queue.folder / "pinned"))
    emoglot("pipeline", "add", "fast", "fast")
    ship(tiny)
    emoglot("migrate")
    assert pointed_at() == [stored(tiny), stored(other_head), stored(tiny)]


def test_one_night_gives_a_stored_schedule_on_default_this_releases_labels(engine, tmp_path, files):
    with engine.begin() as db:  # as 0.1.0 leaves a schedule that has run
        run(db, "UPDATE schedules SET last_run_at = now(), last_job_id = 1, last_note = 'Started.'")
    emoglot("migrate")
    queue = Stepper(engine, tmp_path, files / "tiny")
    queue.do(jobs.cancel, OPERATOR, RUNNING)
    queue.sql("UPDATE schedules SET next_run_at = now() + interval '1 day'")
    queue.sql("UPDATE schedules SET next_run_at = now() WHERE pipeline_name = 'default'")
    assert queue.do(schedules.run_one_due)
    job_id = queue.do(schedules.get, OPERATOR, 1).last_job_id
    rows = queue.finish(job_id)
    queue.tick()
    nights = queue.do(schedules.history, OPERATOR, 1, 10)
    assert [(night.job_id, night.state) for night in nights] == [(job_id, "done"), (1, "done")]

    assert [row.post for row in rows] == [row.post for row in queue.rows(1)]
    records = Rows(queue.do(results.snapshot, OPERATOR, job_id).layout).records(rows)
    assert_same(records, EmotionClassifier().predict([row.post.text for row in rows]))
    assert any(record["emotions"] == ["joy"] for record in records)


def test_a_watched_folder_repeats_no_post_that_was_stored_before(queue):
    known, posts = KnownPosts(queue.engine, 1), [row.post for row in queue.rows(1)]
    known.catch_up(len(posts), queue.do(corpora.summary, 1))
    grown = FilePosts.of([*posts, Post("207", "new")])
    assert known.find(grown, ["renamed.csv"]).tolist() == [True] * 206 + [False]


def test_owners_no_longer_share_a_text_or_its_results(queue):
    mixed = """SELECT FROM posts p JOIN corpora c ON c.id = corpus_id
        LEFT JOIN texts t ON t.id = text_id WHERE t.owner IS DISTINCT FROM c.owner"""
    assert queue.sql(mixed) == []
    # Ada and Eve both had the example posts, and only Ada had labelled them in job 2.
    labelled = """SELECT DISTINCT owner FROM texts t JOIN scores ON text_id = t.id
        WHERE stage_id = (SELECT classify_id FROM jobs WHERE id = 2)"""
    assert queue.sql(labelled) == [("ada",)]
    before = queue.count("texts")
    queue.corpus(["Tengo mucho miedo"], "eve")
    assert queue.count("texts") == before


def test_a_stored_posts_size_counts_every_column(queue):
    sizes = queue.sql("SELECT all_chars FROM posts WHERE corpus_id = 2 ORDER BY position")
    assert sizes == [(row.post.chars(),) for row in queue.rows(3)]
