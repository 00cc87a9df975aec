"""The files of an SQLite store, which an admin may replace while we use them.

SQLite finds its write-ahead log by name alone. A log that outlives its store would be applied to
the next file of that name, and corrupt it. So whoever finds that its store has been moved away
removes the log that it was using, and the others wait for that before they open the new file.
"""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from bayesmilter.errors import StoreError

_RETRY_SECONDS = 0.01
_SETTLING_SECONDS = 2


@dataclass(frozen=True, slots=True)
class Inodes:
    """Of the files that one connection has open, which keeps the numbers from being reused."""

    store: int | None
    log: int | None


class SqliteFile:
    def __init__(self, path: Path, lock_seconds: float, *, makes_lock: bool) -> None:
        self.path = path.resolve()  # SQLite keeps the log beside a link's target
        self.log, self.log_index = (Path(f"{self.path}-{end}") for end in ("wal", "shm"))
        self._lock_path, self._lock_seconds = f"{self.path}-lock", lock_seconds
        self._lock_flags = os.O_RDONLY | (os.O_CREAT if makes_lock else 0)
        self._last_used: int | None = None

    def create(self) -> None:
        """Made by root, it goes to the folder's owner: the daemon's user must be able to write."""
        if not self.path.exists():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.touch(mode=0o660)
            if os.geteuid() == 0:
                folder = self.path.parent.stat()
                os.chown(self.path, folder.st_uid, folder.st_gid)

    def inodes(self) -> Inodes:
        return Inodes(_inode(self.path), _inode(self.log))

    def stamp(self) -> object:
        """Differs after any commit. None if it was written so lately that one may be under way."""
        stamps = []
        for path in (self.path, self.log):
            with suppress(OSError):
                if (found := os.stat(path)).st_size:  # readers make an empty log, and remove it
                    if abs(time.time() - found.st_ctime) < _SETTLING_SECONDS:
                        return None
                    stamps.append((found.st_ino, found.st_size, found.st_ctime_ns))
        return stamps or None

    def is_another(self) -> bool:
        """Says whether a file has been put in the place of the one that we last used."""
        return self._last_used is not None and _inode(self.path) not in (None, self._last_used)

    def has_moved(self, opened: Inodes) -> bool:
        """If so, removes the log that belongs to the file that was opened."""
        if _inode(self.path) == opened.store:
            return False
        if opened.log and _inode(self.log) == opened.log:
            with suppress(OSError):
                self.remove_log()
        return True

    def remove_log(self) -> None:
        self.log_index.unlink(missing_ok=True)
        self.log.unlink(missing_ok=True)

    @contextmanager
    def in_use(self, *, alone: bool = False) -> Iterator[None]:
        """Wraps each connection's work. The first use of another file waits for earlier work.

        The lock has its own file: closing a descriptor of the store would drop SQLite's locks.
        """
        with ExitStack() as stack:
            with suppress(OSError):  # no daemon has made it, so there is nobody to wait for
                lock = os.open(self._lock_path, self._lock_flags, 0o660)
                stack.callback(os.close, lock)
                if alone or self.is_another():
                    self._lock(lock, fcntl.LOCK_EX)
                if not alone:
                    self._lock(lock, fcntl.LOCK_SH)
            self._last_used = _inode(self.path) or self._last_used
            yield

    def _lock(self, lock: int, kind: int) -> None:
        deadline = time.monotonic() + self._lock_seconds
        while time.monotonic() < deadline:
            with suppress(BlockingIOError):
                return fcntl.flock(lock, kind | fcntl.LOCK_NB)
            time.sleep(_RETRY_SECONDS)
        raise StoreError(f"store {self.path} is being replaced while it is in use")


def _inode(path: Path) -> int | None:
    try:
        return os.stat(path).st_ino
    except OSError:
        return None
