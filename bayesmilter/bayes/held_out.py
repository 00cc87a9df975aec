"""Scoring lessons without themselves, to find the mislabelled ones and to estimate accuracy."""

from collections.abc import Mapping, Sequence

from bayesmilter.bayes.assessment import label_of
from bayesmilter.bayes.counts import Model, counts_of
from bayesmilter.bayes.score import score
from bayesmilter.bayes.verdict import Label, Verdict
from bayesmilter.bayes.weights import Example, replay
from bayesmilter.config.settings import Settings
from bayesmilter.tokenizer.tokens import Keys


def without_itself(
    keys: Keys, label: Label, weight: int, model: Model, settings: Settings
) -> Verdict:
    """The verdict on a lesson that `model` counts `weight` times, with those counts taken off."""
    counts, totals = model.look_up(keys)
    others = (counts - counts_of(label, weight)).clip(min=0), totals.plus(label, -weight, 0)
    return label_of(score(keys, *others, settings.scoring).log_odds, totals, settings)


def held_out_verdicts(lessons: Sequence[tuple[Label, Keys]], settings: Settings) -> list[Verdict]:
    """For each lesson, the verdict of a model of all the others. Costs one training."""
    # Named by their keys, so that the result does not depend on their order.
    examples = [
        Example(f"{int(keys.sum()) % 2**64:016x}{number}", label)
        for number, (label, keys) in enumerate(lessons)
    ]
    keys_of = {example: keys for example, (_, keys) in zip(examples, lessons, strict=True)}
    weights, table = train_in_memory(keys_of, settings)
    lenient = settings.model_copy(
        update={"scoring": settings.scoring.model_copy(update={"min_lessons": 0})}
    )
    return [without_itself(keys_of[x], x.label, weights[x], table, lenient) for x in examples]


def train_in_memory(
    keys_of: Mapping[Example, Keys], settings: Settings
) -> tuple[dict[Example, int], Model]:
    return replay(list(keys_of), lambda wanted: ((x, keys_of[x]) for x in wanted), settings)
