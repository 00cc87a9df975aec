"""Which tokens' text the store may keep: only common ones, so that no secret stays readable."""

import numpy as np

from bayesmilter.bayes.assessment import assess
from bayesmilter.bayes.counts import Model
from bayesmilter.config.settings import Settings
from bayesmilter.tokenizer.tokens import Tokens

_COMMON = 5  # a token's text is kept once this many messages have it
_MOST_CLUES = 15


def common_names(batch: list[Tokens], named: set[int]) -> dict[int, str]:
    """Spells the tokens that are common in this batch of messages, and not yet `named`."""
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


def names_of_clues(tokens: Tokens, model: Model, settings: Settings) -> dict[int, str]:
    """Spells those of one message's clues that the site's model already counts often."""
    found = assess(tokens.keys, model, settings, tokens.passages)
    clues = found.score.voters[:_MOST_CLUES]
    common = found.keys[clues[found.counts[clues].sum(axis=1) >= _COMMON]]
    common = common[np.isin(common, tokens.keys)]  # Fingerprints have no text.
    return dict(zip(common.tolist(), tokens.spell(common), strict=True))
