"""A verdict as the JSON that the commands and the HTTP API share."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from bayesmilter.bayes.verdict import Clue, Verdict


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
