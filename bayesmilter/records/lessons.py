"""Lessons, and what comes of teaching them."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from bayesmilter.bayes.verdict import Label, Verdict
from bayesmilter.config.feedback import Request
from bayesmilter.records.imprint import Imprint
from bayesmilter.records.people import User
from bayesmilter.text import without_old_escapes
from bayesmilter.times import Moment, iso_time


class Kind(StrEnum):
    """Whose word a lesson is. `learning.opinions` says what each does to the others."""

    TRAINING = "training"  # It is one of many messages that the admin had sorted.
    ADMIN = "admin"  # It is the admin's word about this very message.
    OPINION = "opinion"  # A user reported it.
    AUTOMATIC = "automatic"  # The filter took it by itself.
    OLD_REPORT = "old-report"  # An earlier release taught a user's report straight to the site.


CORRECTIONS = (Kind.ADMIN, Kind.OPINION, Kind.OLD_REPORT)  # A person spoke of this one message.


class Route(StrEnum):
    """The way by which a lesson came."""

    TRAIN = "train"
    ADDRESS = "address"  # mailed to a feedback address
    MAILBOX = "mailbox"  # mailed to a polled mailbox
    FOLDER = "folder"  # dragged into a polled folder
    SPAMD = "spamd"  # TELL, as when Dovecot reports a move
    ACCEPTED = "accepted"  # held, then accepted by the admin
    API = "api"
    PYTHON = "python"
    FILED = "filed"  # found by `train --site` where a user has put it or left it
    UNDISPUTED = "undisputed"
    ANSWERED = "answered"
    TRAP = "trap"


SITE_TRAINER = "train-site"  # This is the reporter of all that the mailboxes teach.
FORWARDED = (Route.ADDRESS, Route.MAILBOX)  # By these comes a wrapper, and the daily cap applies.


class KeptPersonal(StrEnum):
    """Why a report, by itself, teaches only its reporter's model."""

    CLEAR_HAM = "clear-ham"  # It junks what the site clearly holds to be ham.
    CONTRARY = "contrary"  # The reporter often junks clear ham, or rescues clear spam.
    OVER_SHARE = "over-share"  # The reporter has taught the site enough for now.


class Outcome(StrEnum):
    LEARNED = "learned"
    MOVED = "moved"  # from the other label
    KNOWN = "already known"
    FORGOTTEN = "forgotten"
    UNKNOWN = "never learned"
    LEFT_ALONE = "left alone"  # A person said otherwise.
    RESTORED = "restored"  # to what it was before a training that was taken back


@dataclass(frozen=True, slots=True)
class Origin:
    """Who gives a lesson, in which capacity, and by which way."""

    kind: Kind
    reporter: str
    route: str
    user: User | None = None  # It also teaches this user's own model.


@dataclass(frozen=True, slots=True)
class NewLesson:
    imprint: Imprint
    label: Label | None  # None means "forget this message".
    origin: Origin
    time: float
    verdict: str = ""  # This is what the filter had said of a message that is being corrected.
    log_odds: float | None = None  # This is the score that it had given.


class Weight(NamedTuple):
    """What a lesson adds to one model while it is counted."""

    times: int = 0
    is_fingerprinted: bool = False


@dataclass(frozen=True, slots=True)
class Admission:
    """The terms on which a lesson enters. Without a weight, it waits for the next weighing."""

    weights: Mapping[int, Weight] = field(default_factory=dict)  # by token version
    kept_personal: str = ""
    log_odds: float | None = None  # This is the score of what a user reports.


@dataclass(frozen=True, slots=True)
class Lesson:
    """One row of the ledger."""

    id: int
    label: Label | None  # None means "forget this message".
    kind: Kind
    weight: int  # in the model in use, while it is counted
    identity: str
    verdict: str
    reporter: str
    route: str
    time: float
    subject: str
    user: str  # This is empty if it is no user's word.
    kept_personal: str
    is_current: bool  # Of all the lessons about its message, it gives the label.
    is_counted: bool  # It is in the site's models.
    is_last_word: bool  # It is in its user's model.

    @property
    def is_correction(self) -> bool:
        return self.kind in CORRECTIONS

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "time": iso_time(self.time),
            "label": self.label or "forget",
            "kind": self.kind,
            "weight": self.weight,
            "is_current": self.is_current,
            "is_correction": self.is_correction,
            "reporter": self.reporter,
            "route": self.route,
            "subject": without_old_escapes(self.subject),
            "user": self.user,
            "kept_personal": self.kept_personal,
            "is_counted": self.is_counted,
        }


@dataclass(frozen=True, slots=True)
class Correction:
    """What came of a person's word about one message."""

    outcome: Outcome
    subject: str
    before: Verdict  # Both are without clues, and are the user's if there is one.
    after: Verdict
    kept_personal: str = ""  # This is why it teaches only that user, so far.
    lesson_id: int | None = None  # It can be undone by this. None means that nothing was recorded.


@dataclass(frozen=True, slots=True)
class Undone:
    lessons: list[Lesson]  # all that matched, newest first
    undone: int
    restored: dict[int, Lesson]  # By a lesson's id, this gives the one that takes its place.


class HeldReason(StrEnum):
    UNTRUSTED = "untrusted"
    UNUSABLE = "unusable"
    OVER_CAP = "over-cap"


@dataclass(frozen=True, slots=True)
class HeldReport:
    """A report that taught nothing."""

    id: str
    time: Moment
    reason: str
    detail: str
    label: Request | None  # None means that it went to more than one feedback address.
    route: str
    reporter: str  # This is empty if it is untrusted.
    sender: str  # This is the envelope's, so it may be forged.
    subject: str

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"time": iso_time(self.time)}
