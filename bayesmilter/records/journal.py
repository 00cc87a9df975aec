"""Scanned mail: on its way to the journal, and as it is read back."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from bayesmilter.bayes.verdict import Verdict, verdict_json
from bayesmilter.mail.envelope import Envelope
from bayesmilter.records.imprint import Imprint
from bayesmilter.records.lessons import Lesson
from bayesmilter.records.people import Contact, User
from bayesmilter.times import iso_time

_TIME_DIGITS = 11


class DecidedBy(StrEnum):
    """The step that gave a verdict, in the order in which they are tried."""

    OUTGOING = "outgoing"
    UNFILTERED = "unfiltered"
    RULE = "rule"
    KNOWN_SENDER = "known-sender"
    REPLY = "reply"
    CORRESPONDENT = "correspondent"
    TOKENS = "tokens"
    RECIPIENTS = "recipients"  # One copy serves users whose verdicts differ.


class Fate(StrEnum):
    """What kept a copy from its recipient."""

    DEFERRED = "deferred"
    REFUSED = "refused"
    QUARANTINED = "quarantined"


@dataclass(frozen=True, slots=True)
class Delivery:
    """One recipient's own verdict."""

    address: str
    user: str
    verdict: Verdict
    fate: str = ""  # This is empty if it was passed on.

    def as_json(self) -> dict[str, Any]:
        about = {"address": self.address, "user": self.user, "fate": self.fate}
        return about | verdict_json(self.verdict)


@dataclass(slots=True)
class Scan:
    """What is noted about a message while it is checked."""

    id: str
    time: float
    envelope: Envelope
    verdict: Verdict
    seconds: float = 0.0
    imprint: Imprint | None = None  # This and the rest stay empty if it could not be read.
    author: str = ""  # the From header
    message_id: str = ""
    message_key: int | None = None  # the hash of its Message-ID
    is_automatic: bool = False  # It is a bounce or an automatic reply.
    other_verdict: str = ""  # another filter's, during a trial
    deliveries: tuple[Delivery, ...] = ()
    is_sealed: bool = False  # Our milter saw its sender log in.
    listed_keys: Sequence[int] = ()  # the Message-IDs that it shows to have been on a list
    login: str = ""  # This and the rest are of outgoing mail.
    written_to: Sequence[str] = ()
    contacts: Sequence[Contact] = ()
    answered_key: int | None = None


@dataclass(frozen=True, slots=True)
class Entry:
    """A scan, as the journal keeps it."""

    id: str
    time: float
    identity: str
    route: str
    queue_id: str
    sender: str  # of the envelope
    author: str  # the From header
    subject: str
    verdict: Verdict  # with the clues that decided it then
    deliveries: tuple[Delivery, ...] = ()  # one for each recipient, without clues
    login: str = ""  # of outgoing mail
    sender_name: str = ""  # as `Imprint.sender_name` gives it
    message_id: str = ""

    @property
    def recipients(self) -> tuple[str, ...]:
        return tuple(delivery.address for delivery in self.deliveries)

    def tag_for(self, delivery: Delivery) -> str:
        """Returns the label on that copy. Only with LMTP does each recipient get their own."""
        return (delivery if self.route == "lmtp" else self).verdict.label

    def verdict_for(self, user: User | None) -> Verdict:
        return next((x.verdict for x in self.deliveries if x.user == user), self.verdict)

    def explained(self, verdict: Verdict) -> Verdict:
        """The journal keeps the clues of one score, which a user with a model does not share.

        Where all the recipients got one verdict for one reason, it stands for the message's.
        """
        if verdict.decided_by == DecidedBy.RECIPIENTS:
            theirs = {replace(x.verdict, log_odds=verdict.log_odds) for x in self.deliveries}
            verdict = theirs.pop() if len(theirs) == 1 else verdict
        is_shared = verdict.log_odds == self.verdict.log_odds
        return replace(verdict, clues=self.verdict.clues) if is_shared else verdict

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "time": iso_time(self.time),
            "route": self.route,
            "queue_id": self.queue_id,
            "sender": self.sender,
            "author": self.author,
            "recipients": list(self.recipients),
            "subject": self.subject,
            **verdict_json(self.verdict),
            "message_id": self.message_id,
            "login": self.login,
            "deliveries": [delivery.as_json() for delivery in self.deliveries],
        }


@dataclass(frozen=True, slots=True)
class Move:
    """The latest move of one user's copy of a message."""

    id: str  # in the journal
    user: str
    time: float  # This is the same for all the moves of one run.
    label: str  # the new verdict
    source: str  # Both are folders.
    target: str
    guid: str  # Dovecot's, one a line. It is empty once the user has taken the copy in hand.


@dataclass(frozen=True, slots=True)
class Delivered:
    """Incoming mail, with all that has been said about it and done to it since."""

    entry: Entry
    imprint: Imprint | None  # None once its tokens have expired
    lessons: Sequence[Lesson]
    moves: Sequence[Move]


def id_prefix(time: float) -> str:
    """Ids sort by time, so this is a lower bound for the ids made from then on."""
    return f"{max(int(time * 1000), 0):0{_TIME_DIGITS}x}"


def new_id(time: float) -> str:
    return id_prefix(time) + secrets.token_hex(5)


def time_of_id(entry_id: str) -> float:
    return int(entry_id[:_TIME_DIGITS], 16) / 1000
