"""A message's score, by the method that the settings name."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bayesmilter.bayes import graham, naive_bayes
from bayesmilter.bayes.counts import Counts, Totals
from bayesmilter.bayes.estimators import Floats, prior
from bayesmilter.bayes.verdict import log_odds_of
from bayesmilter.config.scoring import Scoring
from bayesmilter.tokenizer.tokens import Keys


@dataclass(frozen=True, slots=True)
class Score:
    log_odds: float  # the prior's plus the sum of the votes: the joint-probability formula
    voters: NDArray[np.intp]  # places among the message's keys, most decisive first
    votes: Floats  # the log odds of each


def token_votes(counts: Counts, totals: Totals, scoring: Scoring) -> Floats:
    """Returns the log odds that each token would vote with, if it were chosen."""
    if scoring.method == "graham":
        return graham.floored(graham.token_log_odds(counts, totals, scoring), scoring)
    return naive_bayes.token_log_odds(counts, totals, scoring)


def score(keys: Keys, counts: Counts, totals: Totals, scoring: Scoring) -> Score:
    if scoring.method == "graham":
        voters, votes = graham.votes(keys, counts, totals, scoring)
    else:
        votes = naive_bayes.token_log_odds(counts, totals, scoring)
        voters = np.argsort(-np.abs(votes), kind="stable")
        votes = votes[voters]
    return Score(log_odds_of(prior(totals, scoring)) + float(votes.sum()), voters, votes)
