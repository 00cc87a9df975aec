"""How good the filter thinks it is, and how it is looking after itself. For stats and doctor."""

from collections.abc import Iterator

from bayesmilter.config.settings import Settings
from bayesmilter.learning.changeover import changeover_of
from bayesmilter.learning.estimate import ErrorRate, Estimate, read_estimate, threshold_in_use
from bayesmilter.learning.ordinary_mail import self_learning
from bayesmilter.learning.upkeep import FULL_ROUND
from bayesmilter.reporting import figures
from bayesmilter.store.db.database import Database
from bayesmilter.store.db.marks import read_marks
from bayesmilter.store.models.counts import current_state
from bayesmilter.times import iso_time


def state_of_learning(database: Database, settings: Settings, now: float) -> figures.Learning:
    state, estimate = current_state(database), read_estimate(database)
    model = state.models[state.token_version]
    if model.totals.why_unready(settings.scoring.min_lessons):
        estimate = None  # it is of lessons that have since been taken back
    last_round, took = read_marks(database).get(FULL_ROUND, (0.0, ""))
    return figures.Learning(
        threshold=threshold_in_use(model.totals, settings),
        estimate=_estimate(estimate) if estimate else None,
        ordinary_mail=self_learning(database, settings, now),
        upkeep=figures.LastUpkeep(
            last_round=iso_time(last_round) if took else None,
            seconds=float(took.removesuffix(" s")) if took else None,
            last_weighed=iso_time(model.weighed_at) if model.weighed_at else None,
            lessons_since=model.unweighed,
        ),
        tokenizer=changeover_of(state),
    )


def describe_learning(learning: figures.Learning) -> Iterator[tuple[str, str]]:
    """Yields titles and sentences. Upkeep and the tokenizer have warnings, if they need a word."""
    yield "Spam threshold", learning.threshold.explanation
    if estimate := learning.estimate:
        yield "Expected ham lost", describe_rate(estimate.ham_lost)
        yield "Expected spam missed", describe_rate(estimate.spam_missed)
    else:
        yield "Expected mistakes", "unknown until it has learned enough mail"
    ordinary = learning.ordinary_mail
    yield (
        "Learning from ordinary mail",
        f"{'on' if ordinary.is_on else 'off'}. {ordinary.explanation}",
    )


def describe_rate(rate: ErrorRate) -> str:
    caveat = "; they are reports, the hardest mail, so expect less" if rate.is_from_reports else ""
    return (
        f"{rate.rate:.1%}, likely between {rate.low:.1%} and {rate.high:.1%} ({rate.mistakes:,} of"
        f" {rate.messages:,} lessons, each scored without itself{caveat})"
    )


def _estimate(found: Estimate) -> figures.ExpectedMistakes:
    return figures.ExpectedMistakes(iso_time(found.time), found.ham_lost, found.spam_missed)
