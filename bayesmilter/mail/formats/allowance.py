"""A bound on the time and memory that a library may spend on a stranger's file."""

import logging
import resource
import sys
import time
from collections.abc import Callable
from inspect import CO_GENERATOR
from types import FrameType

log = logging.getLogger(__name__)

MOST_FILE_BYTES = 8 << 20  # of one message's files together, as they are sent
_MOST_SECONDS = 0.15  # of CPU. An ordinary file takes a twentieth of this.
_MOST_KILOBYTES = 30_000
_CALLS_BETWEEN_CHECKS = 17


class _Spent(BaseException):
    """No Exception, so that a library which carries on past faults does not catch it."""


class Allowance:
    """The files of one message share it."""

    def __init__(self) -> None:
        self._seconds_left = _MOST_SECONDS
        self._bytes_left = MOST_FILE_BYTES
        self._is_first = True

    def admits(self, size: int) -> bool:
        if size > self._bytes_left or self._seconds_left <= 0:
            return False
        self._bytes_left -= size
        return True

    def admits_once(self) -> bool:
        """It admits work that is bounded by its input, but too slow to do twice for a message."""
        is_first, self._is_first = self._is_first, False
        return is_first

    def run(self, work: Callable[[], object]) -> None:
        """Ends `work` quietly on any fault, or once the allowance is spent.

        A profile function is the one way to stop Python code that works in any thread.
        """
        deadline, most_memory = time.thread_time() + self._seconds_left, _peak() + _MOST_KILOBYTES
        calls = 0

        def check(frame: FrameType, *_: object) -> None:
            nonlocal calls
            calls += 1
            # Python would ignore an exception in a generator that is being cleaned up.
            if calls % _CALLS_BETWEEN_CHECKS or frame.f_code.co_flags & CO_GENERATOR:
                return
            if time.thread_time() > deadline or _peak() > most_memory:
                raise _Spent

        try:
            sys.setprofile(check)
            try:
                work()
            finally:
                sys.setprofile(None)
        except _Spent:
            deadline = 0
        except Exception as error:
            log.debug("a file could not be read: %s", type(error).__name__)
        self._seconds_left = deadline - time.thread_time()


def _peak() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
