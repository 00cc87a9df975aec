"""Who taught what: the facts that bound a reporter's influence, and the admin's say on it."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import sqlalchemy as sa

from bayesmilter.batches import batches
from bayesmilter.store.change import Change, changing
from bayesmilter.store.counting import read_standings, settle
from bayesmilter.store.database import Database
from bayesmilter.store.lessons import (
    BATCH,
    USER_OR_REPORTER,
    keys_by_lesson,
    stored_name,
    taught_by,
)
from bayesmilter.store.opinions import KeptPersonal, Standing
from bayesmilter.store.schema import lessons, reporters
from bayesmilter.tokenizer.tokens import Keys

_MOST_COMPARED = 300


@dataclass(frozen=True, slots=True)
class Reporter:
    name: str
    standing: Standing
    spam: int  # reports
    ham: int
    kept_personal: int  # of those
    last_report: float | None


def find_reporters(database: Database) -> list[Reporter]:
    """Everyone who has made a correction or has a standing, the busiest first."""
    name = USER_OR_REPORTER.label("name")
    is_personal = (lessons.c.kept_personal != "") & ~lessons.c.is_counted
    sums = (
        sa.func.count(sa.case((condition, 1)))
        for condition in (lessons.c.label == "spam", lessons.c.label == "ham", is_personal)
    )
    query = sa.select(name, *sums, sa.func.max(lessons.c.time)).where(lessons.c.is_correction)
    with database.read() as connection:
        standings = read_standings(connection)
        figures = {row[0]: row[1:] for row in connection.execute(query.group_by("name"))}
    found = [
        Reporter(x, standings.get(x, Standing.ORDINARY), *figures.get(x, (0, 0, 0, None)))
        for x in {*figures, *standings}
    ]
    return sorted(found, key=lambda reporter: (-reporter.spam - reporter.ham, reporter.name))


def set_standing(database: Database, name: str, standing: Standing) -> int:
    """Also rules again on all that they reported. Returns how many messages that is."""
    name = stored_name(name)
    with changing(database) as change:
        execute = change.connection.execute
        execute(sa.delete(reporters).where(reporters.c.name == name))
        if standing != Standing.ORDINARY:
            row = {"name": name, "standing": standing.value, "time": time.time()}
            execute(sa.insert(reporters), row)
        query = sa.select(lessons.c.identity).where(taught_by(name)).distinct()
        identities = execute(query).scalars().all()
    for batch in batches(identities, BATCH):
        with changing(database) as change:
            settle(change, batch)
    return len(identities)


def recent_reports(change: Change, user: str, since: float) -> Counter[str]:
    """By why each was kept personal, which is empty for those that were not."""
    query = sa.select(lessons.c.kept_personal, sa.func.count()).where(
        lessons.c.user == stored_name(user), lessons.c.time >= since, lessons.c.label.is_not(None)
    )
    rows = change.connection.execute(query.group_by(lessons.c.kept_personal))
    return Counter({row[0]: row[1] for row in rows})


def junked_by_others(
    connection: sa.Connection, token_version: int, user: str, since: float
) -> Iterator[tuple[str, Keys]]:
    """Clear ham that other users junked lately: who did, and its keys."""
    query = sa.select(lessons.c.id, lessons.c.user).where(
        lessons.c.time >= since,
        lessons.c.kept_personal == KeptPersonal.CLEAR_HAM.value,
        lessons.c.user.not_in(["", stored_name(user)]),
    )
    standings = read_standings(connection)
    rows = connection.execute(query.order_by(lessons.c.time.desc()).limit(_MOST_COMPARED))
    users = {row.id: row.user for row in rows if standings.get(row.user) != Standing.MUTED}
    for lesson_id, keys in keys_by_lesson(connection, token_version, list(users)).items():
        yield users[lesson_id], keys
