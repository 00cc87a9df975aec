"""A byte-exact SMTP and LMTP client for the next hop.

Any failure is a RelayUnavailable and closes the connection, as does a cancellation: a connection
in an unknown state is never used again. Replies are the next hop's own, refusals included.
"""

import asyncio
import socket
import ssl
from collections.abc import Iterable
from functools import partial
from types import TracebackType
from typing import Self

from bayesmilter.config.listeners import Relay
from bayesmilter.config.settings import Settings
from bayesmilter.errors import BayesmilterError, ProtocolError
from bayesmilter.listeners.deadline import Deadline
from bayesmilter.listeners.smtp_wire import CRLF, Reply, as_data, extensions, reply_line
from bayesmilter.listeners.tls import relay_context
from bayesmilter.text import printable

_REPLY_LINES = 100
_REPLY_LINE_BYTES = 8192
# Closing, out of sequence, and STARTTLS or AUTH needed: about our connection, not the mail.
_ABOUT_US = (421, 503, 530)
_FAILURES = (OSError, EOFError, ProtocolError, UnicodeError, asyncio.LimitOverrunError)


class RelayUnavailable(BayesmilterError):
    """The next hop is away, silent, or not making sense."""


class RelayHungUp(RelayUnavailable):
    """It closed the connection, as servers do to one that has been idle."""


class NextHop:
    def __init__(self, relay: Relay) -> None:
        self.relay = relay
        self.extensions: dict[str, str] = {}
        self._reader: asyncio.StreamReader
        self._deadline: Deadline
        self._writer: asyncio.StreamWriter | None = None

    @property
    def connected(self) -> bool:
        return self._writer is not None

    async def connect(
        self, hostname: str, tls: ssl.SSLContext | None, avoid: object = None
    ) -> None:
        """Connects and greets. `avoid` is the socket address of the proxy itself."""
        address = self.relay.address
        with self:
            async with asyncio.timeout(self.relay.connect_seconds):
                self._reader, self._writer = await (
                    asyncio.open_unix_connection(address.path, limit=_REPLY_LINE_BYTES)
                    if address.path
                    else asyncio.open_connection(
                        address.host, address.port, limit=_REPLY_LINE_BYTES
                    )
                )
                self._deadline = Deadline(partial(self._reader.set_exception, TimeoutError()))
                if avoid and self._writer.get_extra_info("peername") == avoid:
                    raise ProtocolError("it is this proxy itself")
                _expect(220, await self._read_reply())
                await self._greet(hostname)
                if self.relay.starttls:
                    await self._start_tls(self._writer, tls)
                    await self._greet(hostname)

    async def ask(self, command: bytes) -> Reply:
        """It is for commands that end in success or refusal: all but DATA."""
        with self:
            self._write(command + CRLF)
        return await self.outcome()

    async def start_data(self) -> Reply | None:
        """Returns None if the next hop awaits the message; otherwise its refusal."""
        with self:
            self._write(b"DATA\r\n")
            reply = await self._reply_in_time()
            if reply.code >= 400:
                return reply
            _expect(354, reply)  # a 250 here would be the answer to something else
        return None

    async def send(self, pieces: Iterable[bytes]) -> None:
        """Sends the message and its dot. `outcome` is then due once, or for each LMTP recipient."""
        with self:
            for number, wire in enumerate(as_data(pieces)):
                if number and self._writer:
                    async with asyncio.timeout(self.relay.reply_seconds):
                        await self._writer.drain()
                    await asyncio.sleep(0)  # drain() does not yield to a fast reader
                self._write(wire)

    async def outcome(self) -> Reply:
        with self:
            reply = await self._reply_in_time()
            if 300 <= reply.code < 400:
                raise ProtocolError(f"answered {reply}")
        return reply

    def quit(self) -> None:
        """Call it only between commands: inside a message, QUIT would be text."""
        writer, self._writer = self._writer, None
        if writer:
            self._deadline.cancel()
        if writer and not writer.is_closing():
            writer.write(b"QUIT\r\n")
            writer.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        """Whatever interrupts an exchange ends the connection."""
        if error and self._writer:
            self._deadline.cancel()
            self._writer.transport.abort()
            self._writer = None
        if isinstance(error, _FAILURES):
            where = f"next hop {self.relay.address}"
            if isinstance(error, EOFError | ConnectionResetError | BrokenPipeError):
                last_words = "" if isinstance(error, asyncio.IncompleteReadError) else f": {error}"
                raise RelayHungUp(printable(f"{where} hung up{last_words}")) from None
            reason = "no answer in time" if isinstance(error, TimeoutError) else error
            raise RelayUnavailable(printable(f"{where}: {reason}")) from None

    def _write(self, data: bytes) -> None:
        if not self._writer or self._writer.is_closing():
            raise EOFError("connection lost")
        self._writer.write(data)

    async def _reply_in_time(self) -> Reply:
        self._deadline.set(self.relay.reply_seconds)
        reply = await self._read_reply()
        self._deadline.clear()
        return reply

    async def _read_reply(self) -> Reply:
        lines = []
        for _ in range(_REPLY_LINES):
            line, is_last = reply_line(await self._reader.readuntil())
            lines.append(line)
            if not line.startswith(lines[0][:3]):
                raise ProtocolError("a reply with two different codes")
            if is_last:
                reply = Reply(CRLF.join(lines))
                if reply.code in _ABOUT_US:
                    raise EOFError(reply) if reply.code == 421 else ProtocolError(reply)
                return reply
        raise ProtocolError(f"a reply of over {_REPLY_LINES} lines")

    async def _greet(self, hostname: str) -> None:
        for verb in (b"LHLO",) if self.relay.protocol == "lmtp" else (b"EHLO", b"HELO"):
            self._write(b"%b %b\r\n" % (verb, hostname.encode()))
            reply = await self._read_reply()
            if reply.code < 500:
                break
        _expect(250, reply)
        self.extensions = extensions(reply)

    async def _start_tls(self, writer: asyncio.StreamWriter, tls: ssl.SSLContext | None) -> None:
        if not tls or "STARTTLS" not in self.extensions:
            raise ProtocolError("STARTTLS is not on offer" if tls else "relay.tls_ca is unusable")
        self._write(b"STARTTLS\r\n")
        _expect(220, await self._read_reply())
        if unread(self._reader):  # it would pass for an encrypted reply (RFC 3207 6)
            raise ProtocolError("plain text after STARTTLS")
        await writer.start_tls(tls, server_hostname=self.relay.tls_name or self.relay.address.host)


def unread(reader: asyncio.StreamReader) -> bytearray:
    """This is the reader's own buffer, for which asyncio has no public name."""
    return reader._buffer  # type: ignore[attr-defined,no-any-return]


def our_hostname(settings: Settings) -> str:
    return settings.smtp.hostname or socket.gethostname()


async def offered_extensions(settings: Settings) -> dict[str, str]:
    """Connects, greets and quits. Raises RelayUnavailable, or ConfigError for the TLS files."""
    next_hop = NextHop(settings.relay)
    await next_hop.connect(our_hostname(settings), relay_context(settings.relay))
    next_hop.quit()
    return next_hop.extensions


def _expect(code: int, reply: Reply) -> None:
    if reply.code != code:
        raise ProtocolError(f"answered {reply}")
