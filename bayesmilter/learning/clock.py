"""The time that upkeep goes by, so that a clock which leaps ahead by mistake expires nothing.

A leap looks the same as a long pause. Either is believed once the new time has held for a day.
"""

import logging

from bayesmilter.store.db.database import Database
from bayesmilter.store.db.marks import delete_mark, read_marks, set_mark
from bayesmilter.store.journal.entries import EntryFilter, find_entries
from bayesmilter.store.ledger.figures import last_lesson_time
from bayesmilter.times import DAY, iso_time

log = logging.getLogger(__name__)

_BELIEVED, _LEAP = "clock", "clock-leap"  # These are marks.
_LONGEST_STEP = 7 * DAY
_NOTED_EVERY = 600  # seconds


def believed_time(database: Database, now: float) -> float:
    marks = read_marks(database)
    noted = marks.get(_BELIEVED, (None, ""))[0]
    last = noted or _last_use(database) or now
    leap, ended = marks.get(_LEAP, (0.0, ""))
    is_leaping = bool(leap) and not ended
    if is_leaping and abs(now - last) <= _LONGEST_STEP:
        set_mark(database, _LEAP, leap, str(now))  # The clock is back, and the note says when.
    elif is_leaping and now >= leap + DAY:
        last, is_leaping = leap, False
        with database.write() as connection:
            delete_mark(connection, _LEAP)
    if abs(now - last) <= _LONGEST_STEP:
        last = now
    elif not is_leaping or now < leap:
        log.warning("the clock has jumped from %s to %s", iso_time(last), iso_time(now))
        set_mark(database, _LEAP, now)
    if noted is None or abs(last - noted) >= _NOTED_EVERY:
        set_mark(database, _BELIEVED, last)
    return min(last, now)


def clock_warning(database: Database, now: float) -> str | None:
    marks = read_marks(database)
    if _LEAP not in marks:
        return None
    leap, ended = marks[_LEAP]
    if not ended:
        return (
            f"The clock has jumped from {iso_time(marks.get(_BELIEVED, (now, ''))[0])} to"
            f" {iso_time(leap)}, or the filter did not run in between. Check the time. Nothing"
            " expires until the new one has held for a day."
        )
    if abs(now - float(ended)) < DAY:
        return f"The clock was wrong, at {iso_time(leap)}, and is back. Nothing expired by it."
    return None


def _last_use(database: Database) -> float:
    scanned = (entry.time for entry in find_entries(database, EntryFilter(), 1))
    return max([last_lesson_time(database) or 0.0, *scanned])
