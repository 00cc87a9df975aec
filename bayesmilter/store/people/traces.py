"""Finding and removing what the store holds about a person. `learning.erasure` says what goes."""

import functools
import re
import string
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa

from bayesmilter.batches import batches
from bayesmilter.records.imprint import hash_addresses, without_addresses
from bayesmilter.store.db import schema
from bayesmilter.store.db.schema import held_reports, journal, journal_recipients, lessons, rules
from bayesmilter.store.db.values import among
from bayesmilter.store.ledger.change import Change
from bayesmilter.store.ledger.lessons import BATCH, keys_by_lesson
from bayesmilter.store.people.contacts import erase_contacts
from bayesmilter.tokenizer.tokens import Keys
from bayesmilter.tokenizer.typed import typed_token

_ERASED = "[erased]"
_TEXTS_OF_AN_ENTRY = (
    *("sender", "author", "sender_name", "subject"),
    *("clues", "detail", "search", "message_id_text"),
)


class Person:
    """All of one person's logins and addresses, in lower case."""

    def __init__(self, names: Collection[str]) -> None:
        self.names = sorted(names)
        self.addresses = [name for name in self.names if "@" in name]
        self.hashes = hash_addresses(self.addresses)
        parts = (map(re.escape, address.rsplit("@", 1)) for address in self.addresses)
        either = "|".join(rf"{local}(?:\+[\w.+=-]*)?@{domain}" for local, domain in parts) or "(?!)"
        # al@example.org is in neither sal@example.org nor o'al@example.org.
        self._mention = re.compile(rf"(?i)(?<![\w.+=-])(?<!\w')(?:{either})(?!\.?[\w-])")

    def is_in(self, text: str, hashes: bytes | None = None) -> bool:
        is_hashed = bool(hashes) and without_addresses(hashes or b"", self.hashes) != hashes
        return is_hashed or bool(self._mention.search(text))

    def removed_from(self, text: str) -> str:
        return self._mention.sub(_ERASED, text)


class TracedEntry(NamedTuple):
    id: str
    identity: str
    is_from_them: bool
    has_other_recipients: bool


def has_own_data(connection: sa.Connection, person: Person, counting_mail: bool) -> bool:
    """Says whether anything is kept under one of these names, as a user."""
    columns = (
        lessons.c.user,
        *([journal_recipients.c.user] if counting_mail else []),
        journal.c.login,
        rules.c.owner,
        schema.contacts.c.user,
        held_reports.c.reporter,
        schema.reporters.c.name,
    )
    return any(connection.scalar(sa.select(x).where(x.in_(person.names)).limit(1)) for x in columns)


def entries_naming(connection: sa.Connection, person: Person) -> list[TracedEntry]:
    to = journal_recipients.c
    ids = set(connection.scalars(sa.select(to.id).where(_went_to(person))))
    ids.update(connection.scalars(sa.select(journal.c.id).where(journal.c.login.in_(person.names))))
    hashed = sa.select(*journal.c["id", "addresses"]).execution_options(yield_per=10_000)
    ids.update(row.id for row in connection.execute(hashed) if person.is_in("", row.addresses))
    for name in _TEXTS_OF_AN_ENTRY:
        ids.update(_mentioning(connection, journal.c.id, journal.c[name], person))
    is_shared = sa.exists().where(to.id == journal.c.id, ~_went_to(person)).label("is_shared")
    query = sa.select(*journal.c["id", "identity", "login", "sender", "author"], is_shared)
    return [
        TracedEntry(
            row.id,
            row.identity,
            row.login in person.names if row.login else person.is_in(f"{row.sender} {row.author}"),
            row.is_shared,
        )
        for row in connection.execute(query.where(among(connection, journal.c.id, sorted(ids))))
    ]


def messages_naming(connection: sa.Connection, person: Person) -> set[str]:
    """Returns the identities of the taught mail that names them."""
    rows = connection.execute(sa.select(*lessons.c["id", "identity", "subject", "addresses"])).all()
    found = {row.identity for row in rows if person.is_in(row.subject, row.addresses)}
    for batch in batches((row for row in rows if row.addresses is None), BATCH):
        keys = keys_by_lesson(connection, 1, [row.id for row in batch])
        found.update(
            row.identity
            for row in batch
            if row.id in keys and any(_has_token_for(x, keys[row.id]) for x in person.addresses)
        )
    return found


def held_reports_of(connection: sa.Connection, person: Person) -> list[str]:
    held = held_reports.c
    whose = sa.func.coalesce(sa.func.nullif(held.reporter, ""), held.sender)
    rows = connection.execute(sa.select(held.id, whose))
    return [report_id for report_id, name in rows if name in person.names or person.is_in(name)]


