"""The time that upkeep goes by, so that a clock which leaps ahead by mistake expires nothing.

A leap looks the same as a long pause. Either is believed once the new time has held for a day.
"""

from bayesmilter.store.db.database import Database
from bayesmilter.store.db.marks import delete_mark, read_marks, set_mark
from bayesmilter.store.ledger.figures import last_lesson_time
from bayesmilter.times import DAY, iso_time

_BELIEVED, _LEAP = "clock", "clock-leap"  # These are marks.
_LONGEST_STEP = 7 * DAY
_NOTED_EVERY = 600  # seconds


def believed_time(database: Database, now: float) -> float:
    marks = read_marks(database)
    noted = marks.get(_BELIEVED, (None, ""))[0]
    last = noted or last_lesson_time(database) or now
    leap, ended = marks.get(_LEAP, (0.0, ""))
    is_leaping = bool(leap) and not ended
    if is_leaping and now >= leap + DAY:
        last, is_leaping = leap, False
        with database.write() as connection:
            delete_mark(connection, _LEAP)
    if now - last > _LONGEST_STEP:
        if not is_leaping or now < leap:
            set_mark(database, _LEAP, now)
        now = last
    elif is_leaping:  # The clock has been put back, and the note says when.
        set_mark(database, _LEAP, leap, str(now))
    if noted is None or abs(now - noted) >= _NOTED_EVERY:
        set_mark(database, _BELIEVED, now)
    return now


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
        return f"The clock was ahead, at {iso_time(leap)}, and is back. Nothing expired by it."
    return None
