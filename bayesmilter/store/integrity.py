"""Checking the models against the ledger, and mending them from it."""

from collections import Counter
from dataclasses import dataclass, replace

import sqlalchemy as sa

from bayesmilter.batches import batches
from bayesmilter.bayes.counts import NO_KEYS, CountTable, Totals
from bayesmilter.bayes.verdict import Label
from bayesmilter.errors import StoreError
from bayesmilter.store.change import changing
from bayesmilter.store.counting import count, read_standings, settle
from bayesmilter.store.counts import read_all_counts, read_state
from bayesmilter.store.database import Database, among
from bayesmilter.store.lessons import BATCH, counted_lessons, histories, keys_by_lesson
from bayesmilter.store.opinions import rule_on
from bayesmilter.store.personal_models import packed_models
from bayesmilter.store.schema import lesson_tokens, lessons, personal_models


@dataclass(frozen=True, slots=True)
class Verification:
    tokens: int  # this and the totals are of the model in use, unless only another's are wrong
    wrong_tokens: int
    stored: Totals
    recounted: Totals
    wrong_labels: int = 0  # messages whose current lesson is not the one that their history gives
    wrong_users: int = 0  # whose personal model is not the one that their lessons give

    @property
    def agrees(self) -> bool:
        is_any_wrong = self.wrong_tokens or self.wrong_labels or self.wrong_users
        return not is_any_wrong and self.stored == self.recounted


def verify(database: Database) -> Verification:
    with database.read() as connection:
        if database.path:
            finding = connection.exec_driver_sql("PRAGMA quick_check(1)").scalar_one()
            if finding != "ok":
                raise StoreError(f"store {database.name} is corrupt: {' '.join(finding.split())}")
        now = read_state(connection)
        found = {}
        for version in sorted(now.models, key=lambda version: version != now.token_version):
            stored, difference = _compare(connection, version)
            sizes = len(stored.rows()[0]), len(difference.rows()[0])
            found[version] = Verification(*sizes, stored.totals, difference.totals)
        taught = _taught(connection)
        miscounted = abs(taught[Label.SPAM] - now.spam_lessons)
        miscounted += abs(taught[Label.HAM] - now.ham_lessons)
        return replace(
            next((x for x in found.values() if not x.agrees), found[now.token_version]),
            wrong_labels=len(_wrongly_ruled(connection)) + miscounted,
            wrong_users=len(_wrong_users(connection, list(now.models))),
        )


def recount(database: Database) -> None:
    """Make all agree with the ledger again. Holds the ledger's lock while it reads it all."""
    with changing(database) as change:
        connection = change.connection
        for version, model in change.models.items():
            model.added = _compare(connection, version)[1]
        change.taught = _taught(connection)
        settle(change, _wrongly_ruled(connection))
        change.users.update(_wrong_users(connection, list(change.models)))
        change.needs_reload = True  # daemons' copies may have been right


def _compare(connection: sa.Connection, version: int) -> tuple[CountTable, CountTable]:
    """The stored counts, and what they lack of the ledger's sum, with the ledger's totals."""
    stored = read_all_counts(connection, version)
    keys, counts = stored.rows()
    nothing = replace(stored.totals, spam=0, ham=0, spam_lessons=0, ham_lessons=0)
    difference, table = CountTable(keys, -counts, nothing), lesson_tokens[version]
    for batch in batches(counted_lessons(connection, version), BATCH):
        is_in_batch = among(connection, table.c.id, [lesson.id for lesson in batch])
        present = set(connection.scalars(sa.select(table.c.id).where(is_in_batch)))
        keys_of = keys_by_lesson(connection, version, [x.id for x in batch if any(x.weight)])
        for lesson in batch:
            if lesson.id not in present:
                raise StoreError(f"the ledger is corrupt: lesson {lesson.id} has no tokens")
            count(difference, keys_of.get(lesson.id, NO_KEYS), lesson.label, lesson.weight)
    return stored, difference


def _taught(connection: sa.Connection) -> Counter[Label]:
    query = sa.select(lessons.c.label, sa.func.count()).where(lessons.c.is_current)
    rows = connection.execute(query.group_by(lessons.c.label))
    return Counter({Label(row[0]): row[1] for row in rows if row[0]})


def _wrongly_ruled(connection: sa.Connection) -> list[str]:
    standings, wrong = read_standings(connection), []
    identities = connection.scalars(sa.select(lessons.c.identity).distinct()).all()
    for batch in batches(identities, 4 * BATCH):
        for identity, history in histories(connection, batch).items():
            stored = [(x, x.is_counted) for x in history if x.is_current or x.is_counted]
            if stored != [rule_on(history, standings)]:
                wrong.append(identity)
    return wrong


def _wrong_users(connection: sa.Connection, versions: list[int]) -> list[str]:
    table, wrong = personal_models.c, []
    users = sa.union(sa.select(lessons.c.user).where(lessons.c.user != ""), sa.select(table.user))
    for user in connection.scalars(users).all():
        query = sa.select(table.token_version, table.packed).where(table.user == user)
        stored = {row[0]: row[1] for row in connection.execute(query)}
        if stored != packed_models(connection, user, versions):
            wrong.append(user)
    return wrong
