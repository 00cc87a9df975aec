"""From the users' folders to the lessons that they give. Nothing here changes the store.

The mail is listed, then the chosen part of what is new is read for its tokens. It is read again to
be learned, so that no more than one message is ever in memory.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Protocol, TypeVar

from bayesmilter.bayes.verdict import Label, Verdict
from bayesmilter.config.settings import Settings
from bayesmilter.filter import Filter
from bayesmilter.judging.reading import Reading
from bayesmilter.learning.admission import MONTH, verdict_in_header
from bayesmilter.learning.ordinary_mail import MOST_LEARNED
from bayesmilter.mail.mailboxes import Skipped
from bayesmilter.mail.report_safe import without_wrapper
from bayesmilter.people.directory import Directory
from bayesmilter.records.lessons import SITE_TRAINER, Lesson
from bayesmilter.records.people import Standing
from bayesmilter.site_training.choice import Candidate, Choice
from bayesmilter.site_training.folders import Folder, Listed
from bayesmilter.site_training.labels import Left, label_of, place_of
from bayesmilter.site_training.memory import Memory
from bayesmilter.site_training.screening import Expected, ScreenedLesson, contradicted, expected
from bayesmilter.site_training.ways import Facts, Way, way_of
from bayesmilter.times import DAY

T = TypeVar("T")

_MOST_SENT_OF_A_FOLDER = 2000


class Progress(Protocol):
    def __call__(self, items: Iterable[T], title: str, total: int | None = None) -> Iterator[T]: ...


def _quietly(items: Iterable[T], title: str, total: int | None = None) -> Iterator[T]:
    return iter(items)


@dataclass(slots=True)
class Plan:
    lessons: list[Candidate] = field(default_factory=list)  # Each of these three goes one `Way`.
    guesses: list[Candidate] = field(default_factory=list)
    reports: list[Candidate] = field(default_factory=list)
    taken_back: list[Lesson] = field(default_factory=list)  # Earlier runs took these wrongly.
    sent: list[tuple[Folder, dict[str, float]]] = field(default_factory=list)  # times, by key
    tallies: dict[Folder, Counter[Label | Left]] = field(default_factory=dict)
    expected: dict[Label, Expected] = field(default_factory=dict)  # empty with too little mail
    has_sorted_mail: bool = False  # Some message, new or not, shows its owner's opinion.

    def total(self, outcome: Label | Left) -> int:
        return sum(tally[outcome] for tally in self.tallies.values())


@dataclass(frozen=True, slots=True)
class _Copy:
    """One user's copy of a message, as it was read."""

    identity: str
    candidate: Candidate
    sample: ScreenedLesson
    in_header: str
    verdict: Verdict | None  # This is what the store says of it now.


