"""Connections and transactions, alike on SQLite and PostgreSQL.

Nothing connects until the first transaction, which also creates or upgrades the schema. Every
failure leaves as a StoreError of one line, without the password.
"""

import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Protocol, Self

import sqlalchemy as sa
from sqlalchemy.exc import ArgumentError, DBAPIError, SQLAlchemyError
from sqlalchemy.pool import ConnectionPoolEntry

from bayesmilter.errors import ConfigError, StoreError, WrongStore
from bayesmilter.store.db.schema import REVISION, marks
from bayesmilter.store.db.sqlite_file import SqliteFile

LOCK_SECONDS = 20
_POSTGRES_OPTIONS = {
    "connect_timeout": "5",
    "tcp_user_timeout": "30000",
    "keepalives_idle": "30",
    "client_encoding": "utf8",
    "application_name": "bayesmilter",
}


class Readable(Protocol):
    """The store, or a transaction that is already open on it."""

    def read(self) -> AbstractContextManager[sa.Connection]: ...


class Database:
    """Safe to share between threads, but not across a fork.

    `create=False` refuses a store that does not exist. `keep_open=False` is for a daemon: an
    SQLite store is then one whole, closed file between transactions, which may be replaced.
    """

    def __init__(
        self,
        url: str,
        lock_seconds: int = LOCK_SECONDS,
        *,
        create: bool = True,
        keep_open: bool = True,
    ) -> None:
        self._url = _parse(url)
        self.name = without_password(url)
        self.path = Path(self._url.database or "") if self._url.drivername == "sqlite" else None
        self.file = (
            SqliteFile(self.path, lock_seconds, makes_lock=not keep_open) if self.path else None
        )
        self._lock_seconds = lock_seconds
        self._may_create = create
        self._needs_unicode = create  # an export must still get the lessons out
        self._is_ready = False
        try:
            if self.file:
                self._engine = _sqlite_engine(self._url, self.file, lock_seconds, keep_open)
            else:
                self._engine = _postgres_engine(self._url, lock_seconds)
        except ImportError:
            raise ConfigError("PostgreSQL needs the package's `postgres` extra (psycopg)") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """Yields one consistent snapshot, which blocks no writer."""
        self.prepare()
        with self._transaction(writing=False) as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """It is committed, durably, if the block ends without an exception."""
        self.prepare()
        with self._transaction(writing=True) as connection:
            yield connection

    def prepare(self) -> None:
        """Create or upgrade the schema. A store from a newer version is refused untouched."""
        if self._is_ready and not (self.file and self.file.is_another()):
            return
        self._is_ready = False
        if self.file:
            self._require_file(self.file)
        with self._transaction(writing=False) as connection:
            revision = _revision(connection)
            if revision is None and not self._may_create:
                raise StoreError(f"there is no store in {self.name}; check the `database` setting")
            if not self.file and self._needs_unicode:
                _require_usable_postgres(connection, self.name, is_new=revision is None)
        if revision != REVISION:
            from bayesmilter.store.db import upgrade

            upgrade.require_known(revision, self.name)
            with self._transaction(writing=True) as connection:
                upgrade.to_head(connection)
        self._try_pragma("journal_mode = WAL")  # a restored copy may have lost this
        self._is_ready = True
        if self.file:  # if it is missing or empty later, someone is copying another into place
            self._may_create = False

    def require_writable(self) -> None:
        """Raises StoreError if the store is read-only or full. Changes nothing."""
        probe = {"name": f"probe-{secrets.token_hex(8)}", "time": 0.0, "note": ""}
        with self.write() as connection:  # SQLite skips an update that leaves a row as it was
            connection.execute(sa.insert(marks), probe)
            connection.execute(sa.delete(marks).where(marks.c.name == probe["name"]))

    def empty_log(self) -> None:
        """Moves SQLite's write-ahead log into the store. It also holds copies of deleted rows."""
        self._try_pragma("wal_checkpoint(TRUNCATE)")

    def _try_pragma(self, pragma: str) -> None:
        if self.file:
            with suppress(StoreError), self._connection() as connection:
                connection.exec_driver_sql(f"PRAGMA {pragma}")

    @contextmanager
    def _transaction(self, writing: bool) -> Iterator[sa.Connection]:
        if self.file:  # a plain BEGIN that later writes fails at once, whatever the timeout
            begin = "BEGIN IMMEDIATE" if writing else "BEGIN"
        elif writing:  # a host that dies in mid-lesson must not hold the others up for long
            begin = (
                f"SELECT set_config('lock_timeout', '{self._lock_seconds}s', true),"
                " set_config('idle_in_transaction_session_timeout', '120s', true)"
            )
        else:
            begin = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"
        with self._connection() as connection, connection.begin():
            connection.exec_driver_sql(begin)
            yield connection

    @contextmanager
    def _connection(self) -> Iterator[sa.Connection]:
        try:
            with self.file.in_use() if self.file else nullcontext(), self._engine.connect() as made:
                self._require_unmoved(made)
                try:
                    yield made
                finally:  # or a commit to a file that is no longer the store would pass for done
                    self._require_unmoved(made)
        except SQLAlchemyError as error:
            self._is_ready = False  # an older store may have been restored, and need upgrading
            cause = str(error.orig if isinstance(error, DBAPIError) else error).partition("\n")[0]
            raise StoreError(f"store {self.name}: {cause}") from error

    def _require_unmoved(self, connection: sa.Connection) -> None:
        if self.file and not connection.invalidated:
            opened = connection.info["inodes"]
            if self.file.has_moved(opened):
                connection.invalidate()
                self.close()
                raise StoreError(f"store {self.name} was replaced while it was in use")
            if not opened.log:  # a new store gets its log later
                connection.info["inodes"] = self.file.inodes()

    def _require_file(self, file: SqliteFile) -> None:
        try:
            if self._may_create:
                file.create()
            elif not file.path.exists():
                raise StoreError(f"there is no store at {file.path}; check the `database` setting")
        except OSError as error:
            raise StoreError(f"store {self.name}: {error.strerror}: {error.filename}") from error


