import random
from collections import Counter

import pytest

from emoglot.errors import ConflictError
from emoglot_db import deaths, faults, jobs, outputs, shards
from emoglot_db.tokens import OPERATOR
from tests.service.support import TOLERANCE, sentences


def claim_next(queue, index=0):
    message = queue.queue.pop(index)
    shard = queue.do(shards.find, message.shard_id, message.stage)
    return shard, shard and queue.do(shards.claim, shard, "doomed")


def die_on_post(queue, job_id, position, stage="embed"):
    """Run a job whose worker dies whenever it takes that post."""
    while queue.job(job_id).active:
        queue.pass_time()
        queue.tick()
        message = queue.queue[0]
        shard = queue.do(shards.find, message.shard_id, message.stage)
        if shard and shard.stage == stage and shard.start <= position < shard.stop:
            sql = f"SELECT FROM failures WHERE job_id = {job_id}"
            if not queue.sql(sql):
                claim_next(queue)
                continue
        queue.deliver()


@pytest.mark.parametrize("seed", range(6))
def test_any_order_of_mishaps_ends_with_one_right_row_a_post(queue, undisturbed, seed):
    rng = random.Random(seed)
    texts = rng.choices([*sentences(40, seed), "", "😡"], k=70)
    job_id = queue.submit(queue.corpus(texts), shard_size=rng.choice([3, 7, 20]))
    stalled, seen = [], {}
    for _ in range(150):
        step = rng.choices(
            ["tick", "deliver", "repeat", "lose", "stall", "wake", "wait", "cancel", "read"],
            [5, 12, 2, 1, 1, 1, 2, 0.3, 1],
        )[0]
        index = rng.randrange(len(queue.queue)) if queue.queue else None
        if step == "tick":
            queue.tick()
        elif step == "wait":
            queue.pass_time()
        elif step == "cancel" and queue.job(job_id).active:
            queue.do(jobs.cancel, OPERATOR, job_id)
            queue.do(jobs.retry, OPERATOR, job_id)
        elif step == "read":
            rows = queue.rows(job_id)
            assert len(rows) == queue.job(job_id).finished
            assert all(seen.setdefault(row.post.id, row) == row for row in rows)
        elif step == "wake" and stalled:
            queue.pass_time()
            queue.tick()
            with pytest.raises(shards.LeaseLostError):
                queue.do(shards.advance, *stalled.pop(), 1.0, Counter())
        elif index is None:
            continue
        elif step == "deliver":
            queue.deliver(index)
        elif step == "repeat":
            queue.queue.append(queue.queue[index])
        elif step == "lose":
            del queue.queue[index:]
        elif step == "stall" and (claimed := claim_next(queue, index))[1]:
            stalled.append(claimed)
    rows, expected = queue.finish(job_id), undisturbed(texts)

    assert [row.post.id for row in rows] == [f"p{n}" for n in range(len(texts))]
    assert all(seen.get(row.post.id, row) == row for row in rows)
    assert [row.status for row in rows] == [result.status for result in expected]
    joys = [result["joy"] for result in expected]
    assert [row.scores and row.scores[3] for row in rows] == pytest.approx(joys, abs=TOLERANCE)
    job = queue.job(job_id)
    assert +Counter(job.statuses) == Counter(row.status for row in rows)
    assert set(job.stages.values()) == {len(texts)}
    assert queue.count("shards") == 0


def test_a_leased_shard_is_not_taken_again(queue):
    queue.submit(queue.corpus(sentences(5, 0)))
    queue.tick()
    queue.queue *= 2
    assert claim_next(queue)[1]
    assert queue.deliver() is None


def test_a_renewed_lease_does_not_expire(queue):
    queue.submit(queue.corpus(sentences(5, 0)))
    queue.tick()
    shard, token = claim_next(queue)
    queue.pass_time()
    queue.do(shards.renew, shard, token)
    queue.tick()
    assert queue.queue == []


