"""Where every report ends: in the ledger, or among the held reports. None is just dropped."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from bayesmilter.bayes.verdict import Label
from bayesmilter.config.feedback import Request
from bayesmilter.config.settings import Settings
from bayesmilter.errors import InputError
from bayesmilter.feedback import receipts
from bayesmilter.feedback.inline import NotJournalled, find_original
from bayesmilter.feedback.quotes import Quote
from bayesmilter.feedback.report import (
    FORWARDED,
    OverCap,
    Refused,
    Report,
    Route,
    Untrusted,
    Unusable,
    address_of,
)
from bayesmilter.feedback.trust import addressed_report, require_trusted
from bayesmilter.feedback.unwrap import unwrap
from bayesmilter.filter import Filter
from bayesmilter.mail.envelope import Envelope
from bayesmilter.mail.message import Message, parse
from bayesmilter.store.audit import count_reports
from bayesmilter.store.database import Database
from bayesmilter.store.held_reports import HeldReport, hold, release, require_held
from bayesmilter.store.journal import Entry
from bayesmilter.store.ledger import Outcome
from bayesmilter.teacher import Correction
from bayesmilter.text import printable
from bayesmilter.times import DAY

log = logging.getLogger(__name__)

_JOURNAL_LAG_SECONDS = 1.5  # by then every worker has written what it scanned
_NO_CHANGE = (Outcome.KNOWN, Outcome.UNKNOWN)


@dataclass(slots=True)
class Result:
    corrections: list[Correction] = field(default_factory=list)
    refusal: Refused | None = None  # why the report, or the rest of it, is held
    is_news: bool = False  # a label changed, or the report was not held before


class FeedbackDesk:
    """Safe to call from threads. A call returns after its commit, or raises StoreError."""

    def __init__(
        self,
        database: Database,
        settings: Callable[[], Settings],
        flush_journal: Callable[[], None] = lambda: None,
    ) -> None:
        self._database, self._settings, self._flush_journal = database, settings, flush_journal
        self._counting = threading.Lock()  # or reports in parallel would all pass the cap

    def is_feedback_address(self, address: str) -> bool:
        return address.lower() in self._settings().feedback.addresses

    def receive(self, envelope: Envelope, raw: bytes) -> None:
        """Mail whose recipients are feedback addresses."""
        message = self.read(raw)
        self.handle(addressed_report(envelope, raw, message, self._settings().feedback), message)

    def tell(self, raw: bytes, label: Label | None, reporter: str) -> bool:
        """The message itself, from a client that may teach. True if its label changed."""
        request: Request = "forget" if label is None else "spam" if label == Label.SPAM else "ham"
        result = self.handle(Report(raw, request, Route.SPAMD, reporter=reporter), self.read(raw))
        return result.is_news and not result.refusal

    def read(self, raw: bytes) -> Message:
        settings = self._settings()
        return parse(raw, settings.limits, settings.policy.subject_tag)

    def handle(self, report: Report, message: Message) -> Result:
        """`message` is the report, as `read` gives it."""
        result = Result()
        try:
            if report.route in FORWARDED:
                require_trusted(report, message)
            for done in self._teach(report, self._originals(report, message), report.route):
                result.corrections.append(done)
                result.is_news |= done.outcome not in _NO_CHANGE
        except Refused as refusal:
            # Its traceback would keep the whole report in memory, in a cycle with `result`.
            result.refusal = refusal.with_traceback(None)
            result.is_news |= self._hold(report, message, refusal)
        # Of two daemons that poll the same report, only the first answers it.
        if report.route == Route.ADDRESS or (report.route == Route.MAILBOX and result.is_news):
            self._answer(report, message, result)
        return result

    def accept(self, report_id: str, request: Request | None = None) -> list[Correction]:
        """The admin vouches for a held report. Raises InputError, and then it stays held."""
        held, raw = require_held(self._database, report_id)
        reporter = held.reporter or held.sender or "unknown"
        report = Report(raw, request or held.label, Route(held.route), held.sender, reporter)
        done = list(self._teach(report, self._originals(report, self.read(raw)), Route.ACCEPTED))
        release(self._database, [held.id])
        return done

    def _originals(self, report: Report, message: Message) -> Sequence[bytes | Entry]:
        """Raises Unusable."""
        settings = self._settings()
        found = unwrap(report, message, settings)
        self._flush_journal()
        if not isinstance(found, Quote):
            return found
        recipient = address_of(report.reporter, settings.feedback)
        try:
            return [find_original(self._database, found, recipient, settings)]
        except NotJournalled:
            if report.route != Route.ADDRESS or settings.daemon.workers == 1:
                raise
        time.sleep(_JOURNAL_LAG_SECONDS)
        return [find_original(self._database, found, recipient, settings)]

    def _teach(
        self, report: Report, originals: Sequence[bytes | Entry], route: Route
    ) -> Iterator[Correction]:
        """Commits each original before it yields. Raises Unusable or OverCap."""
        if report.request is None:
            raise Unusable("it was sent to more than one feedback address")
        label = None if report.request == "forget" else Label(report.request)
        for index, original in enumerate(originals):
            with self._counting:
                if route in FORWARDED:
                    self._require_room(report.reporter, original, len(originals) - index)
                done = self._correct(original, label, report.reporter, route)
            log.info(
                "report route=%s reporter=%s label=%s outcome=%s before=%.4f after=%.4f%s",
                route,
                _word(report.reporter),
                report.request,
                done.outcome.name.lower(),
                done.before.probability,
                done.after.probability,
                f" kept_personal={done.kept_personal}" if done.kept_personal else "",
            )
            yield done

    def _correct(
        self, original: bytes | Entry, label: Label | None, reporter: str, route: Route
    ) -> Correction:
        spam_filter = Filter(self._settings(), self._database)
        # A report that the admin vouches for teaches the site, whoever sent it.
        user, way_in = None if route == Route.ACCEPTED else reporter, route.value
        if not isinstance(original, Entry):
            return spam_filter.learn(original, label, user, reporter=reporter, route=way_in)
        try:
            return spam_filter.learn_scanned(
                original.id, label, user, reporter=reporter, route=way_in
            )
        except InputError:
            raise Unusable(
                "it was forwarded inline, and the original is too old for that"
            ) from None

    def _require_room(self, reporter: str, original: bytes | Entry, waiting: int) -> None:
        cap, since = self._settings().feedback.daily_cap, time.time() - DAY
        identity = (
            original.identity if isinstance(original, Entry) else self.read(original).identity()
        )
        if count_reports(self._database, reporter, FORWARDED, since, identity) >= cap:
            raise OverCap(
                f"the limit of {cap} reported messages a day is reached, with {waiting} left"
            )

    def _hold(self, report: Report, message: Message, refusal: Refused) -> bool:
        held = HeldReport(
            id=report.id(),
            time=time.time(),
            reason=refusal.reason,
            detail=str(refusal),
            label=report.request,
            route=report.route.value,
            reporter="" if isinstance(refusal, Untrusted) else report.reporter,
            sender=report.sender,
            subject=message.subject[:200],
        )
        is_new = hold(self._database, held, report.raw, self._settings().feedback)
        log.warning(
            "report route=%s reporter=%s sender=%s held=%s reason=%s: %s",
            report.route,
            _word(held.reporter),
            _word(held.sender),
            held.id,
            held.reason,
            printable(held.detail),
        )
        return is_new

    def _answer(self, report: Report, message: Message, result: Result) -> None:
        if isinstance(result.refusal, Untrusted):
            return
        settings = self._settings()
        due = receipts.compose(
            report, message, result.corrections, result.refusal, settings.feedback
        )
        if due:
            receipts.send(*due, settings)


def _word(text: str) -> str:
    """One value of a key=value log line."""
    return printable(text, 254).replace(" ", "_") or "-"
