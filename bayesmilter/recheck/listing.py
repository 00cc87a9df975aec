"""Which delivered copies would now be filed elsewhere: in Junk, or out of it. Changes nothing."""

import functools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from bayesmilter.bayes.assessment import assess
from bayesmilter.bayes.verdict import Verdict, probability_of
from bayesmilter.config.settings import Settings
from bayesmilter.errors import InputError
from bayesmilter.mail.authentication import UNPROVEN, header_addresses
from bayesmilter.people.directory import Directory, Treatment
from bayesmilter.people.senders import Sender
from bayesmilter.store.acquaintances import CachedAcquaintances
from bayesmilter.store.counts import current_state
from bayesmilter.store.database import Database
from bayesmilter.store.delivered import Corrected, Delivered, Recipient, delivered_since
from bayesmilter.store.models import BatchModel
from bayesmilter.times import iso_time, local_time

DEFAULT_AGE = "24h"

_MOST_REMEMBERED = 10_000  # addresses, and users' models of some 20 kB each
_BY_TOKENS = ("", "tokens")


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


def find_differences(database: Database, settings: Settings, since: float) -> Listing:
    """Raises StoreError, and InputError if the filter gives no verdicts yet."""
    state = current_state(database, settings.tokenizer.features)
    if reason := state.totals.why_unready(settings.scoring.min_lessons):
        raise InputError(f"the filter gives no verdicts while it is {reason}; see `stats`")
    judge, listing, newest_unchecked = _Judge(database, settings), Listing(), 0.0
    for mail in delivered_since(database, since, state.token_version):
        if mail.keys is None:
            listing.unchecked += 1
            newest_unchecked = max(newest_unchecked, mail.time)
        else:
            listing.checked += 1
            listing.differences += judge.differences(mail)
    if current_state(database).token_version != state.token_version:
        return find_differences(database, settings, since)  # a changeover came between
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


def has_reported(user: str, corrections: Iterable[Corrected], directory: Directory) -> bool:
    """Release 1.0.0's lessons name only their reporter."""
    return any(user == directory.user_of(x.user or x.reporter) for x in corrections)


class _Judge:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._settings, self._directory = settings, Directory(settings)
        self._model = BatchModel(database, settings.tokenizer.features)
        self._personal = functools.lru_cache(_MOST_REMEMBERED)(self._model.personal)
        self._readers = functools.lru_cache(_MOST_REMEMBERED)(self._readers_of)
        self._sender = functools.lru_cache(_MOST_REMEMBERED)(self._sender_of)
        self._known = CachedAcquaintances(database)
        self._known.refresh(settings.users.correspondent_days)

    def differences(self, mail: Delivered) -> Iterator[Difference]:
        if mail.reason == "gtube":
            return
        unnamed = Recipient("", mail.verdict, mail.decided_by, mail.log_odds)
        scores: dict[tuple[str, float], Verdict] = {}
        seen = set()
        for recipient in mail.recipients or [unnamed]:
            for user, treatment in self._readers(recipient.address):
                if user in seen or not treatment.is_filtered:
                    continue
                seen.add(user)
                was = _filed_under(mail, recipient, user)
                scored = self._by_tokens(mail, user, treatment.spam_threshold, scores)
                now = self._with_rulings(scored, mail, recipient, user)
                if now and _is_misfiled(was, now) and self._is_open(mail, recipient, user, now):
                    about = mail.message_id_text, mail.author, mail.subject
                    yield Difference(mail.id, mail.time, recipient.address, user, *about, was, now)

    def _readers_of(self, address: str) -> list[tuple[str, Treatment]]:
        directory = self._directory
        return [(x, directory.treatment_of(address, x)) for x in directory.users_of(address)]

    def _by_tokens(
        self, mail: Delivered, user: str, threshold: float, scores: dict[tuple[str, float], Verdict]
    ) -> Verdict:
        """`scores` holds this message's so far. Users without a model of their own share one."""
        assert mail.keys is not None
        personal = self._personal(user) if user else None
        key = user if personal else "", threshold
        if key not in scores:
            found = assess(
                mail.keys, self._model, self._settings, mail.opening, personal, threshold
            )
            scores[key] = found.verdict
        return scores[key]

    def _with_rulings(
        self, by_tokens: Verdict, mail: Delivered, recipient: Recipient, user: str
    ) -> Verdict | None:
        """None if the verdict of the time stands."""
        name, address = _sender_name(mail), self._directory.address_of(recipient.address)
        ruling = self._sender(name).ruling_for(user, address)
        if not (ruling and ruling.label):
            return by_tokens if recipient.decided_by in _BY_TOKENS else None
        if ruling.label == "ham" and name.startswith(UNPROVEN):
            return None  # the journal does not say whether DMARC showed it to be a forgery
        return Verdict(ruling.label, by_tokens.log_odds, (), "", ruling.decided_by, ruling.detail)

    def _sender_of(self, name: str) -> Sender:
        return Sender.from_name(name, self._settings, self._known, self._sender_reports)

    def _sender_reports(self, user: str, sender: str) -> tuple[int, int]:
        personal = self._personal(user)
        return personal.sender_reports(sender) if personal else (0, 0)

    def _is_open(self, mail: Delivered, recipient: Recipient, user: str, now: Verdict) -> bool:
        """Whether it was delivered, and no person has settled where it belongs."""
        if self._was_refused(mail, recipient):
            return False
        if has_reported(user, mail.corrections, self._directory):
            return False
        held_to_be = {x.label for x in mail.corrections if x.is_counted}
        opposite = "ham" if now.label == "spam" else "spam"
        return now.decided_by != "tokens" or opposite not in held_to_be

    def _was_refused(self, mail: Delivered, recipient: Recipient) -> bool:
        refused_from = self._settings.policy.reject_above
        if not refused_from or mail.route == "spamd" or _tag_of(mail, recipient) != "spam":
            return False
        log_odds = mail.log_odds if recipient.log_odds is None else recipient.log_odds
        return probability_of(log_odds) >= refused_from


def _sender_name(mail: Delivered) -> str:
    """Release 1.0.0 noted only the From header."""
    if mail.sender_name:
        return mail.sender_name
    addresses = header_addresses(mail.author.encode(errors="replace"))
    return UNPROVEN + addresses[0] if len(addresses) == 1 else ""


def _tag_of(mail: Delivered, recipient: Recipient) -> str:
    """Only with LMTP does each recipient get a copy with their own verdict."""
    return recipient.verdict if mail.route == "lmtp" else mail.verdict


def _filed_under(mail: Delivered, recipient: Recipient, user: str) -> str:
    moved_as = (move.label for move in mail.moves if move.user == user)
    return next(moved_as, _tag_of(mail, recipient))


def _is_misfiled(was: str, now: Verdict) -> bool:
    return not now.reason and (was == "spam") != (now.label == "spam")
