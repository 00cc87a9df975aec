"""Dropping what is old, in small transactions, so that the store stays bounded."""

from collections import Counter

import sqlalchemy as sa

from bayesmilter.batches import batches
from bayesmilter.bayes.verdict import Label
from bayesmilter.config.storage import Expiry, Journal
from bayesmilter.store import ledger, schema
from bayesmilter.store.change import changing
from bayesmilter.store.database import Database, among
from bayesmilter.store.lessons import BATCH, StoredLesson, select_lessons
from bayesmilter.store.scan import id_prefix
from bayesmilter.store.tallies import hour_of
from bayesmilter.times import DAY

_FORGET_UNDO_DAYS = 30  # how long a forgotten message can still be brought back
_TALLY_DAYS = 400
_JOURNAL_BATCH = 2000
_MOST_AUTOMATIC = 10_000  # lessons that the filter took by itself
_MOST_PERSONAL = 1000  # of each user's lessons that teach nobody else
_ROOM = 0.02  # a full ledger is cut this far below its cap, so that weighing it again is rare


def expire_lessons(database: Database, expiry: Expiry, now: float) -> int:
    """Returns how many messages went, each with its whole history."""
    with database.read() as connection:
        newest_first = select_lessons(connection, schema.lessons.c.is_current)
    doomed = _too_old(newest_first, expiry, now)
    for batch in batches(doomed, BATCH):
        with changing(database) as change:
            connection, lessons = change.connection, schema.lessons
            is_doomed = among(connection, lessons.c.id, [lesson.id for lesson in batch])
            unchanged = select_lessons(connection, is_doomed, lessons.c.is_current)
            identities = [lesson.identity for lesson in unchanged]
            ledger.remove(change, among(connection, lessons.c.identity, identities))
    return len(doomed)


def _too_old(newest_first: list[StoredLesson], expiry: Expiry, now: float) -> list[StoredLesson]:
    now -= now % DAY  # age takes its toll once a day, as each time means weighing all again
    forgotten_before = now - _FORGET_UNDO_DAYS * DAY
    doomed = [x for x in newest_first if x.label is None and x.time < forgotten_before]
    doomed += _surplus([x for x in newest_first if x.label], expiry, now)
    gone = {lesson.id for lesson in doomed}
    counted = [x for x in newest_first if x.is_counted and x.id not in gone]
    counted.sort(key=lambda lesson: lesson.is_automatic)  # people's lessons go last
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


def _surplus(newest_first: list[StoredLesson], expiry: Expiry, now: float) -> list[StoredLesson]:
    """Automatic and personal lessons have their own bounds, so they crowd out no others."""
    doomed = [x for x in newest_first if x.is_automatic][_MOST_AUTOMATIC:]
    seen: Counter[str] = Counter()
    for lesson in newest_first:
        if not lesson.is_counted and not lesson.is_automatic:
            seen[lesson.user] += 1
            is_old = expiry.days and lesson.time < now - expiry.days * DAY
            if is_old or seen[lesson.user] > _MOST_PERSONAL:
                doomed.append(lesson)
    return doomed


def expire_journal(database: Database, settings: Journal, now: float) -> None:
    _trim(database, schema.JOURNAL_TABLES, now - settings.days * DAY, settings.max_entries)
    for table in schema.journal_tokens.values():
        _trim(database, (table,), now - settings.token_days * DAY, settings.max_token_entries)
    with database.write() as connection:
        is_old = schema.tallies.c.hour.between(1, hour_of(now - _TALLY_DAYS * DAY))
        connection.execute(sa.delete(schema.tallies).where(is_old))


def drop_unused_names(database: Database) -> None:
    names = schema.token_names
    with changing(database) as change:
        tables = (schema.tokens[version] for version in change.models)
        is_unused = (~sa.exists().where(table.c.key == names.c.key) for table in tables)
        change.connection.execute(sa.delete(names).where(*is_unused))


def _trim(database: Database, tables: tuple[sa.Table, ...], before: float, most: int) -> None:
    """Drop the ids from `before` and earlier, and those beyond the first table's newest `most`."""
    ids = tables[0].c.id
    with database.read() as connection:
        beyond = connection.scalar(sa.select(ids).order_by(ids.desc()).offset(most).limit(1))
    query = sa.select(ids).where(ids <= max(id_prefix(before), beyond or "")).order_by(ids)
    while True:
        with database.write() as connection:
            doomed = connection.scalars(query.limit(_JOURNAL_BATCH)).all()
            if not doomed:
                return
            for table in tables:
                connection.execute(sa.delete(table).where(table.c.id <= doomed[-1]))
