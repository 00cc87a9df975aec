"""The mail of a trial: what this filter and the other said of it, and what its users did."""

from collections import Counter
from typing import NamedTuple

import sqlalchemy as sa

from bayesmilter.records.journal import id_prefix
from bayesmilter.records.lessons import CORRECTIONS
from bayesmilter.store.db.database import Readable
from bayesmilter.store.db.schema import answers, journal, lessons


class Disputed(NamedTuple):
    id: str
    time: float
    subject: str
    verdict: str
    truth: str  # spam, ham, or empty if nobody has shown which


_WE_TAGGED = journal.c.verdict == "spam"
_DIFFER = (journal.c.other_verdict == "spam") != _WE_TAGGED
_REPORTED_AS = (
    sa.select(lessons.c.label)
    .where(lessons.c.identity == journal.c.identity, lessons.c.kind.in_(CORRECTIONS))
    .order_by(lessons.c.id.desc())
    .limit(1)
    .scalar_subquery()
)
_WAS_ANSWERED = sa.exists().where(answers.c.message_key == journal.c.message_id)
_TRUTH = sa.func.coalesce(_REPORTED_AS, sa.case((_WAS_ANSWERED, "ham"), else_=""))


def count_other_verdicts(store: Readable, since: float) -> Counter[str]:
    query = sa.select(journal.c.other_verdict, sa.func.count()).where(_was_compared(since))
    with store.read() as connection:
        rows = connection.execute(query.group_by(journal.c.other_verdict))
        return Counter({row[0]: row[1] for row in rows})


def count_disputed(store: Readable, since: float) -> Counter[tuple[bool, str]]:
    """Counts by whether this filter was the one that called it spam, and by the truth."""
    each = sa.select(_WE_TAGGED.label("we_tagged"), _TRUTH.label("truth"))
    columns = each.where(_was_compared(since), _DIFFER).subquery().c
    with store.read() as connection:
        rows = connection.execute(sa.select(*columns, sa.func.count()).group_by(*columns))
        return Counter({(bool(row[0]), row[1]): row[2] for row in rows})


def latest_disputed(store: Readable, since: float, limit: int) -> list[Disputed]:
    query = sa.select(*journal.c["id", "time", "subject", "verdict"], _TRUTH)
    query = query.where(_was_compared(since), _DIFFER).order_by(journal.c.id.desc()).limit(limit)
    with store.read() as connection:
        return [Disputed._make(row) for row in connection.execute(query)]


def _was_compared(since: float) -> sa.ColumnElement[bool]:
    is_judged = (journal.c.reason == "") & (journal.c.login == "")
    return (journal.c.id >= id_prefix(since)) & (journal.c.other_verdict != "") & is_judged
