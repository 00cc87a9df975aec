"""The journal as a source of lessons, and the figures that say whether it can be believed."""

from collections.abc import Collection
from typing import NamedTuple

import sqlalchemy as sa

from bayesmilter.mail.envelope import ROUTES_WITH_ENVELOPE
from bayesmilter.records.journal import id_prefix
from bayesmilter.records.lessons import Route
from bayesmilter.store.db.database import Database
from bayesmilter.store.db.schema import (
    answers,
    journal,
    journal_recipients,
    lessons,
)
from bayesmilter.store.ledger.lessons import IS_CORRECTION

JOURNAL_LAG_SECONDS = 10  # by then every worker on every host has written what it scanned

_MOST_RECENT = 20_000  # entries: on a busy site the figures come from less than the whole period
_IS_NEW = ~sa.exists().where(lessons.c.identity == journal.c.identity)
_BY_TOKENS = journal.c.decided_by.in_(["", "tokens"]) & (journal.c.reason == "")


class Judged(NamedTuple):
    id: str
    identity: str
    log_odds: float


def judged_by_tokens(database: Database, after: str, until: str | None, most: int) -> list[Judged]:
    """The newest of the messages in this range of ids that no lesson is about."""
    query = sa.select(*journal.c["id", "identity", "log_odds"])
    query = query.where(journal.c.id >= after, _BY_TOKENS, _IS_NEW)
    if until:
        query = query.where(journal.c.id < until)
    with database.read() as connection:
        rows = connection.execute(query.order_by(journal.c.id.desc()).limit(most))
        return [Judged(*row) for row in rows]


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
            journal.c.message_id.in_(keys), journal.c.login == "", journal.c.verdict != "spam"
        )
        # Only the first message with that Message-ID: a spammer could reuse one.
        ids = connection.scalars(query.group_by(journal.c.message_id).limit(most)).all()
    return list(ids), latest


def trapped(
    database: Database, traps: Collection[str], after: str, until: str, most: int
) -> list[str]:
    """The ids of mail to these addresses that a stranger meant to send."""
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


def contradictions(database: Database, since: float) -> tuple[int, int]:
    """How many undisputed messages were learned since then, and how many were then corrected."""
    later = lessons.alias("later")
    is_contradicted = sa.exists().where(
        later.c.identity == lessons.c.identity,
        later.c.label != lessons.c.label,
        later.c.kept_personal == "",
    )
    query = sa.select(sa.func.count(), sa.func.count(sa.case((is_contradicted, 1))))
    query = query.where(lessons.c.time >= since, lessons.c.route == Route.UNDISPUTED)
    with database.read() as connection:
        learned, contradicted = connection.execute(query).one()
    return learned, contradicted


def mistakes_heard_of(
    database: Database, since: float, doubtful: tuple[float, float]
) -> tuple[int, int]:
    """Since then: the mistakes that people corrected, and the verdicts in this range."""
    newest = sa.select(journal.c.time).order_by(journal.c.id.desc()).offset(_MOST_RECENT).limit(1)
    was_spam, is_spam = lessons.c.verdict == "spam", lessons.c.label == "spam"
    is_mistake = (lessons.c.verdict != "") & (was_spam != is_spam) & lessons.c.is_counted
    with database.read() as connection:
        since = max(since, connection.scalar(newest) or 0.0)
        reports = sa.select(sa.func.count()).where(lessons.c.time >= since, is_mistake)
        verdicts = sa.select(sa.func.count()).where(
            journal.c.id >= id_prefix(since), _BY_TOKENS, journal.c.log_odds.between(*doubtful)
        )
        return connection.execute(reports).scalar_one(), connection.execute(verdicts).scalar_one()


def junked_among(database: Database, since: float, scores: tuple[float, float]) -> tuple[int, int]:
    """Of the latest mail in this range of log odds: how much there was, and how much was junked."""
    is_junked = sa.exists().where(
        lessons.c.identity == journal.c.identity,
        lessons.c.label == "spam",
        IS_CORRECTION,
    )
    latest = sa.select(journal.c.log_odds, is_junked.label("is_junked"))
    latest = latest.where(journal.c.id >= id_prefix(since), _BY_TOKENS)
    mail = latest.order_by(journal.c.id.desc()).limit(_MOST_RECENT).subquery().c
    query = sa.select(sa.func.count(), sa.func.count(sa.case((mail.is_junked, 1))))
    with database.read() as connection:
        delivered, junked = connection.execute(query.where(mail.log_odds.between(*scores))).one()
    return delivered, junked
