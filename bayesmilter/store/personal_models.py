"""Users' models in the store. Each is a function of that user's lessons, made anew from them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from bayesmilter.bayes.personal import MOST_LESSONS, PersonalModel, sender_runs
from bayesmilter.bayes.verdict import Label
from bayesmilter.store.database import Database
from bayesmilter.store.lessons import keys_by_lesson
from bayesmilter.store.schema import lessons, personal_models

MOST_OPINIONS = 5000  # of one user; older ones no longer make a sender known


class _Opinion(NamedTuple):
    id: int
    label: Label
    sender: str


def make_again(
    connection: sa.Connection, user: str, token_versions: Sequence[int], version: int
) -> bool:
    """False if the user is left without a model."""
    connection.execute(sa.delete(personal_models).where(personal_models.c.user == user))
    made = packed_models(connection, user, token_versions)
    for token_version, packed in made.items():
        row = {"user": user, "token_version": token_version, "version": version, "packed": packed}
        connection.execute(sa.insert(personal_models), row)
    return bool(made)


def packed_models(
    connection: sa.Connection, user: str, token_versions: Sequence[int]
) -> dict[int, bytes]:
    """What the ledger gives for this user, by token version."""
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
    """Each user whose model was made after that version of the store, and the packed model."""
    table = personal_models.c
    query = sa.select(table.user, table.packed).where(
        table.token_version == token_version, table.version > after
    )
    for row in connection.execute(query.execution_options(yield_per=100)):
        yield row.user, row.packed


def reported_senders(database: Database, user: str) -> dict[str, tuple[int, int]]:
    """By sender, latest first: how often this user junked and rescued its mail."""
    with database.read() as connection:
        return sender_runs(_senders(_opinions(connection, user)))


def _senders(opinions: Sequence[_Opinion]) -> list[tuple[Label, str]]:
    return [(x.label, x.sender) for x in opinions if x.sender]


def _opinions(connection: sa.Connection, user: str) -> list[_Opinion]:
    """The user's last word on each message, newest first, unless the site forgot it since."""
    later = lessons.alias("later")
    is_forgotten = sa.exists().where(
        later.c.identity == lessons.c.identity,
        later.c.id > lessons.c.id,
        later.c.label.is_(None),
        later.c.user + "" == "",  # not by the index on user: the site's lessons are many
    )
    query = sa.select(*lessons.c["id", "identity", "label", "sender"])
    query = query.where(lessons.c.user == user, ~is_forgotten).order_by(lessons.c.id.desc())
    last_word: dict[str, _Opinion | None] = {}
    for row in connection.execute(query.limit(MOST_OPINIONS)):
        opinion = _Opinion(row.id, Label(row.label), row.sender) if row.label else None
        last_word.setdefault(row.identity, opinion)
    return [opinion for opinion in last_word.values() if opinion]
