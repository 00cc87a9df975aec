"""Users' models in the store. Each is a function of that user's lessons, made anew from them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from bayesmilter.bayes.personal import MOST_LESSONS, PersonalModel, sender_runs
from bayesmilter.bayes.verdict import Label
from bayesmilter.store.db.database import Database
from bayesmilter.store.db.schema import lessons, personal_models
from bayesmilter.store.db.values import stored_name
from bayesmilter.store.ledger.lessons import keys_by_lesson

MOST_OPINIONS = 5000  # of one user; older ones no longer make a sender known


class _Opinion(NamedTuple):
    id: int
    label: Label
    sender: str


def make_again(
    connection: sa.Connection, user: str, token_versions: Sequence[int], version: int
) -> bool:
    """Returns False if the user is left without a model."""
    connection.execute(sa.delete(personal_models).where(personal_models.c.user == user))
    made = packed_models(connection, user, token_versions)
    for token_version, packed in made.items():
        row = {"user": user, "token_version": token_version, "version": version, "packed": packed}
        connection.execute(sa.insert(personal_models), row)
    return bool(made)


def packed_models(
    connection: sa.Connection, user: str, token_versions: Sequence[int]
) -> dict[int, bytes]:
    """Returns what the ledger gives for this user, by token version."""
    opinions = _opinions(connection, user)
    senders, latest = _senders(opinions), opinions[:MOST_LESSONS]
    made = {}
    for token_version in token_versions if opinions else ():
        keys = keys_by_lesson(connection, token_version, [x.id for x in latest])
        taught = [(x.label, keys[x.id]) for x in latest if x.id in keys]
        made[token_version] = PersonalModel.of(taught, senders).pack()
    return made


def read_personal(connection: sa.Connection, user: str, token_version: int) -> PersonalModel | None:
    table = personal_models.c
    query = sa.select(table.packed).where(table.user == user, table.token_version == token_version)
    packed = connection.scalar(query)
    return None if packed is None else PersonalModel.unpack(packed)


def changed_personal(
    connection: sa.Connection, token_version: int, after: int = -1
) -> Iterator[tuple[str, bytes]]:
    """Yields each user whose model was made after that version, and the packed model."""
    table = personal_models.c
    query = sa.select(table.user, table.packed).where(
        table.token_version == token_version, table.version > after
    )
    for row in connection.execute(query.execution_options(yield_per=100)):
        yield row.user, row.packed


def wrong_users(connection: sa.Connection, token_versions: Sequence[int]) -> list[str]:
    """Returns those whose stored model is not the one that their lessons give."""
    table, wrong = personal_models.c, []
    users = sa.union(sa.select(lessons.c.user).where(lessons.c.user != ""), sa.select(table.user))
    for user in connection.scalars(users).all():
        query = sa.select(table.token_version, table.packed).where(table.user == user)
        stored = {row[0]: row[1] for row in connection.execute(query)}
        if stored != packed_models(connection, user, token_versions):
            wrong.append(user)
    return wrong


def reported_senders(database: Database, user: str) -> dict[str, tuple[int, int]]:
    """Says how often this user junked and rescued each sender's mail, the latest first."""
    with database.read() as connection:
        return sender_runs(_senders(_opinions(connection, stored_name(user))))


def _senders(opinions: Sequence[_Opinion]) -> list[tuple[Label, str]]:
    return [(x.label, x.sender) for x in opinions if x.sender]


def _opinions(connection: sa.Connection, user: str) -> list[_Opinion]:
    """Returns the user's last word on each message, newest first."""
    query = sa.select(*lessons.c["id", "label", "sender", "is_last_word"])
    query = query.where(lessons.c.user == user).order_by(lessons.c.id.desc())
    rows = connection.execute(query.limit(MOST_OPINIONS))
    return [_Opinion(row.id, Label(row.label), row.sender) for row in rows if row.is_last_word]