def without_password(url: str) -> str:
    parsed = _parse(url)
    secrets = [key for key in parsed.query if "password" in key]
    return parsed.difference_update_query(secrets).render_as_string(hide_password=True)


def _parse(url: str) -> sa.URL:
    try:
        parsed = sa.make_url(url)
    except (ArgumentError, ValueError):
        parsed = sa.URL.create("unknown")
    backend = parsed.get_backend_name()
    if backend == "sqlite" and parsed.database not in (None, "", ":memory:"):
        return parsed.set(drivername="sqlite", database=str(Path(parsed.database).expanduser()))
    if backend not in ("postgresql", "postgres"):
        raise ConfigError("database: expected sqlite:///PATH or postgresql://USER@HOST/NAME")
    if "@" in (parsed.host or ""):  # the rest of the password would be shown as a host
        raise ConfigError("database: write an @ in the password as %40")
    return parsed.set(drivername="postgresql")


def _postgres_engine(url: sa.URL, lock_seconds: int) -> sa.Engine:
    url = url.set(drivername="postgresql+psycopg", query=_POSTGRES_OPTIONS | dict(url.query))
    # Behind a pooler such as PgBouncer, the next transaction may not find a prepared statement.
    unprepared = {"prepare_threshold": None}
    return sa.create_engine(
        url, connect_args=unprepared, pool_pre_ping=True, pool_size=3, pool_timeout=lock_seconds
    )


def _require_usable_postgres(connection: sa.Connection, name: str, is_new: bool) -> None:
    encoding, role, database, may_create = connection.exec_driver_sql(
        "SELECT current_setting('server_encoding'), current_user, current_database(),"
        " has_schema_privilege(current_schema(), 'CREATE')"
    ).one()
    if encoding not in ("UTF8", "SQL_ASCII"):  # the second stores any bytes as they come
        moving = "" if is_new else ", and move the lessons with `db export` and `db import`"
        raise WrongStore(
            f"store {name} is in {encoding}, which cannot hold all mail's text; make a database"
            f" with `createdb -O {role} -E UTF8 -l C -T template0 NAME`{moving}"
        )
    if is_new and not may_create:
        raise WrongStore(
            f"store {name}: role {role} may not create tables; as postgres, run"
            f' `ALTER DATABASE "{database}" OWNER TO "{role}"`'
        )


def _sqlite_engine(url: sa.URL, file: SqliteFile, lock_seconds: int, keep_open: bool) -> sa.Engine:
    def connect() -> sqlite3.Connection:
        return sqlite3.connect(
            f"{file.path.as_uri()}?mode=rw",  # never creates it
            uri=True,
            timeout=lock_seconds,
            isolation_level=None,
            check_same_thread=False,
        )

    pooling = {"pool_timeout": lock_seconds} if keep_open else {"poolclass": sa.NullPool}
    engine = sa.create_engine(url, creator=connect, **pooling)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, record: ConnectionPoolEntry) -> None:
        connection.execute("PRAGMA synchronous = FULL")  # a 250 promises that the lesson is kept
        connection.execute("PRAGMA journal_size_limit = 16777216")
        connection.execute("PRAGMA secure_delete = ON")  # what is erased is overwritten
        record.info["inodes"] = file.inodes()

    return engine


def _revision(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
