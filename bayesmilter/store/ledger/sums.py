"""Adding the ledger up afresh, to check what is stored beside it."""

from collections import Counter
from dataclasses import replace

import sqlalchemy as sa

from bayesmilter.batches import batches
from bayesmilter.bayes.counts import NO_KEYS, CountTable
from bayesmilter.bayes.verdict import Label
from bayesmilter.errors import StoreError
from bayesmilter.store.db.database import Database
from bayesmilter.store.db.schema import lesson_tokens, lessons
from bayesmilter.store.db.values import among
from bayesmilter.store.ledger.lessons import BATCH, counted_lessons, keys_by_lesson
from bayesmilter.store.ledger.writing import count_lesson
from bayesmilter.store.models.counts import read_all_counts


def compare_counts(connection: sa.Connection, version: int) -> tuple[CountTable, CountTable]:
    """Returns the stored counts, and what they lack of the ledger's sum, with its totals."""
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
            count_lesson(difference, keys_of.get(lesson.id, NO_KEYS), lesson.label, lesson.weight)
    return stored, difference


def count_taught(connection: sa.Connection) -> Counter[Label]:
    query = sa.select(lessons.c.label, sa.func.count()).where(lessons.c.is_current)
    rows = connection.execute(query.group_by(lessons.c.label))
    return Counter({Label(row[0]): row[1] for row in rows if row[0]})


def require_sound_file(database: Database, connection: sa.Connection) -> None:
    if database.path:
        finding = connection.exec_driver_sql("PRAGMA quick_check(1)").scalar_one()
        if finding != "ok":
            raise StoreError(f"store {database.name} is corrupt: {' '.join(finding.split())}")
