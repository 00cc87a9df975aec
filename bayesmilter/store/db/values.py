"""Putting keys and text into columns, and finding them again, alike on both databases."""

import json
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import sqlalchemy as sa

from bayesmilter.addresses import spellings
from bayesmilter.text import printable
from bayesmilter.tokenizer.tokens import Keys


def insert(connection: sa.Connection, table: sa.Table) -> Any:
    """Returns an INSERT with the on_conflict_ methods, which both dialects have."""
    if connection.dialect.name == "sqlite":
        from sqlalchemy.dialects import sqlite

        return sqlite.insert(table)
    from sqlalchemy.dialects import postgresql

    return postgresql.insert(table)


def among(
    connection: sa.Connection, column: sa.ColumnElement[Any], values: Sequence[int | str]
) -> sa.ColumnElement[bool]:
    """Returns `column IN values` with one parameter, however many values there are."""
    if connection.dialect.name == "sqlite":
        listed = sa.func.json_each(json.dumps(values)).table_valued("value")
        return column.in_(sa.select(listed.c.value))
    return column == sa.any_(sa.literal(list(values), sa.ARRAY(column.type)))


def mentions(columns: Sequence[sa.ColumnElement[str]], text: str) -> sa.ColumnElement[bool]:
    """Each typed word must be in one of these columns, which hold `text.printable`."""
    found = [
        sa.or_(*(_holds(column, x) for column in columns for x in sorted(spellings(word))))
        for word in printable(text).split()
    ]
    return sa.and_(*found) if found else sa.false()


def _holds(column: sa.ColumnElement[str], word: str) -> sa.ColumnElement[bool]:
    """The databases fold only ASCII for certain, so other letters are spelled out in each case."""
    if word.isascii():
        return column.icontains(word, autoescape=True)
    return column.regexp_match("".join(map(_in_any_case, word)))


def _in_any_case(letter: str) -> str:
    cases = {letter, letter.lower(), letter.upper(), letter.casefold()}
    if letter.upper() == "Σ":
        cases.add("ς")  # its form at the end of a word
    return f"(?:{'|'.join(map(re.escape, sorted(cases)))})"


def pack(keys: Keys) -> bytes:
    return keys.astype("<i8", copy=False).tobytes()


def unpack(packed: bytes) -> Keys:
    return np.frombuffer(packed, "<i8")


def stored_name(name: str) -> str:
    """Returns a reporter or a user as the store spells them."""
    return printable(name, 254).lower()
