"""A supervised process's end of its line to the supervisor."""

import asyncio
import logging
import os
import signal
from collections.abc import Awaitable, Callable
from multiprocessing.connection import Connection
from typing import NoReturn

import uvloop

from bayesmilter.config.settings import Settings
from bayesmilter.daemon.logs import set_level

log = logging.getLogger(__name__)


class Child:
    """New settings come down the line. When it closes, even by the supervisor's death, we stop."""

    def __init__(self, line: Connection, settings: Settings) -> None:
        self.settings = settings
        self.on_reload: Callable[[Settings], None] = lambda settings: None
        self._line = line
        self._stopping = asyncio.Event()

    def run(self, main: Callable[["Child"], Awaitable[None]]) -> NoReturn:
        # Each message is logged, and no line shows where, or in which thread, that was done.
        logging._srcfile = None
        logging.logThreads = logging.logProcesses = logging.logMultiprocessing = False
        uvloop.run(self._run(main))
        raise AssertionError

    async def until_stopped(self) -> None:
        """Call once serving."""
        if not self._stopping.is_set():
            self._line.send("ready")
        await self._stopping.wait()

    async def _run(self, main: Callable[["Child"], Awaitable[None]]) -> None:
        loop, code = asyncio.get_running_loop(), 1
        loop.add_signal_handler(signal.SIGTERM, self._stopping.set)
        loop.add_reader(self._line.fileno(), self._listen)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        try:
            await main(self)
            code = 0
        except Exception:
            log.exception("process %d failed", os.getpid())
        finally:
            os._exit(code)  # an orderly exit would wait for threads that a hung store holds

    def _listen(self) -> None:
        try:
            self.settings = self._line.recv()
        except (EOFError, OSError):
            asyncio.get_running_loop().remove_reader(self._line.fileno())
            self._stopping.set()
        else:
            set_level(self.settings.daemon)
            self.on_reload(self.settings)
