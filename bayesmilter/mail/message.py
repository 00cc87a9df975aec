"""A message as the filter sees it: a bounded prefix, parsed."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from bayesmilter.config.limits import Limits
from bayesmilter.mail.encodings import decode_header
from bayesmilter.mail.identity import SNIFFED_BYTES, identity_of, identity_of_top, normalised
from bayesmilter.mail.mime import Entity, leading_fields, walk
from bayesmilter.mail.subject_tags import without_tags

# Typed text may start like a header, but no person types these.
_FIELDS_OF_PROGRAMS = frozenset(
    b"received return-path message-id mime-version content-type".split()
)
_SUBJECT_OR_ADDRESS = re.compile(
    rb"(?im)^(?:subject[ \t]*+:|(?:from|to)[ \t]*+:(?:.|\n[ \t]){0,500}?@)"
)


@dataclass(slots=True)
class Message:
    entities: list[Entity]  # the message itself, then its parts and attached messages
    charset: str  # the first that a part declares; raw 8-bit headers tend to share it
    subject: str  # without any spam tag
    # It is the same for the scanned message and for its delivered, tagged or exported copy.
    identity: Callable[[], str]

    def header(self, name: bytes) -> str:
        """Returns the topmost header of this lower-case name, decoded; empty if there is none."""
        top = self.entities[0]
        return decode_header(top.field(name), self.charset, top.decode)


def parse(raw: bytes | bytearray, limits: Limits, subject_tag: str | None = None) -> Message:
    """As a mail program would read it, as far as `limits.reach_bytes`. Never raises."""
    data = normalised(raw, limits.read_bytes)
    has_cr = data.find(b"\r", 0, SNIFFED_BYTES) >= 0
    if has_cr and b"\r\r" in data[:SNIFFED_BYTES] and data.find(b"\n\n", 0, -1) < 0:
        data = data.replace(b"\r", b"\n")  # CR line ends, below the headers that an MTA added
    entities = list(walk(data, limits))
    is_typed = _FIELDS_OF_PROGRAMS.isdisjoint(entities[0].fields)
    divided = _with_its_text_set_apart(data, limits) if is_typed else data
    if divided is not data:
        entities = list(walk(divided, limits))
    top, charset = entities[0], first_charset(entities)
    subject = top.field(b"subject")
    # Most messages are read just as their identity needs, and are not read a second time.
    if (
        len(data) <= limits.scan_bytes
        and len(raw) <= 2 * limits.scan_bytes
        and sum(map(len, top.fields.values())) < limits.headers
        and not has_cr
        and divided is data
        and subject.isascii()
        and b"=?" not in subject
    ):
        identity = partial(identity_of_top, top, charset, subject_tag)
    else:
        identity = partial(identity_of, bytes(raw[: 2 * limits.scan_bytes]), limits, subject_tag)
    text = decode_header(subject, charset).removeprefix((subject_tag or "").strip())
    return Message(entities, charset, without_tags(text).strip(), identity)


def _with_its_text_set_apart(data: bytes, limits: Limits) -> bytes:
    """Typed text may start "From the desk of" or "Date: today", and needs no blank line.

    So its header is only the fields that it starts with, and only if they have a subject or an
    address. Returns `data` itself if the blank line already is where that header ends.
    """
    start = data.find(b"\n") + 1 if data.startswith((b"From ", b">From ")) else 0
    header = leading_fields(data[start : start + limits.scan_bytes])
    if not _SUBJECT_OR_ADDRESS.search(header):
        return b"\n" + data
    end = start + len(header)
    is_apart = data[end : end + 1] in (b"", b"\n") or len(header) > limits.header_bytes
    return data if is_apart else data[:end] + b"\n" + data[end:]


def first_charset(entities: list[Entity]) -> str:
    return next((entity.charset for entity in entities if entity.charset), "")
