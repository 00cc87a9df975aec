"""How good the filter is, estimated from the site's own lessons, each scored without itself."""

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bayesmilter.bayes.counts import NO_KEYS, Model, Totals
from bayesmilter.bayes.held_out import MOST_FITTED, without_itself
from bayesmilter.bayes.rates import wilson_interval
from bayesmilter.bayes.threshold import site_threshold, spell_threshold
from bayesmilter.bayes.verdict import Label, log_odds_of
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


@dataclass(frozen=True, slots=True)
class Threshold:
    """From this probability, mail is spam for the users who have no threshold of their own."""

    probability: float
    is_auto: bool
    fitted: float | None  # This is what `auto` would use.
    explanation: str


def threshold_in_use(totals: Totals, settings: Settings) -> Threshold:
    policy = settings.policy
    probability, is_auto = site_threshold(totals, policy), policy.spam_threshold == "auto"
    if not is_auto:
        why = "as policy.spam_threshold says"
    elif not totals.threshold:
        why = "until there are enough lessons to fit a threshold to"
    elif probability > totals.threshold:
        why = "as it cannot be below policy.ham_threshold"
    else:
        lessons = min(totals.spam_lessons + totals.ham_lessons, MOST_FITTED)
        why = (
            f"fitted to {lessons:,} of this site's lessons, with one lost good message counted as"
            f" {policy.lost_ham_cost:g} missed spam"
        )
    shown = spell_threshold(probability) if is_auto else probability
    explanation = f"Mail is spam from a probability of {shown}, {why}."
    return Threshold(probability, is_auto, totals.threshold, explanation)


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
    note_estimate(database, settings, read_model(database, version)[1], model, {})


def note_estimate(
    database: Database,
    settings: Settings,
    lessons: Sequence[Weighed],
    model: Model,
    known: Mapping[int, float],
) -> None:
    """`known` holds the held-out log odds that the caller has already, by lesson id."""
    figures = []
    for label in (Label.HAM, Label.SPAM):
        of_class = [x for x in lessons if x.label == label]
        sample = _fair_sample(of_class)
        if sample and len(of_class) >= settings.scoring.min_lessons:
            mistakes = count_mistakes(database, settings, sample, model, known)
            figures.append((mistakes, len(sample), any(x.is_correction for x in sample)))
    set_mark(database, ESTIMATE_MARK, time.time(), json.dumps(figures))


def count_mistakes(
    database: Database,
    settings: Settings,
    lessons: Sequence[Weighed],
    model: Model,
    known: Mapping[int, float],
) -> int:
    _, totals = model.look_up(NO_KEYS)
    spam_from = log_odds_of(site_threshold(totals, settings.policy))
    unknown = with_keys(database, totals.token_version, [x for x in lessons if x.id not in known])
    scores = [(x, known[x.id]) for x in lessons if x.id in known]
    scores += [
        (x, without_itself(keys, x.label, x.weight.times, model, settings)) for x, keys in unknown
    ]
    return sum((log_odds >= spam_from) != (x.label == Label.SPAM) for x, log_odds in scores)


def _fair_sample(lessons: list[Weighed]) -> list[Weighed]:
    """The filter picks its own lessons for being easy, and users pick theirs for being hard."""
    taught = [x for x in lessons if x.kind != Kind.AUTOMATIC]
    trained = [x for x in taught if not x.is_correction]
    chosen = trained if len(trained) >= _FEWEST_TRAINED else taught
    return sorted(chosen, key=lambda lesson: lesson.identity)[:_MOST_SCORED]  # as good as random
