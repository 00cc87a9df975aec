"""Dovecot's `doveadm`: the one place that runs it. Every failure is a DoveadmError.

No text of a message is ever given to it.
"""

import imaplib
import json
import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from bayesmilter.errors import BayesmilterError
from bayesmilter.programs import ProgramError, find_program, run, valid_text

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

    def run(self, verb: str, *arguments: str, login: str | None = None) -> str:
        """Runs a verb such as "mailbox create", on that user's mail if `login` is given."""
        return self._run([], verb, arguments, login)

    def rows(self, verb: str, *arguments: str, login: str) -> list[dict[str, str]]:
        """As `run`, for verbs that answer with a table."""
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
        command = shlex.join([*program, "exec", "imap", *self._options, "-u", login])
        return imaplib.IMAP4_stream(f"exec {command} 2>{shlex.quote(str(log))}")

    def _run(
        self, options: Sequence[str], verb: str, arguments: Sequence[str], login: str | None
    ) -> str:
        if login is not None and not (login.isprintable() and _PLAIN_LOGIN.fullmatch(login)):
            raise NoSuchUser("that is not the name of one mailbox")
        user = ["-u", login] if login else []
        words = [*self._command, *self._options, *options, *verb.split(), *user, *arguments]
        try:
            return valid_text(run(*words, called=f"doveadm {verb}"))
        except ProgramError as error:
            if login and error.status == os.EX_NOUSER:
                raise NoSuchUser(f"Dovecot has no user {login}") from None
            raise DoveadmError(str(error)) from None
