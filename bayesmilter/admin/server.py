"""The HTTP listener. It runs in a process that handles no mail, and asks the store for everything.

The console's own files, health and metrics are open; all that is under /api needs the token.
"""

import asyncio
import logging
import re
import socket
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler
from prometheus_client import Metric
from pydantic import TypeAdapter, ValidationError

from bayesmilter.admin import advice, guards
from bayesmilter.admin.api import OPERATIONS, PREFIX, Operation
from bayesmilter.admin.call import Call
from bayesmilter.admin.metrics import exposition, store_metrics
from bayesmilter.admin.openapi import describe_api
from bayesmilter.config.settings import Settings
from bayesmilter.errors import ConfigError, InputError, StoreError
from bayesmilter.filter import Filter
from bayesmilter.text import printable

log = logging.getLogger(__name__)

_STATIC = Path(__file__).parent / "static"
# Fixed here, as the system's table may lack one, and browsers then refuse the file.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_PROBE_SECONDS = 5  # within Prometheus's usual timeout, so that it hears of a hung store
_SLOW_SECONDS = 180
_IDLE_SECONDS = 75
_STOP_SECONDS = 3
T = TypeVar("T")


def check_admin(settings: Settings) -> None:
    if not settings.admin.listen:
        return
    token = guards.admin_token(settings)
    if not token:
        raise ConfigError(
            "the admin listener needs admin.token (or BAYESMILTER_ADMIN_TOKEN);"
            " `openssl rand -hex 24` makes one"
        )
    if not re.fullmatch(r"[ -~]{1,1000}", token):
        raise ConfigError("admin.token must be one line of at most 1,000 ASCII characters")


async def start_admin(sock: socket.socket, spam_filter: Filter) -> Callable[[], Awaitable[None]]:
    """Serves on a listening socket, and returns the function that stops it."""
    log.addFilter(_is_our_fault)
    runner = web.AppRunner(
        _Routes(spam_filter).application(),
        logger=log,
        access_log=None,
        keepalive_timeout=_IDLE_SECONDS,
        shutdown_timeout=_STOP_SECONDS,
    )
    await runner.setup()
    await web.SockSite(runner, sock).start()
    return runner.cleanup


def _is_our_fault(record: logging.LogRecord) -> bool:
    """aiohttp logs a malformed request with its text, which may hold the token."""
    error = record.exc_info[1] if record.exc_info else None
    return not isinstance(error, HttpProcessingError | web.RequestPayloadError)


class _Routes:
    def __init__(self, spam_filter: Filter) -> None:
        self._filter = spam_filter
        # Apart, so that requests without the token cannot crowd out those with it.
        self._api_threads, self._open_threads = StoreThreads(4), StoreThreads(2)
        self._slow_thread = StoreThreads(1)

    def application(self) -> web.Application:
        app = web.Application(middlewares=[guards.json_errors])
        app.on_response_prepare.append(guards.add_safe_headers)
        app.on_cleanup.append(self._close)
        app.router.add_get("/healthz", self._healthz)
        app.router.add_get("/readyz", self._readyz)
        app.router.add_get("/metrics", self._metrics)
        app.router.add_get(f"{PREFIX}/openapi.json", self._openapi)
        for operation in OPERATIONS:
            app.router.add_route(operation.method, PREFIX + operation.path, self._api(operation))
        for file in _STATIC.iterdir():
            if file.suffix in _TYPES:
                path = "/" if file.name == "index.html" else f"/static/{file.name}"
                app.router.add_get(path, _file(file))
        return app

    async def _close(self, app: web.Application) -> None:
        self._api_threads.close()
        self._open_threads.close()
        self._slow_thread.close()

    def _api(self, operation: Operation) -> Handler:
        query_type, answer_type = operation.query_type(), TypeAdapter(operation.answer_type())

        async def handle(request: web.Request) -> web.Response:
            settings = self._filter.settings
            guards.require_token(request, settings)
            given = [*request.query.items(), *request.match_info.items()]
            if len(dict(given)) < len(given):
                raise InputError("a parameter is given twice")
            try:
                query = query_type.model_validate(dict(given))
            except ValidationError as error:
                raise InputError(guards.describe_problems(error)) from None
            if request.body_exists and not operation.takes_message:
                raise InputError("this takes its parameters in the query string, and no body")
            body = await guards.read_body(request, settings.limits)
            call = Call(self._filter, body)
            work = partial(operation.handler, call, query)
            seconds = settings.admin.store_seconds
            headers = {"Bayesmilter-Command": quote(advice.command_line(settings))}
            try:
                if operation.is_slow:
                    answer = await self._slow_thread.run(work, max(seconds, _SLOW_SECONDS))
                else:
                    answer = await self._api_threads.run(work, seconds)
            except StoreError as error:
                problem = {"error": printable(str(error), 1000)}
                problem["advice"] = advice.without_the_store(settings)
                return web.json_response(problem, status=503, headers=headers)
            shown = answer_type.dump_python(answer, exclude_unset=True)
            return web.json_response(shown, headers=headers)

        return handle

    async def _openapi(self, request: web.Request) -> web.Response:
        guards.require_token(request, self._filter.settings)
        return web.json_response(describe_api())

    async def _healthz(self, request: web.Request) -> web.Response:
        return web.json_response({"status": "ok"})

    async def _readyz(self, request: web.Request) -> web.Response:
        probe = partial(self._filter.require_store, writable=True)
        try:
            await self._open_threads.run(probe, self._wait)
        except StoreError:  # its text names the store, which is not for everyone
            return guards.error_response(503, "the store is unusable; see the daemon's log")
        return web.json_response({"status": "ok"})

    async def _metrics(self, request: web.Request) -> web.Response:
        work = partial(store_metrics, self._filter)
        try:
            families: list[Metric] | None = await self._open_threads.run(work, self._wait)
        except StoreError:
            families = None
        content_type = "text/plain; version=0.0.4; charset=utf-8"
        return web.Response(body=exposition(families), headers={"Content-Type": content_type})

    @property
    def _wait(self) -> float:
        return min(self._filter.settings.admin.store_seconds, _PROBE_SECONDS)


def _file(path: Path) -> Handler:
    body = path.read_bytes()

    async def handle(request: web.Request) -> web.Response:
        return web.Response(body=body, content_type=_TYPES[path.suffix], charset="utf-8")

    return handle


class StoreThreads:
    """A fixed few threads keep store calls off the event loop, and give up on one that hangs."""

    def __init__(self, threads: int) -> None:
        self._pool = ThreadPoolExecutor(threads, "admin")

    async def run(self, work: Callable[[], T], seconds: float) -> T:
        """After a timeout, work that had started may still finish; the rest never starts."""
        try:
            return await asyncio.wait_for(asyncio.wrap_future(self._pool.submit(work)), seconds)
        except TimeoutError:
            raise StoreError(f"the store did not answer within {seconds:g} s") from None

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
