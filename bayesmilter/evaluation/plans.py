"""Which messages are learned, and which are then scored. No trial does both to one message."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from bayesmilter.batches import batches
from bayesmilter.bayes.verdict import Label
from bayesmilter.errors import InputError
from bayesmilter.evaluation.life import Habits
from bayesmilter.evaluation.samples import Sample

_REPLAY_DAYS = 30
_MOST_HALVINGS = 5


@dataclass(frozen=True, slots=True)
class Trial:
    learned: Sequence[Sample]
    scored: Sequence[Sample]


@dataclass(frozen=True, slots=True)
class TrialPlan:
    mode: Literal["folds", "split", "replay", "test"]
    description: str
    trials: Sequence[Trial]
    habits: Habits | None = None  # of a replay


@dataclass(frozen=True, slots=True)
class Start:
    """How many of the earliest messages a replay is trained on. None: until verdicts begin."""

    ham: int | None = None
    spam: int | None = None


@dataclass(frozen=True, slots=True)
class TrialPlanner:
    samples: Sequence[Sample]
    min_lessons: int
    is_in_order: bool  # as an index is; mailboxes are not

    def folds(self, count: int) -> TrialPlan:
        ordered = [sample for label in Label for sample in _shuffled(self.samples, label)]
        trials = [
            Trial([x for at, x in enumerate(ordered) if at % count != fold], ordered[fold::count])
            for fold in range(min(count, max(len(ordered), 1)))
        ]
        text = f"{len(trials)}-fold cross-validation: each part is scored after learning the others"
        return self._checked(TrialPlan("folds", text, trials))

    def split(self, share: float) -> TrialPlan:
        groups = [self.samples] if self.is_in_order else [_shuffled(self.samples, x) for x in Label]
        learned = [x for group in groups for x in group[: int(share * len(group))]]
        scored = [x for group in groups for x in group[int(share * len(group)) :]]
        text = f"Split: learned {len(learned):,} messages and scored the other {len(scored):,}"
        return self._checked(TrialPlan("split", text, [Trial(learned, scored)]))

    def test_folders(self) -> TrialPlan:
        learned = [sample for sample in self.samples if sample.folder is None]
        scored = [sample for sample in self.samples if sample.folder is not None]
        text = f"Learned {len(learned):,} messages and scored {len(scored):,} in test folders"
        return self._checked(TrialPlan("test", text, [Trial(learned, scored)]))

    def replay(self, habits: Habits, start: Start, per_day: int | None = None) -> TrialPlan:
        """Makes a trial for each day, with the start as its lessons.

        The rest is up to the users.
        """
        ordered, undated = self._in_order()
        first = self._start(ordered, start)
        chosen = set(first)
        rest = [sample for sample in ordered if sample not in chosen]
        if not rest:
            self._checked(TrialPlan("replay", "", [Trial(first, rest)]))
        days = list(batches(rest, per_day or math.ceil(len(rest) / _REPLAY_DAYS)))
        when = f"{habits.delay} day(s) later" if habits.delay else "the same day"
        text = (
            f"Replay in time order: trained on {len(first):,} messages, then delivered"
            f" {len(rest):,} in {len(days)} days. Users report {100 * habits.reported:g}% of the"
            f" mistakes {when}, and junk {100 * habits.wrong:g}% of their good mail by a slip"
            + (_reading(habits.opened, habits.opened_spam) if habits.opened is not None else "")
            + (f"; {undated:,} without a date left out" if undated else "")
        )
        return TrialPlan("replay", text, [Trial(first, day) for day in days], habits)

    def with_less_mail(self, plan: TrialPlan) -> list[list[Trial]]:
        """Returns the plan's trials with ever more halvings of their lessons, smallest first."""
        if plan.mode == "replay":  # it draws errors over time instead
            return []
        smaller = (
            [Trial(_part_of(trial.learned, 2**halvings), trial.scored) for trial in plan.trials]
            for halvings in range(_MOST_HALVINGS, 0, -1)
        )
        return [trials for trials in smaller if not any(map(self._shortage, trials))]

    @property
    def _needed(self) -> int:
        return max(self.min_lessons, 1)

    def _in_order(self) -> tuple[list[Sample], int]:
        """Also returns the number that had to be left out."""
        if self.is_in_order:
            return list(self.samples), 0
        dated = [sample for sample in self.samples if sample.arrival is not None]
        if self.samples and not dated:
            raise InputError("no message has a Received or Date header to put it in order by")
        dated.sort(key=lambda sample: (sample.arrival, sample.identity))
        return dated, len(self.samples) - len(dated)

    def _start(self, ordered: list[Sample], start: Start) -> list[Sample]:
        if start == Start():
            seen: Counter[Label | None] = Counter()
            for count, sample in enumerate(ordered, 1):
                seen[sample.label] += 1
                if min(seen[label] for label in Label) >= self._needed:
                    return ordered[:count]
            return ordered
        sizes = {Label.HAM: start.ham, Label.SPAM: start.spam}
        return [
            sample
            for label, size in sizes.items()
            for sample in [x for x in ordered if x.label == label][
                : self._needed if size is None else size
            ]
        ]

    def _shortage(self, trial: Trial) -> str:
        held = Counter(sample.label for sample in trial.learned)
        if min(held[label] for label in Label) >= self._needed:
            return ""
        return (
            f"too little mail: {held[Label.SPAM]} spam and {held[Label.HAM]} ham would be learned,"
            f" and the filter needs {self._needed} of each (scoring.min_lessons)"
        )

    def _checked(self, plan: TrialPlan) -> TrialPlan:
        if shortage := next(filter(None, map(self._shortage, plan.trials)), None):
            raise InputError(shortage)
        if not any(trial.scored for trial in plan.trials):
            raise InputError("nothing to score: there is no mail but what would be learned")
        return plan


def _reading(ham: float, spam: float) -> str:
    return (
        f". They open and keep {100 * ham:g}% of the ham and {100 * spam:g}% of the spam in their"
        " inboxes, which the filter reads each night"
    )


def _shuffled(samples: Sequence[Sample], label: Label) -> list[Sample]:
    """An identity is a hash, so its order is random, yet the same in every run."""
    return sorted((x for x in samples if x.label == label), key=lambda sample: sample.identity)


def _part_of(samples: Sequence[Sample], divisor: int) -> list[Sample]:
    return [sample for label in Label for sample in _shuffled(samples, label)[::divisor]]
