"""Splitting an mbox into its messages, in linear time and flat memory."""

import io
import re
from collections.abc import Iterator

# The look-ahead finds the line's end once; sought after each time of day, it would be quadratic.
_SEPARATOR = re.compile(rb"From (?=.*+\n)(?:-? ?\r?\n|\S.*? \d\d?:\d\d\b)")
_FROM_LINE = re.compile(rb"(From (?<![^\n]From ).*\n?)")  # a leading ^ would slow the search
_FIELD_NAME = re.compile(rb">?From |[!-9;-~]++[ \t]*+:")
_BLOCK_BYTES = 262_144


def is_mbox(start: bytes) -> bool:
    """A header follows the first line, or else that is text such as "From noon until 13:00"."""
    second_line = start.partition(b"\n")[2]
    return bool(_SEPARATOR.match(start) and (not second_line or _FIELD_NAME.match(second_line)))


def split_mbox(start: bytes, rest: io.BufferedIOBase, most_bytes: int) -> Iterator[bytes]:
    """A "From " line starts a message only if it has a date and a header follows it."""
    pieces = _pieces(start, rest, most_bytes)
    next(pieces)
    message, separator = bytearray(), b""
    for piece in pieces:
        if separator and _FIELD_NAME.match(piece):
            yield bytes(message)
            message.clear()
        elif separator and len(message) < most_bytes:
            message += separator
        separator = piece if _SEPARATOR.match(piece) else b""
        if not separator and len(message) < most_bytes:
            message += piece
    yield bytes(message + separator)


def _pieces(block: bytes, stream: io.BufferedIOBase, most_bytes: int) -> Iterator[bytes]:
    """Yields each "From " line alone, and the lines between them in runs."""
    while block:
        yield from filter(None, _FROM_LINE.split(block + stream.readline(most_bytes)))
        block = stream.read(_BLOCK_BYTES)
