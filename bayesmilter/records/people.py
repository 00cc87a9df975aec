"""Users, and what is kept under their names."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any, Literal, NewType

from bayesmilter.times import Moment, iso_time

# The one name under which a person's data is kept. Only `Directory` makes one from a typed name.
# Where a user is optional, None stands for the site.
User = NewType("User", str)

RuleAction = Literal["allow", "block"]


class Standing(StrEnum):
    """How far the admin believes a reporter."""

    ORDINARY = "ordinary"
    MUTED = "muted"  # They teach nobody but themselves.
    TRUSTED = "trusted"  # Their reports are never kept personal.


@dataclass(frozen=True, slots=True)
class Reporter:
    name: str
    standing: Standing
    spam: int  # This and the next two count reports.
    ham: int
    kept_personal: int
    last_report: Moment | None
    harm: str = ""  # This says how their recent reports would have harmed the site.

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"last_report": self.last_report and iso_time(self.last_report)}


@dataclass(frozen=True, slots=True)
class Rule:
    id: int
    owner: str  # a user, "@domain", or empty for the site
    sender: str  # an address, "@domain" or "list:ID"
    action: RuleAction
    time: Moment
    author: str

    def __str__(self) -> str:
        return f"rule {self.id}: {self.action} {self.sender} for {self.owner or 'the site'}"

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"time": iso_time(self.time)}


@dataclass(frozen=True, slots=True)
class AddedRule(Rule):
    replaced: Rule | None = None  # the owner's opposite rule for that sender

    def as_json(self) -> dict[str, Any]:
        return Rule.as_json(self) | {"replaced": self.replaced and self.replaced.as_json()}


RuleBook = Mapping[tuple[str, str], Rule]  # by owner and sender


@dataclass(frozen=True, slots=True)
class Contact:
    """The hash of something that a user's outgoing mail leaves behind."""

    key: int
    user: str
    time: float


@dataclass(frozen=True, slots=True)
class KnownSender:
    address: str
    junked: int
    rescued: int
    effect: str  # what is done to their mail now: allow, block, or empty if the tokens decide
    why: str


@dataclass(frozen=True, slots=True)
class SenderBlock:
    """A sender whom a user has junked often enough."""

    user: User
    sender: str
    time: float  # of the junking that began it


@dataclass(frozen=True, slots=True)
class Erased:
    """How much of each kind was a person's own."""

    users: list[str]
    lessons: int
    journal_entries: int
    held_reports: int
