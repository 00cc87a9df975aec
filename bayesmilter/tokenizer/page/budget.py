"""A bound on what one message's pages may cost, whatever they hold.

The parser's time is quadratic in the tags that lie beyond its greatest depth, and mending misnested
tags repeats each up to 16 times. Neither can be told without parsing, so the number of tags is
bounded before that. All later work is counted, so the same page always gives the same tokens.
"""

import re

MOST_TAGS = 8000  # in all of a message's pages; the largest newsletters have about 3,000
MOST_ELEMENTS = 2 * MOST_TAGS

# Work is counted in steps of the selector engine, a few nanoseconds each.
_MOST_WORK = 80_000_000
_WORK_OF_A_PAGE = 30_000
WORK_OF_AN_ELEMENT = 500
WORK_OF_A_LOOK = 8000
WORK_OF_A_RULE = 2000
WORK_OF_A_MATCH = 200
WORK_OF_A_DECLARATION = 20
WORK_OF_A_CHARACTER_READ = 10
WORK_OF_A_CHARACTER_PARSED = 250
WORK_OF_A_FUNCTION = 10_000  # such as a colour's

_TAGS_WITHOUT_TEXT = re.compile(r"(?:<[^<>]*+>\s*+)++")
_LONGEST_RUN = 200  # of tags without text


class TooComplex(Exception):
    """The message's pages have taken all the work that they may."""


class Budget:
    def __init__(self) -> None:
        self._work_left = _MOST_WORK

    def spend(self, work: int) -> None:
        self._work_left -= work
        if self._work_left < 0:
            raise TooComplex


def work_of_parsing(source: str) -> int:
    """Returns the most that it can be, should all the tags lie too deep."""
    return _WORK_OF_A_PAGE + source.count("<") ** 2 * 2 // 3


def with_few_tags(source: str, most_tags: int) -> str:
    """Returns the page itself, or else its start and end with long runs of bare tags shortened."""
    if source.count("<") <= most_tags:
        return source
    shortened = _TAGS_WITHOUT_TEXT.sub(lambda run: _ends(run[0], _LONGEST_RUN), source)
    return _ends(shortened, most_tags)


def _ends(markup: str, most_tags: int) -> str:
    if markup.count("<") <= most_tags:
        return markup
    half = most_tags // 2
    return "<".join(markup.split("<", half + 1)[:-1] + markup.rsplit("<", half)[1:])
