"""The bytes of SpamAssassin's spamd protocol, without sockets. Bad input is a SpamdError."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

from bayesmilter.bayes.verdict import Label
from bayesmilter.errors import ProtocolError
from bayesmilter.judging.decision import REQUIRED_POINTS, Decision, summary_of
from bayesmilter.text import printable

EX_DATAERR, EX_UNAVAILABLE, EX_TEMPFAIL, EX_PROTOCOL = 65, 69, 75, 76  # sysexits.h
PONG = b"SPAMD/1.5 0 PONG\r\n"

_VERBS = b"PING|SKIP|CHECK|SYMBOLS|REPORT|REPORT_IFSPAM|PROCESS|HEADERS|TELL"
_REQUEST_LINE = re.compile(rb"(%b) SPAMC/1\.(\d{1,3})\r?" % _VERBS)
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_HEAD_BYTES = 16_384
_INFLATE_BYTES = 262_144


class SpamdError(ProtocolError):
    def __init__(self, text: str, code: int = EX_PROTOCOL) -> None:
        super().__init__(text)
        self.code = code

    @property
    def wire(self) -> bytes:
        return f"SPAMD/1.0 {self.code} {printable(str(self), 200)}\r\n".encode()


@dataclass(frozen=True, slots=True)
class Request:
    verb: str
    minor_version: int
    headers: dict[str, str]  # by lower-case name

    @property
    def user(self) -> str:
        return printable(self.headers.get("user", ""), 255)

    def lesson(self) -> tuple[Label | None, bytes] | None:
        """Returns what TELL asks of this store (None forgets), and the header that confirms it.

        None if it only concerns "remote" databases, of which we have none.
        """
        learn, forget = (
            "local" in self.headers.get(name, "").lower() for name in ("set", "remove")
        )
        if learn and forget:
            raise SpamdError("cannot both set and remove")
        if not learn:
            return (None, b"DidRemove: local\r\n") if forget else None
        try:
            return Label(self.headers.get("message-class", "").lower()), b"DidSet: local\r\n"
        except ValueError:
            raise SpamdError("Message-class must be spam or ham") from None


def take_request(buffer: bytearray) -> Request | None:
    """Removes the request line and headers from `buffer`; None means read more."""
    first, ended, _ = buffer[:_HEAD_BYTES].partition(b"\n")
    if ended:
        if not (request := _REQUEST_LINE.fullmatch(first)):
            raise SpamdError(f"bad request line: {bytes(first[:60])!r}")
        verb, version = request[1].decode(), int(request[2])
        if verb in ("PING", "SKIP"):
            return Request(verb, version, {})
        if end := _END_OF_HEAD.search(buffer, 0, _HEAD_BYTES):
            lines = buffer[: end.start()].decode(errors="replace").split("\n")[1:]
            del buffer[: end.end()]
            fields = [line.partition(":") for line in lines]
            if not all(colon for _, colon, _ in fields):
                raise SpamdError("a header line without a colon")
            headers = {name.strip().lower(): value.strip() for name, _, value in fields}
            return Request(verb, version, headers)
    if len(buffer) >= _HEAD_BYTES:
        raise SpamdError(f"request headers of over {_HEAD_BYTES} bytes")
    return None


class BodyReader:
    """The message: Content-length bytes, or else all until the client stops sending."""

    def __init__(self, request: Request, limit: int) -> None:
        length, compression = map(request.headers.get, ("content-length", "compress"))
        if length is not None and not re.fullmatch(r"[0-9]{1,18}", length):
            raise SpamdError("Content-length is not a number")
        if compression is not None and compression.lower() != "zlib":
            raise SpamdError("Compress must be zlib")
        self._awaited = None if length is None else int(length)
        self._inflater = zlib.decompressobj() if compression else None
        self._limit, self._size = limit, 0
        self._check(self._awaited or 0)

    @property
    def complete(self) -> bool:
        return self._awaited == 0

    def feed(self, data: bytes) -> Iterator[bytes]:
        """Yields bounded pieces, however well `data` was compressed."""
        if self._awaited is not None:
            data = data[: self._awaited]
            self._awaited -= len(data)
        for piece in self._inflated(data):
            self._size += len(piece)
            self._check(self._size)
            yield piece

    def finish(self) -> None:
        if self._awaited or (self._inflater and not self._inflater.eof):
            raise SpamdError("the message is shorter than announced")

    def _inflated(self, data: bytes) -> Iterator[bytes]:
        if not self._inflater:
            yield data
            return
        try:
            while piece := self._inflater.decompress(data, _INFLATE_BYTES):
                yield piece
                data = self._inflater.unconsumed_tail
        except zlib.error:
            raise SpamdError("the message is not zlib data") from None
        if self._inflater.unused_data:
            raise SpamdError("bytes after the end of the zlib data")

    def _check(self, size: int) -> None:
        if size > self._limit:
            raise SpamdError(f"message of over {self._limit} bytes", EX_DATAERR)


def response_head(request: Request, decision: Decision, length: int) -> bytes:
    is_spam = decision.verdict.label == "spam"
    size = f"Content-length: {length}\r\n"
    # spamd's own quirk, on which spamc's output depends.
    answer = ("Yes" if is_spam else "No") if request.verb == "REPORT_IFSPAM" else str(is_spam)
    score = f"Spam: {answer} ; {decision.points:.1f} / {REQUIRED_POINTS:.1f}\r\n"
    if request.verb == "CHECK":
        headers = score
    elif request.minor_version >= 3:
        headers = size + score
    else:  # Older clients, Exim among them, can read only one header.
        headers = size if request.verb in ("PROCESS", "HEADERS") else score
    return f"SPAMD/1.1 0 EX_OK\r\n{headers}\r\n".encode()


def tell_response(confirmation: bytes) -> bytes:
    return b"SPAMD/1.1 0 EX_OK\r\n" + confirmation + b"\r\n\r\n"


def summary(request: Request, decision: Decision) -> bytes:
    """Returns the body of the response to a request that does not return the message."""
    if request.verb == "SYMBOLS":
        return _symbols(decision)
    is_spam = decision.verdict.label == "spam"
    wanted = request.verb == "REPORT" or (request.verb == "REPORT_IFSPAM" and is_spam)
    return _report(decision) if wanted else b""


def _symbols(decision: Decision) -> bytes:
    verdict = decision.verdict
    names = (
        x for x in (verdict.label, verdict.reason, verdict.decided_by) if x not in ("", "tokens")
    )
    return ",".join(f"BAYESMILTER_{name.upper().replace('-', '_')}" for name in names).encode()


def _report(decision: Decision) -> bytes:
    """Our verdict header's value, then the deciding tokens. ASCII, as it may become a header."""
    lines = [summary_of(decision.id, decision.verdict)]
    if decision.verdict.clues:
        lines += ["", "P(S|W)   spam    ham  token"]
    for clue in decision.verdict.clues:
        token = printable(clue.token, 100)
        lines.append(f"{clue.probability:6.4f} {clue.spam:6} {clue.ham:6}  {token}")
    return "".join(f"{line}\n" for line in lines).encode("ascii", "backslashreplace")
