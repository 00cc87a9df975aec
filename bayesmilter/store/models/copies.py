"""The stored models for scoring: by query for a command, from memory for a daemon."""

import fcntl
import functools
import io
import logging
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from bayesmilter.bayes.counts import Counts, CountTable, Totals
from bayesmilter.bayes.personal import PersonalModel
from bayesmilter.errors import StoreError
from bayesmilter.records.people import User
from bayesmilter.store.db.database import Database, Readable
from bayesmilter.store.db.values import stored_name
from bayesmilter.store.models.counts import (
    State,
    current_state,
    read_all_counts,
    read_changes,
    read_counts,
    read_state,
)
from bayesmilter.store.models.personal import changed_personal, read_personal
from bayesmilter.store.models.snapshot import (
    Snapshot,
    map_snapshot,
    publish_snapshot,
    read_snapshot,
    write_snapshot,
)
from bayesmilter.tokenizer.tokens import Keys

log = logging.getLogger(__name__)

_LESSONS_LOADED_IN_A_QUERY = 100  # roughly: loading this many costs as much as one look-up
# Beyond these a worker publishes a new snapshot, so that what it keeps to itself stays small.
_MOST_TOKENS_SINCE = 250_000
_MOST_USERS_SINCE = 250


def versions_to_read(now: State) -> list[int]:
    """That of the model in use, then that of the model that is to succeed it, if any."""
    return sorted(version for version in now.models if version >= now.token_version)


class Models(Protocol):
    """The site's model and every user's, as scoring sees them. Each method may raise StoreError."""

    def look_up(self, keys: Keys) -> tuple[Counts, Totals]: ...

    def token_versions(self) -> Sequence[int]:
        """Returns the version in use, and then the one that is to succeed it, if any."""

    def personal(self, user: User) -> PersonalModel | None:
        """Returns None for a user who has reported nothing."""


class QueriedModel:
    """One query a message, always up to date."""

    def __init__(self, database: Readable, features: str) -> None:
        self._database, self._features = database, features
        self._versions: list[int] = []

    def look_up(self, keys: Keys) -> tuple[Counts, Totals]:
        with self._database.read() as connection:
            now = read_state(connection, self._features)
            self._versions = versions_to_read(now)
            return read_counts(connection, now.token_version, keys), now.totals

    def token_versions(self) -> Sequence[int]:
        """Returns them as they were at the last look-up."""
        if not self._versions:
            self._versions = versions_to_read(current_state(self._database, self._features))
        return self._versions

    def personal(self, user: User) -> PersonalModel | None:
        with self._database.read() as connection:
            version = read_state(connection, self._features).token_version
            return read_personal(connection, stored_name(user), version)


class BatchModel(QueriedModel):
    """For a command that may score one message or a million: queries until loading is cheaper.

    It does not see what is learned after that.
    """

    def __init__(self, database: Database, features: str) -> None:
        super().__init__(database, features)
        self._queries = 0
        self._table: CountTable | None = None
        self._personal = functools.lru_cache(maxsize=2000)(super().personal)

    def look_up(self, keys: Keys) -> tuple[Counts, Totals]:
        if self._table:
            return self._table.look_up(keys)
        counts, totals = super().look_up(keys)
        self._queries += 1
        if self._queries > 1 + (totals.spam + totals.ham) // _LESSONS_LOADED_IN_A_QUERY:
            self.load()
        return counts, totals

    def expect(self, look_ups: int) -> None:
        """These are about to be made, which may make it worth loading sooner."""
        self._queries = max(self._queries, look_ups - 1)

    def load(self) -> None:
        with self._database.read() as connection:
            self._versions = versions_to_read(read_state(connection, self._features))
            self._table = read_all_counts(connection)

    def personal(self, user: User) -> PersonalModel | None:
        return self._personal(user)


@dataclass(slots=True)
class _Copy:
    """A snapshot, and what has changed since."""

    snapshot: Snapshot
    state: State
    version: int
    tokens: CountTable = field(default_factory=CountTable)
    users: dict[str, bytes] = field(default_factory=dict)

    @property
    def has_outgrown_its_snapshot(self) -> bool:
        return self.tokens.size > _MOST_TOKENS_SINCE or len(self.users) > _MOST_USERS_SINCE


class CachedModel:
    """A disposable copy. Only `refresh`, which a thread calls, touches the store.

    Workers that are given the same `shared_folder` share all but the latest changes.
    """

    def __init__(
        self, database: Database, features: str, shared_folder: Path | None = None
    ) -> None:
        self._database, self._features = database, features
        self._path = shared_folder and shared_folder / "snapshot"
        self._copy: _Copy | None = None
        self._tried_inode = 0
        self._lock = threading.Lock()

    def look_up(self, keys: Keys) -> tuple[Counts, Totals]:
        with self._lock:
            copy = self._loaded()
            counts = copy.snapshot.site.look_up(keys)
            if copy.tokens.size:
                counts += copy.tokens.look_up(keys)[0]
            return counts, copy.state.totals

    def token_versions(self) -> Sequence[int]:
        return versions_to_read(self._loaded().state)

    def personal(self, user: User) -> PersonalModel | None:
        copy, name = self._loaded(), stored_name(user)
        packed = copy.users.get(name) or copy.snapshot.packed_model(name)
        return PersonalModel.unpack(packed) if packed else None

    def refresh(self) -> None:
        """On a StoreError the last good copy stays in use."""
        if self._adopt_published():
            return
        if self._copy and self._catch_up(self._copy) and not self._copy.has_outgrown_its_snapshot:
            return
        if self._path:
            try:
                self._publish(self._path)
                return
            except OSError as error:
                log.warning("this worker keeps its own copy of the counts: %s", error)
        with self._database.read() as connection:
            now, data = read_state(connection, self._features), io.BytesIO()
            write_snapshot(connection, data)
        self._copy = _Copy(read_snapshot(data.getbuffer()), now, now.version)

    def _loaded(self) -> _Copy:
        if not self._copy:
            raise StoreError("the counts have not been loaded")
        return self._copy

    def _publish(self, path: Path) -> None:
        with path.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if self._adopt_published():  # another worker had the lock
                return
            with self._database.read() as connection:
                now = read_state(connection, self._features)
                snapshot = publish_snapshot(connection, path)
        self._copy, self._tried_inode = _Copy(snapshot, now, now.version), snapshot.inode

    def _adopt_published(self) -> bool:
        with suppress(OSError):
            if self._path and self._path.stat().st_ino != self._tried_inode:
                snapshot = map_snapshot(self._path)
                copy = _Copy(snapshot, current_state(self._database), snapshot.version)
                if self._catch_up(copy):
                    self._copy, self._tried_inode = copy, snapshot.inode
                    return True
        return False

    def _catch_up(self, copy: _Copy) -> bool:
        """Returns False if the store no longer has every change since the copy's version."""
        with self._database.read() as connection:
            now = read_state(connection, self._features)
            if now.id != copy.snapshot.store_id:
                return False
            is_behind = now.version != copy.version
            missed = read_changes(connection, copy.version) if is_behind else []
            if len(missed) != now.version - copy.version:
                return False
            users = changed_personal(connection, now.token_version, copy.version)
            changed_users = dict(users) if is_behind else {}
        with self._lock:
            for keys, counts in missed:
                copy.tokens.add(keys, counts)
            copy.users.update(changed_users)
            copy.state, copy.version = now, now.version
        return True
