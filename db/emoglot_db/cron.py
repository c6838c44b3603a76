"""When a schedule runs next."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError

from emoglot.errors import InputError
from emoglot.records import Times


def next_run(cron: str, timezone: str, last: datetime, now: datetime) -> datetime:
    """Return the first time after `now`, in UTC, for a schedule that was last due at `last`.

    A time of day that daylight saving skips or repeats is still due exactly once.
    """
    try:
        zone = ZoneInfo(timezone)
    except ZoneInfoNotFoundError, ValueError, OSError:
        raise InputError(f"{timezone!r} is no time zone. Name one like Europe/Berlin.") from None
    advice = "Give minute, hour, day, month and weekday, like '0 3 * * *'."
    if len(cron.split()) != 5:
        raise InputError(f"{cron!r} is no cron expression. {advice}")
    # Starting from `now` inside a repeated hour would find that hour's time a second time.
    start = max(last, now - timedelta(days=1)).astimezone(zone)
    try:
        for moment in CronSim(cron, start):
            if moment.astimezone(UTC) > now:
                return moment.astimezone(UTC)
    except (CronSimError, ValueError) as error:
        raise InputError(f"{cron!r} is no cron expression: {error}. {advice}") from None
    raise InputError(f"The cron expression {cron!r} names no day that will come.")


def in_words(cron: str, timezone: str) -> str:
    """Return "At 02:30 on Monday (Europe/Berlin)" for an expression that `next_run` accepts."""
    return f"{CronSim(cron, datetime.now(UTC)).explain()} ({timezone})"


def preview(cron: str, timezone: str) -> Times:
    moments = [datetime.now(UTC)]
    for _ in range(3):
        moments.append(next_run(cron, timezone, moments[-1], moments[-1]))
    return Times(in_words(cron, timezone), moments[1:])
