"""The server side of the proxy, in SMTP or LMTP.

aiosmtpd reads and dispatches the commands. We replace its MAIL, RCPT and DATA, which rewrite
addresses, refuse DSN parameters and long lines, and turn our faults into 500.
"""

import asyncio
import logging
import ssl
from collections import defaultdict

from aiosmtpd.smtp import SMTP

from bayesmilter.errors import ProtocolError
from bayesmilter.feedback.desk import FeedbackDesk
from bayesmilter.filter import Filter
from bayesmilter.listeners import replies
from bayesmilter.listeners.connections import Connections, close, write_through
from bayesmilter.listeners.deadline import Deadline
from bayesmilter.listeners.proxy import Proxy, Transaction
from bayesmilter.listeners.relay import our_hostname, unread
from bayesmilter.listeners.smtp_wire import (
    CRLF,
    XFORWARD_NAMES,
    DataReader,
    PathCommand,
    parse_xforward,
)
from bayesmilter.listeners.spool import PIECE_BYTES, Spool
from bayesmilter.text import printable

log = logging.getLogger(__name__)

_ENDLESS_COMMAND_BYTES = 65_536
_ENDLESS_MESSAGE_BYTES = 67_108_864  # past the limit, read only to reach the dot and refuse there
_BACKLOG_BYTES = 1024  # of pipelined commands, beyond which other clients get a turn after each
_EXTENSIONS = "PIPELINING", "8BITMIME", "SMTPUTF8", f"XFORWARD {' '.join(XFORWARD_NAMES)}"
_HELLOS = {"smtp": ("EHLO", "HELO"), "lmtp": ("LHLO",)}
_VERBS = "MAIL", "RCPT", "DATA", "RSET", "NOOP", "QUIT", "VRFY", "STARTTLS", "XFORWARD"


