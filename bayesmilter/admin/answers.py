"""The API's answers. Handlers build these, so the OpenAPI description cannot drift from them.

A record is given as it is, unless its JSON has another shape.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from bayesmilter.bayes.verdict import Clue, PersonalClue
from bayesmilter.records.lessons import HeldReport, Kind, Outcome
from bayesmilter.records.people import KnownSender, Reporter, Rule, Standing
from bayesmilter.reporting.groups import Group, MailGroup


class Answer(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Error(Answer):
    error: str
    advice: str = Field("", description="With a 503: what becomes of mail, and what to do.")


class VerdictAnswer(Answer):
    verdict: Literal["spam", "ham", "unsure"]
    probability: float
    log_odds: float
    reason: str = Field("", description="Only if the score did not decide the verdict.")
    decided_by: str = Field("tokens", description="Or what came before them, such as a rule.")
    detail: str = ""
    proof: str = Field("", description="Such as dkim:bank.example, or why there is none.")
    rule_id: int | None = None


class Classification(VerdictAnswer):
    why: str = Field(description="The reason, in plain words.")
    subject: str
    user: str = Field(description="Whose verdict it is; empty for the site's.")
    clues: list[PersonalClue | Clue]


class DeliveryAnswer(VerdictAnswer):
    """One recipient's own verdict."""

    address: str
    user: str
    fate: str = Field(description="deferred, refused or quarantined; empty if it was passed on.")


class EntryAnswer(VerdictAnswer):
    id: str
    time: str
    route: str
    queue_id: str
    sender: str = Field(description="Of the envelope.")
    author: str = Field(description="The From header.")
    recipients: list[str]
    subject: str
    message_id: str
    login: str = Field(description="Who sent it, if it is outgoing mail.")
    deliveries: Sequence[DeliveryAnswer]
    matched: list[str] = Field([], description="The recipients that the search singled out.")


class Forecast(VerdictAnswer):
    why: str
    rule: Rule | None = Field(description="The rule that would decide.")


class ExplainedDelivery(DeliveryAnswer):
    why: str
    next_time: Forecast | None = Field(description="If it came now; null without its tokens.")


class ExplainedEntry(EntryAnswer):
    why: str = Field(description="The reason, in plain words.")
    user: str = Field(description="Whose verdict it is, if a recipient was asked for.")
    deliveries: Sequence[ExplainedDelivery]
    clues: list[Clue] = Field(description="The tokens that decided it then.")
    taught: Literal["spam", "ham"] | None = Field(description="Its label for the site now.")
    author_address: str = Field(description="What a rule would match; empty if there is doubt.")
    can_learn: bool = Field(description="False once its tokens have expired.")


class EntryPage(Answer):
    items: list[EntryAnswer]
    next: str | None = Field(description="Pass it as `before`. null on the last page.")


class Taught(Answer):
    outcome: Outcome
    subject: str
    before: VerdictAnswer
    after: VerdictAnswer
    kept_personal: str = Field(description="Why it teaches only that user so far, or empty.")
    lesson_id: int | None = Field(description="To undo it by; null if nothing was recorded.")


class LessonAnswer(Answer):
    id: int
    time: str
    label: Literal["spam", "ham", "forget"]
    kind: Kind
    weight: int
    is_current: bool = Field(description="Of the lessons about its message, it gives the label.")
    is_correction: bool
    reporter: str
    route: str
    subject: str
    user: str = Field(description="Whose opinion it is; empty if it was taught to the site.")
    kept_personal: str = Field(description="Why it alone does not teach the site, or empty.")
    is_counted: bool = Field(description="It is in the site's counts.")


class LessonPage(Answer):
    items: list[LessonAnswer]
    next: int | None = Field(description="Pass it as `before`. null on the last page.")


class UndoAnswer(Answer):
    matched: int
    undone: int


class Groups(Answer):
    items: list[Group]
    total: int = Field(description="How many there are, `limit` aside.")


class MailGroups(Answer):
    items: list[MailGroup]
    total: int = Field(description="How many there are, `limit` aside.")


class UserAnswer(Answer):
    user: str = Field(description="The one name under which their data is kept.")
    aliases: list[str] = Field(description="Other addresses at which they have had mail.")
    is_filtered: bool
    spam_threshold: float
    standing: Standing
    known_senders: list[KnownSender]
    contacts: int = Field(description="Hashes of whom they wrote to, and of their Message-IDs.")


class Rules(Answer):
    items: list[Rule]
    warning: str = Field(description="Why the allow rules among them may not work, or empty.")


class RuleAnswer(Answer):
    rule: Rule
    replaced: Rule | None = Field(description="The opposite rule, whose place it took.")
    warning: str = Field(description="Why it may not work, or empty.")


class Reporters(Answer):
    items: list[Reporter]


class Reconsidered(Answer):
    messages: int = Field(description="How many they have reported so far.")


class HeldReports(Answer):
    items: list[HeldReport]


class ReportedMessage(Answer):
    number: int
    author: str
    subject: str
    text: str = Field(description="The start of what its reader sees.")
    verdict: str


@dataclass(frozen=True, slots=True)
class ShownReport(HeldReport):
    """`problem` says why it has no messages, if so. `text` is the start of its source."""

    messages: list[ReportedMessage]
    problem: str
    text: str
    is_cut: bool


class Accepted(Answer):
    items: list[Taught] = Field(description="One for each message that was accepted.")
