"""Hourly figures gathered into the hours, days and weeks of a time zone."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from datetime import datetime, timedelta, tzinfo

from bayesmilter.reporting import figures
from bayesmilter.reporting.figures import corrections_of
from bayesmilter.store.journal.figures import Hourly
from bayesmilter.times import iso_time

WEEKS = 12

_HOUR = 3600
_MOST_HOURS, _MOST_DAYS = 72, 120  # that a timeline shows one by one

Zone = tzinfo | None  # None is this machine's


def timeline_of(hourly: Hourly, first_hour: int, last_hour: int, zone: Zone) -> figures.Timeline:
    first, last = first_hour * _HOUR, last_hour * _HOUR
    if last_hour - first_hour <= _MOST_HOURS:
        step, starts = _HOUR, [float(x) for x in range(first, last + 1, _HOUR)]
    else:
        days = 1 if last_hour - first_hour <= _MOST_DAYS * 24 else 7
        step, starts = (
            days * 24 * _HOUR,
            _midnights(datetime.fromtimestamp(first, zone), last, days),
        )
    intervals = [
        figures.Interval(iso_time(start), x["spam"], x["ham"], x["unsure"])
        for start, x in zip(starts, _gathered(hourly, starts), strict=True)
    ]
    return figures.Timeline(step, intervals)


def week_starts(now: float, zone: Zone) -> list[float]:
    """Returns the last WEEKS Mondays."""
    today = datetime.fromtimestamp(now, zone)
    return _midnights(today - timedelta(days=today.weekday(), weeks=WEEKS - 1), now, 7)


def weeks_of(
    starts: list[float], hourly: Hourly, reports: Iterable[tuple[float, str, str]]
) -> list[figures.Week]:
    """Leaves out those before the first mail. A report is a time, a label and a verdict."""
    reported: list[Counter[tuple[str, str]]] = [Counter() for _ in starts]
    for time, label, verdict in reports:
        if time >= starts[0]:
            reported[bisect_right(starts, time) - 1][label, verdict] += 1
    weeks: list[figures.Week] = []
    for start, mail, outcomes in zip(starts, _gathered(hourly, starts), reported, strict=True):
        if weeks or mail:
            weeks.append(
                figures.Week(iso_time(start), mail.total(), corrections_of(outcomes, mail))
            )
    return weeks


def midnight(day: datetime) -> datetime:
    return day.replace(hour=0, minute=0, second=0, microsecond=0)


def _midnights(first_day: datetime, until: float, days_apart: int) -> list[float]:
    """It goes by the calendar, so a day on which the clocks change has 23 or 25 hours."""
    day, starts = midnight(first_day), []
    while day.timestamp() <= until:
        starts.append(day.timestamp())
        day += timedelta(days=days_apart)
    return starts


def _gathered(hourly: Hourly, starts: list[float]) -> list[Counter[str]]:
    """An hour that a zone's midnight cuts in two goes with the day in which it begins."""
    steps: list[Counter[str]] = [Counter() for _ in starts]
    for hour, verdict, amount in hourly:
        if hour * _HOUR >= starts[0]:
            steps[bisect_right(starts, hour * _HOUR) - 1][verdict] += amount
    return steps
