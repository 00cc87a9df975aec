"""A message as the filter sees it: a bounded prefix, parsed."""

import codecs
import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from bayesmilter.config.limits import Limits
from bayesmilter.mail.encodings import decode_header
from bayesmilter.mail.mime import Entity, walk, with_lf

# A filter's tag in the subject, ours or a predecessor's, would teach us that filter's verdicts.
_SPAM_TAG = re.compile(r"(?i)^(?:\s*+[\[{*]++ ?spam\?? ?[\]}*]++)++\s*")
_CHANGED_IN_DELIVERY = b" \t\r\n>"  # line ends, folding, and mbox's quoting of "From "
_IDENTITY_BYTES = 131_072
_SNIFFED_BYTES = 16_384


@dataclass(slots=True)
class Message:
    entities: list[Entity]  # the message itself, then its parts and attached messages
    charset: str  # the first that a part declares; raw 8-bit headers tend to share it
    subject: str = ""  # without any spam tag
    # Identities are those of `parse_start`. This gives its reading, where that may differ.
    _as_identified: Callable[[], "Message"] | None = None

    def header(self, name: bytes) -> str:
        """The topmost header of this lower-case name, decoded; empty if there is none."""
        top = self.entities[0]
        return decode_header(top.field(name), self.charset, top.decode)

    def identity(self) -> str:
        """The same for the scanned message and for its delivered, tagged or exported copy."""
        if self._as_identified:
            return self._as_identified().identity()
        top = self.entities[0]
        stable = [top.field(name) for name in (b"message-id", b"date", b"from")]
        digest = hashlib.sha256()
        for piece in (*stable, self.subject.encode(errors="replace"), top.body):
            digest.update(piece.translate(None, _CHANGED_IN_DELIVERY)[:_IDENTITY_BYTES] + b"\n")
        return digest.hexdigest()[:32]


def parse(raw: bytes | bytearray, limits: Limits, subject_tag: str | None = None) -> Message:
    """As a mail program would read it, as far as `limits.reach_bytes`. Never raises."""
    data = _normalised(raw, limits.read_bytes)
    has_cr = data.find(b"\r", 0, _SNIFFED_BYTES) >= 0
    if has_cr and b"\r\r" in data[:_SNIFFED_BYTES] and data.find(b"\n\n", 0, -1) < 0:
        data = data.replace(b"\r", b"\n")  # CR line ends, below the headers that an MTA added
    message = _message(list(walk(data, limits, for_reader=True)), subject_tag)
    top = message.entities[0]
    subject = top.field(b"subject")
    is_read_alike = (
        len(data) <= limits.scan_bytes
        and len(raw) <= 2 * limits.scan_bytes
        and sum(map(len, top.fields.values())) < limits.headers
        and not has_cr
        and subject.isascii()
        and b"=?" not in subject
    )
    if not is_read_alike:
        start = bytes(raw[: 2 * limits.scan_bytes])
        message._as_identified = partial(parse_start, start, limits, subject_tag)
    return message


def parse_start(raw: bytes | bytearray, limits: Limits, subject_tag: str | None = None) -> Message:
    """Only the first `limits.scan_bytes`. Frozen: tokenizer 1 and identities depend on it."""
    # The prefix is measured with LF line ends, so CRLF gives the same message.
    data = _normalised(raw, 2 * limits.scan_bytes)[: limits.scan_bytes]
    return _message(list(walk(data, limits)), subject_tag)


def _normalised(raw: bytes | bytearray, most_bytes: int) -> bytes:
    data = with_lf(bytes(raw[:most_bytes]).removeprefix(codecs.BOM_UTF8))
    # Classic Mac OS ends lines with CR. SMTP may have ended the last one with LF.
    if (
        data.find(b"\n", 0, _SNIFFED_BYTES) in (-1, len(data) - 1)
        and b"\r" in data[:_SNIFFED_BYTES]
    ):
        data = data.replace(b"\r", b"\n")
    return data.lstrip(b"\n")


def _message(entities: list[Entity], subject_tag: str | None) -> Message:
    message = Message(entities, next((e.charset for e in entities if e.charset), ""))
    subject = message.header(b"subject").removeprefix((subject_tag or "").strip())
    message.subject = _SPAM_TAG.sub("", subject).strip()
    return message
