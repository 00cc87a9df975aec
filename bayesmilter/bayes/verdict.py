"""What a classification comes to, also as the JSON that the commands and the API share."""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any, Literal


class Label(StrEnum):
    SPAM = "spam"
    HAM = "ham"


@dataclass(frozen=True, slots=True)
class Clue:
    """A token that voted, with its weighted counts and the P(S|W) that it voted with."""

    token: str
    spam: int
    ham: int
    probability: float


@dataclass(frozen=True, slots=True)
class PersonalClue(Clue):
    """For a user with a personal model: how much of `spam` and `ham` is their own."""

    personal_spam: int
    personal_ham: int


@dataclass(frozen=True, slots=True)
class Verdict:
    label: Literal["spam", "ham", "unsure"]
    log_odds: float = 0.0
    clues: tuple[Clue, ...] = ()
    reason: str = ""  # why there is no score: untrained, unweighed, store-unavailable, error, gtube
    decided_by: str = "tokens"  # or what came before them, such as a rule
    detail: str = ""  # which rule, say
    proof: str = ""  # where a step needed one: such as dkim:bank.example, or why there is none
    rule_id: int | None = None  # of the rule that decided
    # From this probability, the tokens would have made it spam. The journal does not keep it.
    threshold: float | None = field(default=None, compare=False)

    @property
    def probability(self) -> float:
        return probability_of(self.log_odds)


def log_odds_of(probability: float) -> float:
    return math.log(probability / (1 - probability))


def probability_of(log_odds: float) -> float:
    odds = math.exp(-abs(log_odds))
    return 1 / (1 + odds) if log_odds >= 0 else odds / (1 + odds)


def verdict_json(verdict: Verdict) -> dict[str, Any]:
    return {
        "verdict": verdict.label,
        "probability": verdict.probability,
        "log_odds": verdict.log_odds,
        **({"reason": verdict.reason} if verdict.reason else {}),
        "decided_by": verdict.decided_by,
        **({"detail": verdict.detail} if verdict.detail else {}),
        **({"proof": verdict.proof} if verdict.proof else {}),
        **({"rule_id": verdict.rule_id} if verdict.rule_id else {}),
    }


def clues_json(clues: Iterable[Clue]) -> list[dict[str, Any]]:
    return [asdict(clue) for clue in clues]
