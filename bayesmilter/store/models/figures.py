"""Figures about the tokens, and the size of the store."""

import json
from contextlib import suppress
from typing import NamedTuple

import sqlalchemy as sa

from bayesmilter.bayes.counts import Totals
from bayesmilter.errors import StoreError
from bayesmilter.store.db import schema
from bayesmilter.store.db.database import Database
from bayesmilter.store.db.marks import read_marks, set_mark
from bayesmilter.store.db.schema import journal, token_names
from bayesmilter.store.models.counts import current_state, read_state

_MARK = "extreme-tokens"
_MOST_EXTREME = 10  # of each class
_FEW_LESSONS = 2000
_COUNTED_ROWS = 500_000  # PostgreSQL is slow to count more, so its own estimate is used


class Size(NamedTuple):
    tokens: int
    journal_entries: int
    bytes: int


class NamedToken(NamedTuple):
    text: str
    spam: int
    ham: int


def store_size(database: Database) -> Size:
    with database.read() as connection:
        tokens = schema.tokens[read_state(connection).token_version]
        return Size(_rows(connection, tokens), _rows(connection, journal), _bytes(connection))


def extreme_tokens(database: Database) -> tuple[list[NamedToken], list[NamedToken]]:
    """The most spammy and the most hammy of the tokens whose text is kept, strongest first.

    Finding them in a large store takes a second, so there the choice stands until the next
    weighing. The counts are always today's.
    """
    now = current_state(database)
    model, tokens = now.models[now.token_version], schema.tokens[now.token_version]
    chosen_at, note = read_marks(database).get(_MARK, (None, ""))
    if chosen_at == model.weighed_at and _is_large(model.totals):
        keys = json.loads(note)
    else:
        keys = choose_extreme_tokens(database)
    ratio = _ratio(now.totals).label("ratio")
    query = sa.select(ratio, token_names.c.text, tokens.c.spam, tokens.c.ham)
    query = query.where(token_names.c.key == tokens.c.key, tokens.c.key.in_(keys))
    with database.read() as connection:
        rows = connection.execute(query.order_by(ratio, tokens.c.key)).all()
    return (
        [NamedToken(*row[1:]) for row in reversed(rows) if row.ratio > 1],
        [NamedToken(*row[1:]) for row in rows if row.ratio < 1],
    )


def choose_extreme_tokens(database: Database) -> list[int]:
    """Returns their keys. Called after a weighing, it spares the next `stats` the search."""
    now = current_state(database)
    model, tokens = now.models[now.token_version], schema.tokens[now.token_version]
    # A subquery rather than a join: one look-up for each name, never a scan of all the tokens.
    # In key order they share pages, which takes PostgreSQL a third of the time.
    named = sa.select(token_names.c.key).order_by("key").subquery().c.key
    ratio = sa.select(_ratio(model.totals)).where(tokens.c.key == named).scalar_subquery()
    ranked = sa.select(named, ratio.label("ratio")).cte().prefix_with("MATERIALIZED")
    ends = sa.union_all(
        *(
            sa.select(
                sa.select(ranked).where(side).order_by(order, "key").limit(_MOST_EXTREME).subquery()
            )
            for side, order in (
                (ranked.c.ratio > 1, ranked.c.ratio.desc()),
                (ranked.c.ratio < 1, ranked.c.ratio),
            )
        )
    ).subquery()
    with database.read() as connection:
        keys = list(connection.scalars(sa.select(ends.c.key)))
    if _is_large(model.totals):
        with suppress(StoreError):  # it may be read-only
            set_mark(database, _MARK, model.weighed_at, json.dumps(keys))
    return keys


def _is_large(totals: Totals) -> bool:
    return totals.spam_lessons + totals.ham_lessons > _FEW_LESSONS


def _ratio(totals: Totals) -> sa.ColumnElement[float]:
    """Compares a token's smoothed frequencies, so that much evidence beats little."""
    tokens = schema.tokens[totals.token_version]
    pull = 1 / max(totals.spam + totals.ham, 1)
    in_spam = tokens.c.spam * (1 / max(totals.spam, 1)) + pull
    in_ham = tokens.c.ham * (1 / max(totals.ham, 1)) + pull
    return in_spam / in_ham


def _rows(connection: sa.Connection, table: sa.Table) -> int:
    if connection.dialect.name == "postgresql":
        query = sa.text("SELECT reltuples FROM pg_class WHERE oid = to_regclass(:name)")
        estimate = connection.scalar(query, {"name": table.name})
        if estimate > _COUNTED_ROWS:
            return int(estimate)
    return connection.execute(sa.select(sa.func.count()).select_from(table)).scalar_one()


def _bytes(connection: sa.Connection) -> int:
    if connection.dialect.name == "postgresql":
        query = "SELECT pg_database_size(current_database())"
    else:
        query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    return int(connection.exec_driver_sql(query).scalar_one())
