"""One worker's open connections: who is let in, how many, and how they end at shutdown."""

import asyncio
import logging
import os
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from ipaddress import ip_address
from typing import Protocol

from bayesmilter.config.settings import Settings
from bayesmilter.errors import ProtocolError
from bayesmilter.feedback.desk import FeedbackDesk
from bayesmilter.filter import Filter
from bayesmilter.listeners.single_reply import SingleReplies
from bayesmilter.text import printable

log = logging.getLogger(__name__)

_DRAIN_POLL_SECONDS = 0.02
_WATCH_SECONDS, _REPEAT_SECONDS = 1.0, 60.0


class Connection(Protocol):
    @property
    def busy(self) -> bool:
        """Says whether a message is in flight."""

    def hang_up(self) -> None: ...


class Connections:
    def __init__(self) -> None:
        self.draining = False
        self.single_replies = SingleReplies()
        self._open: set[Connection] = set()

    def admit(self, connection: Connection, peer: object, settings: Settings) -> str | None:
        """Returns None if it is let in, and must later be released; otherwise the reason."""
        if isinstance(peer, tuple) and not _is_allowed(peer[0], settings):
            refusal = f"{peer[0]} is not in access.networks"
        elif peer is None:
            return "connection lost"
        elif len(self._open) >= settings.limits.connections:
            refusal = "too many connections (limits.connections)"
        else:
            self._open.add(connection)
            return None
        log.warning("connection refused: %s", refusal)
        return refusal

    def release(self, connection: Connection) -> None:
        self._open.discard(connection)

    async def drain(self, seconds: float) -> None:
        self.draining = True
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while self._open:
                    for connection in [each for each in self._open if not each.busy]:
                        connection.hang_up()
                    await asyncio.sleep(_DRAIN_POLL_SECONDS)
        if self._open:
            log.warning("gave up on %d unfinished messages; their senders retry", len(self._open))
            for connection in list(self._open):
                connection.hang_up()
            await asyncio.sleep(_DRAIN_POLL_SECONDS)


class DescriptorWatch:
    """Out of descriptors, the event loop drops new clients and tells nobody. This logs it."""

    def __init__(self) -> None:
        self._quiet_until = 0.0

    def check(self) -> None:
        try:
            os.close(os.open(os.devnull, os.O_RDONLY))
        except OSError as error:
            if time.monotonic() >= self._quiet_until:
                self._quiet_until = time.monotonic() + _REPEAT_SECONDS
                log.error(
                    "out of file descriptors (%s), so new clients are dropped; raise the limit"
                    " (LimitNOFILE, ulimit -n) or lower limits.connections",
                    error.strerror,
                )

    def keep_checking(self) -> None:
        self.check()
        asyncio.get_running_loop().call_later(_WATCH_SECONDS, self.keep_checking)


class StreamConnection(ABC):
    """A milter or spamd client. Subclasses hold the conversation."""

    protocol: str

    def __init__(
        self,
        spam_filter: Filter,
        desk: FeedbackDesk,
        connections: Connections,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
    ) -> None:
        self._filter, self._desk, self._connections = spam_filter, desk, connections
        self._reader, self._writer = reader, writer
        self.busy = False

    async def run(self) -> None:
        peer = self._writer.get_extra_info("peername")
        try:
            write_through(self._writer.transport)
            if refusal := self._connections.admit(self, peer, self._filter.settings):
                self.refuse(refusal)
            else:
                await self.converse()
        except ProtocolError as error:
            log.warning("%s client dropped: %s", self.protocol, printable(str(error)))
        except TimeoutError:
            log.info("%s client timed out", self.protocol)
        except ConnectionError:
            log.debug("%s client went away", self.protocol)
        except Exception:
            log.exception("%s connection failed", self.protocol)
        finally:
            self._connections.release(self)
            self.hang_up()

    @abstractmethod
    async def converse(self) -> None: ...

    def refuse(self, reason: str) -> None:  # noqa: B027
        """Tells the client why, where the protocol has a way."""

    def hang_up(self) -> None:
        close(self._writer.transport)

    async def send(self, data: bytes) -> None:
        """Returns once the kernel has it all, so that hanging up afterwards loses nothing."""
        if self._writer.is_closing():
            raise ConnectionResetError
        self._writer.write(data)
        if self._writer.transport.get_write_buffer_size():
            async with asyncio.timeout(self._filter.settings.limits.idle_seconds):
                await self._writer.drain()


def write_through(transport: asyncio.WriteTransport) -> None:
    """From now on, the transport holds bytes back only when the peer is not reading."""
    if not transport.is_closing():
        transport.set_write_buffer_limits(0)


def close(transport: asyncio.WriteTransport) -> None:
    """A plain close would wait for ever on a peer that has stopped reading."""
    if transport.is_closing():
        return
    if transport.get_write_buffer_size():
        transport.abort()
    else:
        transport.close()


def _is_allowed(host: str, settings: Settings) -> bool:
    address = ip_address(host)
    return any(address in network for network in settings.access.networks)
