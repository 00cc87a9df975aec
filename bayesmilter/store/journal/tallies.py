"""Anonymous counters, summed over workers and hosts."""

import bisect
import math
from collections import Counter
from collections.abc import Iterator

import sqlalchemy as sa

from bayesmilter.records.journal import Scan
from bayesmilter.store.db.schema import tallies
from bayesmilter.store.db.values import insert

Tally = Counter[tuple[int, str, str]]  # by hour, kind and name

ALL_TIME = 0
LATENCY_BOUNDS_MS = (0.25, 0.5, 0.75, 1, 1.5, 2, 3, 5, 7.5, 10, 20, 50, 100, 250, 1000, math.inf)
SCORE_STEP = 5  # log odds
SCORE_RANGE = 70


def hour_of(time: float) -> int:
    return int(time // 3600)


def latency_bucket(seconds: float) -> str:
    """Returns the bucket's upper bound in milliseconds."""
    return str(LATENCY_BOUNDS_MS[bisect.bisect_left(LATENCY_BOUNDS_MS, 1000 * seconds)])


def score_bucket(log_odds: float, verdict: str) -> str:
    """Returns the bucket's lower bound, then the verdict, which release 1.0.0 left out.

    The outermost two buckets are open.
    """
    low = min(max(log_odds, -SCORE_RANGE), SCORE_RANGE - 1) // SCORE_STEP * SCORE_STEP
    return f"{int(low)} {verdict}"


def tallies_of(scan: Scan) -> Iterator[tuple[int, str, str]]:
    hour, verdict = hour_of(scan.time), scan.verdict
    yield hour, "verdict", verdict.label
    yield hour, "latency", latency_bucket(scan.seconds)
    if verdict.label == "unsure" and verdict.reason:
        yield hour, "unjudged", verdict.reason
    else:
        yield hour, "score", score_bucket(verdict.log_odds, verdict.label)


def add_tallies(connection: sa.Connection, tally: Tally) -> None:
    amounts = tally.copy()
    for (_, kind, name), amount in tally.items():
        amounts[ALL_TIME, kind, name] += amount
    statement = insert(connection, tallies)
    statement = statement.on_conflict_do_update(
        index_elements=tallies.primary_key,
        set_={"amount": tallies.c.amount + statement.excluded.amount},
    )
    rows = [
        {"hour": hour, "kind": kind, "name": name, "amount": amount}
        for (hour, kind, name), amount in sorted(amounts.items())  # one order, so no deadlock
    ]
    if rows:
        connection.execute(statement, rows)
