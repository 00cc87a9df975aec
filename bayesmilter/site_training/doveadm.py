"""The users' folders as Dovecot serves them, which works for any format and for encrypted mail.

`doveadm exec imap` gives root a user's IMAP session on a pipe, with no password. Folders are
opened read-only, so no flag changes.
"""

import imaplib
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from imapclient.response_parser import parse_fetch_response, parse_response

from bayesmilter import doveadm
from bayesmilter.errors import InputError
from bayesmilter.mail.folder_names import levels
from bayesmilter.mail.mailboxes import Skipped
from bayesmilter.mail.marks import imap_marks
from bayesmilter.site_training.folders import Folder, Listed

_FAILURES = (imaplib.IMAP4.error, OSError)
_NO_MAIL_OF_ITS_OWN = {"\\noselect", "\\nonexistent", "\\all", "\\flagged", "\\important"}


class ServedMail:
    """Holds one user's session at a time. Close it."""

    def __init__(self, program: doveadm.Doveadm, most_bytes: int) -> None:
        self._doveadm = program
        if not self._doveadm.is_installed:
            raise InputError("doveadm is not on the PATH; run this on the Dovecot server")
        self.most_bytes = most_bytes
        self._log = tempfile.NamedTemporaryFile(prefix="doveadm-")  # noqa: SIM115
        self._imap: imaplib.IMAP4 | None = None
        self._user = self._selected = ""

    def close(self) -> None:
        self._hang_up()
        self._log.close()

    def folders(self, logins: Sequence[str]) -> Iterator[Folder | Skipped]:
        """Yields these users' folders, or else all. Raises InputError if Dovecot cannot."""
        for user in logins or self._all_users():
            try:
                yield from self._folders_of(user)
            except _FAILURES as error:
                yield Skipped(user, self.cause(error))

    def session(self, user: str, folder: str | None = None) -> imaplib.IMAP4:
        if self._imap is None or user != self._user:
            self._hang_up()
            self._imap = self._doveadm.imap(user, Path(self._log.name))
            self._user, self._selected = user, ""
        if folder and folder != self._selected:
            self._selected = ""
            quoted = '"{}"'.format(folder.replace("\\", "\\\\").replace('"', '\\"'))
            _data(self._imap.select(quoted, readonly=True))
            self._selected = folder
        return self._imap

    def cause(self, error: Exception) -> str:
        """It also ends the session, which Dovecot may have done already."""
        self._hang_up()
        self._log.seek(0)
        lines = self._log.read(65_536).decode(errors="replace").splitlines()
        logged = (x.partition(level)[2] for x in lines for level in ("Error: ", "Fatal: "))
        return "Dovecot: " + next(filter(None, logged), str(error))

    def _all_users(self) -> list[str]:
        try:
            return self._doveadm.logins()
        except doveadm.DoveadmError as error:
            raise InputError(
                f"Dovecot cannot list its users ({error}); name each with --login"
            ) from None

    def _folders_of(self, user: str) -> list[Folder]:
        imap = self.session(user)
        _, *not_personal = parse_response(_data(imap.namespace()))
        shared = tuple(_text(prefix) for kind in not_personal for prefix, _ in _all(kind) if prefix)
        listed: Any = parse_response(_data(imap.list()))
        folders: list[Folder] = []
        for raw_flags, raw_name in zip(listed[::3], listed[2::3], strict=True):
            flags, name = tuple(_text(flag).lower() for flag in raw_flags), _text(raw_name)
            if _NO_MAIL_OF_ITS_OWN.isdisjoint(flags) and not name.startswith(shared):
                folders.append(_Served(user, name, flags, self))
        return folders

    def _hang_up(self) -> None:
        if self._imap:
            with suppress(*_FAILURES):
                self._imap.shutdown()
        self._imap = None


class _Served(Folder):
    def __init__(self, user: str, name: str, flags: tuple[str, ...], server: ServedMail) -> None:
        super().__init__(user, "/".join(levels(name)), flags)
        self._imap_name, self._server = name, server

    def listing(self) -> Iterator[Listed | Skipped]:
        try:
            fetched = self._fetch("1:*", "FLAGS INTERNALDATE")
        except _FAILURES as error:
            yield Skipped(f"{self.user}/{self._imap_name}", self._server.cause(error))
            return
        for uid, fields in fetched.items():
            if arrived := fields.get(b"INTERNALDATE"):
                marks = imap_marks(map(_text, fields.get(b"FLAGS", ())))
                yield Listed(str(uid), arrived.timestamp(), marks)

    def read(self, keys: Collection[str]) -> Iterator[tuple[str, bytes | Skipped]]:
        for key in sorted(keys, key=int):
            try:
                fetched = self._fetch(key, f"BODY.PEEK[]<0.{self._server.most_bytes}>")
            except _FAILURES as error:
                source = f"{self.user}/{self._imap_name}:{key}"
                yield key, Skipped(source, self._server.cause(error))
            else:
                if raw := fetched.get(int(key), {}).get(b"BODY[]<0>"):
                    yield key, raw

    def _fetch(self, uids: str, items: str) -> dict[int, dict[bytes, Any]]:
        imap = self._server.session(self.user, self._imap_name)
        data = _data(imap.uid("FETCH", uids, f"({items})"))
        return dict(parse_fetch_response(data, normalise_times=False))


def _data(reply: tuple[str, list[Any]]) -> list[Any]:
    status, data = reply
    if status != "OK":
        raise imaplib.IMAP4.error(_text(data[-1]))
    return data


def _all(namespaces: Any) -> list[tuple[Any, Any]]:
    return [(namespace[0], namespace[1]) for namespace in namespaces or ()]


def _text(value: object) -> str:
    """The parser gives a folder called 2024 as a number."""
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
