"""From the users' folders to the lessons that they give. Nothing here opens the store.

The mail is listed, then the chosen part is read for its tokens. It is read again to be learned,
so that no more than one message is ever in memory.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Protocol, TypeVar

from bayesmilter.bayes.held_out import held_out_verdicts
from bayesmilter.bayes.verdict import Label
from bayesmilter.config.settings import Settings
from bayesmilter.judging.reading import Reading
from bayesmilter.learning.estimate import ErrorRate
from bayesmilter.mail.mailboxes import Skipped
from bayesmilter.mail.report_safe import without_wrapper
from bayesmilter.people.directory import Directory
from bayesmilter.site_training.choice import Candidate, Choice
from bayesmilter.site_training.folders import Folder, Listed
from bayesmilter.site_training.labels import CARED_FOR, Left, label_of, place_of
from bayesmilter.site_training.screening import Sample, contradicted
from bayesmilter.times import DAY

T = TypeVar("T")

_MOST_SENT_OF_A_FOLDER = 2000


class Progress(Protocol):
    def __call__(self, items: Iterable[T], title: str, total: int | None = None) -> Iterator[T]: ...


@dataclass(frozen=True, slots=True)
class Expected:
    """For one class. The truth lies between the two, as some of the set aside were filed right."""

    taken: ErrorRate
    with_set_aside: ErrorRate  # each of which counts as a mistake


@dataclass(slots=True)
class Plan:
    lessons: list[Candidate] = field(default_factory=list)
    set_aside: set[str] = field(default_factory=set)  # the identities of messages
    sent: list[tuple[Folder, dict[str, float]]] = field(default_factory=list)  # times, by key
    tallies: dict[Folder, Counter[Label | Left]] = field(default_factory=dict)
    expected: dict[Label, Expected] = field(default_factory=dict)  # empty with too little mail

    def total(self, outcome: Label | Left) -> int:
        return sum(tally[outcome] for tally in self.tallies.values())


@dataclass(slots=True)
class Planner:
    settings: Settings
    now: float
    junk_names: Collection[str]
    on_skip: Callable[[Skipped], None]
    progress: Progress
    plan: Plan = field(default_factory=Plan)

    def make(self, found: Iterable[Folder | Skipped]) -> Plan:
        """Each user's folders must come together."""
        choice = Choice(self.now)
        folders = self.progress(self._usable(found), "Listing folders")
        for _, of_user in groupby(folders, key=lambda folder: folder.user):
            choice.offer(x for folder in of_user for x in self._candidates(folder))
        samples = self._distinct(choice.chosen())
        self._screen(samples)
        return self.plan

    def mail(self, candidates: Sequence[Candidate]) -> Iterator[tuple[Candidate, bytes]]:
        """Those that can still be read, folder by folder. The others are counted as left."""
        by_folder: defaultdict[Folder, dict[str, Candidate]] = defaultdict(dict)
        for candidate in candidates:
            by_folder[candidate.folder][candidate.listed.key] = candidate
        for folder in sorted(by_folder, key=lambda folder: folder.user):
            waiting = by_folder[folder]
            for key, raw in folder.read(list(waiting)):
                candidate = waiting.pop(key)
                if isinstance(raw, bytes):
                    yield candidate, without_wrapper(raw, self.settings.limits)
                else:
                    self.on_skip(raw)
                    self._leave(candidate, Left.UNREADABLE)
            for candidate in waiting.values():
                self._leave(candidate, Left.GONE)

    def _usable(self, items: Iterable[T | Skipped]) -> Iterator[T]:
        for item in items:
            if isinstance(item, Skipped):
                self.on_skip(item)
            else:
                yield item

    def _candidates(self, folder: Folder) -> Iterator[Candidate]:
        place = Left.REPORTS if self._holds_reports(folder) else place_of(folder, self.junk_names)
        tally = self.plan.tallies[folder] = Counter()
        sent: list[Listed] = []
        keys: set[str] = set()
        for listed in self._usable(folder.listing()):
            label = label_of(listed.role or place, listed.marks)
            if listed.key in keys:
                tally[Left.COPY] += 1
            elif isinstance(label, Label):
                keys.add(listed.key)
                tally[Left.SURPLUS] += 1  # until it is chosen
                yield Candidate(folder, listed, label)
            else:
                tally[label] += 1
                if label == Left.SENT:
                    sent.append(listed)
        self._note_sent(folder, sent)

    def _note_sent(self, folder: Folder, sent: list[Listed]) -> None:
        since = self.now - self.settings.users.correspondent_days * DAY
        newest = sorted(sent, key=lambda listed: listed.time)[-_MOST_SENT_OF_A_FOLDER:]
        if times := {listed.key: listed.time for listed in newest if listed.time > since}:
            self.plan.sent.append((folder, times))

    def _holds_reports(self, folder: Folder) -> bool:
        """Forwards in a feedback account are wrappers, and the poller's to learn from."""
        feedback, user_of = self.settings.feedback, Directory(self.settings).user_of
        polled = (x.user for x in feedback.mailboxes if x.user and x.holds == "reports")
        return user_of(folder.user) in map(user_of, (*feedback.addresses, *polled))

    def _distinct(self, chosen: list[Candidate]) -> list[tuple[str, Candidate, Sample]]:
        """One lesson for each message, with the label that most of its holders gave it."""
        for candidate in chosen:
            self.plan.tallies[candidate.folder].update({Left.SURPLUS: -1, candidate.label: 1})
        copies: defaultdict[str, list[tuple[Candidate, Sample]]] = defaultdict(list)
        for candidate, raw in self.progress(self.mail(chosen), "Reading", len(chosen)):
            reading, is_certain = (
                Reading(raw, self.settings),
                bool(candidate.listed.marks & CARED_FOR),
            )
            sample = Sample(candidate.label, reading.tokens.keys, is_certain)
            copies[reading.message.identity()].append((candidate, sample))
        distinct = []
        for identity, held in copies.items():
            label = _label_of_most([candidate for candidate, _ in held])
            agreeing = [pair for pair in held if pair[0].label == label]
            taken = max(agreeing, key=lambda pair: pair[1].is_certain, default=None)
            if taken:
                distinct.append((identity, *taken))
            else:
                self.plan.set_aside.add(identity)
            for candidate, _ in (pair for pair in held if pair is not taken):
                self._leave(candidate, Left.COPY if candidate.label == label else Left.DISPUTED)
        return distinct

    def _screen(self, distinct: list[tuple[str, Candidate, Sample]]) -> None:
        samples = [sample for _, _, sample in distinct]
        aside = contradicted(samples, self.settings, lambda x: self.progress(x, "Checking", len(x)))
        for place, (identity, candidate, _) in enumerate(distinct):
            if place in aside:
                self.plan.set_aside.add(identity)
                self._leave(candidate, Left.CONTRADICTED)
            else:
                self.plan.lessons.append(candidate)
        taken = [(x.label, x.keys) for place, x in enumerate(samples) if place not in aside]
        lessons, left = Counter(x for x, _ in taken), Counter(samples[x].label for x in aside)
        if min(lessons[label] for label in Label) < max(self.settings.scoring.min_lessons, 1):
            return
        mistakes: Counter[Label] = Counter()
        for lot in self.progress([taken], "Estimating accuracy"):  # one step: the bar only pulses
            for (label, _), verdict in zip(lot, held_out_verdicts(lot, self.settings), strict=True):
                mistakes[label] += (verdict.label == "spam") != (label == Label.SPAM)
        for label in Label:
            self.plan.expected[label] = Expected(
                ErrorRate.of(mistakes[label], lessons[label], False),
                ErrorRate.of(mistakes[label] + left[label], lessons[label] + left[label], False),
            )

    def _leave(self, candidate: Candidate, why: Left) -> None:
        self.plan.tallies[candidate.folder].update({candidate.label: -1, why: 1})


def _label_of_most(copies: list[Candidate]) -> Label | None:
    holders = Counter(label for _, label in {(x.folder.user, x.label) for x in copies})
    if holders[Label.SPAM] == holders[Label.HAM]:
        return None
    return max(holders, key=holders.__getitem__)
