"""From a message's text, as a person pastes it, back to the bytes that were sent.

Pasted text is already Unicode, but its headers still name the charsets that it came in.
"""

import re

import webencodings

from bayesmilter.mail.charsets import decode_text

_BEFORE_CONTENT_TYPE = re.compile(r"(?im)^(?=content-type[ \t]*:)")
_CHARSET = re.compile(
    r"""(?ix)
    content-type (?: . | \n[ \t] ){0,1000}?    # within the field, which may be folded
    charset \s{0,9} = \s{0,9} "? (?P<label> [\w.:-]{1,40} )
    """
)


def as_sent(text: str) -> bytes:
    """Each part is put in the charset that it names, or else is relabelled as UTF-8."""
    parts = _BEFORE_CONTENT_TYPE.split(text)
    labels = [_CHARSET.match(part) for part in parts]
    first = next((found for found in labels if found), None)
    if not first:
        return text.encode()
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


def _encoded(text: str, label: str) -> bytes | None:
    """None if the charset cannot hold the text, or is one that raw headers cannot be in."""
    if text.isascii():
        return text.encode()
    codec = (webencodings.lookup(label) or webencodings.UTF8).codec_info
    data = codec.encode(text, "replace")[0]
    extends_ascii = codec.encode("Ab:", "replace")[0] == b"Ab:" and not data.isascii()
    return data if extends_ascii and decode_text(data, label) == text else None
