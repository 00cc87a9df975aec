"""A polled folder, in a Maildir or on an IMAP server.

A failure that concerns one message is a MessageError, and leaves the folder usable. Any other is a
MailboxError. Another daemon may be reading the folder, so any message may vanish at any moment.
"""

import io
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Protocol

from bayesmilter.config.feedback import Mailbox
from bayesmilter.errors import MailboxError, MessageError
from bayesmilter.mail.compression import decompressed
from bayesmilter.mail.mailboxes import ENCRYPTED_MAGIC
from bayesmilter.mail.marks import Mark, maildir_marks


class PolledFolder(Protocol):
    def waiting(self) -> list[Any]:
        """Returns a handle for each message, oldest first.

        Handles last only while the folder is open.
        """

    def read(self, handle: Any, most_bytes: int) -> bytes | None:
        """Returns None if it has gone."""

    def move(self, handle: Any, folder: str) -> None: ...


@contextmanager
def opened(mailbox: Mailbox) -> Iterator[PolledFolder]:
    """Each round has a connection of its own, so no UID outlives its UIDVALIDITY."""
    try:
        if mailbox.maildir:
            yield _Maildir(mailbox.maildir.expanduser().absolute())
        else:
            from bayesmilter.feedback.imap import ImapFolder

            with closing(ImapFolder(mailbox)) as folder:
                yield folder
    except (OSError, UnicodeError) as error:
        raise MailboxError(f"{mailbox.name}: {error}") from None


class _Maildir:
    def __init__(self, path: Path) -> None:
        self._path = path

    def waiting(self) -> list[Path]:
        files = [file for name in ("new", "cur") for file in (self._path / name).iterdir()]
        return sorted(filter(_is_live, files), key=lambda file: file.name)

    def read(self, handle: Path, most_bytes: int) -> bytes | None:
        try:
            with io.BufferedReader(io.FileIO(handle)) as file:
                raw = decompressed(file).read(most_bytes)
        except FileNotFoundError:
            return None
        except (OSError, EOFError) as error:
            raise MessageError(f"cannot read {handle.name}: {_cause(error)}") from None
        if raw.startswith(ENCRYPTED_MAGIC):
            raise MessageError(f"{handle.name} is encrypted; poll this folder by IMAP")
        return raw

    def move(self, handle: Path, folder: str) -> None:
        top = self._path.parent if self._path.name.startswith(".") else self._path  # Maildir++
        target = top / f".{folder}"
        try:
            self._create(target)
            with suppress(FileNotFoundError):
                handle.rename(target / handle.parent.name / handle.name)
        except OSError as error:
            raise MessageError(f"cannot move {handle.name} to {folder}: {_cause(error)}") from None

    def _create(self, target: Path) -> None:
        model = self._path.stat()
        for directory in (target, target / "tmp", target / "new", target / "cur"):
            with suppress(FileExistsError):
                directory.mkdir()
                directory.chmod(model.st_mode)  # so that the IMAP server can open it too
                with suppress(PermissionError):
                    os.chown(directory, model.st_uid if os.geteuid() == 0 else -1, model.st_gid)


def _is_live(file: Path) -> bool:
    is_deleted = Mark.DELETED in maildir_marks(file.name)
    return not (file.name.startswith(".") or is_deleted) and file.is_file()


def _cause(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)
