"""Earlier releases' exports, in the terms of the present one. This mirrors the migrations."""

import time
from typing import Any

import sqlalchemy as sa

from bayesmilter.records.lessons import Kind
from bayesmilter.store.db.schema import FIRST_WEIGHTS, TOKEN_VERSIONS
from bayesmilter.store.ledger.change import Change
from bayesmilter.store.ledger.lessons import IS_CORRECTION

Row = dict[str, Any]


def header(old: Row) -> Row:
    if old["version"] > 1:
        return old
    version = old["state"]["tokenizer_version"] or TOKEN_VERSIONS[-1]  # 0: nothing was taught
    unweighed = {"weighed_lessons": 0, "weighed_at": 0.0, "weighed_with": "", "unweighed": 0}
    return old | {
        "state": old["state"] | {"tokenizer_version": version},
        "models": [unweighed | {"token_version": x} for x in {version, TOKEN_VERSIONS[-1]}],
    }


def row(version: int, table: str, old: Row) -> tuple[str, Row]:
    if table == "lessons" and version == 1:
        tokens = {name: old[name] for name in ("weight", "token_keys")}
        tokens |= {"token_version": 1, "is_fingerprinted": False}
        old = old | {"tokens": [tokens] if old["label"] else []}
    if table == "lessons" and version <= 2:
        old = old | {"kind": _kind(old).value}
    return "journal_tokens_1" if table == "journal_tokens" else table, old


def first_weighing(change: Change) -> list[Row]:
    """Returns what to note about release 1.0.0's model, once all its lessons are counted."""
    if 1 not in change.models:
        return []
    totals = change.models[1].added.totals
    corrections = sa.select(sa.func.count()).where(IS_CORRECTION)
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


def _kind(lesson: Row) -> Kind:
    if lesson.get("user"):
        return Kind.OPINION
    if lesson["is_correction"]:
        return Kind.ADMIN if lesson["route"] in ("train", "api", "python") else Kind.OLD_REPORT
    is_automatic = lesson["route"] in ("undisputed", "answered", "trap")
    return Kind.AUTOMATIC if is_automatic else Kind.TRAINING
