"""Finding and moving users' mail. doveadm's moves run no Sieve script, so they teach nothing.

Every failure is a MailboxError.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from bayesmilter import doveadm
from bayesmilter.batches import batches
from bayesmilter.errors import InputError
from bayesmilter.mail.folder_names import SEPARATORS, Role, levels, role_of
from bayesmilter.text import printable

INBOX = "INBOX"

_UIDS_AT_ONCE = 1000
_ENTRY_ID = re.compile(r"; id=([0-9a-f]+)")
_SET_BY_NO_PERSON = ("\\recent", "$hasattachment", "$hasnoattachment")


MailboxError = doveadm.DoveadmError
NoSuchUser = doveadm.NoSuchUser


@dataclass(frozen=True, slots=True)
class Copy:
    uid: int
    guid: str  # stays the same in another folder
    entry_id: str  # from our header; empty if it has none
    is_tagged_spam: bool
    is_touched: bool  # read, answered, flagged, deleted or labelled


class Mailboxes:
    def __init__(self, command: Sequence[str], verdict_header: str) -> None:
        """Raises InputError if there is no such program."""
        self._doveadm = doveadm.Doveadm(command)
        if not self._doveadm.is_installed:
            name = printable("".join(command[:1]))
            raise InputError(f"moving mail needs Dovecot's doveadm, and {name!r} was not found")
        self._header = f"hdr.{verdict_header.lower()}"
        self._is_marked_junk: dict[str, bool] = {}  # the same for every user

    def folders(self, login: str) -> list[str]:
        return [row["mailbox"] for row in self._doveadm.rows("mailbox list", login=login)]

    def junk_folder(self, login: str, folders: Sequence[str]) -> str | None:
        """The one that Dovecot marks as Junk, or else one with such a name."""
        named = [x for x in folders if role_of(x) == Role.JUNK and len(levels(x)) == 1]
        named.sort(key=lambda folder: levels(folder) != [Role.JUNK])
        candidates = [*named, *(x for x in folders if len(levels(x)) == 1)]
        marked = (x for x in candidates if self._has_junk_flag(login, x))
        return next(marked, named[0] if named else None)

    def make_junk_folder(self, login: str) -> str:
        try:
            return self._create(login, Role.JUNK)
        except MailboxError:
            for separator in SEPARATORS:  # some servers keep all folders under INBOX
                with suppress(MailboxError):
                    return self._create(login, f"{INBOX}{separator}{Role.JUNK}")
            raise

    def copies(self, login: str, folder: str, since: float) -> list[Copy]:
        """Those received since then. None is marked as read by this."""
        query = "mailbox", folder, "since", str(max(int(since), 0))
        copies = []
        fields = f"mailbox uid guid flags {self._header}"
        for row in self._doveadm.rows("fetch", fields, *query, login=login):
            header = row[self._header].partition("\n")[0]  # the topmost
            entry_id = found[1] if (found := _ENTRY_ID.search(header)) else ""
            is_touched = any(x not in _SET_BY_NO_PERSON for x in row["flags"].lower().split())
            if row["mailbox"] == folder:  # which doveadm takes for a pattern
                is_spam = header.startswith("spam;")
                copies.append(Copy(int(row["uid"]), row["guid"], entry_id, is_spam, is_touched))
        return copies

    def move(
        self, login: str, copies: Sequence[Copy], source: str, target: str, *, only_unread: bool
    ) -> None:
        for batch in batches(copies, _UIDS_AT_ONCE):
            uids = ",".join(str(copy.uid) for copy in batch)
            query = ["mailbox", source, "uid", uids, *(["unseen"] if only_unread else [])]
            self._doveadm.run("move", target, *query, login=login)

    def _create(self, login: str, folder: str) -> str:
        self._doveadm.run("mailbox create", "-s", folder, login=login)
        return str(folder)

    def _has_junk_flag(self, login: str, folder: str) -> bool:
        if folder not in self._is_marked_junk:
            try:
                flags = self._doveadm.run(
                    "mailbox metadata get", "--", folder, "/private/specialuse", login=login
                )
            except MailboxError:  # a mere parent of other folders
                return False
            self._is_marked_junk[folder] = Role.JUNK.flag.lower() in flags.lower()
        return self._is_marked_junk[folder]
