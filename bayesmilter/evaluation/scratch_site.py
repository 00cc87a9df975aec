"""The daemon's own code on a scratch store, with a clock that runs a day at a time."""

import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from tempfile import TemporaryDirectory

from xxhash import xxh3_64_hexdigest

from bayesmilter.bayes.threshold import UNFITTED
from bayesmilter.bayes.verdict import Label, Verdict
from bayesmilter.config.dkim import Dkim
from bayesmilter.config.settings import Settings
from bayesmilter.digest.choice import MOST_LINES
from bayesmilter.evaluation.samples import Sample
from bayesmilter.filter import Filter
from bayesmilter.mail.envelope import Envelope
from bayesmilter.mail.marks import Mark
from bayesmilter.records.tending import SentDigest
from bayesmilter.site_training.folders import Folder, Listed
from bayesmilter.site_training.learning import carry_out
from bayesmilter.site_training.plan import Planner
from bayesmilter.times import DAY

_ROUTE = "replay"
_MOST_UNWRITTEN = 1000  # scans


class _Folder(Folder):
    def __init__(self, user: str, name: str) -> None:
        super().__init__(user, name)
        self.mail: dict[str, tuple[Listed, bytes]] = {}

    def listing(self) -> Iterator[Listed]:
        return (listed for listed, _ in self.mail.values())

    def read(self, keys: Collection[str]) -> Iterator[tuple[str, bytes]]:
        return ((key, self.mail[key][1]) for key in keys)


class ScratchSite:
    def __init__(self, settings: Settings, start: Iterable[Sample]) -> None:
        self._now, self._unwritten = time.time(), 0
        self._folders: dict[str, tuple[_Folder, _Folder]] = {}  # Each user has an inbox and Junk.
        self.digests: list[list[str]] = []  # Each has the identities of the mail that it listed.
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

    def file(self, user: str, raw: bytes, in_junk: bool, is_read: bool) -> None:
        folders = self._folders.setdefault(user, (_Folder(user, ""), _Folder(user, "Junk")))
        listed = Listed(xxh3_64_hexdigest(raw), self._now, Mark.READ if is_read else Mark.NONE)
        folders[not in_junk].mail.pop(listed.key, None)
        folders[in_junk].mail[listed.key] = listed, raw

    def send_digests(self) -> None:
        """Nobody answers them, so they change no other figure."""
        self._write_journal()
        for draft in self.filter.digests.drafts(self._now):
            if listed := draft.entries[:MOST_LINES]:
                ids = [entry.id for entry in listed]
                sent = SentDigest(str(len(self.digests)), draft.user, self._now, ids, ())
                self.filter.digests.begin(sent, host="")
                self.digests.append([entry.identity for entry in listed])

    def end_day(self) -> None:
        self._write_journal()
        self._now += DAY
        if self._folders and self.filter.settings.training.ordinary_mail:
            planner = Planner(self.filter.settings, self.filter, on_skip=lambda skipped: None)
            planner.make(chain.from_iterable(self._folders.values()))
            carry_out(planner, self.filter)
        self.filter.maintain()
        self.filter.refresh()

    def fitted_threshold(self) -> float:
        return self.filter.threshold().fitted or UNFITTED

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
