"""The API's parameters, from the path and the query string."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from bayesmilter.addresses import without_display_name
from bayesmilter.reporting.groups import By, Order
from bayesmilter.text import printable


def _visible(typed: str) -> str:
    """An empty filter would match everything."""
    if not (text := printable(typed).strip()):
        raise ValueError("it is empty; leave it out instead")
    return text


def _one_name(typed: str) -> str:
    name = without_display_name(typed)
    if not name or " " in name or "," in name:
        raise ValueError("give one address or login, such as user@example.org")
    return name


Text = Annotated[str, Field(max_length=500), AfterValidator(_visible)]
Name = Annotated[Text, AfterValidator(_one_name)]
RowId = Annotated[int, Field(ge=1, lt=2**63)]
PageSize = Annotated[int, Field(ge=1, le=500, description="The most items on a page.")]

_TIME = "An age such as 24h or 7d, or an ISO date or time."
_NEXT_PAGE = "The `next` of the previous page."


class Parameters(BaseModel):
    """Unknown names are refused: a misspelt filter must not widen an undo."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)


class Scope(Parameters):
    since: Text | None = Field(None, description=_TIME)
    user: Name | None = Field(None, description="Only this user's, at any of their addresses.")
    domain: Text | None = Field(None, description="Only this domain's.")


class StatsQuery(Scope):
    time_zone: Text = Field("UTC", description="Where days begin, such as Europe/Berlin.")


class Grouping(Parameters):
    by: By
    limit: int = Field(50, ge=1, le=100_000, description="The most groups to give.")


class StatsGroupsQuery(Scope, Grouping):
    order: Order = Field("mistakes", description="Those with the most of this come first.")
    text: Text | None = Field(None, description="Part of the name.")


class EntryChoice(Scope):
    text: Text | None = Field(None, description="Words of the sender, recipient, subject or id.")
    sender: Text | None = Field(None, description="Part of the envelope sender or From header.")
    recipient: Text | None = Field(None, description="A whole address, or a whole domain.")
    subject: Text | None = Field(None, description="Part of the subject.")
    queue_id: Text | None = Field(None, description="The MTA's queue id.")
    verdict: Literal["spam", "ham", "unsure"] | None = None
    decided_by: Text | None = Field(None, description="Such as tokens, rule or known-sender.")


class HistoryQuery(EntryChoice):
    before: Text | None = Field(None, description=_NEXT_PAGE)
    limit: PageSize = 50


class HistoryGroupsQuery(EntryChoice, Grouping):
    pass


class EntryQuery(Parameters):
    id: Text = Field(description="From the X-Bayesmilter header, the log or the history.")


class ExplainQuery(EntryQuery):
    recipient: Name | None = Field(None, description="Explain the copy that this address got.")


class ForUser(Parameters):
    user: Name | None = Field(
        None, description="Act for this user: any address or login of theirs."
    )


class TokenQuery(ForUser):
    token: Text = Field(description="A word, two words, or prefix:value.")


class MessageQuery(ForUser):
    pasted: bool = Field(
        False, description="The body is UTF-8 text, whatever charsets its headers name."
    )


class Reporting(ForUser):
    reporter: Text | None = Field(
        None, description="Whom the ledger names as the teacher: by default the user, or admin."
    )

    def teacher(self) -> str:
        return self.reporter or ("" if self.user else "admin")


class Teaching(Reporting):
    label: Literal["spam", "ham"]


class Forgetting(MessageQuery, Reporting):
    pass


class MessageTeaching(MessageQuery, Teaching):
    pass


class EntryTeaching(EntryQuery, Teaching):
    pass


class LessonChoice(Parameters):
    id: RowId | None = None
    reporter: Text | None = None
    user: Name | None = Field(None, description="Only this user's opinions.")
    route: Text | None = Field(None, description="How the lesson came, such as train or api.")
    label: Literal["spam", "ham", "forget"] | None = None
    since: Text | None = Field(None, description=_TIME)
    until: Text | None = Field(None, description=_TIME)
    text: Text | None = Field(None, description="Words of the reporter, the user or the subject.")


class LessonsQuery(LessonChoice):
    before: RowId | None = Field(None, description=_NEXT_PAGE)
    limit: PageSize = 50


class UndoQuery(LessonChoice):
    before: RowId | None = Field(None, description="Spare the lessons from this id on.")
    dry_run: bool = Field(False, description="Only count the lessons that match.")


class UserQuery(Parameters):
    user: Name = Field(description="Any address or login of theirs.")


class Owner(Parameters):
    user: Name | None = None
    domain: Text | None = None


class NewRule(Owner):
    action: Literal["allow", "block"]
    sender: Text = Field(description="An address, or @domain for a domain and all below it.")


class RuleId(Parameters):
    id: RowId


class StandingQuery(Parameters):
    reporter: Text
    standing: Literal["muted", "ordinary", "trusted"]


class HeldQuery(Parameters):
    reason: Literal["untrusted", "unusable", "over-cap"] | None = None
    reporter: Text | None = Field(None, description="A login, or an untrusted report's sender.")


class HeldId(Parameters):
    id: Text


class Accepting(HeldId):
    label: Literal["spam", "ham", "forget"] | None = Field(
        None, description="Overrule what it asks for."
    )
    messages: str | None = Field(
        None, pattern=r"^\d{1,4}(,\d{1,4})*$", description="Only these, by number, such as 1,3."
    )
