"""Which old lessons go, so that the ledger stays bounded."""

from collections import Counter

from bayesmilter.batches import batches
from bayesmilter.bayes.verdict import Label
from bayesmilter.config.storage import Expiry
from bayesmilter.learning import ledger
from bayesmilter.records.lessons import Kind, Lesson
from bayesmilter.store.db.database import Database
from bayesmilter.store.ledger.change import changing
from bayesmilter.store.ledger.lessons import BATCH, current_lessons, histories
from bayesmilter.times import DAY

_FORGET_UNDO_DAYS = 30  # For so long a forgotten message can be brought back.
_MOST_AUTOMATIC = 10_000
_MOST_PERSONAL = 1000  # of each user's lessons that teach nobody else
_ROOM = 0.02  # A full ledger is cut this far below its cap, so that weighing it again is rare.


def expire_lessons(database: Database, expiry: Expiry, now: float) -> int:
    """Returns how many messages went, each with its whole history."""
    doomed = _too_old(current_lessons(database), expiry, now)
    for batch in batches(doomed, BATCH):
        with changing(database) as change:
            ids = {lesson.id for lesson in batch}
            found = histories(change.connection, (lesson.identity for lesson in batch)).values()
            unchanged = [h for h in found if any(x.is_current and x.id in ids for x in h)]
            ledger.remove(change, [lesson for history in unchanged for lesson in history])
    return len(doomed)


def _too_old(newest_first: list[Lesson], expiry: Expiry, now: float) -> list[Lesson]:
    now -= now % DAY  # age takes its toll once a day, as each time means weighing all again
    forgotten_before = now - _FORGET_UNDO_DAYS * DAY
    doomed = [x for x in newest_first if x.label is None and x.time < forgotten_before]
    doomed += _surplus([x for x in newest_first if x.label], expiry, now)
    gone = {lesson.id for lesson in doomed}
    counted = [x for x in newest_first if x.is_counted and x.id not in gone]
    counted.sort(key=lambda lesson: lesson.kind == Kind.AUTOMATIC)  # people's lessons go last
    classes = [[x for x in counted if x.label == label] for label in Label]
    for kept in classes if expiry.days else ():
        old = [x for x in reversed(kept) if x.time < now - (expiry.days or 0) * DAY]
        doomed += (aged := old[: max(len(kept) - expiry.keep, 0)])
        gone = {lesson.id for lesson in aged}
        kept[:] = [x for x in kept if x.id not in gone]
    if sum(map(len, classes)) > expiry.max_lessons:
        while sum(map(len, classes)) > expiry.max_lessons * (1 - _ROOM):
            doomed.append(max(classes, key=len).pop())
    return doomed


def _surplus(newest_first: list[Lesson], expiry: Expiry, now: float) -> list[Lesson]:
    """Automatic and personal lessons have their own bounds, so they crowd out no others."""
    doomed = [x for x in newest_first if x.kind == Kind.AUTOMATIC][_MOST_AUTOMATIC:]
    seen: Counter[str] = Counter()
    for lesson in newest_first:
        if not lesson.is_counted and lesson.kind != Kind.AUTOMATIC:
            seen[lesson.user] += 1
            is_old = expiry.days and lesson.time < now - expiry.days * DAY
            if is_old or seen[lesson.user] > _MOST_PERSONAL:
                doomed.append(lesson)
    return doomed
