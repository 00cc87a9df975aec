"""P(W|class) from a count out of a total."""

import math
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from bayesmilter.bayes.counts import Counts, Totals
from bayesmilter.config.scoring import Scoring

Floats = NDArray[np.float64]
_Count = TypeVar("_Count", float, Floats)

_LOPSIDED = 1.5  # spam lessons for each ham lesson
_GUARD = 0.55  # at 20:1, less loses ham and more misses most spam


def mle(count: _Count, total: int) -> _Count:
    return count / max(total, 1)


def laplace(count: _Count, total: int, values: int = 2, strength: float = 1.0) -> _Count:
    """`values` is how many the feature can take: a token is present or absent."""
    return (count + strength) / ((total + values * strength) or 1)


def beta_map(count: _Count, total: int, alpha: float, beta: float) -> _Count:
    """Returns the mode of the posterior under a Beta(alpha, beta) prior."""
    return (count + (alpha - 1)) / ((total + alpha + beta - 2) or 1)


def likelihoods(counts: Counts, totals: Totals, scoring: Scoring) -> tuple[Floats, Floats]:
    """P(W|S) and P(W|H) of each token."""
    spam, ham = counts.T.astype(np.float64, order="C")
    if scoring.estimator == "smoothed":
        return _smoothed(spam, ham, totals, scoring)

    def estimate(count: Floats, total: int) -> Floats:
        if scoring.estimator == "laplace":
            return laplace(count, total, strength=scoring.laplace_lambda)
        if scoring.estimator == "map":
            return beta_map(count, total, scoring.map_alpha, scoring.map_beta)
        return mle(count, total)

    return estimate(spam, totals.spam), estimate(ham, totals.ham)


def spam_total(totals: Totals) -> int:
    """Returns what the smoothed estimator divides spam counts by.

    Where ham is scarce, many words have been seen only in spam by chance. Raising the total
    weakens all evidence of spam alike, so the store misses spam rather than losing ham.
    """
    excess = totals.spam_lessons / (_LOPSIDED * max(totals.ham_lessons, 1))
    if excess <= 1 or totals.has_first_weights:
        return totals.spam
    return round(totals.spam * (1 + _GUARD * math.log(excess)))


def _smoothed(spam: Floats, ham: Floats, totals: Totals, scoring: Scoring) -> tuple[Floats, Floats]:
    """The pull is shared out so that a token with no counts comes to `unseen`."""
    pull = 2 * scoring.smoothing / max(totals.spam + totals.ham, 1)
    in_spam = mle(spam, spam_total(totals)) + pull * scoring.unseen
    in_ham = mle(ham, totals.ham) + pull * (1 - scoring.unseen)
    if totals.has_first_weights and 0 < totals.ham_lessons < totals.spam_lessons:
        # Release 1.0.0's guard for a lopsided store. Its weights were chosen with it.
        doubt = 1 / totals.ham_lessons - 1 / totals.spam_lessons
        in_ham = np.maximum(in_ham, np.minimum(in_ham + doubt, in_spam))
    return in_spam, in_ham


def prior(totals: Totals, scoring: Scoring) -> float:
    """P(spam) before the message is read."""
    if scoring.prior is None:
        return 0.5 if scoring.method == "graham" else 0.2
    if scoring.prior != "learned":
        return scoring.prior
    strength = scoring.laplace_lambda if scoring.estimator == "laplace" else 0.0
    lessons = totals.spam_lessons + totals.ham_lessons
    share = laplace(float(totals.spam_lessons), lessons, strength=strength)
    return share if 0 < share < 1 else 0.5  # one class alone says nothing about the mix