def unname_lessons(change: Change, person: Person, identities: Sequence[str]) -> None:
    """Takes the person's addresses out of the lessons that stay about these messages."""
    connection = change.connection
    query = sa.select(*lessons.c["id", "user", "subject", "sender", "addresses"])
    for row in connection.execute(
        query.where(among(connection, lessons.c.identity, identities))
    ).all():
        values = {
            "subject": person.removed_from(row.subject),
            "addresses": row.addresses and without_addresses(row.addresses, person.hashes),
        }
        if person.is_in(row.sender):
            values["sender"] = ""
            change.users.add(row.user)
        connection.execute(sa.update(lessons).where(lessons.c.id == row.id).values(values))


def delete_traces(
    connection: sa.Connection, person: Person, doomed: Sequence[str], kept: Sequence[str]
) -> None:
    """Deletes all that is theirs but lessons, and their addresses from what is not theirs.

    `doomed` and `kept` are the ids of the journal entries that name them.
    """
    names, token_names, digests = person.names, schema.token_names.c, schema.digests.c
    for column, keys in (
        (held_reports.c.id, held_reports_of(connection, person)),
        (token_names.key, _mentioning(connection, token_names.key, token_names.text, person)),
        *((x, names) for x in (schema.reporters.c.name, schema.moves.c.user)),
        *((x.c.user, names) for x in (schema.orders, schema.digests, schema.digest_stops)),
        (digests.id, _mentioning(connection, digests.id, digests.senders, person)),
        *((x, names) for x in rules.c["owner", "sender"]),
        *((table.c.id, doomed) for table in reversed(schema.JOURNAL_TABLES)),
    ):
        connection.execute(sa.delete(column.table).where(among(connection, column, list(keys))))
    connection.execute(sa.delete(journal_recipients).where(_went_to(person)))
    erase_contacts(connection, names)
    for column in (rules.c.author, lessons.c.reporter):
        is_theirs = column.in_(person.addresses)
        connection.execute(sa.update(column.table).where(is_theirs).values({column: _ERASED}))
    _unname_entries(connection, person, kept)
    _unname_held_reports(connection, person)
    for key, text in (
        schema.marks.c["name", "note"],
        *(table.c["id", "claims"] for table in schema.journal_tokens.values()),
    ):
        for found, old in _mentioning(connection, key, text, person).items():
            unnamed = {text: person.removed_from(old)}
            connection.execute(sa.update(key.table).where(key == found).values(unnamed))


def _went_to(person: Person) -> sa.ColumnElement[bool]:
    """Mail to an address that has become another user's alias is that user's."""
    to = journal_recipients.c
    return sa.func.coalesce(sa.func.nullif(to.user, ""), to.address).in_(person.names)


def _unname_entries(connection: sa.Connection, person: Person, ids: Sequence[str]) -> None:
    query = sa.select(*journal.c["id", "addresses", *_TEXTS_OF_AN_ENTRY])
    for row in connection.execute(query.where(among(connection, journal.c.id, ids))).all():
        values: dict[str, Any] = {
            x: person.removed_from(getattr(row, x)) for x in _TEXTS_OF_AN_ENTRY
        }
        values["addresses"] = without_addresses(row.addresses or b"", person.hashes)
        connection.execute(sa.update(journal).where(journal.c.id == row.id).values(values))


def _unname_held_reports(connection: sa.Connection, person: Person) -> None:
    held = held_reports.c
    for report_id in connection.scalars(sa.select(held.id)).all():
        row = connection.execute(sa.select(held_reports).where(held.id == report_id)).one()
        values: dict[str, Any] = {
            x: person.removed_from(getattr(row, x)) for x in ("sender", "subject")
        }
        values["raw"] = person.removed_from(row.raw.decode("latin-1")).encode("latin-1")
        if any(value != getattr(row, name) for name, value in values.items()):
            connection.execute(sa.update(held_reports).where(held.id == report_id).values(values))


def _mentioning(
    connection: sa.Connection, key: sa.Column[Any], text: sa.Column[str], person: Person
) -> dict[Any, str]:
    """Returns each text that names them, by its key."""
    may_hold = sa.or_(sa.false(), *(text.icontains(x, autoescape=True) for x in person.addresses))
    rows = connection.execute(sa.select(key, text).where(may_hold))
    return {row[0]: row[1] for row in rows if person.is_in(row[1])}


def _has_token_for(address: str, keys: Keys) -> bool:
    """Release 1.0.0's lessons have only tokens.

    Those split o'brien@example.org into the word o' and the address brien@example.org.
    """
    return any(
        whole in keys and np.isin(prefixes, keys).any() == ("'" in address)
        for whole, prefixes in _first_tokens(address)
    )


@functools.lru_cache(maxsize=16)
def _first_tokens(address: str) -> list[tuple[int, list[int]]]:
    """Returns, for each header, the key of the address, and those of words cut from it."""
    prefix, _, rest = address.rpartition("'")
    prefixes = [prefix] if prefix else string.ascii_lowercase

    def key(header: str, text: str) -> int:
        return int(typed_token(f"{header}:{text}", 1)[1][0])

    headers = ("from", "reply-to", "sender", "to", "cc")
    return [(key(x, rest), [key(x, f"{each}'") for each in prefixes]) for x in headers]
