"""Work on the store that repeats in a thread, so that a slow or absent store delays no mail."""

import logging
import threading
from collections.abc import Callable

from bayesmilter.errors import BayesmilterError

log = logging.getLogger(__name__)


class Chore:
    def __init__(self, name: str, work: Callable[[], object], pause: Callable[[], float]) -> None:
        """`pause` gives the seconds between two rounds, which a reload may change."""
        self.tried = threading.Event()
        self._name, self._work, self._pause = name, work, pause
        self._stopping = threading.Event()
        self._problem = ""
        self._thread = threading.Thread(target=self._repeat, name=name, daemon=True)
        self._thread.start()

    def finish(self, seconds: float) -> None:
        """Does one last round, and gives up on it after `seconds`."""
        self._stopping.set()
        self._thread.join(seconds)

    def _repeat(self) -> None:
        self._try()
        self.tried.set()
        while not self._stopping.wait(self._pause()):
            self._try()
        self._try()

    def _try(self) -> None:
        """A problem is logged when it starts and when it ends, not at every round."""
        problem = ""
        try:
            self._work()
        except Exception as error:
            problem = str(error) or type(error).__name__
            if problem != self._problem:
                is_a_bug = not isinstance(error, BayesmilterError)
                log.error("%s failed: %s", self._name, problem, exc_info=is_a_bug)
        if self._problem and not problem:
            log.warning("%s works again", self._name)
        self._problem = problem
