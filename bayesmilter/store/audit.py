"""Questions about who taught what."""

from collections.abc import Sequence

import sqlalchemy as sa

from bayesmilter.store.counting import read_standings
from bayesmilter.store.database import Database, among
from bayesmilter.store.lessons import StoredLesson, histories, stored_name
from bayesmilter.store.opinions import rule_on
from bayesmilter.store.schema import lessons


def count_reports(
    database: Database, reporter: str, routes: Sequence[str], since: float, repeating: str
) -> int:
    """The reporter's lessons by these routes, less those about `repeating`."""
    query = sa.select(sa.func.count()).where(
        lessons.c.reporter == stored_name(reporter),
        lessons.c.time >= since,
        lessons.c.route.in_(routes),
        lessons.c.identity != repeating,
    )
    with database.read() as connection:
        return connection.execute(query).scalar_one()


def count_bulk_lessons(database: Database, ids: Sequence[int]) -> int:
    """Of these, the lessons that are not corrections."""
    with database.read() as connection:
        is_bulk = among(connection, lessons.c.id, ids) & ~lessons.c.is_correction
        return connection.execute(sa.select(sa.func.count()).where(is_bulk)).scalar_one()


def corrected_messages(database: Database, identities: Sequence[str]) -> set[str]:
    """Of these, the ones that a person has given a label."""
    with database.read() as connection:
        is_about = among(connection, lessons.c.identity, identities)
        query = sa.select(lessons.c.identity).where(is_about, lessons.c.is_correction)
        return set(connection.scalars(query))


def restored_by_undo(database: Database, doomed: Sequence[StoredLesson]) -> dict[int, StoredLesson]:
    """By a doomed lesson's id, the other lesson that would be current in its place."""
    current = {lesson.identity: lesson.id for lesson in doomed if lesson.is_current}
    gone = {lesson.id for lesson in doomed}
    with database.read() as connection:
        history_of, standings = histories(connection, list(current)), read_standings(connection)
    restored = {}
    for identity, history in history_of.items():
        if left := [lesson for lesson in history if lesson.id not in gone]:
            restored[current[identity]] = rule_on(left, standings).current
    return restored
