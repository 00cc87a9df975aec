"""Finding in the journal the message that an inline forward quotes."""

from bayesmilter.config.settings import Settings
from bayesmilter.feedback.quotes import Quote
from bayesmilter.feedback.report import Unusable, addresses_in
from bayesmilter.filter import Filter
from bayesmilter.mail.message import parse
from bayesmilter.records.journal import Entry
from bayesmilter.text import printable, without_old_escapes

_MOST_FROM_ONE_SENDER = 5000
_JOURNALLED_SUBJECT = 200  # A subject of this length may have been cut short in the journal.


class NotJournalled(Unusable):
    """No entry fits, as yet."""


def find_original(spam_filter: Filter, quote: Quote, reporter: str) -> Entry:
    """Raises Unusable unless exactly one message fits."""
    settings, journal = spam_filter.settings, spam_filter.journal
    if not settings.journal.enabled:
        raise Unusable("it was forwarded inline, and no journal is kept to find the original in")
    subjects = [_untagged(subject, settings) for subject in quote.subjects]
    by_id = [entry for entry_id in quote.ids for entry in journal.search(1, id=entry_id)]
    # The quoted text is the spammer's, and may name the id of some other message.
    found = [entry for entry in by_id if not quote.sender or _fits(entry, quote.sender, subjects)]
    if not found and quote.sender:
        received = journal.search(_MOST_FROM_ONE_SENDER, user=reporter, sender=quote.sender)
        found = [entry for entry in received if _fits(entry, quote.sender, subjects)]
    if not found:
        raise NotJournalled("it was forwarded inline, and no recent mail to the reporter matches")
    if (messages := len({entry.identity for entry in found})) > 1:
        raise Unusable(f"it was forwarded inline, and {messages} different messages match")
    return max(found, key=lambda entry: entry.id)


def _fits(entry: Entry, sender: str, subjects: list[str]) -> bool:
    if "@" in sender:
        is_from = sender in addresses_in(f"{entry.author} {entry.sender}")
    else:
        is_from = _squeezed(sender) == _squeezed(entry.author.partition("<")[0].strip('" '))
    subject = _squeezed(entry.subject)
    if len(entry.subject) >= _JOURNALLED_SUBJECT:
        return is_from and any(_squeezed(quoted).startswith(subject) for quoted in subjects)
    return is_from and subject in map(_squeezed, subjects)


def _untagged(subject: str, settings: Settings) -> str:
    header = b"Subject: " + subject.encode(errors="replace")
    return parse(header, settings.limits, settings.policy.subject_tag).subject


def _squeezed(text: str) -> str:
    """Drops the white space that wrapping changes, be it plain or in the journal's escapes."""
    text = without_old_escapes(printable(text, 2000))
    for space in (" ", r"\t"):
        text = text.replace(space, "")
    return text.casefold()
