"""Incoming mail in the journal, with all that has been said about it and done to it since."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import sqlalchemy as sa

from bayesmilter.bayes.counts import NO_KEYS
from bayesmilter.store.database import Database, among
from bayesmilter.store.imprint import unpack
from bayesmilter.store.moves import Move, read_moves
from bayesmilter.store.scan import id_prefix
from bayesmilter.store.schema import journal, journal_recipients, journal_tokens, lessons
from bayesmilter.tokenizer.tokens import Keys

_BATCH = 1000  # entries read in one transaction
_AS_STORED = (
    *("id", "time", "route", "author", "sender_name", "subject", "message_id_text"),
    *("verdict", "reason", "decided_by", "log_odds"),
)


class Recipient(NamedTuple):
    """With what was decided for them. Release 1.0.0 left the last two empty."""

    address: str
    verdict: str
    decided_by: str
    log_odds: float | None


class Corrected(NamedTuple):
    """A person's correction of a message."""

    user: str
    reporter: str
    label: str | None
    is_counted: bool


@dataclass(slots=True)
class Delivered:
    id: str
    time: float
    route: str
    author: str
    sender_name: str
    subject: str
    message_id_text: str
    verdict: str
    reason: str
    decided_by: str
    log_odds: float
    keys: Keys | None  # None once they have expired
    opening: Keys
    recipients: Sequence[Recipient]
    corrections: Sequence[Corrected]
    moves: Sequence[Move]


def delivered_since(database: Database, since: float, token_version: int) -> Iterator[Delivered]:
    """Newest first."""
    columns, tokens = journal.c, journal_tokens[token_version]
    query = sa.select(*columns[_AS_STORED], *tokens.c["token_keys", "opening_keys"])
    query = query.outerjoin_from(journal, tokens, columns.id == tokens.c.id)
    query = query.where(columns.id >= id_prefix(since), columns.login == "")
    page = query = query.order_by(columns.id.desc()).limit(_BATCH)
    while batch := _read_page(database, page):
        yield from batch
        page = query.where(columns.id < batch[-1].id)


def corrections_of(database: Database, entry_ids: Sequence[str]) -> dict[str, list[Corrected]]:
    """By entry."""
    with database.read() as connection:
        return _corrections(connection, entry_ids)


def time_of_id(entry_id: str) -> float:
    return int(entry_id[: len(id_prefix(0))], 16) / 1000


def _read_page(database: Database, page: sa.Select[Any]) -> list[Delivered]:
    with database.read() as connection:
        rows = connection.execute(page).all()
        ids = [row.id for row in rows]
        recipients, corrections = _recipients(connection, ids), _corrections(connection, ids)
        moves = defaultdict(list)
        for move in read_moves(connection, ids):
            moves[move.id].append(move)
    return [
        Delivered(
            **dict(zip(_AS_STORED, row, strict=False)),
            keys=None if row.token_keys is None else unpack(row.token_keys),
            opening=unpack(row.opening_keys) if row.opening_keys else NO_KEYS,
            recipients=recipients[row.id],
            corrections=corrections[row.id],
            moves=moves[row.id],
        )
        for row in rows
    ]


def _recipients(connection: sa.Connection, ids: Sequence[str]) -> dict[str, list[Recipient]]:
    to, found = journal_recipients.c, defaultdict(list)
    query = sa.select(to.id, *to[Recipient._fields]).where(among(connection, to.id, ids))
    for entry_id, *recipient in connection.execute(query.order_by(to.id, to.address)):
        found[entry_id].append(Recipient(*recipient))
    return found


def _corrections(connection: sa.Connection, ids: Sequence[str]) -> dict[str, list[Corrected]]:
    found = defaultdict(list)
    query = sa.select(journal.c.id, *lessons.c[Corrected._fields])
    query = query.join_from(journal, lessons, journal.c.identity == lessons.c.identity)
    query = query.where(among(connection, journal.c.id, ids), lessons.c.is_correction)
    for entry_id, *correction in connection.execute(query):
        found[entry_id].append(Corrected(*correction))
    return found