class Planner:
    def __init__(
        self,
        settings: Settings,
        spam_filter: Filter | None,
        *,
        on_skip: Callable[[Skipped], None],
        junk_names: Collection[str] = (),
        progress: Progress = _quietly,
        reads_all: bool = False,
    ) -> None:
        """A dry run may have no store yet, and so no filter."""
        self.plan, self.memory, self.progress = Plan(), Memory(spam_filter, reads_all), progress
        self._settings, self._on_skip, self._junk_names = settings, on_skip, junk_names
        self._filter = spam_filter and spam_filter.for_many_messages()
        self._now = spam_filter.mailboxes.now if spam_filter else time.time()
        reporters = spam_filter.reporters() if spam_filter else ()
        self._muted = {x.name for x in reporters if x.standing == Standing.MUTED}
        self._readers: set[str] = set()  # These users have opened mail lately.

    def make(self, found: Iterable[Folder | Skipped]) -> Plan:
        """Each user's folders must come together."""
        choice = Choice(self._now)
        folders = self.progress(self._usable(found), "Listing folders")
        for _, of_user in groupby(folders, key=lambda folder: folder.user):
            choice.offer(x for folder in of_user for x in self._candidates(folder))
        copies = self._read(choice.chosen())
        in_header = {copy.identity: copy.in_header for copy in copies}
        verdicts, history = {}, defaultdict[str, list[Lesson]](list)
        if self._filter:
            verdicts = self._filter.mailboxes.verdicts(in_header)
            history.update(self._filter.mailboxes.lessons_about(in_header))
        by_way: dict[Way, list[_Copy]] = {way: [] for way in Way}
        for copy in copies:
            way = way_of(self._facts(copy, verdicts, history[copy.identity]))
            if isinstance(way, Left):
                self._leave(copy.candidate, way)
            else:
                by_way[way].append(copy)
        guesses = [x.candidate for x in sorted(by_way[Way.GUESS], key=lambda x: x.identity)]
        for surplus in guesses[MOST_LEARNED:]:  # An identity is a hash, so the sample is fair.
            self._leave(surplus, Left.SURPLUS)
        self.plan.guesses = guesses[:MOST_LEARNED]
        self.plan.reports = [copy.candidate for copy in by_way[Way.REPORT]]
        archive = by_way[Way.ARCHIVE]
        taken = self._screen(self._distinct(archive), history)
        for identity in {x.identity for x in archive} - {x.identity for x in taken}:
            self.plan.taken_back += filter(_is_ours, history[identity])
        self.plan.lessons = [copy.candidate for copy in taken]
        return self.plan

    def mail(self, candidates: Sequence[Candidate]) -> Iterator[tuple[Candidate, bytes]]:
        """Yields those that can still be read, folder by folder. The others count as left."""
        by_folder: defaultdict[Folder, dict[str, Candidate]] = defaultdict(dict)
        for candidate in candidates:
            by_folder[candidate.folder][candidate.listed.key] = candidate
        for folder in sorted(by_folder, key=lambda folder: folder.user):
            waiting = by_folder[folder]
            for key, raw in folder.read(list(waiting)):
                candidate = waiting.pop(key)
                if isinstance(raw, bytes):
                    yield candidate, without_wrapper(raw, self._settings.limits)
                else:
                    self._on_skip(raw)
                    self._leave(candidate, Left.UNREADABLE)
            for candidate in waiting.values():
                self._leave(candidate, Left.GONE)

    def _usable(self, items: Iterable[T | Skipped]) -> Iterator[T]:
        for item in items:
            if isinstance(item, Skipped):
                self._on_skip(item)
            else:
                yield item

    def _candidates(self, folder: Folder) -> Iterator[Candidate]:
        place = self._why_passed_over(folder) or place_of(folder, self._junk_names)
        tally = self.plan.tallies[folder] = Counter()
        telling: dict[str, tuple[Listed, Label | Left]] = {}
        for listed in self._usable(folder.listing()):
            label = label_of(listed.role or place, listed.marks)
            if listed.key in telling:
                tally[Left.COPY] += 1
            elif isinstance(label, Label) or label == Left.SENT:
                telling[listed.key] = listed, label
            else:
                tally[label] += 1
        shown = [(listed, _shown(listed, label)) for listed, label in telling.values()]
        are_new, sent = self.memory.new_among(folder, shown), []
        for (listed, label), is_new in zip(telling.values(), are_new, strict=True):
            if isinstance(label, Left):
                tally[label] += 1
                sent += [listed] * is_new
                continue
            self.plan.has_sorted_mail = True
            if label == Label.HAM and listed.time > self._now - MONTH:
                self._readers.add(folder.user)
            tally[Left.SURPLUS if is_new else Left.UNCHANGED] += 1  # It is surplus until chosen.
            if is_new:
                yield Candidate(folder, listed, label)
        self._note_sent(folder, sent)

    def _note_sent(self, folder: Folder, sent: list[Listed]) -> None:
        since = self._now - self._settings.users.correspondent_days * DAY
        newest = sorted(sent, key=lambda listed: listed.time)[-_MOST_SENT_OF_A_FOLDER:]
        if times := {listed.key: listed.time for listed in newest if listed.time > since}:
            self.plan.sent.append((folder, times))

    def _why_passed_over(self, folder: Folder) -> Left | None:
        """Forwards in a feedback account are wrappers, and the poller's to learn from."""
        feedback, user_of = self._settings.feedback, Directory(self._settings).user_of
        polled = (x.user for x in feedback.mailboxes if x.user and x.holds == "reports")
        if user_of(folder.user) in map(user_of, (*feedback.addresses, *polled)):
            return Left.REPORTS
        return Left.MUTED if user_of(folder.user) in self._muted else None

    def _read(self, chosen: list[Candidate]) -> list[_Copy]:
        for candidate in chosen:
            self.plan.tallies[candidate.folder].update({Left.SURPLUS: -1, candidate.label: 1})
        judge = self._filter if self._filter and not self._filter.why_unready() else None
        copies = []
        for candidate, raw in self.progress(self.mail(chosen), "Reading", len(chosen)):
            reading = Reading(raw, self._settings)
            sample = ScreenedLesson(candidate.label, reading.tokens.keys, candidate.is_cared_for)
            verdict = judge.judge(reading, ()).verdict if judge else None
            in_header = verdict_in_header(reading, self._settings)
            copies.append(_Copy(reading.identity, candidate, sample, in_header, verdict))
        return copies

    def _facts(self, copy: _Copy, verdicts: dict[str, str], history: list[Lesson]) -> Facts:
        candidate = copy.candidate
        return Facts(
            candidate,
            said=verdicts.get(copy.identity, copy.in_header),
            verdict=copy.verdict,
            is_recent=candidate.listed.time > self._now - MONTH,
            has_reader=candidate.folder.user in self._readers,
            is_reported=any(x.is_correction for x in history),
            was_in_junk=any(_is_ours(x) and x.label == Label.SPAM for x in history),
            is_trial=self._settings.policy.trial,
        )

    def _distinct(self, archive: list[_Copy]) -> list[_Copy]:
        """Returns one copy of each message, with the label that most of its holders gave it."""
        by_identity: defaultdict[str, list[_Copy]] = defaultdict(list)
        for copy in archive:
            by_identity[copy.identity].append(copy)
        distinct = []
        for held in by_identity.values():
            label = _label_of_most([copy.candidate for copy in held])
            agreeing = [copy for copy in held if copy.candidate.label == label]
            taken = max(agreeing, key=lambda copy: copy.sample.is_certain, default=None)
            distinct += [taken] if taken else []
            for other in (copy.candidate for copy in held if copy is not taken):
                self._leave(other, Left.COPY if other.label == label else Left.DISPUTED)
        return distinct

    def _screen(self, copies: list[_Copy], history: dict[str, list[Lesson]]) -> list[_Copy]:
        """Returns those that are not contradicted."""
        samples = [copy.sample for copy in copies]
        # The store is no judge of a message that it has learned.
        scores = [
            x.verdict.log_odds if x.verdict and not history[x.identity] else 0.0 for x in copies
        ]
        aside = contradicted(
            samples, scores, self._settings, lambda x: self.progress(x, "Checking", len(x))
        )
        for place in aside:
            self._leave(copies[place].candidate, Left.CONTRADICTED)
        for lot in self.progress([samples], "Estimating accuracy"):  # The bar only pulses.
            self.plan.expected = expected(lot, aside, self._settings)
        return [copy for place, copy in enumerate(copies) if place not in aside]

    def _leave(self, candidate: Candidate, why: Left) -> None:
        folder, listed = candidate.folder, candidate.listed
        self.plan.tallies[folder].update({candidate.label: -1, why: 1})
        if why in (Left.UNREADABLE, Left.GONE):
            self.memory.try_again(folder, listed, _shown(listed, candidate.label))


def _shown(listed: Listed, label: Label | Left) -> str:
    return f"{label} {listed.marks.value}"


def _is_ours(lesson: Lesson) -> bool:
    return lesson.reporter == SITE_TRAINER and not lesson.is_correction


def _label_of_most(copies: list[Candidate]) -> Label | None:
    holders = Counter(label for _, label in {(x.folder.user, x.label) for x in copies})
    if holders[Label.SPAM] == holders[Label.HAM]:
        return None
    return max(holders, key=holders.__getitem__)
