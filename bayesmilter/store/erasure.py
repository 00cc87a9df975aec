"""Removing all that the store holds about one person."""

import functools
import re
import string
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import sqlalchemy as sa

from bayesmilter.batches import batches
from bayesmilter.store import ledger, schema
from bayesmilter.store.contacts import erase_contacts
from bayesmilter.store.database import Database, among
from bayesmilter.store.imprint import hash_addresses, holds_any_address
from bayesmilter.store.lessons import BATCH, keys_by_lesson
from bayesmilter.store.rules import erase_rules
from bayesmilter.tokenizer.tokens import Keys
from bayesmilter.tokenizer.typed import typed_token

Key = TypeVar("Key")


@dataclass(frozen=True, slots=True)
class Traces:
    """The keys of the rows."""

    lessons: list[int]
    entries: list[str]
    held_reports: list[str]
    token_names: list[int]
    names: list[str]  # their rules, correspondents and standing go by these


def find_traces(database: Database, names: Collection[str]) -> Traces:
    """`names` are the person's logins and addresses, in lower case."""
    addresses = [name for name in names if "@" in name]
    journal, to, held = schema.journal.c, schema.journal_recipients.c, schema.held_reports.c
    with database.read() as connection:
        is_theirs = to.address.in_(names) | to.user.in_(names)
        received = connection.scalars(sa.select(to.id).where(is_theirs)).all()
        sent = connection.scalars(sa.select(journal.id).where(journal.login.in_(names))).all()
        hashes, query = hash_addresses(addresses), sa.select(journal.id, journal.addresses)
        rows = connection.execute(query.execution_options(yield_per=10_000))
        named_in = [row.id for row in rows if holds_any_address(row.addresses or b"", hashes)]
        texts = journal.sender + " " + journal.author + " " + journal.subject + " " + journal.clues
        mentioned = _mentioning(connection, journal.id, texts + " " + journal.detail, addresses)
        entries = sorted({*received, *sent, *named_in, *mentioned})
        is_found = among(connection, journal.id, entries)
        scanned = set(connection.scalars(sa.select(journal.identity).where(is_found)))
        is_theirs = held.reporter.in_(names) | held.sender.in_(names)
        reports = set(connection.scalars(sa.select(held.id).where(is_theirs)))
        for row in connection.execute(sa.select(held.id, held.raw).execution_options(yield_per=1)):
            if _mentions(row.raw.decode("latin-1"), addresses):
                reports.add(row.id)
        named = schema.token_names.c
        return Traces(
            _lessons(connection, names, addresses, scanned),
            entries,
            sorted(reports),
            _mentioning(connection, named.key, named.text, addresses),
            list(names),
        )


def erase(database: Database, traces: Traces) -> None:
    """Safe to run again. The journal goes last, as it leads to some of the lessons."""
    ledger.undo(database, traces.lessons)
    doomed: list[tuple[sa.Column[Any], list[Any]]] = [
        (schema.held_reports.c.id, traces.held_reports),
        (schema.token_names.c.key, traces.token_names),
        (schema.reporters.c.name, traces.names),
        *((table.c.id, traces.entries) for table in reversed(schema.JOURNAL_TABLES)),
    ]
    with database.write() as connection:
        erase_rules(connection, traces.names)
        erase_contacts(connection, traces.names)
        for column, keys in doomed:
            connection.execute(sa.delete(column.table).where(among(connection, column, keys)))
    database.empty_log()


def _lessons(
    connection: sa.Connection, names: Collection[str], addresses: list[str], scanned: set[str]
) -> list[int]:
    """Those that they taught, and all about mail from or to them."""
    lessons, mail = schema.lessons.c, set(scanned)
    rows = connection.execute(sa.select(*lessons["id", "identity", "subject", "addresses"])).all()
    hashes = hash_addresses(addresses)
    mail.update(
        row.identity
        for row in rows
        if holds_any_address(row.addresses or b"", hashes) or _mentions(row.subject, addresses)
    )
    for batch in batches((row for row in rows if row.addresses is None), BATCH):
        keys = keys_by_lesson(connection, 1, [row.id for row in batch])
        mail.update(
            row.identity
            for row in batch
            if row.id in keys and any(_has_token_for(x, keys[row.id]) for x in addresses)
        )
    query = sa.select(lessons.id).where(
        lessons.reporter.in_(names)
        | lessons.user.in_(names)
        | among(connection, lessons.identity, list(mail))
    )
    return list(connection.scalars(query))


def _has_token_for(address: str, keys: Keys) -> bool:
    """For release 1.0.0's lessons, which have only tokens.

    Those split o'brien@example.org into the word o' and the address brien@example.org.
    """
    return any(
        whole in keys and np.isin(prefixes, keys).any() == ("'" in address)
        for whole, prefixes in _first_tokens(address)
    )


@functools.lru_cache(maxsize=16)
def _first_tokens(address: str) -> list[tuple[int, list[int]]]:
    """For each header: the key of the address, and those of the words that may be cut from it."""
    prefix, _, rest = address.rpartition("'")
    prefixes = [prefix] if prefix else string.ascii_lowercase

    def key(header: str, text: str) -> int:
        return int(typed_token(f"{header}:{text}", 1)[1][0])

    headers = ("from", "reply-to", "sender", "to", "cc")
    return [(key(x, rest), [key(x, f"{each}'") for each in prefixes]) for x in headers]


def _mentioning(
    connection: sa.Connection,
    key: sa.ColumnElement[Key],
    text: sa.ColumnElement[str],
    addresses: list[str],
) -> list[Key]:
    may_hold = sa.or_(sa.false(), *(text.icontains(x, autoescape=True) for x in addresses))
    rows = connection.execute(sa.select(key, text).where(may_hold))
    return [row[0] for row in rows if _mentions(row[1], addresses)]


def _mentions(text: str, addresses: list[str]) -> bool:
    """As a whole address: al@example.org is in neither sal@example.org nor o'al@example.org."""
    return any(
        re.search(rf"(?i)(?<![\w.+=-])(?<!\w'){re.escape(address)}(?!\.?[\w-])", text)
        for address in addresses
    )
