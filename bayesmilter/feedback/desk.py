"""Where every report ends: in the ledger, or among the held reports. None is just dropped."""

import logging
import time
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, field

from bayesmilter.bayes.verdict import Label
from bayesmilter.config.feedback import Request
from bayesmilter.digest.steps import is_digest
from bayesmilter.errors import CapReached, InputError
from bayesmilter.feedback import receipts
from bayesmilter.feedback.digest_steps import step_in, take_step
from bayesmilter.feedback.inline import NotJournalled, find_original
from bayesmilter.feedback.quotes import Quote
from bayesmilter.feedback.report import OverCap, Refused, Report, Untrusted, Unusable
from bayesmilter.feedback.trust import addressed_report, require_trusted
from bayesmilter.feedback.unwrap import unwrap
from bayesmilter.filter import Filter
from bayesmilter.judging.reading import Reading
from bayesmilter.mail.envelope import Envelope
from bayesmilter.mail.message import Message, parse
from bayesmilter.records.journal import Entry
from bayesmilter.records.lessons import FORWARDED, Correction, HeldReport, Origin, Outcome, Route
from bayesmilter.text import printable

log = logging.getLogger(__name__)

_JOURNAL_LAG_SECONDS = 1.5  # by then every worker has written what it scanned
_NO_CHANGE = (Outcome.KNOWN, Outcome.UNKNOWN)


@dataclass(slots=True)
class Handled:
    corrections: list[Correction] = field(default_factory=list)
    refusal: Refused | None = None  # why the report, or the rest of it, is held
    is_news: bool = False  # a label changed, or the report was not held before


class FeedbackDesk:
    """It is safe to call from threads. A call returns after its commit, or raises StoreError."""

    def __init__(self, spam_filter: Filter) -> None:
        self._filter = spam_filter

    def is_feedback_address(self, address: str) -> bool:
        return address.lower() in self._filter.settings.feedback.addresses

    def receive(self, envelope: Envelope, raw: bytes) -> None:
        """Takes mail whose recipients are feedback addresses."""
        message = self.parse(raw)
        report = addressed_report(envelope, raw, message, self._filter.settings.feedback)
        self.handle(report, message)

    def tell(self, raw: bytes, label: Label | None, reporter: str) -> bool:
        """Takes the message itself, from a client that may teach. Says if its label changed."""
        request: Request = "forget" if label is None else "spam" if label == Label.SPAM else "ham"
        reading = self._filter.read(raw)
        result = self.handle(Report(raw, request, Route.SPAMD, reporter=reporter), reading)
        return result.is_news and not result.refusal

    def parse(self, raw: bytes) -> Message:
        settings = self._filter.settings
        return parse(raw, settings.limits, settings.policy.subject_tag)

    def handle(self, report: Report, read: Message | Reading) -> Handled:
        """`read` is the report itself, as far as the caller has read it."""
        result, message = Handled(), read.message if isinstance(read, Reading) else read
        try:
            if report.route in FORWARDED or not report.reporter.strip(" <>"):
                require_trusted(report, message)
            try:
                origin = self._filter.origin(report.reporter, route=report.route)
            except InputError as error:
                raise Untrusted(str(error)) from None
            if step := step_in(report, message):
                corrections = take_step(self._filter, step, report, origin)
            else:
                corrections = self._teach(report, read, origin)
            for done in corrections:
                _log(done, report.request, origin)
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

    def held_messages(self, report_id: str) -> Sequence[bytes | Entry]:
        """Returns what a held report would teach. Raises Unusable if that is nothing."""
        held, raw = self._filter.held.open(report_id)
        return self._originals(_as_accepted(held, raw, held.label), self.parse(raw))

    def accept(
        self, report_id: str, request: Request | None = None, only: Set[int] | None = None
    ) -> list[Correction]:
        """The admin vouches for a held report, or for those of its messages with these numbers.

        The first is number 1. If this raises InputError, the report stays held.
        """
        held, raw = self._filter.held.open(report_id)
        origin = self._filter.held.origin_if_accepted(held)
        report = _as_accepted(held, raw, request or held.label)
        done = list(self._teach(report, self.parse(raw), origin, only))
        for correction in done:
            _log(correction, report.request, origin)
        self._filter.held.release([held.id])
        return done

    def _teach(
        self, report: Report, read: Message | Reading, origin: Origin, only: Set[int] | None = None
    ) -> Iterator[Correction]:
        """Commits each original before it yields. Raises Unusable or OverCap."""
        originals = self._originals(report, read.message if isinstance(read, Reading) else read)
        if only is not None:
            if not only <= set(range(1, len(originals) + 1)):
                raise InputError(f"the report's messages are numbered from 1 to {len(originals)}")
            originals = [originals[number - 1] for number in sorted(only)]
        if report.request is None:
            raise Unusable("it was sent to more than one feedback address")
        label = None if report.request == "forget" else Label(report.request)
        our_header = self._filter.settings.headers.verdict
        for index, original in enumerate(originals):
            if isinstance(read, Reading) and original is read.raw:
                message: Reading | Entry = read
            else:
                message = original if isinstance(original, Entry) else self._filter.read(original)
            if isinstance(message, Reading) and is_digest(message.message, our_header):
                continue  # It is full of spam's subjects, and says nothing of either class.
            try:
                done = self._filter.correct(message, label, origin)
            except CapReached as error:
                raise OverCap(f"{error}, with {len(originals) - index} left") from None
            except InputError:
                raise Unusable(
                    "it was forwarded inline, and the original is too old for that"
                ) from None
            yield done

    def _originals(self, report: Report, message: Message) -> Sequence[bytes | Entry]:
        """Raises Unusable."""
        settings = self._filter.settings
        found = unwrap(report, message, settings)
        self._filter.flush_journal()
        if not isinstance(found, Quote):
            return found
        try:
            return [find_original(self._filter, found, report.reporter)]
        except NotJournalled:
            if report.route != Route.ADDRESS or settings.daemon.workers == 1:
                raise
        time.sleep(_JOURNAL_LAG_SECONDS)
        return [find_original(self._filter, found, report.reporter)]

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
            subject=message.subject,
        )
        is_new = self._filter.held.hold(held, report.raw)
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

    def _answer(self, report: Report, message: Message, result: Handled) -> None:
        if isinstance(result.refusal, Untrusted) or not (result.refusal or result.corrections):
            return
        settings = self._filter.settings
        due = receipts.compose(
            report, message, result.corrections, result.refusal, settings.feedback
        )
        if due:
            receipts.send(*due, settings)


def _as_accepted(held: HeldReport, raw: bytes, request: Request | None) -> Report:
    return Report(raw, request, Route(held.route), held.sender, held.reporter or held.sender or "?")


def _log(done: Correction, request: Request | None, origin: Origin) -> None:
    log.info(
        "report route=%s reporter=%s label=%s outcome=%s before=%.4f after=%.4f%s",
        origin.route,
        _word(origin.reporter),
        request,
        done.outcome.name.lower(),
        done.before.probability,
        done.after.probability,
        f" kept_personal={done.kept_personal}" if done.kept_personal else "",
    )


def _word(text: str) -> str:
    """Makes one value of a key=value log line."""
    return printable(text, 254).replace(" ", "_") or "-"
