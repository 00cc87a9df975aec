"""The journal as a source of lessons."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

import sqlalchemy as sa

from bayesmilter.mail.envelope import ROUTES_WITH_ENVELOPE
from bayesmilter.records.imprint import UNPROVEN
from bayesmilter.records.journal import DecidedBy
from bayesmilter.records.lessons import Kind
from bayesmilter.store.db.database import Database
from bayesmilter.store.db.schema import (
    answers,
    journal,
    journal_recipients,
    journal_tokens,
    lessons,
)
from bayesmilter.store.ledger.reporters import users_who_report

JOURNAL_LAG_SECONDS = 10  # by then every worker on every host has written what it scanned

_IS_NEW = ~sa.exists().where(lessons.c.identity == journal.c.identity)
_BY_TOKENS = journal.c.decided_by.in_(["", "tokens"]) & (journal.c.reason == "")


class JudgedEntry(NamedTuple):
    id: str
    identity: str
    log_odds: float


def judged_by_tokens(database: Database, most: int) -> list[JudgedEntry]:
    """Returns the newest of the messages that no lesson is about."""
    query = sa.select(*journal.c["id", "identity", "log_odds"]).where(_BY_TOKENS, _IS_NEW)
    with database.read() as connection:
        rows = connection.execute(query.order_by(journal.c.id.desc()).limit(most))
        return [JudgedEntry(*row) for row in rows]


def undisputed(
    database: Database, ids: tuple[str, str], reported_since: float, version: int, most: int
) -> list[JudgedEntry]:
    """Samples the mail in this range of ids that a user who reports got, and said nothing of.

    The log odds are that user's. An identity is a hash, so its order gives a fair sample.
    """
    to, tokens = journal_recipients.c, journal_tokens[version].c
    query = sa.select(journal.c.id, journal.c.identity, to.log_odds).where(
        tokens.id >= ids[0],
        tokens.id < ids[1],
        journal.c.id == tokens.id,
        to.id == tokens.id,
        to.user.in_(users_who_report(reported_since)),
        to.decided_by == DecidedBy.TOKENS.value,
        to.fate == "",
        to.log_odds.is_not(None),
        (to.verdict == "spam") == (to.log_odds > 0),  # Their own threshold may have let it pass.
        (to.verdict != "spam") | (journal.c.verdict == "spam"),  # So may a shared copy.
        journal.c.reason == "",
        _IS_NEW,
    )
    with database.read() as connection:
        rows = connection.execute(query.order_by(journal.c.identity).limit(most))
        return list({row.identity: JudgedEntry(*row) for row in rows}.values())


def answered_between(
    database: Database, since: float, until: float, most: int
) -> tuple[list[str], float]:
    """Returns the ids of delivered mail that a user answered then, and the last answer's time."""
    is_then = (answers.c.time > since) & (answers.c.time <= until)
    with database.read() as connection:
        if not (latest := connection.scalar(sa.select(sa.func.max(answers.c.time)).where(is_then))):
            return [], since
        keys = sa.select(answers.c.message_key).where(is_then)
        query = sa.select(sa.func.min(journal.c.id)).where(
            journal.c.message_id.in_(keys),
            journal.c.login == "",
            journal.c.verdict != "spam",
            # A step may have let in what the tokens call spam.
            journal.c.decided_by.in_(["", "tokens"]) | (journal.c.log_odds < 0),
        )
        # Only the first message with that Message-ID: a spammer could reuse one.
        ids = connection.scalars(query.group_by(journal.c.message_id).limit(most)).all()
    return list(ids), latest


def trapped(
    database: Database, traps: Collection[str], after: str, until: str, most: int
) -> list[str]:
    """Returns the ids of mail to these addresses that a stranger meant to send."""
    to = journal_recipients.c
    is_bounce = (journal.c.sender == "") & journal.c.route.in_(ROUTES_WITH_ENVELOPE)
    is_trapped = sa.exists().where(to.id == journal.c.id, to.address.in_(traps))
    query = sa.select(sa.func.min(journal.c.id)).where(
        journal.c.id >= after, journal.c.id < until, is_trapped, _IS_NEW
    )
    query = query.where(~is_bounce, ~journal.c.is_automatic, journal.c.login == "")
    with database.read() as connection:
        return list(connection.scalars(query.group_by(journal.c.identity).limit(most)))


def count_lessons(database: Database, route: str, since: float) -> int:
    query = sa.select(sa.func.count()).where(lessons.c.time >= since, lessons.c.route == route)
    with database.read() as connection:
        return connection.execute(query).scalar_one()


def count_users_who_report(database: Database, since: float) -> int:
    query = sa.select(sa.func.count()).select_from(users_who_report(since).subquery())
    with database.read() as connection:
        return connection.execute(query).scalar_one()


def taught_by_sender(database: Database, since: float) -> Counter[str]:
    """Counts the automatic lessons since then, by the sender of their message."""
    query = sa.select(lessons.c.sender, sa.func.count()).group_by(lessons.c.sender)
    query = query.where(lessons.c.kind == Kind.AUTOMATIC.value, lessons.c.time >= since)
    taught: Counter[str] = Counter()
    with database.read() as connection:
        for sender, count in connection.execute(query):
            taught[sender.removeprefix(UNPROVEN)] += count
    return taught
