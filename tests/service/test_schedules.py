from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from emoglot.errors import InputError
from emoglot_db import schedules
from emoglot_db.cron import next_run
from emoglot_db.tokens import OPERATOR
from tests.service.support import sentences, until


@pytest.fixture
def corpus_id(queue):
    corpus_id = queue.corpus(sentences(10, 0))
    queue.do(schedules.add, OPERATOR, corpus_id, "tiny", "0 3 * * *", "UTC")
    return corpus_id


def night_falls(queue, nights=1):
    queue.sql(f"UPDATE schedules SET next_run_at = next_run_at - interval '{nights} days'")
    return queue.do(schedules.run_one_due)


def latest(queue):
    return queue.do(schedules.list_all, OPERATOR)[0]


def test_missed_nights_run_once_however_many_beats_there_are(queue, corpus_id):
    assert not queue.do(schedules.run_one_due)
    queue.sql("UPDATE schedules SET next_run_at = now() - interval '5 days'")
    with ThreadPoolExecutor(4) as beats:
        assert sum(beats.map(lambda _: queue.do(schedules.run_one_due), range(8))) == 1
    assert queue.count("jobs") == 1
    assert timedelta(0) < latest(queue).next_run_at - datetime.now(UTC) <= timedelta(1)


def test_a_run_waits_for_the_one_before(queue, corpus_id):
    assert night_falls(queue)
    queue.append(corpus_id, ["new"])
    assert not night_falls(queue)
    assert not queue.do(schedules.run_now, OPERATOR, latest(queue).id).started
    queue.finish(latest(queue).last_job_id)
    assert queue.do(schedules.run_one_due)
    assert queue.count("jobs") == 2


def test_a_run_does_only_what_is_stale(queue, corpus_id, other_head):
    def run():
        night_falls(queue)
        queue.tick()
        outcomes = [queue.deliver() for _ in range(3 * len(queue.queue))]
        assert queue.job(latest(queue).last_job_id).state == "done"
        return [outcome.removesuffix(", 0 failed") for outcome in outcomes]

    assert run() == ["10 posts, 10 computed"] * 3
    first = latest(queue).last_job_id
    rows = queue.rows(first)

    assert run() == []
    assert (queue.count("jobs"), latest(queue).last_note[:13]) == (1, "Nothing to do")

    queue.append(corpus_id, sentences(2, 1))
    assert run() == ["2 posts, 2 computed"] * 3

    queue.register(other_head)
    assert run() == ["12 posts, 0 computed"] * 2 + ["12 posts, 12 computed"]
    assert queue.rows(latest(queue).last_job_id)[0].scores != rows[0].scores
    assert queue.rows(first) == rows


@pytest.mark.parametrize("late_minutes", [0, 10, 45, 70])
@pytest.mark.parametrize("start", [(2027, 3, 26), (2027, 10, 29)])
def test_daylight_saving_neither_skips_nor_doubles_a_night(start, late_minutes):
    due = now = datetime(*start, 12, tzinfo=UTC)
    days = []
    for _ in range(4):
        due = next_run("30 2 * * *", "Europe/Berlin", due, now)
        now = due + timedelta(minutes=late_minutes)
        days.append(due.astimezone(ZoneInfo("Europe/Berlin")).date().toordinal())
    assert days == [datetime(*start).toordinal() + n for n in (1, 2, 3, 4)]


@pytest.mark.parametrize(
    ("cron", "zone"),
    [("nightly", "UTC"), ("* * * * * *", "UTC"), ("0 0 30 2 *", "UTC"), ("0 3 * * *", "Europe")],
)
def test_a_schedule_that_cannot_run_is_refused(cron, zone):
    with pytest.raises(InputError):
        next_run(cron, zone, datetime.now(UTC), datetime.now(UTC))


def test_beat_runs_a_due_schedule_and_diff_shows_what_moved(service, tiny, other_head):
    service.run("pipeline", "add", "nightly", tiny)
    first = service.submit(sentences(30, "beat"), pipeline="nightly")
    before = service.finish(first)
    schedule_id, _ = service.run("schedule", "add", first.corpus_id, "--pipeline", "nightly")
    assert service.run("schedule", "run", schedule_id)[0] == f"{first.id}\n"

    service.run("pipeline", "add", "nightly", other_head)
    service.sql("UPDATE schedules SET next_run_at = now()")
    second = until(lambda: next((j for j in service.client.jobs() if j.id > first.id), None))
    after = service.finish(second)

    pairs = [(old["emotions"], new["emotions"]) for old, new in zip(before, after, strict=True)]
    diff = service.client.diff(first.id, second.id)
    assert diff.changed == sum(old != new for old, new in pairs) > 0
    for name, movement in diff.emotions.items():
        if name != "neutral":
            assert movement.gained == sum(name in new and name not in old for old, new in pairs)
            assert movement.after == sum(name in new for _, new in pairs)
    assert f"{diff.changed} of the 30 posts" in service.run("diff", first.id, second.id)[0]
    assert f"Job {second.id} has the results of 30 posts" in service.run("schedule", "list")[0]
    service.run("schedule", "remove", schedule_id)
    assert service.client.schedules() == []
