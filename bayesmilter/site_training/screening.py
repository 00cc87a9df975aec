"""Finding the lessons that the others clearly contradict, such as spam that was read and left."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from bayesmilter.bayes.counts import CountTable
from bayesmilter.bayes.held_out import without_itself
from bayesmilter.bayes.verdict import Label
from bayesmilter.config.settings import Settings
from bayesmilter.tokenizer.tokens import Keys

_CLEARLY = 12  # log odds. At 6, unusual ham went too; at 20, misfiled spam stayed
_ROUNDS = 4  # misfiled messages vouch for each other, so each round uncovers more


@dataclass(frozen=True, slots=True)
class Sample:
    label: Label
    keys: Keys
    is_certain: bool  # answered or flagged, however much it looks like spam


def contradicted(
    samples: Sequence[Sample],
    settings: Settings,
    progress: Callable[[range], Iterable[int]] = iter,
) -> set[int]:
    """Their places in `samples`. Each round judges all again, so a lesson may come back.

    Every lesson counts once here. Training would weigh the misfiled ones most, being the hardest.
    """
    table = CountTable()
    for sample in samples:
        table.count(sample.keys, sample.label, 1)
    aside: set[int] = set()
    for _ in progress(range(_ROUNDS)):
        if table.totals.why_unready(settings.scoring.min_lessons):
            break
        found = {
            place
            for place, sample in enumerate(samples)
            if _is_contradicted(sample, int(place not in aside), table, settings)
        }
        if found == aside:
            break
        for place in found ^ aside:
            change = -1 if place in found else 1
            table.count(samples[place].keys, samples[place].label, change, lessons=change)
        aside = found
    return aside


def _is_contradicted(sample: Sample, weight: int, table: CountTable, settings: Settings) -> bool:
    if sample.is_certain:
        return False
    log_odds = without_itself(sample.keys, sample.label, weight, table, settings).log_odds
    return (log_odds if sample.label == Label.HAM else -log_odds) >= _CLEARLY
