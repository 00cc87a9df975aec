"""Long work on the whole ledger, and each job of `tend`, is done by one process at a time.

The lock belongs to an open file or connection, so a process that dies cannot keep it. It holds up
neither mail nor reports.
"""

import fcntl
import os
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import sqlalchemy as sa

from bayesmilter.errors import StoreError
from bayesmilter.store.db.database import Database

_ADVISORY_LOCK = 0x62617965735F75
_RETRY_SECONDS = 0.2

_held = threading.local()


@contextmanager
def upkeep_turn(database: Database, wait: bool = True) -> Iterator[bool]:
    """Yields False if it is another's turn and we do not wait. A thread may nest turns."""
    stores: set[str] = vars(_held).setdefault("stores", set())
    store = str(database.path.resolve().parent) if database.path else database.name
    if store in stores:
        yield True
        return
    database.prepare()
    while True:
        with _lock(Path(store)) if database.path else _lock_database(database) as is_ours:
            if is_ours or not wait:
                with ExitStack() as stack:
                    if is_ours:
                        stores.add(store)
                        stack.callback(stores.discard, store)
                    yield is_ours
                return
        time.sleep(_RETRY_SECONDS)


@contextmanager
def host_turn(database: Database, host: str, job: str) -> Iterator[None]:
    database.prepare()
    lock_file = Path(f"{database.path}-{job}-lock") if database.path else None
    key = zlib.crc32(f"{host} {job}".encode())
    while True:
        lock = _lock(lock_file, os.O_CREAT) if lock_file else _lock_database(database, key)
        with lock as is_ours:
            if is_ours:
                yield
                return
        time.sleep(_RETRY_SECONDS)


@contextmanager
def _lock(path: Path, flags: int = 0) -> Iterator[bool]:
    """It does not lock the store's own file: closing that would drop SQLite's locks."""
    try:
        descriptor = os.open(path, os.O_RDONLY | flags, 0o660)
    except OSError as error:
        raise StoreError(f"{path}: {error.strerror}") from error
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_ours = True
        except BlockingIOError:
            is_ours = False
        yield is_ours
    finally:
        os.close(descriptor)


@contextmanager
def _lock_database(database: Database, key: int = _ADVISORY_LOCK) -> Iterator[bool]:
    with database.read() as connection:
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
        yield bool(connection.scalar(sa.select(sa.func.pg_try_advisory_xact_lock(key))))
