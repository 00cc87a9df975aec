"""Which delivered copies would now be filed elsewhere: in Junk, or out of it. Changes nothing."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from bayesmilter.bayes.verdict import Verdict
from bayesmilter.errors import InputError
from bayesmilter.filter import Filter
from bayesmilter.records.imprint import Imprint
from bayesmilter.records.journal import DecidedBy, Delivered, Delivery
from bayesmilter.records.lessons import Kind, Lesson
from bayesmilter.times import DAY, iso_time, local_time
from bayesmilter.tokenizer.tokens import Keys

Direction = Literal["junk", "inbox"]

# These are shares of the tokens that two messages have in common.
SAME_CAMPAIGN = 0.5  # From here on, a copy goes to Junk unless it is clearly ham.
_RELATED = 0.25  # From here on, it goes there if it is spam in its own right.

_CLEARLY_HAM = 0.1  # Mail leaves Junk only below this probability, so that a drift returns none.
_SAMPLED_AT = np.array([n * 2**64 // 128 - 2**63 for n in range(128)], np.int64)


@dataclass(frozen=True, slots=True)
class Selection:
    since: float | None = None  # None is the last day or, for a campaign, all that has tokens.
    like: str | None = None  # the id of a message whose campaign is wanted
    text: str | None = None
    before_id: str | None = None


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

    @property
    def to(self) -> Direction:
        return "inbox" if self.was == "spam" else "junk"

    @property
    def label(self) -> str:
        """This is what it is filed as once it has moved."""
        return "ham" if self.was == "spam" else "spam"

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
            "to": self.to,
            "verdict": self.now.label,
            "probability": self.now.probability,
            "decided_by": self.now.decided_by,
            "detail": self.now.detail,
        }


@dataclass(slots=True)
class Listing:
    since: float
    differences: list[Difference] = field(default_factory=list)  # newest first
    checked: int = 0  # messages
    unchecked: int = 0  # those whose tokens the journal no longer has
    warning: str = ""  # This says what could not be checked, and why.

    def going(self, to: Direction | None) -> list[Difference]:
        return [x for x in self.differences if to in (None, x.to)]


def find_differences(spam_filter: Filter, choice: Selection) -> Listing:
    """Raises StoreError, and InputError if the filter gives no verdicts yet."""
    if reason := spam_filter.why_unready():
        raise InputError(f"the filter gives no verdicts while it is {reason}; see `stats`")
    journal, spam_filter = spam_filter.settings.journal, spam_filter.for_many_users()
    campaign = _sample_of_entry(spam_filter, choice.like) if choice.like is not None else None
    usual_since = max(time.time() - DAY * (journal.token_days if choice.like else 1), 0)
    listing, newest_unchecked = Listing(usual_since if choice.since is None else choice.since), 0.0
    wanted = {"text": choice.text, "before_id": choice.before_id}
    for mail in spam_filter.journal.delivered_since(listing.since, **wanted):
        if mail.imprint is None:
            listing.unchecked += 1
            newest_unchecked = max(newest_unchecked, mail.entry.time)
            continue
        listing.checked += 1
        likeness = 0 if campaign is None else np.mean(campaign == sample_of(mail.imprint))
        if campaign is None or likeness >= _RELATED:
            is_of_campaign = bool(likeness >= SAME_CAMPAIGN)
            listing.differences += differences_of(spam_filter, mail, mail.imprint, is_of_campaign)
    if listing.unchecked:
        listing.warning = (
            f"{listing.unchecked:,} message(s) could not be checked, the newest from"
            f" {local_time(newest_unchecked)}: the journal does not have their tokens."
            f" It keeps those of {journal.max_token_entries:,} messages"
            f" (journal.max_token_entries) for {journal.token_days:g} days (journal.token_days)."
        )
    if not journal.enabled:
        listing.warning = "The journal is off (journal.enabled), so new mail cannot be checked."
    return listing


def sample_of(imprint: Imprint) -> Keys:
    """Two messages' samples agree in about as many places as they share tokens (MinHash)."""
    keys = imprint.keys[max(imprint.keys)]
    return keys.take(keys.searchsorted(_SAMPLED_AT), mode="wrap") if len(keys) else _SAMPLED_AT


def differences_of(
    spam_filter: Filter, mail: Delivered, imprint: Imprint, is_of_campaign: bool
) -> Iterator[Difference]:
    entry, seen = mail.entry, set()
    delivered = {x.address: x for x in entry.deliveries if not x.fate}
    if entry.verdict.reason == "gtube" or (entry.deliveries and not delivered):
        return
    judgement = spam_filter.judge(imprint, list(delivered))
    for copy in judgement.copies or [Delivery("", "", judgement.verdict)]:
        then, now = delivered.get(copy.address, Delivery("", "", entry.verdict)), copy.verdict
        if copy.user in seen or now.decided_by == DecidedBy.UNFILTERED or now.reason:
            continue
        seen.add(copy.user)
        was = next((x.label for x in mail.moves if x.user == copy.user), entry.tag_for(then))
        if was == "spam":
            label, is_misfiled = "ham", _is_clearly_ham(now)
        else:
            label = "spam"
            is_misfiled = now.label == "spam" or (is_of_campaign and not _is_clearly_ham(now))
            # The journal has a proof only if delivery needed one, and old entries cite no ids.
            was_reply = then.verdict.decided_by == DecidedBy.REPLY and not imprint.claims.cited
            if was_reply or (copy.user or None) in judgement.wanting_proof:
                is_misfiled &= label in _taught_as(mail.lessons)
        if is_misfiled and not _is_settled(spam_filter, mail.lessons, copy, label):
            about = entry.message_id, entry.author, entry.subject
            yield Difference(entry.id, entry.time, copy.address, copy.user, *about, was, now)


def has_reported(user: str, lessons: Iterable[Lesson], spam_filter: Filter) -> bool:
    """An old report names only its reporter. The admin is no user, whatever their name."""
    return any(
        user == (spam_filter.user_of(x.reporter) if x.kind == Kind.OLD_REPORT else x.user)
        for x in lessons
        if x.is_correction
    )


def _sample_of_entry(spam_filter: Filter, entry_id: str) -> Keys:
    entry = spam_filter.journal.entry(entry_id)
    if not (imprint := spam_filter.journal.imprints([entry.id]).get(entry.id)):
        raise InputError(f"the tokens of {entry.id} have expired; name a later copy")
    return sample_of(imprint)


def _is_clearly_ham(verdict: Verdict) -> bool:
    is_by_a_step = verdict.decided_by != DecidedBy.TOKENS
    return verdict.label == "ham" and (is_by_a_step or verdict.probability < _CLEARLY_HAM)


def _taught_as(lessons: Sequence[Lesson]) -> set[str | None]:
    return {x.label for x in lessons if x.is_correction and x.is_counted}


def _is_settled(spam_filter: Filter, lessons: Sequence[Lesson], copy: Delivery, label: str) -> bool:
    """Says whether a person has said where it belongs."""
    if copy.user and has_reported(copy.user, lessons, spam_filter):
        return True
    return copy.verdict.decided_by == DecidedBy.TOKENS and bool(_taught_as(lessons) - {label})
