"""What the store notes about its models: when each was weighed, and which one is in use."""

import time
from collections.abc import Iterator, Sequence
from typing import Protocol, TypeVar

import sqlalchemy as sa

from bayesmilter.batches import batches
from bayesmilter.store.db import schema
from bayesmilter.store.db.database import Database
from bayesmilter.store.db.schema import models
from bayesmilter.store.ledger.change import changing
from bayesmilter.store.ledger.lessons import BATCH, Weighed, counted_lessons, keys_by_lesson
from bayesmilter.store.models.counts import ModelState, read_state
from bayesmilter.tokenizer.tokens import Keys

_ROWS_DROPPED_AT_ONCE = 5000


class _HasId(Protocol):
    @property
    def id(self) -> int: ...


L = TypeVar("L", bound=_HasId)


def read_model(database: Database, token_version: int) -> tuple[ModelState, list[Weighed]]:
    with database.read() as connection:
        model = read_state(connection).models[token_version]
        return model, counted_lessons(connection, token_version)


def with_keys(
    database: Database, token_version: int, lessons: Sequence[L]
) -> Iterator[tuple[L, Keys]]:
    """Reads a few at a time. A lesson that has gone meanwhile is left out."""
    for batch in batches(lessons, BATCH):
        with database.read() as connection:
            keys = keys_by_lesson(connection, token_version, [lesson.id for lesson in batch])
        yield from ((lesson, keys[lesson.id]) for lesson in batch if lesson.id in keys)


def note_weighing(
    database: Database, start: ModelState, weighed_with: str, threshold: float | None
) -> None:
    """`start` is the model as the weighing found it. What changed meanwhile stays unweighed."""
    totals = start.totals
    with changing(database) as change:
        change.connection.execute(
            sa.update(models)
            .where(models.c.token_version == totals.token_version)
            .values(
                weighed_lessons=min(totals.spam_lessons, totals.ham_lessons),
                weighed_at=time.time(),
                weighed_with=weighed_with,
                threshold=threshold,
                unweighed=models.c.unweighed - start.unweighed,
            )
        )


def switch_to(database: Database, token_version: int) -> None:
    with changing(database) as change:
        if token_version in change.models:
            change.token_version = token_version


def retire(database: Database, token_version: int) -> None:
    """Drop a model that is not in use. A lesson keeps these keys only if it has no others."""
    weights, others = schema.weights, schema.weights.alias("others")
    old_keys = schema.lesson_tokens[token_version]
    with changing(database) as change:
        if change.token_version == token_version:
            return
        change.models.pop(token_version, None)
        for table in (models, schema.personal_models):
            is_old = table.c.token_version == token_version
            change.connection.execute(sa.delete(table).where(is_old))
        has_others = sa.exists().where(
            others.c.id == weights.c.id, others.c.token_version != token_version
        )
        change.connection.execute(
            sa.delete(weights).where(weights.c.token_version == token_version, has_others)
        )
    is_kept = sa.exists().where(
        weights.c.id == old_keys.c.id, weights.c.token_version == token_version
    )
    _drop_rows(database, old_keys, ~is_kept)
    _drop_rows(database, schema.tokens[token_version], sa.true())


def _drop_rows(database: Database, table: sa.Table, condition: sa.ColumnElement[bool]) -> None:
    (key,) = table.primary_key
    some = sa.select(key).where(condition).limit(_ROWS_DROPPED_AT_ONCE).correlate(None)
    while True:
        with database.write() as connection:
            if not connection.execute(sa.delete(table).where(key.in_(some))).rowcount:
                return
