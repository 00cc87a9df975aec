"""The junkings that count against a sender. Lifting a block marks them as counting no more."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import takewhile
from typing import Any

import sqlalchemy as sa

from bayesmilter.bayes.verdict import Label
from bayesmilter.records.imprint import UNPROVEN
from bayesmilter.records.lessons import Kind
from bayesmilter.store.db.database import Database
from bayesmilter.store.db.schema import lessons
from bayesmilter.store.db.values import among, stored_name
from bayesmilter.store.ledger.change import Change, changing

_IS_OPINION = (lessons.c.kind == Kind.OPINION.value) & lessons.c.is_last_word
_COUNTS = (lessons.c.label == Label.SPAM.value) & lessons.c.is_last_word
_COUNTS &= (lessons.c.sender != "") & ~lessons.c.sender.startswith(UNPROVEN)
_JUNKINGS = sa.select(*lessons.c["id", "user", "sender", "time"]).where(_COUNTS)


def lift_blocks(database: Database, user: str, until: Mapping[str, float]) -> bool:
    """Takes a time for each sender, and lifts the junkings before it. Says if there were any."""
    with database.read() as connection:
        is_theirs = among(connection, lessons.c.sender, list(until))
        rows = connection.execute(_JUNKINGS.where(lessons.c.user == stored_name(user), is_theirs))
        earlier = [row for row in rows if row.time <= until[row.sender]]
    if earlier:
        with changing(database) as change:
            _lift(change, earlier)
    return bool(earlier)


def lift_block_for(change: Change, sender: str, users: Collection[str] | None) -> None:
    """None stands for all users."""
    query = _JUNKINGS.where(_IS_OPINION, lessons.c.sender == sender)
    rows = change.connection.execute(query)
    _lift(change, [row for row in rows if users is None or row.user in users])


def junkings_since(database: Database, since: float) -> dict[tuple[str, str], list[float]]:
    """Returns, for each user and sender junked since then, the junkings after the last rescue."""
    lately = sa.select(*lessons.c["user", "sender"]).where(_IS_OPINION, _COUNTS)
    lately = lately.where(lessons.c.time > since)
    query = sa.select(*lessons.c["user", "sender", "label", "time"]).order_by(lessons.c.id.desc())
    query = query.where(_IS_OPINION, sa.tuple_(lessons.c.user, lessons.c.sender).in_(lately))
    reports = defaultdict(list)
    with database.read() as connection:
        for row in connection.execute(query):
            reports[row.user, row.sender].append(row)
    return {
        pair: sorted(row.time for row in takewhile(lambda x: x.label == Label.SPAM, rows))
        for pair, rows in reports.items()
    }


def _lift(change: Change, junkings: Sequence[sa.Row[Any]]) -> None:
    if junkings:
        is_lifted = among(change.connection, lessons.c.id, [row.id for row in junkings]) & _COUNTS
        marked = sa.literal(UNPROVEN) + lessons.c.sender
        change.connection.execute(sa.update(lessons).where(is_lifted).values(sender=marked))
        change.users.update(row.user for row in junkings)
