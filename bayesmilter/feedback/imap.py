"""A polled folder on an IMAP server. It fails as `folders` describes, or with an OSError."""

import os
import ssl
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from imapclient import IMAPClient

from bayesmilter.config.feedback import Mailbox
from bayesmilter.errors import MailboxError, MessageError
from bayesmilter.mail.folder_names import role_of_level

_IMAP_SECONDS = 60
_TOKEN_SECONDS = 60


class ImapFolder:
    def __init__(self, mailbox: Mailbox) -> None:
        self._mailbox = mailbox
        self._uid_validity = self._connect()

    def close(self) -> None:
        with suppress(IMAPClient.Error, OSError):
            self._client.logout()
        with suppress(OSError):
            self._client.shutdown()

    def waiting(self) -> list[int]:
        with self._for_the_folder():
            return sorted(self._client.search("UNDELETED"))

    def read(self, handle: int, most_bytes: int) -> bytes | None:
        with self._for_one_message(f"cannot read UID {handle}"):
            fetched = self._client.fetch([handle], [f"BODY.PEEK[]<0.{most_bytes}>"])
            raw: bytes | None = fetched.get(handle, {}).get(b"BODY[]<0>")
            return raw

    def move(self, handle: int, folder: str) -> None:
        with self._for_one_message(f"cannot move UID {handle} to {folder}"):
            try:
                self._move(handle, self._full_name(folder))
            except IMAPClient.Error:
                self._client.noop()  # only now may the server tell us what another client took
                if self._client.search(["UID", handle]):
                    raise

    def _move(self, handle: int, folder: str) -> None:
        client = self._client
        if not client.folder_exists(folder):
            with suppress(client.Error):  # if this was no race, the move says what is wrong
                client.create_folder(folder)
                client.subscribe_folder(folder)
        if client.has_capability("MOVE"):
            client.move([handle], folder)
            return
        client.copy([handle], folder)
        client.delete_messages([handle])
        if client.has_capability("UIDPLUS"):  # a plain EXPUNGE would take other mail too
            client.uid_expunge([handle])

    def _connect(self) -> int:
        """Returns the folder's UIDVALIDITY."""
        mailbox = self._mailbox
        assert mailbox.imap
        secret, tls = _secret(mailbox), ssl.create_default_context(cafile=mailbox.tls_ca)
        host, port, is_tls = mailbox.imap.host, mailbox.imap.port, not mailbox.starttls
        with self._for_the_folder():
            self._client = IMAPClient(
                host, port, ssl=is_tls, ssl_context=tls, timeout=_IMAP_SECONDS
            )
            try:
                if mailbox.starttls:
                    self._client.starttls(tls)
                self._log_in(secret)
                return self._select()
            except BaseException:
                self.close()
                raise

    def _log_in(self, secret: str) -> None:
        client, user = self._client, self._mailbox.user
        if not self._mailbox.token_command:
            # LOGIN has room only for ASCII.
            (client.login if secret.isascii() else client.plain_login)(user, secret)
        elif client.has_capability("AUTH=XOAUTH2"):  # the only one that Microsoft 365 takes
            client.oauth2_login(user, secret)
        elif client.has_capability("AUTH=OAUTHBEARER"):
            client.oauthbearer_login(user, secret)
        else:
            raise MailboxError(f"{self._mailbox.name}: the server offers no OAuth login")

    def _select(self) -> int:
        client, mailbox = self._client, self._mailbox
        self._namespaces = client.namespace() if client.has_capability("NAMESPACE") else ()
        polled = self._full_name(mailbox.folder)
        if (role := role_of_level(mailbox.folder)) and not client.folder_exists(polled):
            flagged = (x for flags, _, x in client.list_folders() if role.flag.encode() in flags)
            polled = next(flagged, polled)
        if polled in (self._full_name(mailbox.folder_for(learned)) for learned in (True, False)):
            raise MailboxError(f"{mailbox.name}: learned_folder or held_folder is {polled} itself")
        return int(client.select_folder(polled).get(b"UIDVALIDITY", 0))

    def _full_name(self, folder: str) -> str:
        """Courier, Cyrus and some Dovecots keep a user's folders under "INBOX." (RFC 2342)."""
        prefixes = [prefix for kind in self._namespaces for prefix, _ in kind or ()]
        is_full = any(folder.lower().startswith(prefix.lower()) for prefix in prefixes if prefix)
        if is_full or folder.upper() == "INBOX" or not (self._namespaces and self._namespaces[0]):
            return folder
        prefix, separator = self._namespaces[0][0]
        return str(prefix) + folder.replace("/", separator or "/")

    @contextmanager
    def _for_the_folder(self) -> Iterator[None]:
        try:
            yield
        except IMAPClient.Error as error:
            raise MailboxError(f"{self._mailbox.name}: {error}") from None

    @contextmanager
    def _for_one_message(self, failure: str) -> Iterator[None]:
        try:
            yield
        except (IMAPClient.Error, OSError) as error:
            if not self._is_connected():  # Dovecot hangs up on a message that it cannot read
                self.close()
                if self._connect() != self._uid_validity:
                    raise MailboxError(f"{self._mailbox.name}: its UIDs have changed") from None
            raise MessageError(f"{failure}: {error}") from None

    def _is_connected(self) -> bool:
        try:
            self._client.noop()
        except (IMAPClient.Error, OSError):
            return False
        return True


def _secret(mailbox: Mailbox) -> str:
    if mailbox.token_command:
        return _token(mailbox.token_command, mailbox.name)
    if mailbox.password_file:
        return mailbox.password_file.read_text("utf-8-sig").rstrip("\r\n")
    if password := os.environ.get(mailbox.password_variable or ""):
        return password
    raise MailboxError(f"{mailbox.name}: the variable {mailbox.password_variable} is not set")


def _token(command: tuple[str, ...], mailbox_name: str) -> str:
    """What the command prints is a secret, so no error repeats it."""
    failure = f"{mailbox_name}: token_command"
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_TOKEN_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise MailboxError(f"{failure} took more than {_TOKEN_SECONDS} seconds") from None
    except OSError as error:
        raise MailboxError(f"{failure} cannot run {command[0]}: {error.strerror}") from None
    if done.returncode:
        last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise MailboxError(f"{failure} exited with {done.returncode}: {last_line[:200]}")
    words = done.stdout.split()
    if len(words) != 1 or not words[0].isascii() or words[0].startswith(b"{"):
        raise MailboxError(f"{failure} must print the access token and nothing else")
    return words[0].decode()
