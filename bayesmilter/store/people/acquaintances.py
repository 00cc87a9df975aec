"""Rules and contacts as the mail path sees them: from memory in a daemon, by query elsewhere."""

import math
import time
from collections.abc import Sequence
from typing import Protocol

import numpy as np
import sqlalchemy as sa

from bayesmilter.records.people import RuleBook
from bayesmilter.store.db.database import Database, Readable
from bayesmilter.store.db.schema import state
from bayesmilter.store.people.contacts import contacts_among, contacts_version, read_contact_keys
from bayesmilter.store.people.rules import read_rules, rules_version
from bayesmilter.times import DAY
from bayesmilter.tokenizer.tokens import Keys

_RELOAD_SECONDS = 3600  # so that expired contacts leave the memory too
_MOST_RECENT = 50_000  # kept in a set, before they are merged into the array
_OVERLAP_SECONDS = 60  # for a commit that is slow, and hosts whose clocks differ


class Acquaintances(Protocol):
    def rules(self) -> RuleBook: ...

    def secret(self) -> bytes:
        """Returns the key of this site's seals."""

    def contacts_among(self, keys: Sequence[int], days: float) -> set[int]:
        """Returns those that were noted in the last `days`."""

    def within(self, transaction: Readable) -> "Acquaintances":
        """Returns a view that opens no transaction of its own."""


class CachedAcquaintances:
    """Only `refresh` touches the store. Until a thread has called it, nobody is known."""

    def __init__(self, database: Database | None = None) -> None:
        self._database = database
        self._rules = _Rules()
        self._keys: Keys = np.empty(0, np.int64)
        self._recent: set[int] = set()
        self._version: object = None
        self._loaded_at = self._refreshed_at = 0.0

    def rules(self) -> RuleBook:
        return self._rules.book

    def secret(self) -> bytes:
        return self._rules.secret

    def contacts_among(self, keys: Sequence[int], days: float) -> set[int]:
        found, known = self._recent.intersection(keys), self._keys
        if len(known):
            wanted = np.array(keys, np.int64)
            found.update(
                wanted[known.take(known.searchsorted(wanted), mode="clip") == wanted].tolist()
            )
        return found

    def within(self, transaction: Readable) -> Acquaintances:
        return self

    def refresh(self, days: float) -> None:
        """On a StoreError the last good copy stays in use."""
        assert self._database
        now = time.time()
        with self._database.read() as connection:
            store_id = self._rules.refresh(connection)
            version = store_id, contacts_version(connection), days
            is_stale = abs(now - self._loaded_at) > min(_RELOAD_SECONDS, max(days * DAY, 1))
            if version != self._version or is_stale or len(self._recent) > _MOST_RECENT:
                self._keys = read_contact_keys(connection, now - days * DAY)
                self._recent, self._version, self._loaded_at = set(), version, now
            else:
                since = max(self._refreshed_at - _OVERLAP_SECONDS, now - days * DAY)
                self._recent.update(read_contact_keys(connection, since).tolist())
        self._refreshed_at = now


class QueriedAcquaintances:
    """Raises StoreError. For a run over many messages, rules may be `stale_seconds` old."""

    def __init__(self, database: Readable, stale_seconds: float = 0) -> None:
        self._database, self._stale_seconds = database, stale_seconds
        self._rules = _Rules()
        self._fresh_until = 0.0

    def rules(self) -> RuleBook:
        if time.monotonic() >= self._fresh_until:
            with self._database.read() as connection:
                self._rules.refresh(connection)
            self._fresh_until = time.monotonic() + self._stale_seconds
        return self._rules.book

    def secret(self) -> bytes:
        self.rules()
        return self._rules.secret

    def contacts_among(self, keys: Sequence[int], days: float) -> set[int]:
        with self._database.read() as connection:
            return contacts_among(connection, keys, time.time() - days * DAY)

    def within(self, transaction: Readable) -> Acquaintances:
        view = QueriedAcquaintances(transaction, math.inf)
        view._rules = self._rules
        return view


class _Rules:
    def __init__(self) -> None:
        self.book: RuleBook = {}
        self.secret = b""
        self._version: object = None

    def refresh(self, connection: sa.Connection) -> int:
        """Returns the store's id, which a restore changes."""
        store_id, secret = connection.execute(sa.select(*state.c["id", "secret"])).one()
        self.secret = secret.encode()
        version = store_id, rules_version(connection)
        if version != self._version:
            self.book = {(rule.owner, rule.sender): rule for rule in read_rules(connection)}
            self._version = version
        return int(store_id)
