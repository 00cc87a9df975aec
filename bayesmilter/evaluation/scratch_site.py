"""The daemon's own code on a scratch store, with a clock that runs a day at a time."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from tempfile import TemporaryDirectory

from bayesmilter.bayes.verdict import Label, Verdict
from bayesmilter.config.settings import Settings
from bayesmilter.evaluation.samples import Sample
from bayesmilter.filter import Filter
from bayesmilter.mail.envelope import Envelope
from bayesmilter.store.acquaintances import CachedAcquaintances
from bayesmilter.store.database import Database
from bayesmilter.store.journal_writer import JournalWriter
from bayesmilter.store.models import CachedModel
from bayesmilter.store.scan import Scan, new_id
from bayesmilter.teacher import Teacher
from bayesmilter.times import DAY
from bayesmilter.upkeep import Upkeep

_ROUTE = "replay"
_MOST_UNWRITTEN = 1000  # scans


class ScratchSite:
    def __init__(self, database: Database, settings: Settings, start: Iterable[Sample]) -> None:
        self._now = time.time()
        self._journal = JournalWriter(database, settings.journal)
        self._unwritten = 0
        self._model = CachedModel(database, settings.tokenizer.features)
        self._filter = Filter(settings, database, self._model, self._record, CachedAcquaintances())
        self._teacher = Teacher(database, settings, lambda: self._now)
        self._upkeep = Upkeep(database, settings)
        self._teacher.train(((x.label, x.raw) for x in start if x.label), "admin", bulk=True)
        self._model.refresh()

    def deliver(self, user: str, raw: bytes) -> Verdict:
        verdict = self._filter.pipeline.check(Envelope(_ROUTE, recipients=(user,)), raw).verdict
        return replace(verdict, clues=())

    def report(self, user: str, raw: bytes, label: Label) -> None:
        self._write_journal()
        self._teacher.correct(raw, label, user, _ROUTE, user)

    def end_day(self) -> None:
        self._write_journal()
        self._now += DAY
        self._upkeep.do_all(self._now)
        self._model.refresh()

    def _record(self, scan: Scan) -> None:
        self._now += 0.001  # ids sort by it
        scan.id, scan.time = new_id(self._now), self._now
        self._journal.record(scan)
        self._unwritten += 1
        if self._unwritten >= _MOST_UNWRITTEN:
            self._write_journal()

    def _write_journal(self) -> None:
        self._journal.flush()
        self._unwritten = 0


@contextmanager
def scratch_site(settings: Settings, start: Iterable[Sample]) -> Iterator[ScratchSite]:
    """Trained on `start`. The configured store is never opened."""
    with (
        TemporaryDirectory(prefix="bayesmilter-replay-") as folder,
        Database(f"sqlite:///{folder}/store.db") as database,
    ):
        yield ScratchSite(database, settings, start)
