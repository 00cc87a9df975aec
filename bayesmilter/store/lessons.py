"""Reading the ledger."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import sqlalchemy as sa

from bayesmilter.bayes.verdict import Label
from bayesmilter.store.database import Database, among
from bayesmilter.store.imprint import unpack
from bayesmilter.store.schema import lesson_tokens, lessons, state, weights
from bayesmilter.text import printable
from bayesmilter.tokenizer.tokens import Keys

BATCH = 250  # lessons read or changed in one transaction

# The routes of lessons that the filter took by itself.
UNDISPUTED, ANSWERED, TRAP = AUTOMATIC_ROUTES = ("undisputed", "answered", "trap")
ROUTES = (
    "train",
    "address",
    "mailbox",
    "folder",
    "spamd",
    "accepted",
    "api",
    "python",
    *AUTOMATIC_ROUTES,
)

# Whose report a lesson is: its user's or, where it names none, its reporter's.
USER_OR_REPORTER = sa.func.coalesce(sa.func.nullif(lessons.c.user, ""), lessons.c.reporter)


@dataclass(frozen=True, slots=True)
class StoredLesson:
    id: int
    identity: str
    label: Label | None  # None: "forget this message"
    weight: int  # in the model in use, while it is counted
    is_current: bool  # of all the lessons about its message, it gives the label
    is_correction: bool
    verdict: str
    reporter: str
    route: str
    time: float
    subject: str
    user: str = ""  # whose opinion it is; empty if it was taught to the site
    kept_personal: str = ""  # why it alone does not teach the site
    is_counted: bool = False  # in the site's models

    @property
    def is_automatic(self) -> bool:
        return self.route in AUTOMATIC_ROUTES and not self.is_correction


class Weight(NamedTuple):
    """What a lesson adds to one model while it is counted."""

    times: int = 0
    is_fingerprinted: bool = False


class Weighed(NamedTuple):
    """A counted lesson in one model."""

    id: int
    identity: str
    label: Label
    is_correction: bool
    route: str
    time: float
    weight: Weight


@dataclass(frozen=True, slots=True)
class LessonFilter:
    """Every field that is set must match."""

    id: int | None = None
    identity: str | None = None
    reporter: str | None = None  # as they logged in, or the user that this stands for
    route: str | None = None
    label: str | None = None  # spam, ham or forget
    since: float | None = None
    until: float | None = None
    before_id: int | None = None  # for paging
    user: str | None = None

    def conditions(self) -> Iterator[sa.ColumnElement[bool]]:
        for name in ("id", "identity", "route", "user"):
            if (value := getattr(self, name)) is not None:
                yield lessons.c[name] == value
        if self.reporter is not None:
            yield taught_by(self.reporter)
        if self.label is not None:
            yield lessons.c.label == (None if self.label == "forget" else self.label)
        if self.since is not None:
            yield lessons.c.time >= self.since
        if self.until is not None:
            yield lessons.c.time < self.until
        if self.before_id is not None:
            yield lessons.c.id < self.before_id


def stored_name(name: str) -> str:
    """A reporter or a user, as the ledger spells them."""
    return printable(name, 254).lower()


def taught_by(name: str) -> sa.ColumnElement[bool]:
    is_reporter = lessons.c.reporter == stored_name(name)
    return is_reporter | (lessons.c.user == stored_name(name)) if name else is_reporter


def find_lessons(
    database: Database, wanted: LessonFilter, limit: int | None = None
) -> list[StoredLesson]:
    """Newest first."""
    with database.read() as connection:
        return select_lessons(connection, *wanted.conditions(), limit=limit)


def select_lessons(
    connection: sa.Connection, *conditions: sa.ColumnElement[bool], limit: int | None = None
) -> list[StoredLesson]:
    """Newest first."""
    query = _LESSONS.where(*conditions).limit(limit)
    return [
        StoredLesson(row[0], row[1], row[2] and Label(row[2]), *row[3:])
        for row in connection.execute(query)
    ]


def histories(
    connection: sa.Connection, identities: Sequence[str]
) -> dict[str, list[StoredLesson]]:
    """All the lessons about each of these messages, oldest first."""
    found: dict[str, list[StoredLesson]] = {identity: [] for identity in identities}
    is_about = among(connection, lessons.c.identity, list(found))
    for lesson in reversed(select_lessons(connection, is_about)):
        found[lesson.identity].append(lesson)
    return found


def counted_lessons(connection: sa.Connection, token_version: int) -> list[Weighed]:
    """The lessons that this model's counts are the weighted sum of, oldest first."""
    columns = lessons.c["id", "identity", "label", "is_correction", "route", "time"]
    query = sa.select(*columns, weights.c.weight, weights.c.is_fingerprinted).where(
        lessons.c.is_counted, weights.c.id == lessons.c.id, weights.c.token_version == token_version
    )
    return [
        Weighed(row[0], row[1], Label(row[2]), row[3], row[4], row[5], Weight(row[6], row[7]))
        for row in connection.execute(query.order_by(lessons.c.id))
    ]


def weights_by_lesson(
    connection: sa.Connection, token_version: int, ids: Sequence[int]
) -> dict[int, Weight]:
    """Without the lessons that were never read under this version."""
    query = sa.select(weights).where(
        among(connection, weights.c.id, ids), weights.c.token_version == token_version
    )
    return {row.id: Weight(row.weight, row.is_fingerprinted) for row in connection.execute(query)}


def keys_by_lesson(
    connection: sa.Connection, token_version: int, ids: Sequence[int]
) -> dict[int, Keys]:
    """Without the lessons that were never read under this version."""
    if not ids:
        return {}
    table = lesson_tokens[token_version]
    query = sa.select(table).where(among(connection, table.c.id, ids))
    return {row.id: unpack(row.token_keys) for row in connection.execute(query)}


_VERSION_IN_USE = sa.select(state.c.tokenizer_version).scalar_subquery()
_LESSONS = (
    sa.select(
        *lessons.c["id", "identity", "label"],
        sa.func.coalesce(weights.c.weight, 0),
        *lessons.c[
            "is_current", "is_correction", "verdict", "reporter", "route", "time", "subject"
        ],
        *lessons.c["user", "kept_personal", "is_counted"],
    )
    .select_from(lessons)
    .outerjoin(
        weights, (weights.c.id == lessons.c.id) & (weights.c.token_version == _VERSION_IN_USE)
    )
    .order_by(lessons.c.id.desc())
)
