"""Figures about scanned mail: the site's from the tallies, a recipient's from the journal."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import sqlalchemy as sa

from bayesmilter.store.db.database import Database
from bayesmilter.store.db.schema import IS_ALIAS, IS_OUTGOING, journal, journal_recipients, tallies
from bayesmilter.store.db.values import among
from bayesmilter.store.journal.tallies import ALL_TIME, latency_bucket, score_bucket

Sums = defaultdict[str, Counter[str]]  # by a tally's kind, then by its name
Hourly = list[tuple[int, str, int]]  # hour, verdict, messages

SAMPLE = 2000  # a recipient's scores and latency come from this many of the newest messages
_TO = journal_recipients.c
_MOST_ALIASES = 10_000  # a catch-all has no end of them


@dataclass(frozen=True, slots=True)
class Recipient:
    """A user or a whole domain, in lower case."""

    name: str
    is_domain: bool
    spellings: tuple[str, ...]  # as the journal may have it: a user's addresses, or the domain

    def received(self) -> sa.ColumnElement[bool]:
        return (_TO.domain if self.is_domain else _TO.address).in_(self.spellings)

    def includes(self, address: str) -> bool:
        return (address.rpartition("@")[2] if self.is_domain else address) in self.spellings


class Deliveries(NamedTuple):
    """What one address received."""

    address: str
    user: str
    spam: int
    ham: int
    unsure: int


def tally_sums(database: Database, first_hour: int = ALL_TIME) -> Sums:
    hour, kind, name, amount = tallies.c
    is_wanted = hour == ALL_TIME if first_hour == ALL_TIME else hour >= first_hour
    query = sa.select(kind, name, sa.func.sum(amount)).where(is_wanted).group_by(kind, name)
    with database.read() as connection:
        return _sums(connection.execute(query))


def hourly_verdicts(database: Database, first_hour: int) -> Hourly:
    hour, kind, name, amount = tallies.c
    query = sa.select(hour, name, amount).where(hour >= first_hour, kind == "verdict")
    with database.read() as connection:
        return [(row[0], row[1], row[2]) for row in connection.execute(query).all()]


def received_by(database: Database, recipient: Recipient, first_hour: int) -> tuple[Sums, Hourly]:
    """Only the count of verdicts visits every message, and an index alone answers that."""
    to = journal_recipients.c
    is_wanted = recipient.received() & (to.hour >= first_hour)
    with database.read() as connection:
        hourly = _count_messages(connection, is_wanted)
        sums = _sums(("verdict", verdict, amount) for _, verdict, amount in hourly)
        sums["unjudged"] = _unjudged(connection, recipient, first_hour)
        sample = sa.select(*to["id", "verdict", "log_odds"])
        sample = sample.where(is_wanted, to.hour >= _start_of_sample(hourly))
        newest = {x.id: x for x in connection.execute(sample.order_by(to.id.desc()).limit(SAMPLE))}
        entries = sa.select(*journal.c["id", "reason", "log_odds", "seconds"])
        for entry in connection.execute(entries.where(among(connection, journal.c.id, [*newest]))):
            _, verdict, log_odds = newest[entry.id]
            sums["latency"][latency_bucket(entry.seconds)] += 1
            if not (verdict == "unsure" and entry.reason):
                score = entry.log_odds if log_odds is None else log_odds
                sums["score"][score_bucket(score, verdict)] += 1
    return sums, hourly


def deliveries_by_address(
    database: Database, recipient: Recipient | None, first_hour: int
) -> list[Deliveries]:
    """Leaves out the outside addresses, which have only ever had our users' mail."""
    to = journal_recipients.c
    wanted = [to.hour >= first_hour] if first_hour else []
    sent = sa.select(to.address, sa.func.count()).where(IS_OUTGOING, *wanted).group_by(to.address)
    with database.read() as connection:
        outgoing = {row[0]: row[1] for row in connection.execute(sent)}
        found = count_deliveries(
            connection, *wanted, *([recipient.received()] if recipient else [])
        )
    return [x for x in found if x.spam + x.ham + x.unsure > outgoing.get(x.address, 0)]


def count_deliveries(
    connection: sa.Connection, *conditions: sa.ColumnElement[bool]
) -> list[Deliveries]:
    to, users = journal_recipients.c, users_by_alias(connection)
    amounts = (sa.func.count().filter(to.verdict == x) for x in ("spam", "ham", "unsure"))
    query = sa.select(to.address, *amounts).where(*conditions).group_by(to.address)
    return [
        Deliveries(address, users.get(address, address), spam, ham, unsure)
        for address, spam, ham, unsure in connection.execute(query)
    ]


def _count_messages(connection: sa.Connection, is_wanted: sa.ColumnElement[bool]) -> Hourly:
    """A message counts once, however many of the domain's addresses it went to."""
    hour, verdict, entry = journal_recipients.c["hour", "verdict", "id"]
    query = sa.select(hour, verdict, sa.func.count(entry.distinct())).where(is_wanted)
    return [(row[0], row[1], row[2]) for row in connection.execute(query.group_by(hour, verdict))]


def _unjudged(connection: sa.Connection, recipient: Recipient, first_hour: int) -> Counter[str]:
    """The tallies tell which few hours have any."""
    had_any = (tallies.c.kind == "unjudged") & (tallies.c.hour >= first_hour)
    hours = connection.scalars(sa.select(tallies.c.hour).where(had_any).distinct()).all()
    to, reason = journal_recipients.c, journal.c.reason
    unsure = sa.select(to.id).where(
        recipient.received(), among(connection, to.hour, hours), to.verdict == "unsure"
    )
    query = sa.select(reason, sa.func.count()).where(journal.c.id.in_(unsure), reason != "")
    return Counter({row[0]: row[1] for row in connection.execute(query.group_by(reason))})


def _start_of_sample(hourly: Hourly) -> int:
    messages = 0
    for hour, _, amount in sorted(hourly, reverse=True):
        messages += amount
        if messages >= SAMPLE:
            return hour
    return 0


def _sums(rows: Iterable[Any]) -> Sums:
    sums: Sums = defaultdict(Counter)
    for kind, name, amount in rows:
        sums[kind][name] += int(amount)  # PostgreSQL sums to a decimal
    return sums


def aliases_of(database: Database, user: str) -> list[str]:
    """Returns the other addresses at which this user has had mail."""
    query = sa.select(_TO.address).where(IS_ALIAS, _TO.user == user).distinct()
    with database.read() as connection:
        return list(connection.scalars(query.limit(_MOST_ALIASES)))


def users_by_alias(connection: sa.Connection) -> dict[str, str]:
    """Any other address is its own user."""
    query = sa.select(_TO.user, _TO.address).where(IS_ALIAS).distinct()
    return {row.address: row.user for row in connection.execute(query.order_by("user", "address"))}
