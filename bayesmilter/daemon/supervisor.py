"""Binds the sockets, then keeps the workers and the steward running on them.

It has no threads and no open store, so forking is safe. While a dead worker is being replaced,
clients wait in the listen queue.
"""

import logging
import multiprocessing
import os
import shutil
import signal
import socket
import tempfile
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path

from bayesmilter import __version__
from bayesmilter.config.settings import Settings
from bayesmilter.daemon.badge import wear_badge
from bayesmilter.daemon.checks import all_endpoints, check_reload, check_settings
from bayesmilter.daemon.child import Child
from bayesmilter.daemon.descriptors import fit_to_descriptors
from bayesmilter.daemon.logs import set_level, start_logging
from bayesmilter.daemon.steward import keep_house
from bayesmilter.daemon.systemd import notify
from bayesmilter.daemon.worker import LAST_FLUSH_SECONDS, work
from bayesmilter.errors import BayesmilterError, StoreError, WrongStore
from bayesmilter.filter import Filter
from bayesmilter.listeners.serving import DRAIN_SECONDS
from bayesmilter.listeners.sockets import bind

log = logging.getLogger(__name__)

_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 5.0
_HEALTHY_SECONDS = 10  # a process that lived this long resets the back-off
_PROBE_LOCK_SECONDS = 2


@dataclass(slots=True)
class _Post:
    """A job, and the process that holds it for now."""

    name: str
    main: Callable[[Mapping[str, socket.socket], Child], Awaitable[None]]
    sockets: dict[str, socket.socket]
    holder: tuple[BaseProcess, Connection] | None = None
    was_ready: bool = False
    start_time: float = 0.0  # when it started or, if vacant, is due to
    pause: float = 0.0


class Supervisor:
    def __init__(self, load: Callable[[], Settings]) -> None:
        self._load, self._settings = load, load()
        self._posts: list[_Post] = []
        self._signals, self._signal_writer = socket.socketpair()

    def run(self) -> None:
        """Raises only before it has started. Returns after SIGTERM or SIGINT."""
        settings = self._settings
        check_settings(settings)
        self._catch_signals()
        endpoints = all_endpoints(settings)
        mail = {name: bind(endpoint, settings.access) for name, endpoint in endpoints.items()}
        admin = {"admin": mail.pop("admin")} if "admin" in mail else {}
        self._badge = wear_badge(settings)
        start_logging(settings.daemon)
        self._settings = fit_to_descriptors(settings)
        _probe_store(settings)
        shared = _shared_folder()
        job = partial(work, shared_folder=shared)
        workers = (settings.daemon.workers or _cores()) if mail else 0
        self._posts = [_Post(f"worker {n + 1}", job, mail) for n in range(workers)]
        self._posts.append(_Post("steward", keep_house, admin))
        listening = " ".join(f"{name}={endpoint}" for name, endpoint in endpoints.items())
        try:
            self._supervise(f"bayesmilter {__version__} is ready: {listening} workers={workers}")
        finally:
            self._stop()
            if shared:
                shutil.rmtree(shared, ignore_errors=True)

    def _catch_signals(self) -> None:
        self._signal_writer.setblocking(False)
        signal.set_wakeup_fd(self._signal_writer.fileno())
        for number in _SIGNALS:
            signal.signal(number, lambda number, frame: None)

    def _supervise(self, announcement: str) -> None:
        while True:
            for post in self._posts:
                if not post.holder and post.start_time <= time.monotonic():
                    self._start(post)
            lines = {post.holder[1]: post for post in self._posts if post.holder}
            has_vacancy = len(lines) < len(self._posts)
            readable = wait([self._signals, *lines], _FIRST_PAUSE if has_vacancy else None)
            if self._signals in readable:
                if set(self._signals.recv(4096)) != {signal.SIGHUP}:
                    return
                self._reload()
            for line, post in lines.items():
                if line in readable:
                    self._hear(post, line)
            if announcement and all(post.was_ready for post in self._posts):
                log.info(announcement)
                notify("READY=1")
                announcement = ""

    def _start(self, post: _Post) -> None:
        ours, theirs = multiprocessing.Pipe()
        fork = multiprocessing.get_context("fork")
        process = fork.Process(target=self._become, args=(post, theirs))
        post.holder, post.start_time = (process, ours), time.monotonic()
        signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)  # until the child has its own handlers
        try:
            process.start()
        except OSError as error:
            self._vacate(post, f"could not start ({error.strerror})")
        finally:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, _SIGNALS)
            theirs.close()

    def _become(self, post: _Post, line: Connection) -> None:
        """It runs in the child. An inherited line would hide the supervisor's death."""
        signal.set_wakeup_fd(-1)
        self._badge.close()
        for other in self._posts:
            if other.holder:
                other.holder[1].close()
            for sock in other.sockets.values() if other.sockets is not post.sockets else ():
                sock.close()
        Child(line, self._settings).run(partial(post.main, post.sockets))

    def _hear(self, post: _Post, line: Connection) -> None:
        try:
            line.recv()
            post.was_ready = True
        except (EOFError, OSError):
            assert post.holder
            process = post.holder[0]
            process.join()
            self._vacate(post, f"(pid {process.pid}) ended with status {process.exitcode}")

    def _vacate(self, post: _Post, what_happened: str) -> None:
        assert post.holder
        post.holder[1].close()
        now = time.monotonic()
        longer = 2 * post.pause if now - post.start_time < _HEALTHY_SECONDS else 0
        post.pause = min(max(longer, _FIRST_PAUSE), _LONGEST_PAUSE)
        post.holder, post.start_time = None, now + post.pause
        log.error("%s %s; replacing it in %.1f s", post.name, what_happened, post.pause)

    def _reload(self) -> None:
        try:
            settings = self._load()
            check_reload(self._settings, settings)
        except Exception as error:
            is_a_bug = not isinstance(error, BayesmilterError)
            log.error("not reloaded, the old settings stay in force: %s", error, exc_info=is_a_bug)
            return
        self._badge.close()
        self._badge = wear_badge(settings)
        self._settings = settings = fit_to_descriptors(settings)
        for post in self._posts:
            if post.holder:
                with suppress(OSError):  # it has just died, and its successor gets these
                    post.holder[1].send(settings)
        log.info("settings reloaded")
        set_level(settings.daemon)

    def _stop(self) -> None:
        notify("STOPPING=1")
        holders = [post.holder for post in self._posts if post.holder]
        for post in self._posts:
            for sock in post.sockets.values():
                sock.close()
        for _, line in holders:
            line.close()
        deadline = time.monotonic() + DRAIN_SECONDS + LAST_FLUSH_SECONDS + 1
        for process, _ in holders:
            process.join(max(deadline - time.monotonic(), 0))
            process.kill()
            process.join()
        with Filter(self._settings, lock_seconds=_PROBE_LOCK_SECONDS) as spam_filter:
            spam_filter.empty_log()
        log.info("stopped")


def _shared_folder() -> Path | None:
    """Where the workers keep their one snapshot of the models. Only our user can enter it."""
    try:
        return Path(tempfile.mkdtemp(prefix="bayesmilter-models-"))
    except OSError as error:
        log.warning("each worker keeps its own copy of the counts: %s", error)
        return None


def _probe_store(settings: Settings) -> None:
    """Creates or upgrades it once for all the processes. Only the wrong store stops the start."""
    try:
        with Filter(settings, lock_seconds=_PROBE_LOCK_SECONDS) as spam_filter:
            spam_filter.require_store()
    except WrongStore:
        raise
    except StoreError as error:
        log.error("starting without the store, so mail is not scored until it is back: %s", error)


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
