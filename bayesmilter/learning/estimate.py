"""How good the filter is, estimated from the site's own lessons, each scored without itself."""

import json
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bayesmilter.bayes.counts import Model
from bayesmilter.bayes.held_out import without_itself
from bayesmilter.bayes.rates import wilson_interval
from bayesmilter.bayes.verdict import Label
from bayesmilter.config.settings import Settings
from bayesmilter.records.lessons import Kind
from bayesmilter.store.db.database import Database
from bayesmilter.store.db.marks import read_marks, set_mark
from bayesmilter.store.ledger.lessons import Weighed
from bayesmilter.store.models.copies import BatchModel
from bayesmilter.store.models.weighing import read_model, with_keys

ESTIMATE_MARK = "estimate"
_MOST_SCORED = 1000  # of each class
_FEWEST_TRAINED = 30


@dataclass(frozen=True, slots=True)
class ErrorRate:
    """`low` and `high` bound the rate with 95% confidence (Wilson's interval)."""

    mistakes: int
    messages: int
    rate: float
    low: float
    high: float
    is_from_reports: bool  # reports are the hardest mail, so the true rate is lower

    @classmethod
    def of(cls, mistakes: int, messages: int, is_from_reports: bool) -> "ErrorRate":
        bounds = wilson_interval(mistakes, messages)
        return cls(mistakes, messages, mistakes / messages, *bounds, is_from_reports)


@dataclass(frozen=True, slots=True)
class Estimate:
    time: float
    ham_lost: ErrorRate
    spam_missed: ErrorRate


def read_estimate(database: Database) -> Estimate | None:
    """None until the store is trained and weighed."""
    made, note = read_marks(database).get(ESTIMATE_MARK, (0.0, ""))
    try:
        ham, spam = (ErrorRate.of(*figures) for figures in json.loads(note))
    except (ValueError, TypeError, ZeroDivisionError):
        return None
    return Estimate(made, ham, spam)


def renew_estimate(database: Database, settings: Settings) -> None:
    model = BatchModel(database, settings.tokenizer.features)
    version = model.token_versions()[0]
    note_estimate(database, settings, version, read_model(database, version)[1], model)


def note_estimate(
    database: Database, settings: Settings, version: int, lessons: Sequence[Weighed], model: Model
) -> None:
    figures = []
    for label in (Label.HAM, Label.SPAM):
        of_class = [x for x in lessons if x.label == label]
        sample = _fair_sample(of_class)
        if sample and len(of_class) >= settings.scoring.min_lessons:
            mistakes = sum(held_out_mistakes(database, settings, version, sample, model))
            figures.append((mistakes, len(sample), any(x.is_correction for x in sample)))
    set_mark(database, ESTIMATE_MARK, time.time(), json.dumps(figures))


def held_out_mistakes(
    database: Database, settings: Settings, version: int, lessons: Sequence[Weighed], model: Model
) -> Iterator[bool]:
    for lesson, keys in with_keys(database, version, lessons):
        verdict = without_itself(keys, lesson.label, lesson.weight.times, model, settings)
        yield (verdict.label == "spam") != (lesson.label == Label.SPAM)


def _fair_sample(lessons: list[Weighed]) -> list[Weighed]:
    """The filter picks its own lessons for being easy, and users pick theirs for being hard."""
    taught = [x for x in lessons if x.kind != Kind.AUTOMATIC]
    trained = [x for x in taught if not x.is_correction]
    chosen = trained if len(trained) >= _FEWEST_TRAINED else taught
    return sorted(chosen, key=lambda lesson: lesson.identity)[:_MOST_SCORED]  # as good as random
