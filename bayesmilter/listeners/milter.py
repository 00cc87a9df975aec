"""The milter: gathers a message from the MTA's commands and answers with header changes.

A fault of ours at the end of a message is a tempfail. Any other closes the connection, which
leaves the message to the MTA's default action.
"""

import asyncio
import logging
from dataclasses import replace

from bayesmilter.errors import ProtocolError, StoreError
from bayesmilter.feedback.desk import FeedbackDesk
from bayesmilter.filter import Filter
from bayesmilter.judging.decision import Action, unscored_edits
from bayesmilter.judging.pipeline import tags_ahead_of_delivery
from bayesmilter.listeners import milter_wire as wire
from bayesmilter.listeners import replies
from bayesmilter.listeners.checking import checked, committed
from bayesmilter.listeners.connections import StreamConnection
from bayesmilter.listeners.milter_wire import Command
from bayesmilter.listeners.smtp_wire import CRLF
from bayesmilter.listeners.spool import Spool
from bayesmilter.mail.envelope import Envelope
from bayesmilter.proof.seal import SEAL_HEADER
from bayesmilter.records.journal import Fate

log = logging.getLogger(__name__)

_READ_BYTES = 65_536
_PATH_BYTES = 4096
_LOOPBACK = ("127.0.0.1", "::1")


class _Message:
    def __init__(self, sender: bytes, spam_filter: Filter) -> None:
        self.sender = sender
        self.recipients: list[bytes] = []
        self.feedback: list[bytes] = []
        self.spool = Spool(spam_filter.settings.limits)
        self.copies = {
            name.lower().encode(): 0 for name in unscored_edits(spam_filter.settings).remove
        }
        self.subject: bytes | None = None
        self._in_body = False

    def add_header(self, name: bytes, space: bytes, value: bytes) -> None:
        key = name.rstrip(b" \t").lower()
        if key in self.copies:
            self.copies[key] += 1
        elif key == b"subject" and self.subject is None:
            self.subject = value
        self._add(name + b":" + space + value.replace(CRLF, b"\n").replace(b"\n", CRLF) + CRLF)

    def add_body(self, data: bytes) -> None:
        self._add(data if self._in_body else CRLF + data)
        self._in_body = True

    def _add(self, data: bytes) -> None:
        self.spool.add(data, only_to_scan=not self.feedback)  # the MTA keeps the message itself


