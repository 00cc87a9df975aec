"""From a message's text, as a person pastes it, back to the bytes that were sent.

Pasted text is already Unicode, but its headers still name the charsets that it came in.
"""

import re
from itertools import pairwise

import webencodings

from bayesmilter.config.limits import Limits
from bayesmilter.mail.charsets import decode_text
from bayesmilter.mail.message import parse

_FIELDS = re.compile(
    r"""(?mx) ^
    (?: From[ ] .*+ (?<=\d) \n )?    # an mbox's separator, so that several messages are refused
    (?: [!-9;-~]++ [ \t]*+ : .*+ \n? (?: [ \t] .*+ \n? )*+ )++
    """
)
_MAIL_FIELD = re.compile(r"(?im)^(from|subject|received|message-id|content-type)[ \t]*:")
_CONTENT_TYPE = re.compile(r"(?im)^content-type[ \t]*+:[ \t]*+(.*+(?:\n[ \t].*+)*+)")
_CHARSET = re.compile(
    r"""(?ix)
    content-type (?: . | \n[ \t] ){0,1000}?    # within the field, which may be folded
    charset \s{0,9} = \s{0,9} "? (?P<label> [\w.:-]{1,40} )
    """
)


def as_sent(text: str) -> bytes:
    """Each part is put in the charset that it names, or else is relabelled as UTF-8."""
    text = text.removeprefix("\ufeff").lstrip().replace("\r\n", "\n")
    parts = _parts(_from_the_headers_on(text))
    labels = [_CHARSET.match(part) for part in parts]
    first = next((found for found in labels if found), None)
    if not first:
        return "".join(parts).encode()
    # Raw headers, and so all that names no charset, are read in the first one named.
    shared = [x for x, found in zip(parts, labels, strict=True) if found in (None, first)]
    fits = all(_encoded(part, first["label"]) is not None for part in shared)
    pieces = []
    for part, found in zip(parts, labels, strict=True):
        is_shared = found in (None, first)
        encoded = None if is_shared and not fits else _encoded(part, (found or first)["label"])
        if encoded is None and found:
            part = f"{part[: found.start('label')]}utf-8{part[found.end('label') :]}"
        pieces.append(part.encode() if encoded is None else encoded)
    return b"".join(pieces)


def _from_the_headers_on(text: str) -> str:
    """Drops what was copied along from above the message, such as a note or a window's title."""
    for block in _FIELDS.finditer(text):
        names = {name.lower() for name in _MAIL_FIELD.findall(block[0])}
        # Below other text, a From and a Subject alone may be the message's own words.
        is_a_header = len(names) > 1 and names - {"from", "subject"}
        if is_a_header or (names and not block.start()):
            return text[block.start() :]
    return text


def _parts(text: str) -> list[str]:
    """Splits before each Content-Type that the parser heeds, and not one that a body quotes."""
    heeded = {part.field(b"content-type") for part in parse(text.encode(), Limits()).entities}
    starts = [x.start() for x in _CONTENT_TYPE.finditer(text) if x[1].encode() in heeded]
    return [text[start:end] for start, end in pairwise([0, *starts, len(text)])]


def _encoded(text: str, label: str) -> bytes | None:
    """Returns None if the charset cannot hold the text, or raw headers cannot be in it."""
    if text.isascii():
        return text.encode()
    codec = (webencodings.lookup(label) or webencodings.UTF8).codec_info
    data = codec.encode(text, "replace")[0]
    extends_ascii = codec.encode("Ab:", "replace")[0] == b"Ab:" and not data.isascii()
    return data if extends_ascii and decode_text(data, label) == text else None