def test_a_queue_that_nobody_reads_does_not_grow(queue):
    queue.submit(queue.corpus(sentences(500, 0)), shard_size=1)
    for _ in range(10):
        queue.tick()
        queue.pass_time()
    assert len(queue.queue) == 4


def test_a_small_job_passes_a_huge_one(queue):
    huge = queue.submit(queue.corpus(sentences(2000, 0)), shard_size=10)
    queue.tick()
    queue.finish(queue.submit(queue.corpus(sentences(10, 1))))
    assert queue.job(huge).finished <= 50


def test_shards_follow_the_slowest_stage(queue):
    queue.submit(queue.corpus(sentences(2000, 0)))
    queue.sql(
        """UPDATE jobs SET seconds_per_post = '{"translate": 0.5, "embed": 0.01, "classify": 0}'"""
    )
    queue.tick()
    assert {size for (size,) in queue.sql("SELECT stop - start FROM shards")} == {6}


def test_a_translator_is_timed_on_one_small_shard_and_then_gets_a_minute_of_work(queue):
    queue.submit(queue.corpus(sentences(2000, 0)))
    queue.sql("UPDATE jobs SET translate_to = 'en'")
    queue.tick()
    assert queue.sql("SELECT stop - start FROM shards") == [(24,)]
    queue.sql("""UPDATE jobs SET seconds_per_post = '{"translate": 0.5}'""")
    queue.tick()
    assert {size for (size,) in queue.sql("SELECT stop - start FROM shards")} == {24, 120}


def test_long_posts_make_short_shards(queue):
    queue.submit(queue.corpus([f"{n} {'word ' * 30_000}" for n in range(20)]))
    queue.tick()
    assert max(queue.sql("SELECT stop - start FROM shards")) == (6,)


def test_only_the_post_that_kills_its_worker_fails(queue):
    job_id = queue.submit(queue.corpus(sentences(100, 0)))
    die_on_post(queue, job_id, 37)
    failed = [row for row in queue.rows(job_id) if row.status != "ok"]
    assert [(row.post.id, row.scores) for row in failed] == [("p37", None)]
    assert failed[0].note == "The embed worker died 3 times on this post."


def test_a_later_success_leaves_a_finished_export_as_it_was(queue):
    corpus_id = queue.corpus(sentences(20, 0))
    first = queue.submit(corpus_id)
    die_on_post(queue, first, 7, "translate")
    before = queue.rows(first)
    queue.append(corpus_id, sentences(3, 1))

    second = queue.do(jobs.retry, OPERATOR, first)
    assert queue.job(second).finished == 19
    assert [row.status for row in queue.finish(second)] == ["ok"] * 23
    assert queue.job(second).statuses["failed"] == 0
    assert queue.rows(first) == before
    assert before[7].status == "failed"


def test_a_lease_from_before_a_restart_of_postgres_blames_no_post(queue):
    queue.submit(queue.corpus(sentences(50, 0)))
    queue.tick()
    claim_next(queue)
    queue.sql("UPDATE shards SET leased_at = pg_postmaster_start_time() - interval '1 second'")
    queue.tick()
    assert len(queue.queue) == 1
    assert queue.sql("SELECT start, stop, deaths FROM shards") == [(0, 50, 0)]


def test_a_worker_that_keeps_dying_before_its_claim_fails_the_job(queue):
    job_id = queue.submit(queue.corpus(sentences(5, 0)))
    queue.tick()
    for _ in range(faults.MAX_FAULTS):
        queue.do(deaths.report, *queue.queue[0], "worker")
    assert "while loading its model" in queue.job(job_id).error
    assert queue.count("failures") == 0


def test_duplicates_are_computed_once_within_a_shard_and_across_jobs(queue):
    texts = sentences(5, 0)
    first = queue.submit(queue.corpus(texts * 10))
    queue.tick()
    assert queue.deliver() == "50 posts, 5 computed, 0 failed"
    queue.finish(first)
    queue.submit(queue.corpus([*texts, "new"]))
    queue.tick()
    assert [queue.deliver() for _ in range(3)] == ["6 posts, 1 computed, 0 failed"] * 3