class SmtpConnection(SMTP):
    command_size_limit = 4096  # DSN and SMTPUTF8 go beyond RFC 5321's 512
    line_length_limit = 65_536  # here only the size of the read buffer

    def __init__(
        self,
        spam_filter: Filter,
        desk: FeedbackDesk,
        connections: Connections,
        tls: ssl.SSLContext | None,
        relay_tls: ssl.SSLContext | None,
    ) -> None:
        settings = spam_filter.settings
        self._route = settings.smtp.protocol
        super().__init__(
            None,
            enable_SMTPUTF8=True,
            hostname=our_hostname(settings),
            ident="LMTP bayesmilter" if self._route == "lmtp" else "ESMTP bayesmilter",
            timeout=settings.limits.idle_seconds,
            loop=asyncio.get_running_loop(),
        )
        self.command_size_limits = defaultdict(lambda: self.command_size_limit)
        self._filter, self._desk, self._connections = spam_filter, desk, connections
        self._tls, self._relay_tls = tls, relay_tls
        self._proxy: Proxy
        self._xforward: dict[str, bytes] = {}
        self._transaction: Transaction | None = None
        self._encrypted = self._in_data = self._relaying = False
        self._unended_bytes = 0

    def __dir__(self) -> list[str]:
        """aiosmtpd finds its commands in dir(self), anew for each connection."""
        return [f"smtp_{verb}" for verb in (*_HELLOS[self._route], *_VERBS)]

    @property
    def busy(self) -> bool:
        return self._relaying or self._transaction is not None

    def hang_up(self, last_words: str = "421 4.3.2 Shutting down, try again later") -> None:
        if not self._writer.is_closing():
            self._writer.write(last_words.encode() + CRLF)
        close(self._writer.transport)
        assert self._handler_coroutine
        self._handler_coroutine.cancel()

    async def _handle_client(self) -> None:
        peer, own_address = map(self._writer.get_extra_info, ("peername", "sockname"))
        self._proxy = Proxy(
            self._filter,
            self._desk,
            self._relay_tls,
            own_address,
            self._connections.single_replies,
        )
        try:
            write_through(self._writer.transport)
            if refusal := self._connections.admit(self, peer, self._filter.settings):
                await self.push(f"421 4.7.0 Refused: {refusal}")
            else:
                await super()._handle_client()
        except OSError as error:
            log.debug("%s client went away: %s", self._route, error)
        finally:
            self._connections.release(self)
            self._proxy.close()
            close(self._writer.transport)
            self._smtp_methods.clear()  # a cycle, which would wait for the garbage collector

    async def push(self, status: str | bytes) -> None:
        if self._writer.is_closing():  # uvloop would raise RuntimeError
            raise ConnectionResetError
        wire = status if isinstance(status, bytes) else printable(status).encode()
        self._writer.write(wire + CRLF)
        if self._writer.transport.get_write_buffer_size():
            await self._writer.drain()
        if len(unread(self._reader)) > _BACKLOG_BYTES:
            await asyncio.sleep(0)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        self._unended_bytes = (
            0 if self._in_data or b"\n" in data else self._unended_bytes + len(data)
        )
        if self._unended_bytes > _ENDLESS_COMMAND_BYTES:
            self.hang_up("500 5.5.2 Command line too long")

    def eof_received(self) -> bool:
        super().eof_received()
        return False  # closes the transport, even if the handler was cancelled before it began

    def _reset_timeout(self, duration: float | None = None) -> None:
        if self._timeout_handle is None:  # aiosmtpd only ever calls its `cancel`
            self._timeout_handle = Deadline(self._timeout_cb)  # type: ignore[assignment]
        self._timeout_handle.set(duration or self._timeout_duration)  # type: ignore[union-attr]

    def _timeout_cb(self) -> None:
        if not self._relaying:  # then the wait is ours, and has its own limits
            self.hang_up("421 4.4.2 Timed out")

    def _set_post_data_state(self) -> None:
        self._transaction, self._xforward = None, {}

    async def handle_exception(self, error: Exception) -> str:
        """After a fault, the state of both conversations is unknown, so they end."""
        if isinstance(error, ProtocolError):
            return f"501 5.5.4 {error}"
        if isinstance(error, OSError):
            log.warning("%s connection failed: %s", self._route, error)
        else:
            log.error("%s connection failed", self._route, exc_info=error)
        self.hang_up("421 4.3.0 Local problem, try again later")
        return str(replies.LOCAL_PROBLEM)  # never sent, as the connection is closed

    async def smtp_EHLO(self, hostname: str) -> None:
        if not hostname:
            raise ProtocolError("expected a host name")
        assert self.session
        self._set_post_data_state()
        self.session.host_name, self.session.extended_smtp = hostname, True
        lines = [self.hostname, *_EXTENSIONS]
        if self._tls and not self._encrypted:
            lines.append("STARTTLS")
        # An LMTP server sends no notices of success, so that duty stays with our client.
        if self._filter.settings.relay.protocol == "smtp":
            lines.append("DSN")
        if self._route == "lmtp":
            lines.append("ENHANCEDSTATUSCODES")  # RFC 2033 5
        size = f"250 SIZE {self._filter.settings.limits.message_bytes}"
        await self.push(("".join(f"250-{line}\r\n" for line in lines) + size).encode())

    async def smtp_LHLO(self, hostname: str) -> None:
        await self.smtp_EHLO(hostname)

    async def smtp_VRFY(self, arg: str) -> None:
        await self.push("252 2.0.0 Send some mail and see")  # RFC 5321 3.5.3

    async def smtp_STARTTLS(self, arg: str) -> None:
        if not self._tls or self._encrypted:
            return await self.push("454 4.7.0 TLS not available")
        if arg or unread(self._reader):  # or plain text would pass for encrypted (RFC 3207 6)
            raise ProtocolError("nothing may follow STARTTLS")
        await self.push("220 2.0.0 Ready to start TLS")
        await self._writer.start_tls(self._tls)
        self._encrypted, self.transport = True, self._writer.transport
        self._reader._transport = self.transport  # type: ignore[attr-defined]
        self.session = self._create_session()  # RFC 3207 4.2: forget what was said before
        self.session.ssl = {}
        return self._set_post_data_state()

    async def smtp_XFORWARD(self, arg: str | None) -> None:
        if self._transaction:
            return await self.push("503 5.5.1 Mail transaction in progress")
        self._xforward |= parse_xforward(_as_sent(arg))
        return await self.push(replies.OK.wire)

    async def smtp_MAIL(self, arg: str | None) -> None:
        smtp = self._filter.settings.smtp
        if self._connections.draining and not self._transaction:
            self.hang_up()
            raise ConnectionResetError
        if await self.check_helo_needed(_HELLOS[self._route][0]):
            return None
        if self._transaction:
            return await self.push("503 5.5.1 Nested MAIL command")
        xforward, self._xforward = self._xforward, {}
        if (smtp.tls_required or smtp.tls_client_ca) and not self._encrypted:
            # Not RFC 3207's 530: a mistake in the MTA's settings must not bounce its mail.
            return await self.push("451 4.7.0 Must issue a STARTTLS command first")
        transaction = Transaction(xforward, PathCommand.parse(b"MAIL", _as_sent(arg)))
        self._relaying = True
        reply = await self._proxy.mail(transaction)
        self._transaction = transaction if reply.ok else None
        return await self._answer(reply.wire)

    async def smtp_RCPT(self, arg: str | None) -> None:
        if not self._transaction:
            return await self.push("503 5.5.1 Need MAIL first")
        recipient = PathCommand.parse(b"RCPT", _as_sent(arg))
        self._relaying = True
        return await self._answer((await self._proxy.rcpt(self._transaction, recipient)).wire)

    async def smtp_DATA(self, arg: str) -> None:
        if not self._transaction or not self._transaction.is_feedback:
            return await self.push("503 5.5.1 No valid recipients")
        if arg:
            raise ProtocolError("DATA takes no argument")
        await self.push(b"354 End data with <CR><LF>.<CR><LF>")
        message = Spool(self._filter.settings.limits)
        try:
            await self._receive(message)
            self._relaying = True
            outcomes = await self._proxy.data(self._transaction, message, self._route)
        finally:
            message.close()
        self._set_post_data_state()
        return await self._answer(CRLF.join(reply.wire for reply in outcomes))

    async def _receive(self, message: Spool) -> None:
        data = DataReader()
        deadline = self.loop.time() + self._filter.settings.limits.message_seconds
        self._in_data = True
        while data.rest is None:
            left = deadline - self.loop.time()
            if left <= 0 or message.excess > _ENDLESS_MESSAGE_BYTES:
                self.hang_up(str(replies.TOO_LARGE) if message.excess else "421 4.4.2 Timed out")
                raise ConnectionResetError
            self._reset_timeout(min(left, self._timeout_duration))
            if not (received := await self._reader.read(PIECE_BYTES)):
                raise ConnectionResetError
            message.add(data.feed(received))
        self._in_data = False
        unread(self._reader)[:0] = data.rest

    async def _answer(self, wire: bytes) -> None:
        """After this it is the client's turn again."""
        self._relaying = False
        self._reset_timeout()
        await self.push(wire)


def _as_sent(argument: str | None) -> bytes:
    return (argument or "").encode(errors="surrogateescape")
