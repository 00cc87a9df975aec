"""Marks: when something last happened, each with a short note."""

import sqlalchemy as sa

from bayesmilter.store.db.database import Database, Readable
from bayesmilter.store.db.schema import marks
from bayesmilter.store.db.values import insert
from bayesmilter.text import printable


def set_mark(database: Database, name: str, time: float, note: str = "") -> None:
    with database.write() as connection:
        write_mark(connection, name, time, note)


def write_mark(connection: sa.Connection, name: str, time: float, note: str = "") -> None:
    values = {"time": time, "note": printable(note)}
    statement = insert(connection, marks).values(name=name, **values)
    connection.execute(statement.on_conflict_do_update(index_elements=["name"], set_=values))


def delete_mark(connection: sa.Connection, name: str) -> None:
    connection.execute(sa.delete(marks).where(marks.c.name == name))


def read_marks(store: Readable) -> dict[str, tuple[float, str]]:
    with store.read() as connection:
        return {row.name: (row.time, row.note) for row in connection.execute(sa.select(marks))}
