"""What the store knows of the mail in users' folders."""

from collections.abc import Mapping, Sequence

import sqlalchemy as sa

from bayesmilter.batches import batches
from bayesmilter.bayes.counts import NO_KEYS
from bayesmilter.store.db.database import Database
from bayesmilter.store.db.schema import journal, mailboxes, moves
from bayesmilter.store.db.values import among, insert, pack, unpack
from bayesmilter.store.ledger.lessons import BATCH
from bayesmilter.times import DAY
from bayesmilter.tokenizer.tokens import Keys

_KEPT_DAYS = 60  # A folder that was not listed for so long is gone.


def read_seen(database: Database, folder: int) -> Keys:
    with database.read() as connection:
        packed = connection.scalar(sa.select(mailboxes.c.seen).where(mailboxes.c.key == folder))
    return unpack(packed) if packed else NO_KEYS


def write_seen(database: Database, folders: Mapping[int, Keys | None], now: float) -> None:
    """None stands for a folder that has not changed."""
    for batch in batches(folders, BATCH):
        with database.write() as connection:
            is_listed = among(connection, mailboxes.c.key, batch)
            connection.execute(sa.update(mailboxes).where(is_listed).values(time=now))
            for key in batch:
                if (seen := folders[key]) is not None:
                    values = {"time": now, "seen": pack(seen)}
                    row = insert(connection, mailboxes).values(key=key, **values)
                    connection.execute(
                        row.on_conflict_do_update(index_elements=["key"], set_=values)
                    )
    with database.write() as connection:
        connection.execute(sa.delete(mailboxes).where(mailboxes.c.time < now - _KEPT_DAYS * DAY))


def journalled_verdicts(database: Database, identities: Sequence[str]) -> dict[str, str]:
    """Returns the latest verdict on each of these messages that got one."""
    query = sa.select(*journal.c["identity", "verdict"]).where(journal.c.reason == "")
    return _by_identity(database, query.order_by(journal.c.id), identities)


def moved_by_us(database: Database, identities: Sequence[str]) -> dict[str, str]:
    """Returns the new verdict on each of these messages that a clean-up has moved."""
    query = sa.select(journal.c.identity, moves.c.label).where(moves.c.id == journal.c.id)
    return _by_identity(database, query.order_by(moves.c.time), identities)


def _by_identity(
    database: Database, query: sa.Select[str, str], identities: Sequence[str]
) -> dict[str, str]:
    with database.read() as connection:
        rows = connection.execute(query.where(among(connection, journal.c.identity, identities)))
        return {row[0]: row[1] for row in rows}
