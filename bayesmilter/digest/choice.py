"""Which of the messages in Junk a digest lists.

The fifteen clues that junked a message say little about which verdicts are wrong. So the digest
takes a second opinion from all of its words, and lists the site's least spam-like fifth.
"""

import math
from collections.abc import Mapping, Set

import numpy as np

from bayesmilter.bayes.counts import Model
from bayesmilter.bayes.fingerprints import COUNT, fingerprints
from bayesmilter.bayes.graham import token_log_odds
from bayesmilter.config.scoring import Scoring
from bayesmilter.tokenizer.tokens import FAMILY_MASK, Family, Keys

MOST_LINES = 10

_LISTED_SHARE = 0.2
_DECISIVE = math.log(3)  # A token counts from odds of 3 to 1.


def spam_balance(keys: Keys, model: Model, scoring: Scoring, own_weight: int) -> float:
    """Returns the log of the evidence for spam over that for ham. Pairs would count words twice.

    `own_weight` is taken off, as the night's learning may have guessed that it is spam.
    A near copy of reported spam is no case for a second opinion, however good its words look.
    """
    reports, _ = model.look_up(fingerprints(keys))
    if np.count_nonzero(reports[:, 0] > reports[:, 1]) >= COUNT // 4:
        return math.inf
    counts, totals = model.look_up(keys[keys & FAMILY_MASK != Family.PAIR])
    counts[:, 0] = np.maximum(counts[:, 0] - own_weight, 0)
    odds = token_log_odds(counts, totals, scoring)
    for_spam, for_ham = odds[odds > _DECISIVE].sum(), -odds[odds < -_DECISIVE].sum()
    return math.log((for_spam + 1) / (for_ham + 1))


def to_list(balances: Mapping[str, float], listed_before: Set[str]) -> set[str]:
    """Takes all the site's recent Junk, by id, so a user who gets only plain spam is not asked.

    Mail with more evidence for ham than for spam is listed even beyond the share.
    """
    new = sorted(balances.keys() - listed_before, key=lambda x: (balances[x], x))
    room = math.ceil(_LISTED_SHARE * len(balances)) - (len(balances) - len(new))
    chosen = {x for rank, x in enumerate(new) if rank < room or balances[x] <= 0}
    return {x for x in chosen | listed_before if balances.get(x, math.inf) < math.inf}
