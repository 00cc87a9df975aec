"""Mail, reports and mistakes side by side, for each user or each domain."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from bayesmilter.addresses import ascii_domain, spellings, without_display_name
from bayesmilter.config.settings import Settings
from bayesmilter.errors import InputError
from bayesmilter.people.directory import Directory
from bayesmilter.reporting.figures import corrections_of
from bayesmilter.store.db.database import Database
from bayesmilter.store.journal.entries import EntryFilter, SearchWord, deliveries_of
from bayesmilter.store.journal.figures import (
    Deliveries,
    Recipient,
    aliases_of,
    deliveries_by_address,
)
from bayesmilter.store.journal.tallies import hour_of
from bayesmilter.store.ledger.figures import reported_deliveries, reports_by_user
from bayesmilter.text import printable

By = Literal["user", "domain"]
Order = Literal["mistakes", "mail", "spam", "reports"]


@dataclass(frozen=True, slots=True)
class MailGroup:
    """Deliveries by verdict: a message to three of a domain's addresses counts three times."""

    name: str
    spam: int
    ham: int
    unsure: int

    @property
    def mail(self) -> int:
        return self.spam + self.ham + self.unsure


@dataclass(frozen=True, slots=True)
class Group(MailGroup):
    """`reports` are those that they made. The mistakes are in their mail, whoever reported them."""

    reports: int
    false_positives: int
    misses: int

    @property
    def mistakes(self) -> int:
        return self.false_positives + self.misses


def recipient_of(
    database: Database, settings: Settings, user: str | None, domain: str | None
) -> Recipient | None:
    """Says whose mail is meant. Given neither name, it is the whole site's: None."""
    if user is not None and domain is not None:
        raise InputError("give a user or a domain, not both")
    if (given := domain if user is None else user) is None:
        return None
    typed = printable(without_display_name(given), 254).lower().removeprefix("@")
    if not typed or (user is None and "@" in typed):
        raise InputError(
            "expected a user such as user@example.org, or a domain such as example.org"
        )
    if user is None:
        return Recipient(ascii_domain(typed), True, (*spellings(typed),))
    name = Directory(settings).user_of(typed)
    return Recipient(name, False, (*spellings(name), typed, *aliases_of(database, name)))


def search_words(database: Database, settings: Settings, text: str) -> list[SearchWord]:
    """A word that is a whole address stands for all of that user's addresses."""
    words = []
    for word in dict.fromkeys(printable(text).split()):
        local, at, domain = word.strip("<>,;").rpartition("@")
        recipient = None
        if local and domain:
            recipient = recipient_of(database, settings, local + at + domain, None)
        elif "." in domain.strip("."):
            recipient = recipient_of(database, settings, None, domain)
        words.append(SearchWord(local + at + domain if recipient else word, recipient))
    return words


def gather_groups(
    database: Database,
    settings: Settings,
    by: By,
    since: float | None = None,
    recipient: Recipient | None = None,
    order: Order = "mistakes",
) -> list[Group]:
    """The figures go back as far as the journal does."""
    first_hour, name_of = hour_of(since or 0), _namer(by)
    verdicts = _verdicts(deliveries_by_address(database, recipient, first_hour), by)
    outcomes: defaultdict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    for x in reported_deliveries(database, first_hour * 3600, recipient):
        outcomes[name_of(x.address, x.user)][x.label, x.verdict] += 1
    reports: Counter[str] = Counter()
    directory = Directory(settings)
    for reporter, amount in reports_by_user(database, first_hour * 3600).items():
        reporter = reporter if "@" in reporter else directory.user_of(reporter)
        reports[name_of(reporter, reporter)] += amount

    def group(name: str) -> Group:
        mail, mistakes = verdicts[name], (0, 0)
        if name in outcomes:
            found = corrections_of(outcomes[name], mail)
            mistakes = found.false_positives, found.misses
        return Group(name, mail["spam"], mail["ham"], mail["unsure"], reports[name], *mistakes)

    groups = map(group, {*verdicts, *outcomes})
    return sorted(groups, key=lambda x: (-getattr(x, order), -x.mail, x.name))


def group_entries(database: Database, wanted: EntryFilter, by: By) -> list[MailGroup]:
    """Says who got the mail that matches, those with the most first."""
    verdicts = _verdicts(deliveries_of(database, wanted), by)
    groups = (MailGroup(name, x["spam"], x["ham"], x["unsure"]) for name, x in verdicts.items())
    return sorted(groups, key=lambda x: (-x.mail, x.name))


def _namer(by: By) -> Callable[[str, str], str]:
    return lambda address, user: user if by == "user" else address.rpartition("@")[2]


def _verdicts(deliveries: list[Deliveries], by: By) -> defaultdict[str, Counter[str]]:
    verdicts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    name_of = _namer(by)
    for x in deliveries:
        amounts = verdicts[name_of(x.address, x.user)]
        amounts["spam"] += x.spam
        amounts["ham"] += x.ham
        amounts["unsure"] += x.unsure
    return verdicts
