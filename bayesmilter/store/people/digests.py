"""The digests that were sent, and the users who want none."""

from datetime import date
from typing import Any

import sqlalchemy as sa

from bayesmilter.records.tending import SentDigest
from bayesmilter.store.db.database import Database, Readable
from bayesmilter.store.db.schema import digest_stops, digests
from bayesmilter.store.db.values import insert


def begin_digest(database: Database, digest: SentDigest, host: str) -> bool:
    """Returns False if the user already has one for that day."""
    row = {
        "id": digest.id,
        "user": digest.user,
        "time": digest.time,
        "day": date.fromtimestamp(digest.time).toordinal(),
        "entry_ids": "\n".join(digest.entry_ids),
        "senders": "\n".join(digest.senders),
        "sending_host": host,
    }
    with database.write() as connection:
        connection.execute(insert(connection, digests).values(row).on_conflict_do_nothing())
        return bool(connection.scalar(sa.select(digests.c.id).where(digests.c.id == digest.id)))


def end_digest(database: Database, digest_id: str, was_sent: bool) -> None:
    change = sa.update(digests).values(sending_host="") if was_sent else sa.delete(digests)
    with database.write() as connection:
        connection.execute(change.where(digests.c.id == digest_id))


def find_digests(store: Readable, since: float = 0, **wanted: str) -> list[SentDigest]:
    """Returns the oldest first. `wanted` names columns."""
    query = sa.select(digests).filter_by(**wanted).where(digests.c.time >= since)
    with store.read() as connection:
        return [_digest(row) for row in connection.execute(query.order_by(digests.c.time))]


def set_stopped(database: Database, user: str, is_stopped: bool) -> None:
    with database.write() as connection:
        if is_stopped:
            stop = insert(connection, digest_stops).values(user=user)
            connection.execute(stop.on_conflict_do_nothing())
        else:
            connection.execute(sa.delete(digest_stops).where(digest_stops.c.user == user))


def stopped_users(store: Readable) -> set[str]:
    with store.read() as connection:
        return set(connection.scalars(sa.select(digest_stops.c.user)))


def _digest(row: sa.Row[Any]) -> SentDigest:
    return SentDigest(
        row.id, row.user, row.time, row.entry_ids.splitlines(), row.senders.splitlines()
    )
