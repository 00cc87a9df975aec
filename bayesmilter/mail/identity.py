"""What makes two copies the same message. Stores hold identities, so all of this is frozen.

That includes how release 1.0.0 read a message's start, which tokenizer 1 also rests on.
"""

import codecs
import hashlib
import re
from collections.abc import Iterator
from itertools import chain, islice

import webencodings

from bayesmilter.config.limits import Limits
from bayesmilter.mail.encodings import decode_header
from bayesmilter.mail.mime import Entity, Walk, with_lf

SNIFFED_BYTES = 16_384

_SPAM_TAG = re.compile(r"(?i)^(?:\s*+[\[{*]++ ?spam\?? ?[\]}*]++)++\s*")
_CHANGED_IN_DELIVERY = b" \t\r\n>"  # line ends, folding, and mbox's quoting of "From "
_IDENTITY_BYTES = 131_072


def identity_of(raw: bytes | bytearray, limits: Limits, subject_tag: str | None) -> str:
    entities = first_entities(raw, limits)
    top = next(entities)
    charset = next((entity.charset for entity in chain([top], entities) if entity.charset), "")
    return identity_of_top(top, charset, subject_tag)


def identity_of_top(top: Entity, charset: str, subject_tag: str | None) -> str:
    """`top` is as `first_entities` gives it, and `charset` the first that any of them declares."""
    stable = [top.field(name) for name in (b"message-id", b"date", b"from")]
    subject = first_subject(top, charset, subject_tag).encode(errors="replace")
    digest = hashlib.sha256()
    for piece in (*stable, subject, top.body):
        digest.update(piece.translate(None, _CHANGED_IN_DELIVERY)[:_IDENTITY_BYTES] + b"\n")
    return digest.hexdigest()[:32]


def first_entities(raw: bytes | bytearray, limits: Limits) -> Iterator[Entity]:
    # The prefix is measured with LF line ends, so CRLF gives the same message.
    data = normalised(raw, 2 * limits.scan_bytes)[: limits.scan_bytes]
    return islice(_FirstWalk(data, limits).entities(), limits.parts)


def first_subject(top: Entity, charset: str, subject_tag: str | None) -> str:
    subject = decode_header(top.field(b"subject"), charset, _decode_as_browser)
    return _SPAM_TAG.sub("", subject.removeprefix((subject_tag or "").strip())).strip()


def normalised(raw: bytes | bytearray, most_bytes: int) -> bytes:
    """Returns the start of a message, with LF line ends and nothing before its first line."""
    data = with_lf(bytes(raw[:most_bytes]).removeprefix(codecs.BOM_UTF8))
    # Classic Mac OS ends lines with CR. SMTP may have ended the last one with LF.
    if data.find(b"\n", 0, SNIFFED_BYTES) in (-1, len(data) - 1) and b"\r" in data[:SNIFFED_BYTES]:
        data = data.replace(b"\r", b"\n")
    return data.lstrip(b"\n")


def _decode_as_browser(data: bytes, charset: str) -> str:
    encoding = webencodings.lookup(charset) or webencodings.UTF8
    text: str = webencodings.decode(data, encoding, errors="replace")[0]
    return text


class _FirstWalk(Walk):
    """It knows only the charsets of the web, no header past the limits, and no wrapper."""

    decode = staticmethod(_decode_as_browser)

    def _add_late_fields(self, fields: dict[bytes, list[bytes]], header: memoryview) -> None:
        pass

    def _enter_wrapper(self, entity: Entity, depth: int) -> None:
        pass
