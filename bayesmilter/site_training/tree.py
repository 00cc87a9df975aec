"""Finding the users' folders in a tree of files, whatever its layout.

A user's mail has a root: a Maildir, or a directory of Maildirs or mbox files. Above the roots may
lie domains, homes and anything else, of which only the names are looked at.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from bayesmilter.mail.folder_names import Role, levels, role_of
from bayesmilter.mail.mailboxes import DBOX, Mail, Skipped, is_stray, mailbox_name, read_file
from bayesmilter.site_training.folders import Folder, Maildir, Mbox

_MAILDIR_NAMES = ("maildir", ".maildir")
_MAIL_NAMES = ("mail", ".mail")  # a root of mbox files, a spool, or the user mail@DOMAIN
_DBOX_NAMES = ("sdbox", "mdbox", "dbox-Mails")
_NO_USERS_NAME = (Role.SENT, Role.TRASH, Role.DRAFTS)  # whereas spam@ and archive@ are users
_DOMAIN = re.compile(r"(?:[\w-]+\.)+(?:[^\W\d_]{2,}|xn--\w+)")
_DEEPEST_ROOT = 8  # iRedMail's is vmail1/DOMAIN/a/b/c/USER/Maildir
_DEEPEST_FOLDER = 30

Found = Iterator[Folder | Skipped]


class Tree:
    """One for all the paths of a command, so that no folder is found twice."""

    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = most_bytes
        self._seen: set[str] = set()

    def folders(self, path: str) -> Found:
        """Those of each user come together."""
        top = Path(os.path.abspath(path))
        if not top.is_dir():
            yield from self._loose_mbox(top, was_named=True)
        elif top.name.startswith(".") and role_of(top.name) and _is_maildir(top):
            yield from self._folder(top, _owner(top.parent), top.name, 0)
        else:
            yield from self._search(top, 0)

    def _search(self, directory: Path, depth: int) -> Found:
        if directory.name in _DBOX_NAMES or os.path.isdir(directory / "mailboxes/INBOX/dbox-Mails"):
            yield Skipped(str(directory), DBOX)
            return
        try:
            children = _children(directory)
        except OSError as error:
            yield Skipped(str(directory), error.strerror or "unreadable")
            return
        homes_maildirs = [x for x in children if x.name.lower() in _MAILDIR_NAMES]
        if not homes_maildirs and _is_root(directory, children):
            yield from self._folder(directory, _owner(directory), "", 0)
            return
        if not self._is_new(directory):
            return
        if homes_maildirs:  # the rest of a home is not the server's mail
            children = homes_maildirs + [x for x in children if x.name.lower() in _MAIL_NAMES]
        for child in children:
            if not os.path.isdir(child):
                if depth == 0 or directory.name.lower() in _MAIL_NAMES:
                    yield from self._loose_mbox(child, was_named=False)
            elif depth < _DEEPEST_ROOT and not _is_hidden(child):
                yield from self._search(child, depth + 1)

    def _folder(self, directory: Path, user: str, name: str, depth: int) -> Found:
        """Yields a directory at or below a root, and all below it."""
        if depth > _DEEPEST_FOLDER or not self._is_new(directory):
            return
        try:
            children = _children(directory)
        except OSError as error:
            yield Skipped(str(directory), error.strerror or "unreadable")
            return
        if is_maildir := _is_maildir(directory):
            yield Maildir(user, "/".join(levels(name)), directory, self._most_bytes)
        for child in children:
            inner = f"{name}/{mailbox_name(child.name)}"
            if not os.path.isdir(child):
                if not is_maildir and self._is_new(child):
                    yield Mbox(user, "/".join(levels(inner)), child, self._most_bytes)
            elif not (is_maildir and child.name in ("cur", "new", "tmp")):
                yield from self._folder(child, user, inner, depth + 1)

    def _loose_mbox(self, file: Path, was_named: bool) -> Found:
        """It is a user's inbox in a spool such as /var/mail, or an export such as Takeout's."""
        first = next(read_file(str(file), self._most_bytes, was_named))
        if isinstance(first, Skipped) and first.is_fault and (was_named or "." not in file.name):
            yield first
        elif isinstance(first, Mail) and self._is_new(file):
            name = mailbox_name(file.name)
            yield Mbox(name, name if role_of(name) else "", file, self._most_bytes)

    def _is_new(self, path: Path) -> bool:
        real = os.path.realpath(path)
        is_new = real not in self._seen
        self._seen.add(real)
        return is_new


def _children(directory: Path) -> list[Path]:
    """Directories and plain files. Links come last, so that a folder is found by its own name."""
    with os.scandir(directory) as listing:
        entries = sorted(listing, key=lambda entry: (entry.is_symlink(), entry.name))
    return [Path(entry) for entry in entries if _may_be_read(entry)]


def _may_be_read(entry: os.DirEntry[str]) -> bool:
    """Root may be reading, so a user's link must not lead it to another's mail."""
    try:
        if entry.is_dir():  # a user may be called courier
            is_wanted = not (entry.name.startswith(".") and is_stray(entry.name))
        else:
            is_wanted = entry.is_file() and not is_stray(entry.name)
        if not is_wanted or not entry.is_symlink():
            return is_wanted
        return entry.stat(follow_symlinks=False).st_uid in (0, entry.stat().st_uid)
    except OSError:
        return False


def _is_hidden(directory: Path) -> bool:
    is_mail = directory.name.lower() in _MAILDIR_NAMES + _MAIL_NAMES
    return directory.name == "lost+found" or (directory.name.startswith(".") and not is_mail)


def _is_maildir(directory: Path) -> bool:
    has_cur, has_new, has_tmp = (os.path.isdir(directory / x) for x in ("cur", "new", "tmp"))
    return has_cur or (has_new and (has_tmp or directory.name.startswith(".")))


def _is_root(directory: Path, children: list[Path]) -> bool:
    if _is_maildir(directory) or directory.name.lower() in _MAILDIR_NAMES:
        return True
    for child in children:
        is_special = child.name.upper() == "INBOX" or role_of(child.name) in _NO_USERS_NAME
        if (is_special or child.name.startswith(".")) and _is_maildir(child):
            if child.name.lower() not in _MAILDIR_NAMES + _MAIL_NAMES:
                return True
        elif is_special and os.path.isfile(child):
            return True
    # Dovecot's indexes tell a user's mbox files from a spool, or from the rest of a home.
    return any(os.path.lexists(directory / name) for name in (".imap", ".subscriptions"))


def _owner(root: Path) -> str:
    """Returns the address, or else the login, that the path shows."""
    is_in_home = root.name.lower() in _MAILDIR_NAMES or (
        root.name.lower() in _MAIL_NAMES and not _is_domain(root.parent)
    )
    home = root.parent if is_in_home else root
    if "@" in home.name:
        return home.name
    # Between the two may lie directories of a letter or two, which spread the users out.
    domain = next((parent for parent in home.parents if len(parent.name) > 2), home.parent)
    return f"{home.name}@{domain.name}" if _DOMAIN.fullmatch(domain.name) else home.name


def _is_domain(directory: Path) -> bool:
    """/home/john.doe and /var/vmail/example.org/john.doe only look like one."""
    above = directory.parent.name
    return bool(_DOMAIN.fullmatch(directory.name)) and above != "home" and "." not in above
