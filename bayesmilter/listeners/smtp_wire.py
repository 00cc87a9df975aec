"""The bytes of SMTP and LMTP, without sockets. Bad input is a ProtocolError."""

import re
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Self

from bayesmilter.errors import ProtocolError

CRLF = b"\r\n"
XFORWARD_NAMES = ("NAME", "ADDR", "PORT", "PROTO", "HELO", "IDENT", "SOURCE")

_END_OF_DATA = b"\r\n.\r\n"
_LEADING_DOT = re.compile(rb"\.(?<=[\r\n]\.)")
_LONE_DOT = re.compile(rb"\.(?<=[\r\n]\.)(?=[\r\n])")
_CONTROL = re.compile(rb"[\x00-\x08\x0a-\x1f\x7f]")
_QUOTED = rb'"(?:[^"\\]|\\.)*+"'
_PATH = re.compile(rb"(?i)(FROM|TO)\s*:\s*(?:<((?:%b|[^>])*+)>|((?:%b|\S)++))" % (_QUOTED, _QUOTED))
_PARAMETER = re.compile(rb"\s*+([^\s=]++)(?:=(\S*+))?")
_SOURCE_ROUTE = re.compile(rb"^@(?:\[[^\]]*+\]|[^:])*+:")
_REPLY_LINE = re.compile(rb"([2-5][0-9][0-9])(?:([ -]).*)?", re.DOTALL)
_COMMAND_BYTES = 510  # RFC 5321 4.5.3.1.4
_EXTENSION_OF = {
    b"SIZE": "SIZE",
    b"BODY": "8BITMIME",
    b"SMTPUTF8": "SMTPUTF8",
    b"AUTH": "AUTH",
    b"RET": "DSN",
    b"ENVID": "DSN",
    b"NOTIFY": "DSN",
    b"ORCPT": "DSN",
}


@dataclass(frozen=True, slots=True)
class Reply:
    wire: bytes  # every line, with its code, and no CRLF after the last

    @property
    def code(self) -> int:
        return int(self.wire[:3])

    @property
    def ok(self) -> bool:
        return self.wire.startswith(b"2")

    def __str__(self) -> str:
        return self.wire.replace(CRLF, b" ").decode(errors="replace")


def reply_line(line: bytes) -> tuple[bytes, bool]:
    """Returns one line of a reply, safe to pass on, and whether it is the last."""
    line = line.rstrip(CRLF)
    if not (parts := _REPLY_LINE.fullmatch(line)):
        raise ProtocolError(f"not an SMTP reply: {line[:80]!r}")
    return _CONTROL.sub(b"?", line), parts[2] != b"-"


def extensions(greeting: Reply) -> dict[str, str]:
    """Returns the keywords of an EHLO reply with their arguments, in upper case."""
    lines = greeting.wire.upper().decode(errors="replace").split("\r\n")[1:]
    return {name: rest for name, _, rest in (line[4:].partition(" ") for line in lines)}


@dataclass(frozen=True, slots=True)
class PathCommand:
    """MAIL or RCPT as the client wrote it. Whether the address is valid is for the next hop."""

    address: str
    _path: bytes
    _parameters: bytes

    @classmethod
    def parse(cls, verb: bytes, argument: bytes) -> Self:
        keyword = b"FROM" if verb == b"MAIL" else b"TO"
        if _CONTROL.search(argument):
            raise ProtocolError("control character in the address")
        path = _PATH.match(argument)
        if not path or path[1].upper() != keyword:
            raise ProtocolError(f"expected {verb.decode()} {keyword.decode()}:<address>")
        address = _SOURCE_ROUTE.sub(b"", path[2] or path[3] or b"").decode(errors="replace")
        return cls(address, verb + b" " + path[0], argument[path.end() :])

    @property
    def declared_size(self) -> int:
        for name, value in _PARAMETER.findall(self._parameters):
            if name.upper() == b"SIZE" and value.isdigit():
                return int(value[:20])  # RFC 1870 3
        return 0

    @property
    def asks_for_smtputf8(self) -> bool:
        return b"SMTPUTF8" in self._parameters.upper().split()

    def line(self, offered: Container[str]) -> bytes:
        """Leaves out the parameters that we invited and the next hop would refuse."""

        def kept(parameter: re.Match[bytes]) -> bytes:
            needed = _EXTENSION_OF.get(parameter[1].upper())
            return parameter[0] if needed is None or needed in offered else b""

        return self._path + _PARAMETER.sub(kept, self._parameters)


