"""Which delivered copies would now be filed elsewhere: in Junk, or out of it. Changes nothing."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from bayesmilter.bayes.verdict import Verdict
from bayesmilter.errors import InputError
from bayesmilter.filter import Filter
from bayesmilter.judging.judge import Judgement
from bayesmilter.records.imprint import Imprint
from bayesmilter.records.journal import DecidedBy, Delivered, Delivery
from bayesmilter.records.lessons import Kind, Lesson
from bayesmilter.times import iso_time, local_time

DEFAULT_AGE = "24h"


@dataclass(frozen=True, slots=True)
class Difference:
    """One user's copy of one message."""

    id: str  # in the journal
    time: float
    recipient: str  # empty if the MTA named none
    user: str
    message_id: str
    author: str
    subject: str
    was: str  # the verdict that it was filed under
    now: Verdict  # without clues

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "time": iso_time(self.time),
            "recipient": self.recipient,
            "user": self.user,
            "message_id": self.message_id,
            "author": self.author,
            "subject": self.subject,
            "was": self.was,
            "verdict": self.now.label,
            "probability": self.now.probability,
            "decided_by": self.now.decided_by,
            "detail": self.now.detail,
        }


@dataclass(slots=True)
class Listing:
    differences: list[Difference] = field(default_factory=list)  # newest first
    checked: int = 0  # messages
    unchecked: int = 0  # those whose tokens the journal no longer has
    warning: str = ""  # says what could not be checked, and why


def find_differences(spam_filter: Filter, since: float) -> Listing:
    """Raises StoreError, and InputError if the filter gives no verdicts yet."""
    if reason := spam_filter.why_unready():
        raise InputError(f"the filter gives no verdicts while it is {reason}; see `stats`")
    settings, spam_filter = spam_filter.settings, spam_filter.for_many_messages()
    listing, newest_unchecked = Listing(), 0.0
    for mail in spam_filter.journal.delivered_since(since):
        if mail.imprint is None:
            listing.unchecked += 1
            newest_unchecked = max(newest_unchecked, mail.entry.time)
        else:
            listing.checked += 1
            listing.differences += _differences(spam_filter, mail, mail.imprint)
    if listing.unchecked:
        listing.warning = (
            f"{listing.unchecked:,} message(s) could not be checked, the newest from"
            f" {local_time(newest_unchecked)}: the journal does not have their tokens."
            f" It keeps those of {settings.journal.max_token_entries:,} messages"
            f" (journal.max_token_entries) for {settings.journal.token_days:g} days"
            " (journal.token_days)."
        )
    if not settings.journal.enabled:
        listing.warning = "The journal is off (journal.enabled), so new mail cannot be checked."
    return listing


def has_reported(user: str, lessons: Iterable[Lesson], spam_filter: Filter) -> bool:
    """An old report names only its reporter. The admin is no user, whatever their name."""
    return any(
        user == (spam_filter.user_of(x.reporter) if x.kind == Kind.OLD_REPORT else x.user)
        for x in lessons
    )


def _differences(spam_filter: Filter, mail: Delivered, imprint: Imprint) -> Iterator[Difference]:
    entry, seen = mail.entry, set()
    if entry.verdict.reason == "gtube":
        return
    delivered = {delivery.address: delivery.verdict for delivery in entry.deliveries}
    judgement = spam_filter.judge(imprint, entry.recipients)
    for copy in judgement.copies or [Delivery("", "", judgement.verdict)]:
        then, now = delivered.get(copy.address, entry.verdict), copy.verdict
        if copy.user in seen or now.decided_by == DecidedBy.UNFILTERED:
            continue
        seen.add(copy.user)
        # Only with LMTP does each recipient get a copy with their own verdict.
        tag = then.label if entry.route == "lmtp" else entry.verdict.label
        was = next((move.label for move in mail.moves if move.user == copy.user), tag)
        is_misfiled = not now.reason and (was == "spam") != (now.label == "spam")
        if not is_misfiled or not _can_tell(imprint, then, copy, judgement):
            continue
        refused_from = spam_filter.settings.policy.reject_above
        was_refusable = tag == "spam" and entry.route != "spamd"
        was_refused = was_refusable and refused_from and then.probability >= refused_from
        if not was_refused and not _is_settled(spam_filter, mail.lessons, copy):
            about = entry.message_id, entry.author, entry.subject
            yield Difference(entry.id, entry.time, copy.address, copy.user, *about, was, now)


def _can_tell(imprint: Imprint, then: Verdict, copy: Delivery, judgement: Judgement) -> bool:
    """The journal has a proof only if delivery needed one, and old entries cite no Message-IDs."""
    was_reply = then.decided_by == DecidedBy.REPLY and not imprint.claims.cited
    return not was_reply and (copy.user or None) not in judgement.wanting_proof


def _is_settled(spam_filter: Filter, lessons: Sequence[Lesson], copy: Delivery) -> bool:
    """Says whether a person has said where it belongs."""
    if copy.user and has_reported(copy.user, lessons, spam_filter):
        return True
    held_to_be = {x.label for x in lessons if x.is_correction and x.is_counted}
    opposite = "ham" if copy.verdict.label == "spam" else "spam"
    return copy.verdict.decided_by == DecidedBy.TOKENS and opposite in held_to_be
