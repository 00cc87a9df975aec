"""Which tokens' text the store may keep: only common ones, so that no secret stays readable."""

import numpy as np

from bayesmilter.bayes.assessment import Assessment
from bayesmilter.tokenizer.tokens import Tokens

_COMMON = 5  # a token's text is kept once this many messages have it
_MOST_CLUES = 15


def common_names(batch: list[Tokens], named: set[int]) -> dict[int, str]:
    """Of the tokens that are common in this batch of messages, and not yet `named`."""
    keys, messages = np.unique(np.concatenate([t.keys for t in batch]), return_counts=True)
    wanted = np.array(
        [key for key in keys[messages >= _COMMON].tolist() if key not in named], np.int64
    )
    names: dict[int, str] = {}
    for tokens in batch:
        if len(tokens.keys):
            here = tokens.keys.take(tokens.keys.searchsorted(wanted), mode="clip") == wanted
            if here.any():
                names.update(zip(wanted[here].tolist(), tokens.spell(wanted[here]), strict=True))
                wanted = wanted[~here]
    return names


def names_of_clues(found: Assessment, tokens: Tokens) -> dict[int, str]:
    """Of one message's clues that the site's model already counts often."""
    clues = found.score.voters[:_MOST_CLUES]
    counts = found.counts if found.personal_counts is None else found.counts - found.personal_counts
    common = found.keys[clues[counts[clues].sum(axis=1) >= _COMMON]]
    common = common[np.isin(common, tokens.keys)]  # not fingerprints
    return dict(zip(common.tolist(), tokens.spell(common), strict=True))
