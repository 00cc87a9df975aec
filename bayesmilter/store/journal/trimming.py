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
_USUAL_TOKEN_BYTES = 6000
_USUAL_RECIPIENTS = 3


def trim_journal(database: Database, settings: Journal, now: float) -> None:
    _trim(database, schema.JOURNAL_TABLES, now - settings.days * DAY, settings.max_entries)
    for table in schema.journal_tokens.values():
        _trim(database, (table,), now - settings.token_days * DAY, settings.max_token_entries)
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


def _trim(database: Database, tables: Sequence[sa.Table], before: float, most: int) -> None:
    """Drops the ids from `before` and earlier, and those beyond the first table's newest `most`."""
    ids = tables[0].c.id
    with database.read() as connection:
        beyond = connection.scalar(sa.select(ids).order_by(ids.desc()).offset(most).limit(1))
    query = sa.select(ids).where(ids <= max(id_prefix(before), beyond or "")).order_by(ids)
    while True:
        with database.write() as connection:
            doomed = connection.scalars(query.limit(_AT_ONCE)).all()
            if not doomed:
                return
            for table in tables:
                connection.execute(sa.delete(table).where(table.c.id <= doomed[-1]))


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
