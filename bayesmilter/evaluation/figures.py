"""Error rates with their confidence intervals, and the ROC curve."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bayesmilter.bayes.rates import wilson_interval
from bayesmilter.bayes.verdict import Label
from bayesmilter.evaluation.trials import Judged

Scores = NDArray[np.float64]  # log odds, sorted


@dataclass(frozen=True, slots=True)
class Rate:
    count: int
    total: int
    rate: float | None  # these three are None when the total is 0
    low: float | None
    high: float | None

    @classmethod
    def of(cls, count: int, total: int) -> "Rate":
        if not total:
            return cls(0, 0, None, None, None)
        return cls(count, total, count / total, *wilson_interval(count, total))


@dataclass(frozen=True, slots=True)
class Figures:
    ham_lost: Rate
    spam_missed: Rate  # unsure spam too, as it reaches the inbox
    unsure: Rate
    precision: Rate
    recall: Rate
    one_minus_roca: float | None

    @classmethod
    def of(cls, judged: Sequence[Judged]) -> "Figures":
        """Counts the labelled messages."""
        spam, ham = scores_of(judged, Label.SPAM), scores_of(judged, Label.HAM)
        called = Counter((x.sample.label, x.verdict.label) for x in judged)
        caught, lost = called[Label.SPAM, "spam"], called[Label.HAM, "spam"]
        return cls(
            ham_lost=Rate.of(lost, len(ham)),
            spam_missed=Rate.of(len(spam) - caught, len(spam)),
            unsure=Rate.of(sum(called[label, "unsure"] for label in Label), len(spam) + len(ham)),
            precision=Rate.of(caught, caught + lost),
            recall=Rate.of(caught, len(spam)),
            one_minus_roca=one_minus_roca(spam, ham),
        )


def scores_of(judged: Sequence[Judged], label: Label) -> Scores:
    return np.sort([x.verdict.log_odds for x in judged if x.sample.label == label])


def one_minus_roca(spam: Scores, ham: Scores) -> float | None:
    """Returns the chance that a ham outscores a spam, a tie counting half."""
    if not (len(spam) and len(ham)):
        return None
    twice_below = spam.searchsorted(ham, "left") + spam.searchsorted(ham, "right")
    return int(twice_below.sum()) / (2 * len(spam) * len(ham))


def roc_curve(spam: Scores, ham: Scores) -> list[tuple[float, float]]:
    """Corners of the curve: the shares of ham lost and of spam missed, as the threshold falls."""
    levels = np.unique(ham)[::-1]
    thresholds = np.column_stack((np.nextafter(levels, np.inf), levels)).ravel()
    lost = 1 - ham.searchsorted(thresholds) / len(ham)
    missed = spam.searchsorted(thresholds) / len(spam)
    return list(zip(lost.tolist(), missed.tolist(), strict=True))
