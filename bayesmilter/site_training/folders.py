"""A user's folder, wherever it is kept. It is listed first, and only the chosen mail is read."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from bayesmilter.mail.folder_names import Role
from bayesmilter.mail.mailboxes import Mail, Skipped, read_file
from bayesmilter.mail.marks import Mark, maildir_letters, maildir_marks, role_by_labels

_DELIVERY_TIME = re.compile(r"(\d{9,10})\.")  # how the name of a Maildir file begins
_RECEIVED_TIME = re.compile(rb"(?im)^Received:(?:[^;\n]|\n[ \t]){0,1000}+;\s*+(.{0,80})")
_DATE = re.compile(rb"(?im)^Date:(.{0,80})")
_HEADER_BYTES = 16_384


@dataclass(frozen=True, slots=True)
class Listed:
    key: str  # for `Folder.read`
    time: float  # of arrival; 0 if unknown
    marks: Mark
    role: Role | None = None  # Gmail's labels give each message a folder of its own


@dataclass(eq=False)
class Folder(ABC):
    """Users go on working while it is read. Nothing in it is changed, and no method raises."""

    user: str
    name: str  # with / between its levels; empty for the inbox
    flags: tuple[str, ...] = ()  # IMAP's, with those for special use

    @abstractmethod
    def listing(self) -> Iterator[Listed | Skipped]: ...

    @abstractmethod
    def read(self, keys: Collection[str]) -> Iterator[tuple[str, bytes | Skipped]]:
        """Leaves out what has gone since the listing."""


class Maildir(Folder):
    def __init__(self, user: str, name: str, path: Path, most_bytes: int) -> None:
        super().__init__(user, name)
        self._path, self._most_bytes = path, most_bytes

    def listing(self) -> Iterator[Listed | Skipped]:
        letters = maildir_letters(self._path)
        for part in ("cur", "new"):
            if os.path.islink(self._path / part):
                continue  # a user could point it at another's mail
            try:
                with os.scandir(self._path / part) as entries:
                    for entry in entries:
                        if entry.is_file(follow_symlinks=False) and entry.name[0] != ".":
                            marks = maildir_marks(entry.name, letters)
                            yield Listed(f"{part}/{entry.name}", _arrival(entry), marks)
            except FileNotFoundError:
                pass  # copies often lack an empty `new`
            except OSError as error:
                yield Skipped(str(self._path / part), error.strerror or "unreadable")

    def read(self, keys: Collection[str]) -> Iterator[tuple[str, bytes | Skipped]]:
        for key in sorted(keys):
            if os.path.lexists(path := f"{self._path}/{key}"):
                found = next(read_file(path, self._most_bytes, was_named=False))
                yield key, found.raw if isinstance(found, Mail) else found


class Mbox(Folder):
    """A message's key is its hash, as its place in the file changes when another is deleted."""

    def __init__(self, user: str, name: str, path: Path, most_bytes: int) -> None:
        super().__init__(user, name)
        self._path, self._most_bytes = path, most_bytes

    def listing(self) -> Iterator[Listed | Skipped]:
        for item in read_file(str(self._path), self._most_bytes, was_named=False):
            if isinstance(item, Mail):
                role = role_by_labels(item.labels)
                role = None if role == Role.ARCHIVE else role  # Gmail's filters archive unread mail
                yield Listed(xxh3_64_hexdigest(item.raw), _header_time(item.raw), item.marks, role)
            elif item.is_fault:
                yield item

    def read(self, keys: Collection[str]) -> Iterator[tuple[str, bytes | Skipped]]:
        wanted = set(keys)
        for item in read_file(str(self._path), self._most_bytes, was_named=False):
            if isinstance(item, Mail) and (key := xxh3_64_hexdigest(item.raw)) in wanted:
                wanted.remove(key)
                yield key, item.raw


def _arrival(entry: os.DirEntry[str]) -> float:
    """Copying a file renews its time, and migrating by IMAP its name: the earlier is the true."""
    times = []
    if named := _DELIVERY_TIME.match(entry.name):
        times.append(float(named[1]))
    with suppress(OSError):
        times.append(entry.stat(follow_symlinks=False).st_mtime)
    return min(times, default=0)


def _header_time(raw: bytes) -> float:
    """Our own server's Received comes first, as spammers make up the Date."""
    for field in (_RECEIVED_TIME, _DATE):
        if found := field.search(raw, 0, _HEADER_BYTES):
            with suppress(ValueError, OverflowError, IndexError):
                if parsed := parsedate_tz(found[1].decode("latin-1")):
                    return mktime_tz(parsed)
    return 0
