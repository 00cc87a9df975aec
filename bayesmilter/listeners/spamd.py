"""SpamAssassin's spamd protocol: one request a connection. A fault of ours is EX_TEMPFAIL."""

import asyncio
import logging
import re
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial

from bayesmilter.errors import StoreError
from bayesmilter.judging.decision import Action, Decision
from bayesmilter.listeners import spamd_wire as wire
from bayesmilter.listeners.checking import checked, committed
from bayesmilter.listeners.connections import StreamConnection
from bayesmilter.listeners.spamd_wire import Request, SpamdError
from bayesmilter.listeners.spool import PIECE_BYTES, Spool
from bayesmilter.mail import splice
from bayesmilter.mail.envelope import Envelope

log = logging.getLogger(__name__)

_LINGER_SECONDS = 2
_BLANK_LINE = re.compile(rb"\n\r?\n")


class SpamdConnection(StreamConnection):
    protocol = "spamd"

    def refuse(self, reason: str) -> None:
        self._writer.write(SpamdError(reason, wire.EX_TEMPFAIL).wire)

    async def converse(self) -> None:
        try:
            with closing(Spool(self._filter.settings.limits)) as message:
                if request := await self._receive(message):
                    await self._answer(request, message)
        except SpamdError as error:
            await self._fail(error)
            raise
        except (ConnectionError, TimeoutError):
            raise
        except Exception:
            await self._fail(SpamdError("local problem", wire.EX_TEMPFAIL))
            raise

    async def _receive(self, message: Spool) -> Request | None:
        limits, buffer = self._filter.settings.limits, bytearray()
        async with asyncio.timeout(limits.message_seconds):
            while not (request := wire.take_request(buffer)):
                if not (received := await self._read()):
                    if buffer:
                        raise SpamdError("the request ended within its headers")
                    return None
                buffer += received
                self.busy = True
            if request.verb in ("PING", "SKIP"):
                return request
            body = wire.BodyReader(request, limits.message_bytes)
            only_to_scan = request.verb not in ("PROCESS", "HEADERS", "TELL")
            received = bytes(buffer)
            while True:
                for piece in body.feed(received):
                    message.add(piece, only_to_scan=only_to_scan)
                    await asyncio.sleep(0)
                if body.complete or not (received := await self._read()):
                    body.finish()
                    return request

    async def _read(self) -> bytes:
        async with asyncio.timeout(self._filter.settings.limits.idle_seconds):
            return await self._reader.read(PIECE_BYTES)

    async def _answer(self, request: Request, message: Spool) -> None:
        if request.verb == "PING":
            await self.send(wire.PONG)
        elif request.verb == "TELL":
            await self.send(wire.tell_response(await self._tell(request, message)))
        elif request.verb != "SKIP":
            await self._score(request, message)

    async def _tell(self, request: Request, message: Spool) -> bytes:
        if not self._filter.settings.spamd.allow_tell:
            raise SpamdError("TELL needs spamd.allow_tell", wire.EX_UNAVAILABLE)
        if not (lesson := request.lesson()):
            return b""
        label, confirmation = lesson
        start, reporter = len(_mbox_line(message)), request.user or "spamd"
        try:
            changed = await committed(
                lambda: self._desk.tell(message.whole()[start:], label, reporter)
            )
        except StoreError as error:
            log.warning("lesson deferred: %s", error)
            raise SpamdError("the store is unavailable", wire.EX_TEMPFAIL) from None
        return confirmation if changed else b""

    async def _score(self, request: Request, message: Spool) -> None:
        recipients, mbox_line = (request.user,) if request.user else (), _mbox_line(message)
        is_from_exim = (request.verb, request.minor_version) == ("REPORT", 2) and bool(mbox_line)
        envelope = Envelope("spamd", recipients=recipients, is_from_exim=is_from_exim)
        decision = (await checked(self._filter, envelope, message, len(mbox_line))).for_all
        if decision.action is Action.DEFER:
            raise SpamdError("the message could not be scored", wire.EX_TEMPFAIL)
        if request.verb == "PROCESS":
            await self._send_edited(request, decision, message)
        elif request.verb == "HEADERS":
            # The client puts back what followed the first blank line of its own copy.
            with closing(Spool(self._filter.settings.limits)) as header:
                for piece in _through_blank_line(message.pieces()):
                    header.add(piece)
                    await asyncio.sleep(0)
                await self._send_edited(request, decision, header)
        else:
            text = wire.summary(request, decision)
            await self.send(wire.response_head(request, decision, len(text)) + text)

    async def _send_edited(self, request: Request, decision: Decision, message: Spool) -> None:
        mbox_line = _mbox_line(message)
        newline = splice.line_end(next(message.pieces(len(mbox_line)), b""))
        pieces = partial(message.edited, decision.edits, newline, len(mbox_line))
        length = len(mbox_line)
        for piece in pieces():  # twice over, as the length comes first
            length += len(piece)
            await asyncio.sleep(0)
        before = wire.response_head(request, decision, length) + mbox_line
        for piece in pieces():
            await self.send(before + piece)
            before = b""
            await asyncio.sleep(0)

    async def _fail(self, error: SpamdError) -> None:
        """Closing on unread bytes resets the connection, and the client would miss the reason."""
        with suppress(OSError):
            await self.send(error.wire)
            self._writer.write_eof()
            async with asyncio.timeout(_LINGER_SECONDS):
                while await self._reader.read(PIECE_BYTES):
                    pass


def _mbox_line(message: Spool) -> bytes:
    """Exim and procmail send the message as it would stand in an mbox."""
    return splice.mbox_line(next(message.pieces(), b""))


def _through_blank_line(pieces: Iterator[bytes]) -> Iterator[bytes]:
    before = b""
    for piece in pieces:
        if blank := _BLANK_LINE.search(before + piece):
            yield piece[: blank.end() - len(before)]
            return
        yield piece
        before = (before + piece)[-2:]