def parse_xforward(argument: bytes) -> dict[str, bytes]:
    """Returns the attributes by name, their values still in xtext."""
    pairs = [word.partition(b"=") for word in argument.split()]
    attributes = {name.upper().decode(errors="replace"): value for name, _, value in pairs}
    if (
        not pairs
        or _CONTROL.search(argument)
        or not all(equals for _, equals, _ in pairs)
        or not attributes.keys() <= set(XFORWARD_NAMES)
    ):
        raise ProtocolError("expected XFORWARD attribute=value ...")
    return attributes


def xforward_value(attributes: Mapping[str, bytes], name: str) -> str:
    """Decoded; empty if the client did not know it."""
    xtext = attributes.get(name, b"")
    if xtext.upper() in (b"", b"[UNAVAILABLE]", b"[TEMPUNAVAIL]"):
        return ""
    value = re.sub(rb"\+([0-9A-Fa-f]{2})", lambda code: bytes([int(code[1], 16)]), xtext)
    return value.decode(errors="replace")


def xforward_lines(attributes: Mapping[str, bytes], offered: str) -> list[bytes]:
    """Commands for the attributes that the next hop named, none of them over the length limit."""
    lines: list[bytes] = []
    for name in offered.split():
        if name in attributes:
            pair = b" %b=%b" % (name.encode(), attributes[name])
            if lines and len(lines[-1] + pair) <= _COMMAND_BYTES:
                lines[-1] += pair
            elif len(b"XFORWARD" + pair) <= _COMMAND_BYTES:
                lines.append(b"XFORWARD" + pair)
    return lines


def bare_address(client: str) -> str:
    """Returns an IP address without the "IPv6:" that MTAs put before it."""
    return client[5:] if client.lower().startswith("ipv6:") else client


class DataReader:
    """Undoes dot-stuffing (RFC 5321 4.5.2). Only CRLF.CRLF ends the message."""

    def __init__(self) -> None:
        self.rest: bytes | None = None  # what followed the final dot, once that has come
        self._held = CRLF  # two bytes already returned, then up to two that may start the end

    def feed(self, data: bytes) -> bytes:
        text = self._held + data
        end = text.find(_END_OF_DATA)
        if end >= 0:
            self.rest = text[end + len(_END_OF_DATA) :]
        cut = end + 2 if end >= 0 else max(2, len(text) - 2)
        self._held = text[cut - 2 : cut + 2]
        return text[:cut].replace(b"\r\n.", CRLF)[2:]


def as_data(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Yields the message dot-stuffed, with the final dot joined to its last piece."""
    before, ready = CRLF, b""
    for number, piece in enumerate(pieces):
        if number:
            yield ready
        text = before + piece
        ready = _stuffed(text)[len(_stuffed(before)) :]
        before = text[-3:]
    if not before.endswith(CRLF):
        ready += _stuffed(before + CRLF)[len(_stuffed(before)) :]
    yield ready + b".\r\n"


def _stuffed(text: bytes) -> bytes:
    if not _LEADING_DOT.search(text):
        return text
    # A lone dot after a bare CR or LF is doubled too. A lenient next hop would end the message
    # there and run the rest as commands (SMTP smuggling).
    return _LONE_DOT.sub(b"..", text.replace(b"\r\n.", b"\r\n.."))
