"""The figures behind a verdict, spelled out for people."""

from dataclasses import dataclass, fields

import numpy as np

from bayesmilter.bayes.assessment import Assessment
from bayesmilter.bayes.counts import NO_KEYS
from bayesmilter.bayes.estimators import likelihoods, prior, spam_total
from bayesmilter.bayes.score import token_votes
from bayesmilter.bayes.verdict import Clue, PersonalClue, Verdict, probability_of
from bayesmilter.config.scoring import Scoring
from bayesmilter.records.people import User
from bayesmilter.store.models.copies import Models
from bayesmilter.tokenizer.tokens import Tokens
from bayesmilter.tokenizer.typed import typed_token


@dataclass(frozen=True, slots=True)
class Explanation(Verdict):
    """A verdict with its clues, and the figures that it takes to check them by hand."""

    subject: str = ""
    user: str = ""
    prior: float = 0.5
    spam_total: int = 0  # The clues' counts are out of these two.
    ham_total: int = 0


@dataclass(frozen=True, slots=True)
class TokenFigures:
    token: str
    spam: int  # weighted counts
    ham: int
    in_spam: float  # P(W|S)
    in_ham: float  # P(W|H)
    probability: float  # P(S|W)


@dataclass(frozen=True, slots=True)
class PersonalTokenFigures(TokenFigures):
    """This also says how much of `spam` and `ham` is the user's own."""

    personal_spam: int
    personal_ham: int


def spell_clues(found: Assessment, tokens: Tokens, most: int) -> tuple[Clue, ...]:
    voters = found.score.voters[:most]
    texts = tokens.spell(found.keys.take(voters))
    votes = map(probability_of, found.score.votes.tolist())
    rows = zip(texts, found.counts[voters].tolist(), votes, strict=False)
    if found.personal_counts is None:
        return tuple(Clue(text, spam, ham, vote) for text, (spam, ham), vote in rows)
    return tuple(
        PersonalClue(text, spam, ham, vote, *own)
        for (text, (spam, ham), vote), own in zip(
            rows, found.personal_counts[voters].tolist(), strict=True
        )
    )


def explained(
    verdict: Verdict, subject: str, user: User | None, models: Models, scoring: Scoring
) -> Explanation:
    _, totals = models.look_up(NO_KEYS)
    if user and (personal := models.personal(user)):
        totals = personal.added_to(totals)
    return Explanation(
        **{each.name: getattr(verdict, each.name) for each in fields(Verdict)},
        subject=subject,
        user=user or "",
        prior=prior(totals, scoring),
        spam_total=spam_total(totals) if scoring.estimator == "smoothed" else totals.spam,
        ham_total=totals.ham,
    )


def token_figures(typed: str, user: User | None, models: Models, scoring: Scoring) -> TokenFigures:
    """Raises InputError for text that cannot be a token."""
    text, keys = typed_token(typed, models.token_versions()[0])
    counts, totals = models.look_up(keys)
    own = np.zeros_like(counts)
    if user and (personal := models.personal(user)):
        own, totals = personal.look_up(keys), personal.added_to(totals)
    counts = counts + own
    in_spam, in_ham = (min(x.item(), 1.0) for x in likelihoods(counts, totals, scoring))
    probability = probability_of(token_votes(counts, totals, scoring).item())
    figures = (text, int(counts[0, 0]), int(counts[0, 1]), in_spam, in_ham, probability)
    return PersonalTokenFigures(*figures, *own[0].tolist()) if user else TokenFigures(*figures)
