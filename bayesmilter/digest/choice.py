"""Which of the messages in Junk a digest lists.

The fifteen clues that junked a message say little about which verdicts are wrong. So the digest
takes a second opinion from all of its words, and lists the site's least spam-like fifth.
"""

import math
from collections.abc import Sequence

import numpy as np

from bayesmilter.bayes.counts import Model
from bayesmilter.bayes.fingerprints import COUNT, fingerprints
from bayesmilter.bayes.graham import token_log_odds
from bayesmilter.config.scoring import Scoring
from bayesmilter.tokenizer.tokens import FAMILY_MASK, Family, Keys

MOST_LINES = 10

_LISTED_SHARE = 0.2
_DECISIVE = math.log(3)  # A token counts from odds of 3 to 1.


def spam_balance(keys: Keys, model: Model, scoring: Scoring) -> float:
    """Returns the log of the evidence for spam over that for ham. Pairs would count words twice.

    A near copy of reported spam is no case for a second opinion, however good its words look.
    """
    reports, _ = model.look_up(fingerprints(keys))
    if np.count_nonzero(reports[:, 0] > reports[:, 1]) >= COUNT // 4:
        return math.inf
    counts, totals = model.look_up(keys[keys & FAMILY_MASK != Family.PAIR])
    odds = token_log_odds(counts, totals, scoring)
    for_spam, for_ham = odds[odds > _DECISIVE].sum(), -odds[odds < -_DECISIVE].sum()
    return math.log((for_spam + 1) / (for_ham + 1))


def highest_listed(balances: Sequence[float]) -> float:
    """Takes those of all the site's recent Junk, so a user who gets only plain spam is not asked.

    Mail with more evidence for ham than for spam is always listed.
    """
    if not balances:
        return 0.0
    return max(sorted(balances)[math.ceil(_LISTED_SHARE * len(balances)) - 1], 0.0)