def test_a_given_language_is_not_answered_from_identified_results(queue):
    corpus_id = queue.corpus(["The weather is very good this morning and we are walking"])
    assert queue.finish(queue.submit(corpus_id))[0].language == "en"
    assert queue.finish(queue.submit(corpus_id, language="de"))[0].language == "de"


def test_a_worker_of_another_version_stores_nothing(queue):
    job_id = queue.submit(queue.corpus(["hello"]))
    queue.sql("UPDATE stages SET fingerprint = 'older' || id")
    assert queue.finish(job_id) == []
    assert "another version" in queue.job(job_id).error
    assert queue.count("translations") == 0


def test_a_missing_result_is_an_error_and_never_a_missing_row(queue):
    job_id = queue.submit(queue.corpus(sentences(5, 0)))
    queue.finish(job_id)
    queue.sql("DELETE FROM scores WHERE text_id = 3")
    with pytest.raises(ConflictError, match="missing"):
        queue.rows(job_id)


def test_a_text_that_failed_is_not_tried_again_in_the_same_job(queue):
    queue.submit(queue.corpus(["bad", "fine", "bad"]), shard_size=2)
    queue.tick()
    first, second = (queue.do(shards.find, m.shard_id, m.stage) for m in queue.queue)
    queue.do(outputs.store_failures, first, {1: "It broke."})
    assert queue.do(outputs.pending, second) == ({}, {1: "It broke."})


def test_a_job_whose_command_died_takes_no_more_shards(queue):
    job_id = queue.submit(queue.corpus(sentences(5, 0)))
    queue.sql("UPDATE jobs SET attended_until = now()")
    queue.tick()
    assert queue.queue == []
    assert "has stopped" in queue.job(job_id).waiting
    queue.do(jobs.retry, OPERATOR, job_id)
    assert len(queue.finish(job_id)) == 5


def test_a_job_says_which_part_is_missing(queue):
    waiting = queue.job(queue.submit(queue.corpus(["hello"]))).waiting
    assert "no embed worker is running" in waiting
    assert "no dispatcher is running" in waiting


def test_stored_results_are_reused_only_within_one_owner(queue):
    texts = sentences(5, 0)
    for owner, computed in ("ada", 5), ("eve", 5), ("ada", 0):
        queue.submit(queue.corpus(texts, owner))
        queue.tick()
        assert {queue.deliver() for _ in range(3)} == {f"5 posts, {computed} computed, 0 failed"}


def test_one_owners_many_jobs_do_not_delay_anothers(queue):
    corpus_id = queue.corpus(sentences(200, 0), "eve")
    many = [queue.submit(corpus_id, shard_size=10) for _ in range(30)]
    queue.tick()
    queue.finish(queue.submit(queue.corpus(sentences(10, 1), "ada")))
    assert sum(queue.job(job_id).finished for job_id in many) <= 50


def test_an_owners_jobs_take_turns(queue):
    corpus_id = queue.corpus(sentences(200, 0))
    many = [queue.submit(corpus_id, shard_size=10) for _ in range(10)]
    queue.finish(queue.submit(queue.corpus(sentences(10, 1))))
    assert {queue.job(job_id).finished for job_id in many} == {10}


def test_retrying_many_failed_posts_does_not_flood_the_queue(queue):
    first = queue.submit(queue.corpus(sentences(50, 0)))
    queue.finish(first)
    queue.sql("INSERT INTO failures SELECT 1, position, text_id, 'It broke.' FROM posts")
    queue.sql("""UPDATE jobs SET statuses = '{"failed": 50}'""")
    second = queue.do(jobs.retry, OPERATOR, first)
    queue.tick()
    assert len(queue.queue) == 4
    assert [row.status for row in queue.finish(second)] == ["ok"] * 50
