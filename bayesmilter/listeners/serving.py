"""The mail listeners as the daemon sees them: which are on, and how to start and stop them."""

import asyncio
import logging
import socket
import ssl
import sys
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any

from bayesmilter.config.section import Endpoint
from bayesmilter.config.settings import Settings
from bayesmilter.errors import ConfigError
from bayesmilter.feedback.desk import FeedbackDesk
from bayesmilter.filter import Filter
from bayesmilter.listeners.connections import Connections, DescriptorWatch, StreamConnection
from bayesmilter.listeners.milter import MilterConnection
from bayesmilter.listeners.smtp import SmtpConnection
from bayesmilter.listeners.sockets import BACKLOG, reaches
from bayesmilter.listeners.spamd import SpamdConnection
from bayesmilter.listeners.tls import relay_context, server_context

log = logging.getLogger(__name__)

DRAIN_SECONDS = 30.0
# The workers share a Unix socket, so the first one to stop must not remove its file.
_KEEP_SOCKET_FILE: dict[str, Any] = {"cleanup_socket": False} if sys.version_info >= (3, 13) else {}


def endpoints(settings: Settings) -> dict[str, Endpoint]:
    listeners = {
        "smtp": settings.smtp.listen,
        "milter": settings.milter.listen,
        "spamd": settings.spamd.listen,
    }
    return {name: endpoint for name, endpoint in listeners.items() if endpoint}


def check_listeners(settings: Settings) -> None:
    """Raises ConfigError for settings that are well formed and cannot work."""
    if not settings.smtp.listen:
        return
    for name, endpoint in endpoints(settings).items():
        if reaches(settings.relay.address, endpoint):
            raise ConfigError(
                f"relay.address {settings.relay.address} is our own {name}.listen: mail would loop"
            )
    _tls_contexts(settings)


class Listeners:
    def __init__(self, spam_filter: Filter, desk: FeedbackDesk) -> None:
        self._filter, self._desk = spam_filter, desk
        self._connections = Connections()
        self._servers: list[asyncio.AbstractServer] = []
        self._tls: tuple[ssl.SSLContext | None, ssl.SSLContext | None] = None, None
        self._tls_settings: Settings | None = None
        self._descriptors = DescriptorWatch()
        logging.getLogger("mail.log").setLevel(logging.ERROR)  # aiosmtpd logs every command

    async def start(self, name: str, sock: socket.socket) -> None:
        factories: dict[str, Callable[[], asyncio.BaseProtocol]] = {
            "smtp": self._smtp,
            "milter": partial(self._stream, MilterConnection),
            "spamd": partial(self._stream, SpamdConnection),
        }
        loop = asyncio.get_running_loop()
        serve: Callable[..., Coroutine[None, None, asyncio.AbstractServer]] = loop.create_server
        if sock.family == socket.AF_UNIX:
            serve = partial(loop.create_unix_server, **_KEEP_SOCKET_FILE)
        self._servers.append(await serve(factories[name], sock=sock, backlog=BACKLOG))
        if len(self._servers) == 1:
            self._descriptors.keep_checking()

    async def drain(self, seconds: float = DRAIN_SECONDS) -> None:
        """Stops accepting, closes idle connections, and gives messages in flight `seconds`."""
        for server in self._servers:
            server.close()
        await self._connections.drain(seconds)

    def _smtp(self) -> SmtpConnection:
        self._descriptors.check()
        settings = self._filter.settings
        if settings is not self._tls_settings:  # so a reload picks up a renewed certificate
            self._tls_settings = settings
            try:
                self._tls = _tls_contexts(settings)
            except ConfigError as error:
                log.error("keeping the earlier TLS files: %s", error)
        return SmtpConnection(self._filter, self._desk, self._connections, *self._tls)

    def _stream(self, kind: type[StreamConnection]) -> asyncio.StreamReaderProtocol:
        self._descriptors.check()

        async def connected(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            await kind(self._filter, self._desk, self._connections, reader, writer).run()

        return asyncio.StreamReaderProtocol(asyncio.StreamReader(), connected)


def _tls_contexts(settings: Settings) -> tuple[ssl.SSLContext | None, ssl.SSLContext | None]:
    return server_context(settings.smtp), relay_context(settings.relay)
