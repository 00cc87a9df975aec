"""A deadline that moves several times in every transaction, and is hardly ever reached."""

import asyncio
from collections.abc import Callable


class Deadline:
    """One timer, which looks at the deadline when it fires. A new one each time costs more."""

    def __init__(self, expired: Callable[[], None]) -> None:
        self._expired: Callable[[], None] | None = expired
        self._loop = asyncio.get_running_loop()
        self._due: float | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._timer_due = 0.0

    def set(self, seconds: float) -> None:
        self._due = self._loop.time() + seconds
        if self._expired and (not self._timer or self._due < self._timer_due):
            self._start_timer(self._due)

    def clear(self) -> None:
        self._due = None

    def cancel(self) -> None:
        """It is for good, and lets go of its owner, which need not wait to be collected."""
        if self._timer:
            self._timer.cancel()
        self._timer = self._due = self._expired = None

    def _start_timer(self, due: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer, self._timer_due = self._loop.call_at(due, self._look), due

    def _look(self) -> None:
        self._timer = None
        if self._due is None or self._expired is None:
            return
        if self._due > self._timer_due:
            self._start_timer(self._due)
        else:
            self._due = None
            self._expired()
