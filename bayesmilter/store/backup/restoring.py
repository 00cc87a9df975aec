"""Keeping a good backup from harm, and putting one in the store's place.

A backup is first loaded into a scratch store, so a damaged one changes nothing. Its rows then
replace the store's in one transaction, which a daemon sees whole or not at all.
"""

import os
import secrets
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from io import BufferedReader
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.exc import DBAPIError

from bayesmilter.errors import InputError, StoreError
from bayesmilter.files import read_lines, write_lines
from bayesmilter.store.backup.transfer import export_lines
from bayesmilter.store.db import schema
from bayesmilter.store.db.database import Database
from bayesmilter.store.db.sqlite_file import SqliteFile
from bayesmilter.store.db.turns import upkeep_turn

_SQLITE_MAGIC = b"SQLite format 3\0"
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_ROWS_AT_ONCE = 2000


def require_safe_target(database: Database, target: Path) -> None:
    """An export must not replace a store, nor an empty store's replace one that has lessons."""
    with database.read() as connection:
        has_lessons = connection.scalar(sa.select(schema.lessons.c.id).limit(1)) is not None
    if not target.is_file():
        return
    if database.file and target.resolve() in (database.file.path, database.file.log):
        raise InputError(f"{target} is the store itself; export to another file")
    with target.open("rb") as file:
        if is_sqlite(file):
            raise InputError(f"{target} is an SQLite store; export to another file")
        if not has_lessons and _holds_lessons(file):
            raise InputError(
                f"store {database.name} has no lessons, and the backup in {target} has;"
                " check the `database` setting, or export to another file"
            )


def is_sqlite(file: BufferedReader) -> bool:
    return file.peek(len(_SQLITE_MAGIC)).startswith(_SQLITE_MAGIC)


@contextmanager
def scratch_store(database: Database) -> Iterator[Database]:
    """It lies beside an SQLite store, where there is room and it can be renamed into place."""
    parent = database.file.path.parent if database.file else None
    if parent:
        parent.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(prefix=".bayesmilter-restore-", dir=parent) as folder,
        Database(f"sqlite:///{folder}/store.db") as scratch,
    ):
        yield scratch


def copy_sqlite(source: Path, scratch: Database) -> None:
    """Copies it with what its log holds. Raises InputError."""
    assert scratch.path
    try:
        with (
            closing(sqlite3.connect(f"{source.resolve().as_uri()}?mode=rw", uri=True)) as original,
            closing(sqlite3.connect(scratch.path)) as copy,
        ):
            original.execute("SELECT version_num FROM alembic_version").fetchall()
            original.backup(copy)
            is_sound = copy.execute("PRAGMA quick_check(1)").fetchone() == ("ok",)
    except sqlite3.Error as error:
        raise InputError(f"{source} cannot be read as a bayesmilter store: {error}") from None
    if not is_sound:
        raise InputError(f"{source} is damaged")


def restore(database: Database, scratch: Database, keep: Path | None = None) -> Path:
    """Returns where the replaced store is kept: as an export or, if it is corrupt, as it was."""
    if keep and keep.exists():
        raise InputError(f"{keep} exists; name a new file to keep the replaced store in")
    stem = database.file.path if database.file else Path("bayesmilter").absolute()
    name = f"{stem}.replaced-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}"
    with scratch.write() as connection:  # a new id makes every daemon load all of it again
        connection.execute(sa.update(schema.state).values(id=secrets.randbits(62)))
    try:
        kept = keep or Path(f"{name}.jsonl.gz")
        with upkeep_turn(database):  # or a weighing under way would be applied to other lessons
            _replace_rows(database, scratch, kept)
    except StoreError as error:
        if not (database.file and _is_damage(error)):
            raise
        kept = keep or Path(f"{name}.db")
        database.close()
        _replace_file(database.file, scratch, kept)
    return kept


def _holds_lessons(file: BufferedReader) -> bool:
    with suppress(InputError):
        return any(line.startswith(b'["lessons"') for line in read_lines(file))
    return False


def _replace_rows(database: Database, scratch: Database, kept: Path) -> None:
    tables = sorted(schema.metadata.sorted_tables, key=lambda table: table is not schema.state)
    with database.write() as target, scratch.read() as source:
        if not database.file:  # as on SQLite, writers now wait and readers do not
            target.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
            names = ", ".join(f'"{table.name}"' for table in tables)
            target.exec_driver_sql(f"LOCK TABLE {names} IN EXCLUSIVE MODE")
        # This is under the lock, so that it lacks no report.
        write_lines(kept, export_lines(database, even_if_partial=True))
        for table in reversed(tables):
            target.execute(sa.delete(table))
        for table in tables:
            for rows in source.execute(sa.select(table)).mappings().partitions(_ROWS_AT_ONCE):
                target.execute(sa.insert(table), [dict(row) for row in rows])
            if not database.file and (serial := table.autoincrement_column) is not None:
                sequence = sa.func.pg_get_serial_sequence(table.name, serial.name)
                target.execute(sa.select(sa.func.setval(sequence, sa.func.max(serial))))
    database.empty_log()


def _is_damage(error: StoreError) -> bool:
    cause = error.__cause__.orig if isinstance(error.__cause__, DBAPIError) else None
    return getattr(cause, "sqlite_errorcode", 0) & 0xFF in _DAMAGE


def _replace_file(file: SqliteFile, scratch: Database, kept: Path) -> None:
    assert scratch.path
    scratch.close()
    before = file.path.stat()
    shutil.copymode(file.path, scratch.path)
    with suppress(PermissionError):
        os.chown(scratch.path, before.st_uid, before.st_gid)
    with file.in_use(alone=True):
        shutil.copy2(file.path, kept)
        with suppress(FileNotFoundError):
            shutil.copy2(file.log, f"{kept}-wal")
        file.remove_log()
        os.replace(scratch.path, file.path)
