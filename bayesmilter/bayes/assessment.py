"""From a message's keys to its score and verdict: all that the scoring rule does."""

from dataclasses import dataclass, replace

import numpy as np

from bayesmilter.bayes.counts import NO_KEYS, Counts, Model, Totals
from bayesmilter.bayes.fingerprints import fingerprints
from bayesmilter.bayes.graham import floored
from bayesmilter.bayes.personal import PersonalModel
from bayesmilter.bayes.score import Score, score
from bayesmilter.bayes.verdict import Verdict, log_odds_of
from bayesmilter.config.scoring import Scoring
from bayesmilter.config.settings import Settings
from bayesmilter.tokenizer.tokens import OPENING_MARGIN, Keys

_NEXT_TO_NONE = 1e-9  # stands for a count of zero, which the floor then bounds


@dataclass(frozen=True, slots=True)
class Assessment:
    verdict: Verdict  # without clues
    score: Score  # its voters are places in the next three
    keys: Keys  # the message's, then its fingerprints
    counts: Counts  # the site's and the user's together
    personal_counts: Counts | None
    totals: Totals


def assess(
    keys: Keys,
    model: Model,
    settings: Settings,
    opening: Keys = NO_KEYS,
    personal: PersonalModel | None = None,
    spam_threshold: float | None = None,
) -> Assessment:
    """Raises StoreError."""
    scoring, size = settings.scoring, len(keys)
    threshold = spam_threshold or settings.policy.spam_threshold
    if scoring.uses_fingerprints:
        keys = np.concatenate((keys, fingerprints(keys)))
    counts, totals = model.look_up(keys)
    own = None
    if personal:
        own = personal.look_up(keys)
        counts[size:][own[size:].any(axis=1)] = 0  # about a near copy, the user's word is final
        counts, totals = counts + own, personal.added_to(totals)
    result = score(keys[:size], counts[:size], totals, scoring)
    spam_from = log_odds_of(threshold)
    if len(opening) and result.log_odds < spam_from:
        places = keys[:size].searchsorted(opening)
        alone = score(opening, counts.take(places, axis=0), totals, scoring)
        if alone.log_odds >= spam_from + OPENING_MARGIN:
            result = replace(alone, voters=places.take(alone.voters), is_of_opening=True)
    if counts[size:].any():
        result = _fingerprints_first(result, counts, size, scoring)
    verdict = label_of(result.log_odds, totals, settings, threshold)
    if result.is_of_opening:
        verdict = replace(verdict, detail="by its opening alone")
    return Assessment(verdict, result, keys, counts, own, totals)


def label_of(
    log_odds: float, totals: Totals, settings: Settings, spam_threshold: float | None = None
) -> Verdict:
    if reason := totals.why_unready(settings.scoring.min_lessons):
        return Verdict("unsure", log_odds, reason=reason)
    if log_odds >= log_odds_of(spam_threshold or settings.policy.spam_threshold):
        return Verdict("spam", log_odds)
    is_ham = log_odds < log_odds_of(settings.policy.ham_threshold)
    return Verdict("ham" if is_ham else "unsure", log_odds)


def _fingerprints_first(result: Score, counts: Counts, first: int, scoring: Scoring) -> Score:
    """A fingerprint that people have reported votes with their share of spam, before any token."""
    spam, ham = counts[first:].T
    places = (spam != ham).nonzero()[0][: scoring.clues]
    odds = np.maximum(spam[places], _NEXT_TO_NONE) / np.maximum(ham[places], _NEXT_TO_NONE)
    room = scoring.clues - len(places)
    votes = np.concatenate((floored(np.log(odds), scoring), result.votes[:room]))
    voters = np.concatenate((first + places, result.voters[:room]))
    log_odds = result.log_odds - float(result.votes.sum()) + float(votes.sum())
    return replace(result, log_odds=log_odds, voters=voters, votes=votes)
