"""The messages that a command's paths name, with a count of what had to be skipped."""

import os
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import click

from bayesmilter.bayes.verdict import Label
from bayesmilter.cli.output import warn
from bayesmilter.config.limits import Limits
from bayesmilter.errors import InputError
from bayesmilter.mail.folder_names import Role
from bayesmilter.mail.mailboxes import (
    NOT_HAM,
    Mail,
    Skipped,
    mailbox_name,
    read_mail,
    require_paths,
)
from bayesmilter.mail.marks import Mark, role_by_labels
from bayesmilter.mail.report_safe import without_wrapper

_WARNINGS_OF_A_KIND = 20  # the summary counts the rest


class Reader:
    def __init__(self, paths: Sequence[str], limits: Limits) -> None:
        require_paths(paths)
        self.skipped: Counter[str] = Counter()
        self._most_bytes = limits.read_bytes
        self._limits = limits
        self._has_failed = False

    def read(
        self, path: str, leave_out: Collection[str] = (), skip_junk: bool = False
    ) -> Iterator[Mail]:
        """It yields empty files too, as `classify` answers for each message that it is given."""
        for item in read_mail(path, self._most_bytes, leave_out, skip_junk):
            if isinstance(item, Mail):
                yield item
            else:
                self.skip(item, was_named=item.source == path)

    def read_as(
        self, label: Label | None, path: str, leave_out: Collection[str] = ()
    ) -> Iterator[Mail]:
        """Yields what may be learned under this label, without SpamAssassin's wrapper."""
        for mail in self.read(path, leave_out, skip_junk=label == Label.HAM):
            if reason := _why_unfit(mail, label, path):
                self.skip(Skipped(mail.source, reason, is_fault=False))
            else:
                yield replace(mail, raw=without_wrapper(mail.raw, self._limits))

    def read_one(self, path: str) -> Mail:
        found = []
        for item in read_mail(path, self._most_bytes):
            if isinstance(item, Mail):
                found.append(item)
            elif item.source == path:
                raise InputError(f"{path}: {item.reason}")
            if len(found) > 1:
                raise InputError(f"{path} holds several messages; name one")
        if not found:
            raise InputError(f"{path} holds no message")
        return found[0]

    def is_whole_takeout(self, path: str) -> bool:
        """Then its labels tell spam from ham."""
        first = next(read_mail(path, self._most_bytes), None) if os.path.isfile(path) else None
        return isinstance(first, Mail) and _is_sorted_by_labels(first, path)

    def exit_if_failed(self) -> None:
        """A bad file within a folder is only reported; one that was named fails the command."""
        if self._has_failed:
            raise click.exceptions.Exit(1)

    def skip(self, item: Skipped, was_named: bool = False) -> None:
        self.skipped[item.reason] += 1
        if item.is_fault:
            if was_named or self.skipped[item.reason] <= _WARNINGS_OF_A_KIND:
                warn(f"bayesmilter: skipped {item.source}: {item.reason}")
            self._has_failed |= was_named


def _why_unfit(mail: Mail, label: Label | None, named_path: str) -> str | None:
    if not mail.raw.strip():
        return "empty"
    if _is_sorted_by_labels(mail, named_path):
        role = role_by_labels(mail.labels)
        if label == Label.HAM and role in NOT_HAM:
            return f"labelled {'Spam' if role == Role.JUNK else role} in Gmail"
        if label == Label.SPAM and role != Role.JUNK:
            return "not labelled Spam in Gmail"
    if label == Label.HAM and mail.source != named_path:
        if Mark.DELETED in mail.marks:
            return "marked as deleted"
        if Mark.DRAFT in mail.marks:
            return "marked as a draft"
    return None


def _is_sorted_by_labels(mail: Mail, named_path: str) -> bool:
    """Takeout names the export of one label after it: to name that file is to name the folder."""
    return bool(mail.labels) and mailbox_name(named_path) not in mail.labels
