"""The daemon's own code on a scratch store, with a clock that runs a day at a time."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from tempfile import TemporaryDirectory

from bayesmilter.bayes.verdict import Label, Verdict
from bayesmilter.config.dkim import Dkim
from bayesmilter.config.settings import Settings
from bayesmilter.evaluation.samples import Sample
from bayesmilter.filter import Filter
from bayesmilter.mail.envelope import Envelope
from bayesmilter.times import DAY

_ROUTE = "replay"
_MOST_UNWRITTEN = 1000  # scans


class ScratchSite:
    def __init__(self, settings: Settings, start: Iterable[Sample]) -> None:
        self._now, self._unwritten = time.time(), 0
        self.filter = Filter(settings, clock=lambda: self._now).from_memory()
        self.filter.train(((x.label, x.raw) for x in start if x.label), reporter="admin", bulk=True)
        self.filter.refresh()

    def deliver(self, user: str, raw: bytes) -> Verdict:
        self._now += 0.001  # Ids sort by it.
        verdict = self.filter.check(Envelope(_ROUTE, recipients=(user,)), raw).verdict
        self._unwritten += 1
        if self._unwritten >= _MOST_UNWRITTEN:
            self._write_journal()
        return replace(verdict, clues=())

    def report(self, user: str, raw: bytes, label: Label) -> None:
        self._write_journal()
        self.filter.learn(raw, label, user, route=_ROUTE)

    def end_day(self) -> None:
        self._write_journal()
        self._now += DAY
        self.filter.maintain()
        self.filter.refresh()

    def _write_journal(self) -> None:
        self.filter.flush_journal()
        self._unwritten = 0


@contextmanager
def scratch_site(settings: Settings, start: Iterable[Sample]) -> Iterator[ScratchSite]:
    """Trained on `start`. The configured store is never opened, and no name server is asked."""
    with TemporaryDirectory(prefix="bayesmilter-replay-") as folder:
        scratch = settings.model_copy(
            update={"database": f"sqlite:///{folder}/store.db", "dkim": Dkim(resolver="off")}
        )
        site = ScratchSite(scratch, start)
        with site.filter:
            yield site
