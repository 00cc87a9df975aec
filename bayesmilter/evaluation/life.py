"""A site's life: a start, then mail day by day to users who report some of the mistakes."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from bayesmilter.bayes.verdict import Label, Verdict
from bayesmilter.evaluation.samples import Sample

_USERS = 10


@dataclass(frozen=True, slots=True)
class Habits:
    reported: float = 0.5  # the share of mistakes that their recipient reports
    wrong: float = 0.0  # the share of rightly delivered ham that its recipient junks by a slip
    delay: int = 0  # days until they do; 0 is that evening
    seed: int = 0
    opened: float | None = None  # They open and keep this share of ham. None hides the mailboxes.
    opened_spam: float = 0.1  # This share is of the spam in their inboxes.


class LivedSite(Protocol):
    """A running filter."""

    def deliver(self, user: str, raw: bytes) -> Verdict: ...

    def report(self, user: str, raw: bytes, label: Label) -> None: ...

    def file(self, user: str, raw: bytes, in_junk: bool, is_read: bool) -> None: ...

    def end_day(self) -> None: ...


def live(
    site: LivedSite,
    days: Iterable[Sequence[Sample]],
    habits: Habits,
    before_reports: Callable[[], None] = lambda: None,
) -> Iterator[list[tuple[Sample, Verdict, str]]]:
    """Yields each day's verdicts and users. The same mail and habits give the same luck."""
    due: defaultdict[int, list[tuple[str, bytes, Label]]] = defaultdict(list)
    for today, mail in enumerate(days):
        verdicts = []
        for sample in mail:
            user = f"user{int(_USERS * _luck(sample, 'user', habits))}@replay.invalid"
            verdict = site.deliver(user, sample.raw)
            verdicts.append((sample, verdict, user))
            if habits.opened is not None:
                share = habits.opened if sample.label == Label.HAM else habits.opened_spam
                in_junk = verdict.label == "spam"
                is_read = not in_junk and _luck(sample, "read", habits) < share
                site.file(user, sample.raw, in_junk, is_read)
            if label := _reported_as(sample, verdict, habits):
                due[today + habits.delay].append((user, sample.raw, label))
        before_reports()
        for user, raw, label in due.pop(today, ()):
            site.report(user, raw, label)
            if habits.opened is not None:
                site.file(user, raw, in_junk=label == Label.SPAM, is_read=True)
        site.end_day()
        yield verdicts


def _reported_as(sample: Sample, verdict: Verdict, habits: Habits) -> Label | None:
    if (verdict.label == "spam") != (sample.label == Label.SPAM):
        return sample.label if _luck(sample, "report", habits) < habits.reported else None
    is_slip = sample.label == Label.HAM and _luck(sample, "slip", habits) < habits.wrong
    return Label.SPAM if is_slip else None


def _luck(sample: Sample, purpose: str, habits: Habits) -> float:
    """Returns a number from 0 up to 1."""
    digest = hashlib.sha256(f"{habits.seed} {purpose} {sample.identity}".encode()).digest()
    return int.from_bytes(digest[:6]) / 2**48
