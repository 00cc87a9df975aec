"""Keeping the journal within its bounds, in small transactions.

The settings count messages. So that they also bound bytes, each message is allowed a usual size.
While the journal as a whole is over that allowance, the oldest of the larger messages go.
"""

from collections.abc import Sequence

import sqlalchemy as sa

from bayesmilter.batches import batches
from bayesmilter.config.storage import Journal
from bayesmilter.records.journal import id_prefix
from bayesmilter.store.db import schema
from bayesmilter.store.db.database import Database
from bayesmilter.store.db.values import among
from bayesmilter.store.journal.tallies import hour_of
from bayesmilter.times import DAY

_TALLY_DAYS = 400
_DIGEST_DAYS = 30
_AT_ONCE = 2000
_ONE_SPARED_IN = 10  # This much of the room for tokens holds a sample of the older mail.
_USUAL_TOKEN_BYTES = 6000
_USUAL_RECIPIENTS = 3


def trim_journal(database: Database, settings: Journal, now: float) -> None:
    tokens_from = now - settings.token_days * DAY
    most_tokens = min(settings.max_token_entries, settings.max_entries)
    spared: set[str] = set()
    for table in schema.journal_tokens.values():
        sample = _sample(database, table, tokens_from, most_tokens)
        _trim(database, (table,), tokens_from, most_tokens - len(sample), sample)
        spared |= sample
    entries_from, most = now - settings.days * DAY, max(settings.max_entries - len(spared), 0)
    _trim(database, schema.JOURNAL_TABLES, entries_from, most, spared)
    with database.write() as connection:
        is_old = schema.tallies.c.hour.between(1, hour_of(now - _TALLY_DAYS * DAY))
        connection.execute(sa.delete(schema.tallies).where(is_old))
        has_expired = schema.digests.c.time < now - _DIGEST_DAYS * DAY
        connection.execute(sa.delete(schema.digests).where(has_expired))


def trim_large_entries(database: Database, settings: Journal) -> None:
    """Reads the size of every entry, so it is called less often than `trim_journal`."""
    tables, to = schema.JOURNAL_TABLES, schema.journal_recipients.c
    recipients = sa.select(to.id, sa.func.count().label("size")).group_by(to.id)
    _trim_large(database, tables, recipients, _USUAL_RECIPIENTS, settings.max_entries)
    for table in schema.journal_tokens.values():
        size = sa.func.length(table.c.token_keys) + sa.func.coalesce(
            sa.func.length(table.c.opening_keys), 0
        )
        size += sa.func.length(table.c.claims)
        sizes = sa.select(table.c.id, size.label("size"))
        _trim_large(database, (table,), sizes, _USUAL_TOKEN_BYTES, settings.max_token_entries)


def _sample(database: Database, table: sa.Table, since: float, most: int) -> set[str]:
    """Chooses among the messages that a busy site would drop before they can be learned from.

    An id ends in random digits, so those with the lowest are a fair sample, and a steady one.
    """
    ids, size = table.c.id, most // _ONE_SPARED_IN
    with database.read() as connection:
        newest = sa.select(ids).order_by(ids.desc())
        beyond = connection.scalar(newest.offset(most - size).limit(1))
        if not beyond:
            return set()
        query = sa.select(ids).where(ids.between(id_prefix(since), beyond))
        luck = sa.func.substr(ids, len(id_prefix(since)) + 1)
        return set(connection.scalars(query.order_by(luck).limit(size)))


def _trim(
    database: Database, tables: Sequence[sa.Table], before: float, most: int, spared: set[str]
) -> None:
    """Drops the ids from `before` and earlier, and those beyond the first table's newest `most`."""
    ids, oldest, after = tables[0].c.id, id_prefix(before), ""
    with database.read() as connection:
        beyond = connection.scalar(sa.select(ids).order_by(ids.desc()).offset(most).limit(1))
    query = sa.select(ids).where(ids <= max(oldest, beyond or "")).order_by(ids).limit(_AT_ONCE)
    while True:
        with database.read() as connection:
            found = connection.scalars(query.where(ids > after)).all()
        if not found:
            return
        after = found[-1]
        if doomed := [x for x in found if x < oldest or x not in spared]:
            with database.write() as connection:
                for table in tables:
                    is_doomed = among(connection, table.c.id, doomed)
                    connection.execute(sa.delete(table).where(is_doomed))


def _trim_large(
    database: Database, tables: Sequence[sa.Table], sizes: sa.SelectBase, usual: int, most: int
) -> None:
    """`sizes` selects each message's id and size."""
    each = sizes.subquery().c
    with database.read() as connection:
        excess = (connection.scalar(sa.select(sa.func.sum(each.size))) or 0) - usual * most
        if excess <= 0:
            return
        large = sa.select(each.id, each.size).where(each.size > usual).order_by(each.id)
        rows = connection.execute(large).all()
    doomed = []
    for entry_id, size in rows:
        if excess > 0:
            doomed.append(entry_id)
            excess -= size
    for ids in batches(doomed, _AT_ONCE // 10):
        with database.write() as connection:
            for table in tables:
                connection.execute(sa.delete(table).where(among(connection, table.c.id, ids)))
