"""Polling the feedback mailboxes. A message is moved aside only after its commit."""

import logging
from dataclasses import dataclass, field
from typing import Any

from bayesmilter.config.feedback import Mailbox
from bayesmilter.config.settings import Settings
from bayesmilter.errors import MailboxError, MessageError, StoreError
from bayesmilter.feedback.desk import FeedbackDesk
from bayesmilter.feedback.folders import PolledFolder, opened
from bayesmilter.feedback.trust import polled_report
from bayesmilter.filter import Filter
from bayesmilter.text import printable

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Polled:
    learned: int = 0  # messages taught; a report may hold several
    held: int = 0
    failures: list[str] = field(default_factory=list)  # a line for each mailbox that failed

    def raise_failures(self) -> None:
        if self.failures:
            raise MailboxError("; ".join(self.failures))


def poll(spam_filter: Filter) -> Polled:
    """The failure of one message or mailbox does not stop the next. Raises StoreError."""
    done, desk, settings = Polled(), FeedbackDesk(spam_filter), spam_filter.settings
    for mailbox in settings.feedback.mailboxes:
        try:
            _empty(mailbox, desk, settings, done)
        except MailboxError as error:
            done.failures.append(str(error))
    if settings.feedback.mailboxes:  # for the warnings
        spam_filter.held.note_poll(done.failures)
    return done


def _empty(mailbox: Mailbox, desk: FeedbackDesk, settings: Settings, done: Polled) -> None:
    faults: list[str] = []
    with opened(mailbox) as folder:
        for handle in folder.waiting():
            try:
                _take(folder, handle, mailbox, desk, settings, done)
            except MessageError as error:
                faults.append(printable(str(error)))
    if faults:
        others = f" (and {len(faults) - 1:,} more left in the folder)" if faults[1:] else ""
        raise MailboxError(f"{mailbox.name}: {faults[0]}{others}")


def _take(
    folder: PolledFolder,
    handle: Any,
    mailbox: Mailbox,
    desk: FeedbackDesk,
    settings: Settings,
    done: Polled,
) -> None:
    if (raw := folder.read(handle, settings.limits.message_bytes)) is None:
        return
    try:
        message = desk.parse(raw)
        result = desk.handle(polled_report(mailbox, raw, message, settings.feedback), message)
    except StoreError:
        raise
    except Exception as error:  # a fault of ours on one message must not block the folder for good
        log.exception("a polled message could not be handled")
        raise MessageError(f"cannot handle message {handle}: {error!r}") from None
    done.learned += len(result.corrections)
    done.held += bool(result.refusal)
    folder.move(handle, mailbox.folder_for(learned=not result.refusal))
