"""Reading the site's models: their totals, and their token counts."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import sqlalchemy as sa

from bayesmilter.bayes.counts import Counts, CountTable, Totals
from bayesmilter.errors import WrongStore
from bayesmilter.store.db.database import Database, Readable
from bayesmilter.store.db.schema import (
    FIRST_WEIGHTS,
    TOKEN_VERSIONS,
    changes,
    models,
    state,
    tokens,
)
from bayesmilter.store.db.values import among, unpack
from bayesmilter.tokenizer.tokens import Keys

_KEY_RANGES = 32  # loading by range bounds the memory beyond the result
_STATE_AND_MODELS = sa.select(state, *(c.label(f"model_{c.name}") for c in models.c)).join(
    models, sa.true(), isouter=True
)


@dataclass(frozen=True, slots=True)
class ModelState:
    totals: Totals
    weighed_at: float
    weighed_with: str
    unweighed: int  # lessons that came or went since


@dataclass(frozen=True, slots=True)
class State:
    id: int
    version: int
    last_lesson: int
    spam_lessons: int  # messages taught, by anyone and under any token version
    ham_lessons: int
    features: str
    token_version: int  # of the model in use
    models: dict[int, ModelState]

    @property
    def totals(self) -> Totals:
        return self.models[self.token_version].totals


def read_state(connection: sa.Connection, features: str | None = None) -> State:
    """Refuses a store of unknown tokens, or of another kind than `features` if that is given."""
    rows = connection.execute(_STATE_AND_MODELS).all()
    row = rows[0]
    versions = {row.tokenizer_version, *(each.model_token_version for each in rows)}
    if unknown := versions.difference(TOKEN_VERSIONS):
        raise WrongStore(
            f"the store holds tokens of version {unknown.pop()}, which this bayesmilter cannot"
            " read: upgrade it"
        )
    if features and row.features != features and row.spam_lessons + row.ham_lessons:
        raise WrongStore(
            f"the store was trained with tokenizer.features: {row.features}, but these settings"
            f" need {features}; retrain from the mail into a new database, or change them back"
        )
    found = {each.model_token_version: _model_state(each) for each in rows}
    if row.tokenizer_version not in found:
        raise WrongStore(
            f"the store has no model for its tokens of version {row.tokenizer_version}"
        )
    return State(
        row.id,
        row.version,
        row.last_lesson,
        row.spam_lessons,
        row.ham_lessons,
        row.features,
        row.tokenizer_version,
        found,
    )


def current_state(database: Readable, features: str | None = None) -> State:
    with database.read() as connection:
        return read_state(connection, features)


def read_totals(database: Database, features: str | None = None) -> Totals:
    """Returns those of the model in use."""
    return current_state(database, features).totals


def read_counts(connection: sa.Connection, token_version: int, keys: Keys) -> Counts:
    table = tokens[token_version]
    query = sa.select(table).where(among(connection, table.c.key, keys.tolist()))
    found = np.array([tuple(row) for row in connection.execute(query)], np.int64).reshape(-1, 3)
    counts, order = np.zeros((len(keys), 2), np.int32), keys.argsort()
    counts[order[keys.searchsorted(found[:, 0], sorter=order)]] = found[:, 1:]
    return counts


def read_all_counts(connection: sa.Connection, token_version: int | None = None) -> CountTable:
    """Reads them as joined text, which is several times quicker than an object a row."""
    now = read_state(connection)
    token_version = token_version or now.token_version
    table = tokens[token_version]
    joined = [sa.func.aggregate_strings(sa.cast(column, sa.Text), ",") for column in table.c]
    width = 2**64 // _KEY_RANGES
    keys, counts = [], []
    for low in range(-(2**63), 2**63, width):
        query = sa.select(*joined).where(table.c.key.between(low, low + width - 1))
        texts = connection.execute(query).one()
        key, spam, ham = (np.fromstring(text or "", np.int64, sep=",") for text in texts)
        order = key.argsort(kind="stable")
        keys.append(key[order])
        counts.append(np.column_stack((spam, ham))[order].astype(np.int32))
    totals = now.models[token_version].totals
    return CountTable(np.concatenate(keys), np.concatenate(counts), totals)


def read_changes(connection: sa.Connection, after: int) -> list[tuple[Keys, Counts]]:
    query = sa.select(changes).where(changes.c.version > after).order_by(changes.c.version)
    return [
        (unpack(row.token_keys), np.frombuffer(row.counts, "<i4").reshape(-1, 2))
        for row in connection.execute(query)
    ]


def _model_state(row: sa.Row[Any]) -> ModelState:
    totals = Totals(
        row.model_spam,
        row.model_ham,
        row.model_spam_lessons,
        row.model_ham_lessons,
        row.model_weighed_lessons,
        row.model_weighed_with == FIRST_WEIGHTS,
        row.model_token_version,
        row.model_threshold,
    )
    return ModelState(totals, row.model_weighed_at, row.model_weighed_with, row.model_unweighed)
