"""The record of the delivered copies that were moved: the latest move of each."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict

import sqlalchemy as sa

from bayesmilter.records.journal import Move
from bayesmilter.store.db.database import Database
from bayesmilter.store.db.schema import moves
from bayesmilter.store.db.values import among, insert


def save_moves(database: Database, made: Sequence[Move]) -> None:
    if not made:
        return
    with database.write() as connection:
        statement = insert(connection, moves)
        newer = {column.name: column for column in statement.excluded if not column.primary_key}
        statement = statement.on_conflict_do_update(index_elements=["id", "user"], set_=newer)
        connection.execute(statement, [asdict(move) for move in made])


def drop_moves(database: Database, user: str, ids: Sequence[str]) -> None:
    if ids:
        with database.write() as connection:
            is_wanted = among(connection, moves.c.id, ids) & (moves.c.user == user)
            connection.execute(sa.delete(moves).where(is_wanted))


def read_moves(connection: sa.Connection, ids: Sequence[str]) -> defaultdict[str, list[Move]]:
    found = defaultdict(list)
    rows = connection.execute(sa.select(moves).where(among(connection, moves.c.id, ids)))
    for row in rows.mappings():
        found[row["id"]].append(Move(**row))
    return found


def moves_of(database: Database, user: str, ids: Sequence[str]) -> list[Move]:
    with database.read() as connection:
        is_wanted = among(connection, moves.c.id, ids) & (moves.c.user == user)
        return [Move(**x) for x in connection.execute(sa.select(moves).where(is_wanted)).mappings()]


def undoable_moves(database: Database, since: float | None = None) -> list[Move]:
    """Returns those made since then, or else those of the latest run."""
    is_undoable = moves.c.guid != ""
    latest = sa.select(sa.func.max(moves.c.time)).where(is_undoable).scalar_subquery()
    query = sa.select(moves).where(
        is_undoable, moves.c.time >= (latest if since is None else since)
    )
    with database.read() as connection:
        return [Move(**row) for row in connection.execute(query.order_by(moves.c.id)).mappings()]
