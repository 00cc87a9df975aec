"""What the fitted threshold would have done with the scored mail, whatever the settings say."""

from collections.abc import Sequence
from dataclasses import dataclass

from bayesmilter.bayes.verdict import Label, log_odds_of
from bayesmilter.config.policy import Policy
from bayesmilter.evaluation.figures import Rate
from bayesmilter.evaluation.trials import Judged


@dataclass(frozen=True, slots=True)
class Recommendation:
    spam_threshold: float  # This is what `auto` came to in the end.
    ham_threshold: float
    ham_lost: Rate
    spam_missed: Rate


def recommend(judged: Sequence[Judged], policy: Policy) -> Recommendation | None:
    """Returns None unless both classes were scored."""
    ham, spam = (
        [_is_called_spam(x, policy) for x in judged if x.sample.label == label]
        for label in (Label.HAM, Label.SPAM)
    )
    if not (ham and spam):
        return None
    lost, missed = Rate.of(sum(ham), len(ham)), Rate.of(len(spam) - sum(spam), len(spam))
    return Recommendation(judged[-1].fitted, policy.ham_threshold, lost, missed)


def _is_called_spam(judged: Judged, policy: Policy) -> bool:
    verdict = judged.verdict
    if policy.spam_threshold == "auto" or verdict.reason:
        return verdict.label == "spam"
    return verdict.log_odds >= log_odds_of(judged.fitted)
