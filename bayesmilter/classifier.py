"""Bytes to tokens, and tokens to a verdict, under one set of settings and the site's models."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from bayesmilter.bayes.assessment import Assessment, assess, label_of
from bayesmilter.bayes.counts import Model
from bayesmilter.bayes.estimators import likelihoods
from bayesmilter.bayes.fingerprints import spell_fingerprint
from bayesmilter.bayes.personal import PersonalModel
from bayesmilter.bayes.score import token_votes
from bayesmilter.bayes.verdict import Clue, PersonalClue, Verdict, probability_of
from bayesmilter.config.settings import Settings
from bayesmilter.errors import StoreError
from bayesmilter.mail.authentication import sender_name
from bayesmilter.mail.message import Message
from bayesmilter.mail.parties import named_addresses
from bayesmilter.store.imprint import Imprint, hash_addresses
from bayesmilter.tokenizer.tokenize import VERSION, read_message
from bayesmilter.tokenizer.tokens import Tokens
from bayesmilter.tokenizer.typed import typed_token

__all__ = ["GTUBE", "Classifier", "Reading", "TokenFigures", "imprint_of", "label_of", "read"]

GTUBE = b"XJS*C4JDBQADN1.NSBN3*2IDNEN*GTUBE-STANDARD-ANTI-UBE-TEST-EMAIL*C.34X"
_GTUBE_LOG_ODDS = 100.0  # beyond any threshold that a probability can express


@dataclass(frozen=True, slots=True)
class Reading:
    message: Message
    tokens: Tokens
    token_version: int = VERSION
    raw: bytes | bytearray = field(default=b"", repr=False)  # to read under another version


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
    """For a user: how much of `spam` and `ham` is their own."""

    personal_spam: int
    personal_ham: int


def read(raw: bytes | bytearray, settings: Settings, version: int = VERSION) -> Reading:
    return Reading(*read_message(raw, settings, version), version, raw)


def imprint_of(
    reading: Reading, settings: Settings, versions: Iterable[int], addresses: Iterable[str] = ()
) -> Imprint:
    """With its keys under each of these token versions. `addresses` are of the envelope."""
    message, top = reading.message, reading.message.entities[0]
    tokens = {
        version: reading.tokens
        if version == reading.token_version
        else read(reading.raw, settings, version).tokens
        for version in versions
    }
    return Imprint(
        message.identity(),
        message.subject,
        sender_name(top, settings.tokenizer.authserv_ids),
        hash_addresses(sorted(named_addresses(top).union(filter(None, addresses)))),
        {version: each.keys for version, each in tokens.items()},
        {version: each.opening for version, each in tokens.items()},
    )


@dataclass(slots=True)
class Classifier:
    """A `user` is a name that `Directory.user_of` gave."""

    settings: Settings
    model: Model  # one of store.models also knows token versions and users

    def read(self, raw: bytes | bytearray) -> Reading:
        """Never raises."""
        return read(raw, self.settings, self._token_versions()[0])

    def imprint(self, reading: Reading) -> Imprint:
        """What the journal needs in order that this message can be learned later."""
        return imprint_of(reading, self.settings, self._token_versions())

    def describe_token(self, typed: str, user: str = "") -> TokenFigures:
        """Raises InputError for text that cannot be a token."""
        text, keys = typed_token(typed, self._token_versions()[0])
        counts, totals = self.model.look_up(keys)
        own = np.zeros_like(counts)
        if personal := self.personal_model(user):
            own, totals = personal.look_up(keys), personal.added_to(totals)
        counts, scoring = counts + own, self.settings.scoring
        in_spam, in_ham = (min(x.item(), 1.0) for x in likelihoods(counts, totals, scoring))
        probability = probability_of(token_votes(counts, totals, scoring).item())
        figures = (text, int(counts[0, 0]), int(counts[0, 1]), in_spam, in_ham, probability)
        return PersonalTokenFigures(*figures, *own[0].tolist()) if user else TokenFigures(*figures)

    def judge(
        self,
        reading: Reading,
        most_clues: int | None = None,
        user: str = "",
        spam_threshold: float | None = None,
    ) -> Verdict:
        """Raises StoreError. Clues are spelled out for as many tokens as `scoring.clues`."""
        if GTUBE in reading.message.entities[0].body:
            return Verdict("spam", _GTUBE_LOG_ODDS, reason="gtube")
        found = self.assess(reading, user, spam_threshold)
        version = found.totals.token_version
        if version not in (0, reading.token_version) and reading.raw:  # a changeover came between
            again = read(reading.raw, self.settings, version)
            return self.judge(again, most_clues, user, spam_threshold)
        most = self.settings.scoring.clues if most_clues is None else most_clues
        if not most:
            return found.verdict
        return replace(found.verdict, clues=_clues(found, reading.tokens, most))

    def assess(
        self, reading: Reading, user: str = "", spam_threshold: float | None = None
    ) -> Assessment:
        tokens, personal = reading.tokens, self.personal_model(user)
        return assess(
            tokens.keys, self.model, self.settings, tokens.opening, personal, spam_threshold
        )

    def personal_model(self, user: str) -> PersonalModel | None:
        """None for a user who has reported nothing. Raises StoreError."""
        personal = getattr(self.model, "personal", None)
        return personal(user) if user and personal else None

    def has_personal_counts(self, user: str) -> bool:
        return self.personal_model(user) is not None

    def sender_reports(self, user: str, sender: str) -> tuple[int, int]:
        """How often the user junked and rescued this sender since they last changed their mind."""
        personal = self.personal_model(user)
        return personal.sender_reports(sender) if personal else (0, 0)

    def _token_versions(self) -> Sequence[int]:
        with suppress(StoreError):  # which `judge` will meet again, and raise
            if token_versions := getattr(self.model, "token_versions", None):
                versions: Sequence[int] = token_versions()
                return versions
        return (VERSION,)


def _clues(found: Assessment, tokens: Tokens, most: int) -> tuple[Clue, ...]:
    voters = found.score.voters[:most]
    keys = found.keys.take(voters)
    copies = int(np.count_nonzero(voters >= len(tokens.keys)))  # they vote first
    texts = [*map(spell_fingerprint, keys[:copies].tolist()), *tokens.spell(keys[copies:])]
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
