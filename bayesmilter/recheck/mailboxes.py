"""Users' inboxes and Junk folders. doveadm runs no Sieve script, so what it does teaches nothing.

Every failure is a DoveadmError.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from bayesmilter.addresses import ascii_domain
from bayesmilter.batches import batches
from bayesmilter.config.settings import Settings
from bayesmilter.doveadm import Doveadm, DoveadmError, NoSuchUser
from bayesmilter.errors import InputError
from bayesmilter.mail.folder_names import SEPARATORS, Role, levels, role_of
from bayesmilter.text import printable

INBOX = "INBOX"

_UIDS_AT_ONCE = 1000
_CLOCK_SLACK_SECONDS = 86_400  # between our clock and Dovecot's
_OUR_ID = re.compile(r"; id=([0-9a-f]+)")
_SET_BY_NO_PERSON = {"\\recent", "$hasattachment", "$hasnoattachment"}
_TOUCHES = {"\\answered": "answered", "$forwarded": "forwarded", "\\seen": "read"}


@dataclass(frozen=True, slots=True)
class UserMailbox:
    login: str
    junk: str | None  # None if there is no such folder yet


@dataclass(frozen=True, slots=True)
class Copy:
    uid: int
    guid: str  # This stays the same in another folder.
    id: str  # from our header, or empty if it has none
    is_tagged_spam: bool
    touch: str  # what its user has done with it, such as "read", or empty


class Mailboxes:
    def __init__(self, settings: Settings, command: Sequence[str] | None = None) -> None:
        """Raises InputError if there is no such program. By default it is `tend.doveadm`."""
        command = settings.tend.doveadm if command is None else command
        self._doveadm = Doveadm(command)
        if not self._doveadm.is_installed:
            name = printable("".join(command[:1]))
            raise InputError(f"mailboxes need Dovecot's doveadm, and {name!r} was not found")
        self._header = f"hdr.{settings.headers.verdict.lower()}"
        self._login_domain = ascii_domain(settings.feedback.domain)
        self._is_marked_junk: dict[str, bool] = {}  # This is the same for every user.

    def open(self, user: str) -> UserMailbox:
        try:
            return self._open(user)
        except NoSuchUser:
            login, _, domain = user.rpartition("@")
            if not login or domain != self._login_domain:
                raise
            return self._open(login)

    def make_junk_folder(self, mailbox: UserMailbox) -> str:
        try:
            return self._create(mailbox, Role.JUNK)
        except DoveadmError:
            for separator in SEPARATORS:  # Some servers keep all folders under INBOX.
                with suppress(DoveadmError):
                    return self._create(mailbox, f"{INBOX}{separator}{Role.JUNK}")
            raise

    def copies(self, mailbox: UserMailbox, folder: str | None, since: float) -> list[Copy]:
        """Returns at least those received since then, and marks none as read."""
        if folder is None:
            return []
        query = "mailbox", folder, "since", str(max(int(since - _CLOCK_SLACK_SECONDS), 0))
        fields = f"mailbox uid guid flags {self._header}"
        rows = self._doveadm.rows("fetch", fields, *query, login=mailbox.login)
        # doveadm takes a folder's name for a pattern.
        return [self._copy(row) for row in rows if row["mailbox"] == folder]

    def move(
        self,
        mailbox: UserMailbox,
        copies: Sequence[Copy],
        source: str,
        target: str,
        only_unread: bool,
    ) -> None:
        for batch in batches(copies, _UIDS_AT_ONCE):
            uids = ",".join(str(copy.uid) for copy in batch)
            query = ["mailbox", source, "uid", uids, *(["unseen"] if only_unread else [])]
            self._doveadm.run("move", target, *query, login=mailbox.login)

    def put_in_inbox(self, mailbox: UserMailbox, raw: bytes) -> None:
        self._doveadm.run("save", "-m", INBOX, login=mailbox.login, stdin=raw)

    def has_anywhere(self, mailbox: UserMailbox, our_id: str, since: float) -> bool:
        start = str(max(int(since - _CLOCK_SLACK_SECONDS), 0))
        query = "since", start, "header", self._header.removeprefix("hdr."), f"id={our_id}"
        return bool(self._doveadm.rows("search", *query, login=mailbox.login))

    def _open(self, login: str) -> UserMailbox:
        """Junk is the folder that Dovecot marks as such, or else one with a usual name for it."""
        folders = [row["mailbox"] for row in self._doveadm.rows("mailbox list", login=login)]
        top_level = [folder for folder in folders if len(levels(folder)) == 1]
        named = [folder for folder in top_level if role_of(folder) == Role.JUNK]
        named.sort(key=lambda folder: levels(folder) != [Role.JUNK])
        marked = (x for x in (*named, *top_level) if self._has_junk_flag(login, x))
        return UserMailbox(login, next(marked, named[0] if named else None))

    def _copy(self, row: dict[str, str]) -> Copy:
        header = row[self._header].partition("\n")[0]  # the topmost
        flags = set(row["flags"].lower().split()) - _SET_BY_NO_PERSON
        touches = (touch for flag, touch in _TOUCHES.items() if flag in flags)
        return Copy(
            int(row["uid"]),
            row["guid"],
            id=found[1] if (found := _OUR_ID.search(header)) else "",
            is_tagged_spam=header.startswith("spam;"),
            touch=next(touches, "flagged" if flags else ""),
        )

    def _create(self, mailbox: UserMailbox, folder: str) -> str:
        self._doveadm.run("mailbox create", "-s", folder, login=mailbox.login)
        return str(folder)

    def _has_junk_flag(self, login: str, folder: str) -> bool:
        if folder not in self._is_marked_junk:
            try:
                flags = self._doveadm.run(
                    "mailbox metadata get", "--", folder, "/private/specialuse", login=login
                )
            except DoveadmError:  # It is a mere parent of other folders.
                return False
            self._is_marked_junk[folder] = Role.JUNK.flag.lower() in flags.lower()
        return self._is_marked_junk[folder]
