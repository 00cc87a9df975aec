"""Transfer encodings, encoded words and parameters, as sloppily as they are sent. Never raises."""

import binascii
import re
import string
from urllib.parse import unquote_to_bytes

from bayesmilter.mail.charsets import Decoder, decode_text

MOST_BASE64_RUNS = 262_144  # padding in mid-text starts a new run, and each costs a call

_PARAMETER = re.compile(
    rb"""
    [;\s] (?P<name> [\w-]++ )
    (?P<section> \* \d*+ \*? )?           # RFC 2231: name*, name*0 or name*0*
    \s*+ = \s*+
    (?: " (?P<quoted> (?: [^"\\] | \\. )*+ ) "?  |  (?P<bare> [^;\s]* ) )
    """,
    re.VERBOSE,
)
_ENCODED_WORD = re.compile(  # RFC 2047 2
    rb"""
    =\? (?P<charset> [\w.:-]{1,40} ) (?: \* [\w-]{1,20} )?    # the language is RFC 2231's
    \?  (?P<encoding> [bBqQ] )
    \?  (?P<text> [^?]*+ ) \?=
    """,
    re.VERBOSE,
)
_BASE64_LINES = re.compile(
    rb"""
    \s*+
    (?: [A-Za-z0-9+/=]++
        (?: [ \t]*+ (?: \n\s*+ | \Z )     # up to the end of its line
          | (?<==) )                      # or up to its padding
    )*+
    """,
    re.VERBOSE,
)
_PADDING = re.compile(rb"==*+")
_BASE64_ALPHABET = (string.ascii_letters + string.digits + "+/=").encode()
_NOT_BASE64 = bytes(byte for byte in range(256) if byte not in _BASE64_ALPHABET)


def decode_header(value: bytes, charset: str = "", decode: Decoder = decode_text) -> str:
    """Unfolded, with RFC 2047 words decoded. `charset` is for raw 8-bit text."""
    value = value.replace(b"\n", b"").strip()
    if b"=?" not in value:
        return value.decode() if value.isascii() else decode(value, charset)
    pieces = _ENCODED_WORD.split(value)  # text, then each word's three groups and the text after it
    runs = [(charset, pieces[0])]
    for at in range(1, len(pieces), 4):
        label, encoding, text, after = pieces[at : at + 4]
        data = _base64(text) if encoding in b"bB" else binascii.a2b_qp(text, header=True)
        if len(runs) > 1 and runs[-1][0] == label.decode():
            data = runs.pop()[1] + data  # senders cut words in the middle of a character
        runs.append((label.decode(), data))
        if after.strip():
            runs.append((charset, after))
    return "".join(decode(data, label) for label, data in runs)


def parameters_of(value: bytes, decode: Decoder) -> dict[bytes, bytes]:
    """RFC 2045 parameters, with RFC 2231's sections joined and its charset applied."""
    found: dict[bytes, bytes] = {}
    continued: dict[bytes, list[tuple[bytes, bytes]]] = {}
    for name, section, quoted, bare in _PARAMETER.findall(value.replace(b"\n", b"")):
        if section:
            continued.setdefault(name.lower(), []).append((section, quoted or bare))
        else:
            found.setdefault(name.lower(), quoted or bare)
    for name, pieces in continued.items():
        pieces.sort(key=lambda piece: piece[0].strip(b"*").zfill(4))
        joined = b"".join(text for _, text in pieces)
        if pieces[0][0].endswith(b"*") and joined.count(b"'") >= 2:
            label, _language, joined = joined.split(b"'", 2)
            joined = decode(unquote_to_bytes(joined), label.decode("latin-1")).encode()
        found[name] = joined
    return found


def decode_base64_body(body: bytes, most_runs: int = MOST_BASE64_RUNS) -> bytes:
    """Lists append plain footers to base64, and some senders label plain text as base64."""
    if b" " in body:
        lines = _BASE64_LINES.match(body)
        end = lines.end() if lines else 0
        if b" " in body[end : end + 200].strip():
            return _base64(body[:end], most_runs) + b"\n" + body[end:]
    return _base64(body, most_runs)


def _base64(data: bytes, most_runs: int = MOST_BASE64_RUNS) -> bytes:
    """Padding may be missing, or turn up in the middle."""
    runs = _PADDING.split(data.translate(None, _NOT_BASE64), maxsplit=most_runs)
    runs[-1] = runs[-1].replace(b"=", b"")
    # One character left over holds no whole byte, and binascii would refuse it.
    return b"".join(
        binascii.a2b_base64((run[:-1] if len(run) % 4 == 1 else run) + b"==") for run in runs
    )
