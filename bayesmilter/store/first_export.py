"""Release 1.0.0's export format, in the terms of the present one. It mirrors migration 0002."""

import time
from typing import Any

import sqlalchemy as sa

from bayesmilter.store.change import Change
from bayesmilter.store.schema import FIRST_WEIGHTS, TOKEN_VERSIONS, lessons

Row = dict[str, Any]


def header(old: Row) -> Row:
    version = old["state"]["tokenizer_version"] or TOKEN_VERSIONS[-1]  # 0: nothing was taught
    unweighed = {"weighed_lessons": 0, "weighed_at": 0.0, "weighed_with": "", "unweighed": 0}
    return old | {
        "state": old["state"] | {"tokenizer_version": version},
        "models": [unweighed | {"token_version": x} for x in {version, TOKEN_VERSIONS[-1]}],
    }


def row(table: str, old: Row) -> tuple[str, Row]:
    if table == "lessons":
        tokens = {name: old[name] for name in ("weight", "token_keys")}
        tokens |= {"token_version": 1, "is_fingerprinted": False}
        return table, old | {"tokens": [tokens] if old["label"] else []}
    return "journal_tokens_1" if table == "journal_tokens" else table, old


def weighing(change: Change) -> list[Row]:
    """What to note about the model, once all its lessons are in."""
    if 1 not in change.models:
        return []
    totals = change.models[1].added.totals
    corrections = sa.select(sa.func.count()).where(lessons.c.is_correction)
    is_weighed = totals.spam and totals.ham  # not if the first `train` was interrupted
    return [
        {
            "token_version": 1,
            "weighed_lessons": min(totals.spam_lessons, totals.ham_lessons) if is_weighed else 0,
            "weighed_at": time.time(),
            "weighed_with": FIRST_WEIGHTS,
            "unweighed": change.connection.scalar(corrections),
        }
    ]