class MilterSession:
    """One MTA connection's state. It touches no socket: commands in, frames out."""

    def __init__(self, spam_filter: Filter, desk: FeedbackDesk) -> None:
        self._filter, self._desk = spam_filter, desk
        self._steps: wire.Steps | None = None
        self._unanswered: frozenset[bytes] = frozenset()
        self._space = b""  # what the MTA took from between a header's colon and its value
        self._client_address = self._login = self._queue_id = ""
        self._message: _Message | None = None

    @property
    def in_message(self) -> bool:
        return self._message is not None

    async def handle(self, command: bytes, payload: bytes) -> bytes:
        if command == Command.NEGOTIATE:
            self._steps, answer = wire.negotiate(payload)
            self._unanswered = wire.unanswered(self._steps)
            self._space = b"" if wire.Steps.LEADING_SPACE in self._steps else b" "
            return answer
        if self._steps is None:
            raise ProtocolError(f"command {command!r} before negotiation")
        match command:
            case Command.HEADER:
                name, _, value = payload.removesuffix(b"\0").partition(b"\0")
                self._current().add_header(name, self._space, value.replace(b"\0", b""))
            case Command.MACROS:
                self._note_macros(payload)
                return b""
            case Command.BODY | Command.END_OF_HEADER:
                self._current().add_body(payload)
            case Command.CONNECT:
                self._client_address = wire.client_address(payload)
            case Command.MAIL:
                if self._message:
                    self._message.spool.close()
                self._message = _Message(wire.strings(payload)[0], self._filter)
            case Command.RECIPIENT:
                return self._add_recipient(wire.strings(payload)[0])
            case Command.END_OF_MESSAGE:
                self._current().add_body(payload)
                return await self._finish(self._current(), self._steps)
            case Command.NEXT_CLIENT:
                self._client_address = ""
                self.reset()
                return b""
            case Command.ABORT:
                self.reset()
                return b""
            case Command.HELO | Command.DATA | Command.UNKNOWN:
                pass
            case _:
                raise ProtocolError(f"unknown command {command!r}")
        return b"" if command in self._unanswered else wire.CONTINUE

    def reset(self) -> None:
        if self._message:
            self._message.spool.close()
        self._message, self._login, self._queue_id = None, "", ""

    def _current(self) -> _Message:
        if not self._message:
            raise ProtocolError("part of a message before its MAIL command")
        return self._message

    def _note_macros(self, payload: bytes) -> None:
        macros = wire.macros(payload)
        # These come before each MAIL, and only then name the login.
        if payload.startswith(Command.MAIL):
            self.reset()
            self._login = macros.get(b"auth_authen", b"").decode(errors="replace")
        self._queue_id = macros.get(b"i", b"").decode(errors="replace") or self._queue_id

    def _add_recipient(self, path: bytes) -> bytes:
        message, most = self._current(), self._filter.settings.limits.recipients
        if len(path) > _PATH_BYTES:
            raise ProtocolError(f"a recipient of {len(path)} bytes")
        if len(message.recipients) + len(message.feedback) >= most:
            return wire.refuse(replies.TOO_MANY_RECIPIENTS)
        is_feedback = self._desk.is_feedback_address(_address(path))
        (message.feedback if is_feedback else message.recipients).append(path)
        return wire.CONTINUE

    async def _finish(self, message: _Message, steps: wire.Steps) -> bytes:
        try:
            return await self._decide(message, steps)
        except StoreError as error:
            log.warning("report deferred: %s", error)
        except Exception:
            log.exception("milter message deferred")
        finally:
            self.reset()
        return wire.refuse(replies.LOCAL_PROBLEM)

    async def _decide(self, message: _Message, steps: wire.Steps) -> bytes:
        if message.spool.excess:
            log.warning("refused a message of %d bytes (limits.message_bytes)", message.spool.size)
            return wire.refuse(replies.TOO_LARGE)
        envelope = Envelope(
            "milter",
            _address(message.sender),
            tuple(map(_address, message.recipients)),
            self._queue_id,
            self._client_address,
            self._login,
        )
        if message.feedback:
            report = replace(envelope, recipients=tuple(map(_address, message.feedback)))
            await committed(lambda: self._desk.receive(report, message.spool.whole()))
            if not message.recipients:
                return wire.DISCARD
        answer = b"".join(map(wire.delete_recipient, message.feedback))
        settings = self._filter.settings
        is_scored = self._login or settings.milter.score_incoming
        if not is_scored and self._client_address in _LOOPBACK:  # It may be back from a filter.
            del message.copies[SEAL_HEADER.lower().encode()]
        if not (is_scored or tags_ahead_of_delivery(envelope, settings)):
            edits = unscored_edits(settings)
        else:
            decision = (await checked(self._filter, envelope, message.spool)).for_all
            refusal = replies.refusal(decision)
            if refusal or decision.action is Action.QUARANTINE:
                fate = replies.fate_of(refusal) if refusal else Fate.QUARANTINED
                for recipient in envelope.recipients:
                    self._filter.note_fate(decision, recipient, fate)
            if refusal:
                return wire.refuse(refusal)
            if decision.action is Action.QUARANTINE:
                answer += wire.quarantine(f"spam, id={decision.id}")
            edits = decision.edits
        changes = wire.header_changes(edits, message.copies, message.subject, steps)
        return changes + answer + wire.ACCEPT


class MilterConnection(StreamConnection):
    protocol = "milter"

    async def converse(self) -> None:
        session = MilterSession(self._filter, self._desk)
        try:
            await self._serve(session)
        finally:
            session.reset()

    async def _serve(self, session: MilterSession) -> None:
        buffer, now = bytearray(), asyncio.get_running_loop().time
        deadline = now() + self._filter.settings.limits.idle_seconds
        while self.busy or not self._connections.draining:
            limits = self._filter.settings.limits
            async with asyncio.timeout_at(deadline):
                received = await self._reader.read(_READ_BYTES)
            if not received:
                return
            buffer += received
            while taken := wire.take_frame(buffer, limits.milter_frame_bytes):
                command, payload = taken
                if command == Command.QUIT:
                    return
                if answer := await session.handle(command, payload):
                    await self.send(answer)
                # Postfix is silent for as long as its own client takes to send the message,
                # so within one only the total time counts.
                if not (self.busy and session.in_message):
                    self.busy = session.in_message
                    deadline = now() + (
                        limits.message_seconds if self.busy else limits.idle_seconds
                    )
            await asyncio.sleep(0)  # read() does not yield while it has more


def _address(path: bytes) -> str:
    return path.strip().removeprefix(b"<").removesuffix(b">").decode(errors="replace")
