"""Dovecot's `doveadm`: the one place that runs it. Every failure is a DoveadmError.

No text of a message is ever among its arguments.
"""

import imaplib
import json
import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from bayesmilter.errors import BayesmilterError
from bayesmilter.programs import ProgramError, find_program, real_account, run

# A stranger chooses the recipient. To doveadm * and ? mean many users, and / may lead elsewhere.
_PLAIN_LOGIN = re.compile(r"[^\s*?/\\.-][^\s*?/\\]*")


class DoveadmError(BayesmilterError):
    """Dovecot did not do what was asked."""


class NoSuchUser(DoveadmError):
    """Dovecot does not know the login."""


class Doveadm:
    def __init__(
        self, command: Sequence[str] = ("doveadm",), config: str | Path | None = None
    ) -> None:
        """`command` says how to run it, such as `sudo doveadm`. `config` is a dovecot.conf."""
        self._command = command
        self._options = ["-c", str(config)] if config else []

    @property
    def is_installed(self) -> bool:
        return bool(self._command and find_program(self._command[0]))

    def is_running(self) -> bool:
        try:
            self.run("service status")
        except DoveadmError:
            return False
        return True

    def logins(self) -> list[str]:
        """Returns all users, sorted. Some user databases cannot be listed."""
        listed = set(self.run("user", "*").splitlines())
        return sorted(listed - {"nobody"})  # /etc/passwd lists it as a user

    def run(self, verb: str, *arguments: str, login: str | None = None, stdin: bytes = b"") -> str:
        """Runs a verb such as "mailbox create", on that user's mail if `login` is given."""
        return self._run([], verb, arguments, login, stdin)

    def rows(self, verb: str, *arguments: str, login: str) -> list[dict[str, str]]:
        """Does what `run` does, for verbs that answer with a table."""
        try:
            rows: list[dict[str, str]] = json.loads(
                self._run(["-f", "json"], verb, arguments, login)
            )
        except ValueError:
            raise DoveadmError(f"doveadm {verb} did not answer in JSON") from None
        return rows

    def imap(self, login: str, log: Path) -> imaplib.IMAP4:
        """Opens a user's IMAP session on a pipe, with no password. Failures are imaplib's.

        Dovecot gives their causes only in `log`.
        """
        name, *words = self._command
        program = [find_program(name) or name, *words, *self._options]
        return _PipedImap([*program, "exec", "imap", *self._options, "-u", login], log)

    def _run(
        self,
        options: Sequence[str],
        verb: str,
        arguments: Sequence[str],
        login: str | None,
        stdin: bytes = b"",
    ) -> str:
        if login is not None and not (login.isprintable() and _PLAIN_LOGIN.fullmatch(login)):
            raise NoSuchUser("that is not the name of one mailbox")
        user = ["-u", login] if login else []
        words = [*self._command, *self._options, *options, *verb.split(), *user, *arguments]
        try:
            output = run(*words, called=f"doveadm {verb}", stdin=stdin)
        except ProgramError as error:
            if login and error.status == os.EX_NOUSER:
                raise NoSuchUser(f"Dovecot has no user {login}") from None
            raise DoveadmError(str(error)) from None
        return output.encode(errors="surrogateescape").decode(errors="replace")  # fit for a store


class _PipedImap(imaplib.IMAP4_stream):
    """Starts the program itself, where imaplib would start a shell."""

    def __init__(self, words: Sequence[str], log: Path) -> None:
        self._words, self._log_path = words, log
        super().__init__("")

    def open(
        self, host: str | None = None, port: int | None = None, timeout: object = None
    ) -> None:
        pipe = subprocess.PIPE
        with self._log_path.open("wb") as log:
            self.process = subprocess.Popen(
                self._words, stdin=pipe, stdout=pipe, stderr=log, **real_account()
            )
        assert self.process.stdin
        assert self.process.stdout
        self.writefile, self.readfile = self.process.stdin, self.process.stdout
