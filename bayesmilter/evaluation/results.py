"""Running a plan under one method, and what came of it."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from bayesmilter.bayes.verdict import Label
from bayesmilter.evaluation.figures import Figures, Rate, Scores, scores_of
from bayesmilter.evaluation.methods import Method
from bayesmilter.evaluation.plans import Trial, TrialPlan
from bayesmilter.evaluation.thresholds import Recommendation, recommend
from bayesmilter.evaluation.trials import Judged, run_replay, run_trial

Progress = Callable[[Sequence[Trial]], Iterable[Trial]]

_MOST_PERIODS = 10


@dataclass(frozen=True, slots=True)
class Question:
    plan: TrialPlan
    smaller: Sequence[Sequence[Trial]]  # further points for the learning curve
    folders: Sequence[str]
    most_ham_lost: float | None
    most_mistakes: int  # of each kind


@dataclass(frozen=True, slots=True)
class FolderShare:
    path: str
    called_spam: Rate
    unsure: Rate


@dataclass(frozen=True, slots=True)
class Mistake:
    source: str
    subject: str
    label: Label
    verdict: str
    probability: float
    log_odds: float


@dataclass(frozen=True, slots=True)
class Period:
    first_day: int
    last_day: int
    ham_lost: Rate
    spam_missed: Rate


@dataclass(frozen=True, slots=True)
class Digests:
    """What the digests would have listed, if nobody had looked into their Junk."""

    lost_ham_shown: Rate
    junk_listed: Rate
    sent: int
    longest: int  # in lines


@dataclass(frozen=True, slots=True)
class Result:
    method: Method
    figures: Figures
    folders: Sequence[FolderShare]
    mistakes: Sequence[Mistake]  # lost ham, then missed spam, each worst first
    recommendation: Recommendation | None
    fitted: float  # This is the threshold that `auto` came to in the end.
    spam: Scores
    ham: Scores
    learning_curve: Sequence[tuple[int, Figures]]  # by the number of lessons
    periods: Sequence[Period] = ()  # Both are of a replay.
    digests: Digests | None = None

    @property
    def has_both_classes(self) -> bool:
        return bool(len(self.spam) and len(self.ham))


def answer(question: Question, method: Method, progress: Progress = iter) -> Result:
    plan = question.plan
    learning_curve, periods, digests = [], [], None
    if plan.habits:
        start = plan.trials[0].learned
        days = run_replay(progress(plan.trials), start, plan.habits, method, with_digests=True)
        judged, periods = [x for day in days for x in day], _periods(days)
        digests = _digests(judged)
    else:
        points = [*question.smaller, plan.trials]
        every = [trial for point in points for trial in point]
        done = {id(trial): run_trial(trial, method) for trial in progress(every)}
        for point in points:  # the last is the plan itself
            judged = [x for trial in point for x in done[id(trial)]]
            learning_curve.append((len(point[0].learned), Figures.of(judged)))
    spam, ham = scores_of(judged, Label.SPAM), scores_of(judged, Label.HAM)
    return Result(
        method,
        Figures.of(judged),
        [_folder(path, judged) for path in question.folders],
        _mistakes(judged, question.most_mistakes),
        recommend(judged, method.settings.policy, question.most_ham_lost),
        judged[-1].fitted,
        spam,
        ham,
        learning_curve,
        periods,
        digests,
    )


def _digests(judged: Sequence[Judged]) -> Digests:
    junk = [x for x in judged if x.verdict.label == "spam"]
    lines = Counter(x.digest for x in junk if x.digest is not None)
    shown = [x.digest is not None for x in junk if x.sample.label == Label.HAM]
    rates = Rate.of(sum(shown), len(shown)), Rate.of(lines.total(), len(junk))
    return Digests(*rates, sent=len(lines), longest=max(lines.values(), default=0))


def _periods(days: list[list[Judged]]) -> list[Period]:
    length = math.ceil(len(days) / _MOST_PERIODS)
    periods = []
    for first in range(0, len(days), length):
        some = days[first : first + length]
        figures = Figures.of([x for day in some for x in day])
        periods.append(Period(first + 1, first + len(some), figures.ham_lost, figures.spam_missed))
    return periods


def _folder(path: str, judged: Sequence[Judged]) -> FolderShare:
    called = Counter(x.verdict.label for x in judged if x.sample.folder == path)
    total = called.total()
    return FolderShare(path, Rate.of(called["spam"], total), Rate.of(called["unsure"], total))


def _mistakes(judged: Sequence[Judged], most: int) -> list[Mistake]:
    rising = sorted(judged, key=lambda x: (x.verdict.log_odds, x.sample.source))
    lost = [x for x in rising[::-1] if x.sample.label == Label.HAM and x.verdict.label == "spam"]
    missed = [x for x in rising if x.sample.label == Label.SPAM and x.verdict.label != "spam"]
    return [
        Mistake(
            x.sample.source,
            x.sample.subject,
            label,
            x.verdict.label,
            x.verdict.probability,
            x.verdict.log_odds,
        )
        for label, worst in ((Label.HAM, lost), (Label.SPAM, missed))
        for x in worst[:most]
    ]
