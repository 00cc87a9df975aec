"""The log: standard error, one line an event."""

import logging
import os

from bayesmilter.config.daemon import Daemon
from bayesmilter.text import printable


class _Formatter(logging.Formatter):
    """A library or a traceback may quote a message, which must not forge a line of its own."""

    def format(self, record: logging.LogRecord) -> str:
        return "\n    ".join(printable(line, 4000) for line in super().format(record).split("\n"))


def start_logging(settings: Daemon) -> None:
    stamp = "" if "JOURNAL_STREAM" in os.environ else "%(asctime)s "  # journald adds its own
    # Each message is logged, and no line shows its thread, process or place in the source.
    logging.logThreads = logging.logProcesses = logging.logMultiprocessing = False
    logging._srcfile = None  # as the logging HOWTO advises
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(stamp + "%(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%S%z"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    set_level(settings)


def set_level(settings: Daemon) -> None:
    """Ours only: libraries log passwords and whole messages when they are verbose."""
    logging.getLogger("bayesmilter").setLevel(settings.log_level.upper())
