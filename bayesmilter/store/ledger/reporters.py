"""Who taught what: the facts that bound a reporter's influence, and the admin's say on it."""

import time
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import sqlalchemy as sa

from bayesmilter.records.lessons import FORWARDED, KeptPersonal, Kind
from bayesmilter.records.people import Reporter, Standing, User
from bayesmilter.store.db.database import Database
from bayesmilter.store.db.schema import lessons, reporters
from bayesmilter.store.db.values import stored_name
from bayesmilter.store.ledger.change import Change
from bayesmilter.store.ledger.lessons import IS_CORRECTION, USER_OR_REPORTER, keys_by_lesson
from bayesmilter.tokenizer.tokens import Keys

_MOST_COMPARED = 300


class Rescue(NamedTuple):
    id: int
    identity: str
    log_odds: float
    kept_personal: str


def find_reporters(database: Database) -> list[Reporter]:
    """Returns everyone who has made a correction or has a standing, the busiest first."""
    name = USER_OR_REPORTER.label("name")
    is_personal = (lessons.c.kept_personal != "") & ~lessons.c.is_counted
    sums = (
        sa.func.count(sa.case((condition, 1)))
        for condition in (lessons.c.label == "spam", lessons.c.label == "ham", is_personal)
    )
    query = sa.select(name, *sums, sa.func.max(lessons.c.time)).where(IS_CORRECTION)
    with database.read() as connection:
        standings = read_standings(connection)
        figures = {row[0]: row[1:] for row in connection.execute(query.group_by("name"))}
    found = [
        Reporter(x, standings.get(x, Standing.ORDINARY), *figures.get(x, (0, 0, 0, None)))
        for x in {*figures, *standings}
    ]
    return sorted(found, key=lambda reporter: (-reporter.spam - reporter.ham, reporter.name))


def users_logins(database: Database) -> set[str]:
    """Returns the reporters without a domain who never taught as an admin."""
    is_a_users = (lessons.c.user != "") | (lessons.c.kind == Kind.OLD_REPORT.value)
    logins = sa.select(lessons.c.reporter).where(~lessons.c.reporter.contains("@"))
    with database.read() as connection:
        return set(connection.scalars(logins.where(is_a_users).except_(logins.where(~is_a_users))))


def read_standings(connection: sa.Connection) -> dict[str, Standing]:
    return {row.name: Standing(row.standing) for row in connection.execute(sa.select(reporters))}


def save_standing(change: Change, name: str, standing: Standing) -> None:
    name = stored_name(name)
    change.connection.execute(sa.delete(reporters).where(reporters.c.name == name))
    if standing != Standing.ORDINARY:
        row = {"name": name, "standing": standing.value, "time": time.time()}
        change.connection.execute(sa.insert(reporters), row)


def recent_reports(change: Change, user: User, since: float) -> Counter[str]:
    """Counts them by why each was kept personal, which is empty for those that were not."""
    query = sa.select(lessons.c.kept_personal, sa.func.count()).where(
        lessons.c.user == stored_name(user), lessons.c.time >= since, lessons.c.label.is_not(None)
    )
    rows = change.connection.execute(query.group_by(lessons.c.kept_personal))
    return Counter({row[0]: row[1] for row in rows})


def recent_rescues(change: Change, user: User, since: float, spam_from: float) -> list[Rescue]:
    """Returns the user's reports as ham of mail that the site then scored as spam."""
    query = sa.select(*lessons.c["id", "identity", "log_odds", "kept_personal"]).where(
        lessons.c.user == stored_name(user),
        lessons.c.time >= since,
        lessons.c.label == "ham",
        lessons.c.log_odds >= spam_from,
    )
    return list(map(Rescue._make, change.connection.execute(query).all()))


def contrary_reports(database: Database, since: float) -> Counter[tuple[str, str]]:
    """Counts them by user and label."""
    columns = lessons.c["user", "label"]
    query = sa.select(*columns, sa.func.count()).group_by(*columns)
    query = query.where(lessons.c.time >= since, lessons.c.kept_personal == KeptPersonal.CONTRARY)
    with database.read() as connection:
        return Counter({(row[0], row[1]): row[2] for row in connection.execute(query)})


def users_who_report(since: float) -> sa.Select[tuple[str]]:
    """Selects those whose word the site has taken since then."""
    muted = sa.select(reporters.c.name).where(reporters.c.standing == Standing.MUTED.value)
    query = sa.select(lessons.c.user).distinct()
    return query.where(
        lessons.c.kind == Kind.OPINION.value,
        lessons.c.time >= since,
        lessons.c.label.is_not(None),
        (lessons.c.kept_personal == "") | lessons.c.is_counted,
        lessons.c.user.not_in(muted),
        lessons.c.reporter.not_in(muted),
    )


def count_forwarded(change: Change, reporter: str, since: float, other_than: str) -> int:
    """Counts the reporter's forwarded reports about messages of any other identity."""
    query = sa.select(sa.func.count()).where(
        lessons.c.reporter == stored_name(reporter),
        lessons.c.time >= since,
        lessons.c.route.in_(FORWARDED),
        lessons.c.identity != other_than,
    )
    return change.connection.execute(query).scalar_one()


def junked_clear_ham(
    connection: sa.Connection, token_version: int, since: float, other_than: User | None = None
) -> Iterator[tuple[str, Keys]]:
    """Yields the user and the keys of each such recent report, unless the user is muted."""
    query = sa.select(lessons.c.id, lessons.c.user).where(
        lessons.c.time >= since,
        lessons.c.kept_personal == KeptPersonal.CLEAR_HAM.value,
        lessons.c.user.not_in(["", stored_name(other_than or "")]),
    )
    standings = read_standings(connection)
    rows = connection.execute(query.order_by(lessons.c.time.desc()).limit(_MOST_COMPARED))
    users = {row.id: row.user for row in rows if standings.get(row.user) != Standing.MUTED}
    for lesson_id, keys in keys_by_lesson(connection, token_version, list(users)).items():
        yield users[lesson_id], keys
