"""Finding typed text in a column that holds `text.printable`, in any script's letter case."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import sqlalchemy as sa

from bayesmilter.store.lessons import LessonFilter
from bayesmilter.store.schema import lessons
from bayesmilter.text import ESCAPED_SPACE, printable

_SPACES = rf"(?: |\\t|{ESCAPED_SPACE})+"


@dataclass(frozen=True, slots=True)
class LessonSearch(LessonFilter):
    text: str | None = None  # part of the reporter, the user or the subject

    def conditions(self) -> Iterator[sa.ColumnElement[bool]]:
        yield from LessonFilter.conditions(self)
        if self.text:
            columns = lessons.c["reporter", "user", "subject"]
            yield sa.or_(*(mentions(column, self.text) for column in columns))


def mentions(column: sa.ColumnElement[str], text: str) -> sa.ColumnElement[bool]:
    """The databases fold only ASCII for certain, so other letters are spelled out in each case."""
    words = printable(text).split()
    quick = [column.icontains(word, autoescape=True) for word in words if word.isascii()]
    if len(words) == len(quick) == 1:
        return quick[0]
    pattern = _SPACES.join("".join(map(_in_any_case, word)) for word in words)
    return sa.and_(*quick, column.regexp_match(pattern))


def _in_any_case(letter: str) -> str:
    spellings = {letter, letter.lower(), letter.upper(), letter.casefold()}
    if letter.upper() == "Σ":
        spellings.add("ς")  # its form at the end of a word
    return f"(?:{'|'.join(map(re.escape, sorted(spellings)))})"
