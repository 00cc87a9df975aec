"""What a person did with a stored message, as each kind of mailbox records it."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from enum import Flag, auto
from functools import reduce
from operator import or_
from pathlib import Path
from typing import TypeVar

from bayesmilter.mail.encodings import decode_header
from bayesmilter.mail.folder_names import Role, role_of_level

T = TypeVar("T")


class Mark(Flag):
    NONE = 0
    READ = auto()
    ANSWERED = auto()
    FLAGGED = auto()
    DELETED = auto()
    DRAFT = auto()
    JUNK = auto()  # by a mail program's button or its own filter, without moving the message
    NOT_JUNK = auto()  # This too may be the word of a program's own filter.


_IMAP = {
    "\\seen": Mark.READ,
    "\\answered": Mark.ANSWERED,
    "\\flagged": Mark.FLAGGED,
    "\\deleted": Mark.DELETED,
    "\\draft": Mark.DRAFT,
    "$junk": Mark.JUNK,
    "junk": Mark.JUNK,
    "$notjunk": Mark.NOT_JUNK,
    "notjunk": Mark.NOT_JUNK,
    "$nonjunk": Mark.NOT_JUNK,
    "nonjunk": Mark.NOT_JUNK,
    "$phishing": Mark.JUNK,
}
_MAILDIR = {
    "S": Mark.READ,
    "R": Mark.ANSWERED,
    "F": Mark.FLAGGED,
    "T": Mark.DELETED,
    "D": Mark.DRAFT,
}
_MBOX_STATUS = {
    "R": Mark.READ,
    "A": Mark.ANSWERED,
    "F": Mark.FLAGGED,
    "D": Mark.DELETED,
    "T": Mark.DRAFT,
}
_THUNDERBIRD_BITS = {1: Mark.READ, 2: Mark.ANSWERED, 4: Mark.FLAGGED, 8: Mark.DELETED}
_APPLE_BITS = {1: Mark.READ, 2: Mark.DELETED, 4: Mark.ANSWERED, 16: Mark.FLAGGED, 64: Mark.DRAFT}
_GMAIL_UNREAD = re.compile(  # Takeout writes its labels in the account's language
    r"(?i)unread|ungelesen|non lus?|no leídos?|da leggere|não lidas?|ongelezen|未读|未讀|未読"
)

_MAILDIR_INFO = re.compile(r"[:;!]2,([A-Za-z]*)")  # copies made for Windows have no colon
_BLANK_LINE = re.compile(rb"\n\r?\n")
_STATUS = re.compile(rb"(?im)^(?:X-)?Status: *([A-Z]{1,8})[ \r]*$")
_KEYWORDS = re.compile(rb"(?im)^X-(?:Keywords|Mozilla-Keys):(.*)")
_THUNDERBIRD_STATUS = re.compile(rb"(?m)^X-Mozilla-Status: ([0-9a-fA-F]{4})\r?$")
_APPLE_FLAGS = re.compile(rb"<key>flags</key>\s*+<integer>(\d{1,20})<")
_GMAIL_LABELS = re.compile(rb"(?:X-GM-.*\n){0,3}X-Gmail-Labels:(.*(?:\n[ \t].*)*+)")
_LABEL = re.compile(r'"([^"]*)"|([^,"]+)')


def imap_marks(flags: Iterable[str]) -> Mark:
    return _marks(_IMAP, map(str.lower, flags))


def maildir_marks(file_name: str, letters: Mapping[str, Mark] = _MAILDIR) -> Mark:
    info = _MAILDIR_INFO.search(file_name)
    return _marks(letters, info[1] if info else "")


def maildir_letters(folder: Path) -> dict[str, Mark]:
    """Adds the letters that Dovecot has given this folder's keywords, for `maildir_marks`."""
    letters = dict(_MAILDIR)
    with suppress(OSError):
        if (path := folder / "dovecot-keywords").is_file():
            with path.open(encoding="utf-8", errors="replace") as file:
                for number, keyword in re.findall(r"(?m)^(\d\d?) (\S+)", file.read(65_536)):
                    letters[chr(ord("a") + int(number))] = imap_marks([keyword])
    return letters


def mbox_marks(raw: bytes) -> Mark:
    """Only an mbox keeps marks in the header. Elsewhere such fields are the sender's."""
    if labels := gmail_labels(raw):
        return Mark.NONE if any(map(_GMAIL_UNREAD.fullmatch, labels)) else Mark.READ
    blank = _BLANK_LINE.search(raw)
    head = raw[: blank.start()] if blank else raw
    keywords = imap_marks(b" ".join(_KEYWORDS.findall(head)).decode("latin-1").split())
    if _THUNDERBIRD_STATUS.search(head, 0, 500):
        return keywords | thunderbird_marks(head)
    return keywords | _marks(_MBOX_STATUS, b"".join(_STATUS.findall(head)).decode())


def thunderbird_marks(raw: bytes) -> Mark:
    status = _THUNDERBIRD_STATUS.search(raw, 0, 500)
    return _bits(_THUNDERBIRD_BITS, int(status[1], 16)) if status else Mark.NONE


def apple_marks(property_list: bytes) -> Mark:
    flags = _APPLE_FLAGS.search(property_list)
    return _bits(_APPLE_BITS, int(flags[1])) if flags else Mark.NONE


def gmail_labels(raw: bytes) -> tuple[str, ...]:
    """Reads them in a Takeout mbox. Google writes them first, so a sender cannot."""
    field = _GMAIL_LABELS.match(raw)
    if not field:
        return ()
    text = decode_header(field[1].replace(b"\r", b""))
    return tuple(filter(None, ((a or b).strip() for a, b in _LABEL.findall(text))))


def role_by_labels(labels: Iterable[str]) -> Role | None:
    """Deleted spam keeps both labels, and is still spam."""
    roles = set(map(role_of_level, labels))
    return next((role for role in Role if role in roles), None)


def _bits(table: Mapping[int, Mark], value: int) -> Mark:
    return _marks(table, (bit for bit in table if value & bit))


def _marks(table: Mapping[T, Mark], keys: Iterable[T]) -> Mark:
    return reduce(or_, (table.get(key, Mark.NONE) for key in keys), Mark.NONE)
