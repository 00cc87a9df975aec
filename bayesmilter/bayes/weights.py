"""How many times a lesson is counted: once for each pass in which the model still needs it."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from bayesmilter.batches import batches
from bayesmilter.bayes.counts import (
    LESSONS_AT_ONCE,
    Counts,
    CountTable,
    Model,
    Totals,
    column_of,
    counts_of,
    is_unseen,
    numbered,
)
from bayesmilter.bayes.score import score
from bayesmilter.bayes.verdict import Label
from bayesmilter.config.scoring import Training
from bayesmilter.config.settings import Settings
from bayesmilter.tokenizer.tokens import Keys

# A small store could reach a wide margin only by learning its lessons by heart. A large one gains
# by it, so the margin widens by a quarter between these numbers of lessons.
_SMALL_STORE, _LARGE_STORE = 500, 3000
_WIDENING = 0.25
_MOST_SHARE_OF_A_CORRECTION = 0.05  # of its class's total


@dataclass(frozen=True, slots=True)
class Example:
    identity: str
    label: Label
    is_correction: bool = False


E = TypeVar("E", bound=Example)


def margin_for(lessons: int, training: Training) -> float:
    """Returns the log odds by which a model of this size must have a lesson right."""
    if training.margin is None:
        return math.inf
    size = min(max(lessons, _SMALL_STORE), _LARGE_STORE)
    growth = math.log(size / _SMALL_STORE) / math.log(_LARGE_STORE / _SMALL_STORE)
    return training.margin * (1 + _WIDENING * growth)


def correction_weight(keys: Keys, label: Label, model: Model, settings: Settings) -> int:
    """Returns what a correction counts until the next weighing: at most the number of passes.

    No more, because until then no other lesson can make up for the harm of a heavy one.
    """
    counts, stored = model.look_up(keys)
    if stored.why_unready(settings.scoring.min_lessons):
        return 1  # an untrained model's mistakes say nothing about the message
    training, totals = settings.training, Totals(stored.spam, stored.ham)
    margin = margin_for(stored.spam_lessons + stored.ham_lessons, training)
    most = min(_most_weight(False, training), training.max_weight, _fair_weight(label, totals))
    for weight in range(1, most):
        taught = counts + counts_of(label, weight), totals.plus(label, weight, 0)
        if _lead(keys, label, *taught, settings) >= margin:
            return weight
    return most


def replay(
    examples: Sequence[E],
    with_keys: Callable[[Sequence[E]], Iterable[tuple[E, Keys]]],
    settings: Settings,
) -> tuple[dict[E, int], CountTable]:
    """Weigh lessons from scratch. The result depends on the set of them, not on their order.

    `with_keys` fetches tokens as they are needed, so that they are never all in memory.
    """
    training, table = settings.training, CountTable()
    margin, waiting = margin_for(len(examples), training), _interleaved(examples)
    weights: dict[E, int] = {}
    passes = 0
    while waiting := [x for x in waiting if passes < _most_weight(x.is_correction, training)]:
        for batch in batches(with_keys(waiting), LESSONS_AT_ONCE):
            _count_those_needed(batch, weights, table, margin, settings)
        passes += 1
    # Only now, or more weight for spam would make up for the guard of a lopsided store.
    spam = sum(example.label == Label.SPAM for example in examples)
    table.totals = replace(table.totals, spam_lessons=spam, ham_lessons=len(examples) - spam)
    return weights, table


def _count_those_needed(
    batch: list[tuple[E, Keys]],
    weights: dict[E, int],
    table: CountTable,
    margin: float,
    settings: Settings,
) -> None:
    """Each lesson is judged after those before it have been counted."""
    keys, places = numbered([own for _, own in batch])
    before, totals = table.look_up(keys)
    counts = before.copy()
    for (example, own), at in zip(batch, places, strict=True):
        label, weight = example.label, weights.setdefault(example, 0)
        if example.is_correction and weight >= _fair_weight(label, totals):
            continue
        if margin == math.inf or _lead(own, label, counts.take(at, 0), totals, settings) < margin:
            counts[:, column_of(label)][at] += 1
            totals, weights[example] = totals.plus(label, 1, 0), weight + 1
    counts -= before
    (changed,) = (~is_unseen(counts)).nonzero()
    table.add(keys.take(changed), counts.take(changed, 0))
    table.totals = totals


def _fair_weight(label: Label, totals: Totals) -> int:
    """Easy mail leaves a class with a small total, which one wrong report must not outweigh."""
    total = totals.spam if label == Label.SPAM else totals.ham
    return max(1, int(total * _MOST_SHARE_OF_A_CORRECTION))


def _lead(keys: Keys, label: Label, counts: Counts, totals: Totals, settings: Settings) -> float:
    """Returns the log odds by which the model has it right."""
    log_odds = score(keys, counts, totals, settings.scoring).log_odds
    return log_odds if label == Label.SPAM else -log_odds


def _most_weight(is_correction: bool, training: Training) -> int:
    """Which is also the number of passes that a lesson takes part in."""
    if training.margin is None:
        return 1
    return training.max_weight if is_correction else training.passes


def _interleaved(examples: Sequence[E]) -> list[E]:
    """Returns each class in order of identity, which is as good as shuffled, and spread evenly."""
    placed = []
    for label in Label:
        ordered = sorted((e for e in examples if e.label == label), key=lambda e: e.identity)
        placed += [((rank + 0.5) / len(ordered), e) for rank, e in enumerate(ordered)]
    return [example for _, example in sorted(placed, key=lambda pair: pair[0])]
