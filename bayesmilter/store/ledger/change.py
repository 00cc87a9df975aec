"""The one way to change the ledger and the models: a transaction that holds the ledger's lock."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import numpy as np
import sqlalchemy as sa

from bayesmilter.bayes.counts import Counts, CountTable, Totals
from bayesmilter.bayes.verdict import Label
from bayesmilter.store.db.database import Database
from bayesmilter.store.db.schema import changes, models, state, tokens
from bayesmilter.store.db.values import among, pack
from bayesmilter.store.models.counts import read_counts, read_state
from bayesmilter.store.models.personal import make_again
from bayesmilter.tokenizer.tokens import Keys

_CHANGES_KEPT_SECONDS = 30  # a daemon that is further behind loads all the counts again
_SQLITE_ROWS, _POSTGRES_ROWS = 500, 50_000  # in one statement


class PendingModel:
    """A stored model, with what this transaction has added to it so far."""

    def __init__(self, connection: sa.Connection, totals: Totals) -> None:
        self.added = CountTable(totals=totals)
        self.unweighed = 0  # lessons that came or went
        self._connection, self._version = connection, totals.token_version

    def look_up(self, keys: Keys) -> tuple[Counts, Totals]:
        counts, totals = self.added.look_up(keys)
        return counts + read_counts(self._connection, self._version, keys), totals

    def write(self) -> None:
        execute, table = self._connection.execute, tokens[self._version]
        keys, counts = self.added.rows()
        if len(keys):
            self._upsert(table.name, keys, counts)
        if len(lowered := keys[counts.min(axis=1) < 0]):
            is_lowered = among(self._connection, table.c.key, lowered.tolist())
            execute(sa.delete(table).where(is_lowered, table.c.spam == 0, table.c.ham == 0))
        totals = self.added.totals
        execute(
            sa.update(models)
            .where(models.c.token_version == self._version)
            .values(
                spam=totals.spam,
                ham=totals.ham,
                spam_lessons=totals.spam_lessons,
                ham_lessons=totals.ham_lessons,
                unweighed=models.c.unweighed + self.unweighed,
            )
        )

    def _upsert(self, table: str, keys: Keys, counts: Counts) -> None:
        add = (
            " ON CONFLICT (key) DO UPDATE"
            f" SET spam = {table}.spam + excluded.spam, ham = {table}.ham + excluded.ham"
        )
        is_sqlite = self._connection.dialect.name == "sqlite"
        rows, step = np.column_stack((keys, counts)), _SQLITE_ROWS if is_sqlite else _POSTGRES_ROWS
        for start in range(0, len(rows), step):
            some = rows[start : start + step]
            if is_sqlite:
                source = "VALUES " + ", ".join(["(?, ?, ?)"] * len(some))
                values = tuple(some.ravel().tolist())
            else:
                source = "SELECT * FROM unnest(%s::bigint[], %s::integer[], %s::integer[])"
                values = tuple("{" + str(column)[1:-1] + "}" for column in some.T.tolist())
            self._connection.exec_driver_sql(f"INSERT INTO {table} {source}{add}", values)


class Change:
    """What it counts is written when it ends. Nothing may be counted after `write`."""

    def __init__(self, connection: sa.Connection, features: str | None) -> None:
        # Updated first, so that versions commit in order and writers cannot deadlock.
        connection.execute(sa.update(state).values(version=state.c.version + 1))
        self.connection = connection
        self.before = now = read_state(connection, features)
        self.last_lesson = now.last_lesson
        self.token_version = now.token_version
        self.models = {v: PendingModel(connection, x.totals) for v, x in now.models.items()}
        self.taught = Counter({Label.SPAM: now.spam_lessons, Label.HAM: now.ham_lessons})
        self.users: set[str] = set()  # whose lessons changed
        self.needs_reload = False  # daemons cannot follow this change step by step
        self._features = features or now.features
        self._is_written = False

    @property
    def model_in_use(self) -> PendingModel:
        return self.models[self.token_version]

    def read(self) -> AbstractContextManager[sa.Connection]:
        return nullcontext(self.connection)

    def write(self) -> None:
        """Brings the stored models up to date. Whoever wants to read them may call it early."""
        if self._is_written:
            return
        self._is_written = True
        execute, now, version = self.connection.execute, time.time(), self.before.version
        for model in self.models.values():
            model.write()
        for user in sorted(self.users - {""}):
            is_left = make_again(self.connection, user, list(self.models), version)
            self.needs_reload |= not is_left
        execute(
            sa.update(state).values(
                last_lesson=self.last_lesson,
                spam_lessons=self.taught[Label.SPAM],
                ham_lessons=self.taught[Label.HAM],
                features=self._features,
                tokenizer_version=self.token_version,
            )
        )
        execute(sa.delete(changes).where(changes.c.time < now - _CHANGES_KEPT_SECONDS))
        if not self.needs_reload and self.token_version == self.before.token_version:
            keys, counts = self.models[self.token_version].added.rows()
            packed = {"token_keys": pack(keys), "counts": counts.astype("<i4").tobytes()}
            execute(sa.insert(changes), {"version": version, "time": now, **packed})


@contextmanager
def changing(database: Database, features: str | None = None) -> Iterator[Change]:
    """Pass `features` when new tokens come in."""
    with database.write() as connection:
        change = Change(connection, features)
        yield change
        change.write()
