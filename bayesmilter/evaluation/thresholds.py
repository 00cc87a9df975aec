"""The fitted threshold, unless it loses more ham than was allowed, and what it would have done."""

from collections.abc import Sequence
from dataclasses import dataclass

from bayesmilter.bayes.verdict import Label, log_odds_of
from bayesmilter.config.policy import Policy
from bayesmilter.evaluation.figures import Rate
from bayesmilter.evaluation.trials import Judged

# These are 0.5 ... 0.9, 0.91 ... 0.99, 0.991 and on, for as long as a float tells them apart.
_TIDY = [float(f"0.{'9' * nines}{digit}") for nines in range(14) for digit in range(1, 10)][4:]


@dataclass(frozen=True, slots=True)
class Recommendation:
    spam_threshold: float  # For `auto`, this is what it came to in the end.
    ham_threshold: float
    ham_lost: Rate
    spam_missed: Rate
    is_auto: bool
    is_enough_ham: bool  # If not, even losing none would not show that the allowed rate is met.


def recommend(
    judged: Sequence[Judged], policy: Policy, most_lost: float | None
) -> Recommendation | None:
    """Returns None unless both classes were scored, and some threshold loses little enough."""
    ham, spam = ([x for x in judged if x.sample.label == y] for y in (Label.HAM, Label.SPAM))
    if not (ham and spam):
        return None
    allowed = 1.0 if most_lost is None else most_lost
    for fixed in (None, *_TIDY):
        lost = sum(_is_called_spam(x, policy, fixed) for x in ham)
        if lost <= allowed * len(ham) + 1e-9:
            missed = sum(not _is_called_spam(x, policy, fixed) for x in spam)
            threshold = fixed or judged[-1].fitted
            return Recommendation(
                threshold,
                min(policy.ham_threshold, threshold),
                Rate.of(lost, len(ham)),
                Rate.of(missed, len(spam)),
                is_auto=fixed is None,
                is_enough_ham=(Rate.of(0, len(ham)).high or 1.0) <= allowed,
            )
    return None


def _is_called_spam(judged: Judged, policy: Policy, fixed: float | None) -> bool:
    verdict = judged.verdict
    if verdict.reason or (policy.spam_threshold == "auto" and not fixed):
        return verdict.label == "spam"
    return verdict.log_odds >= log_odds_of(fixed or judged.fitted)
