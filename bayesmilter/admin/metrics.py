"""The Prometheus metrics. They are the whole site's, and no label names a user."""

import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate

from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from bayesmilter import __version__
from bayesmilter.admin.corrections import corrections_of
from bayesmilter.admin.warnings import CHECKS, find_warnings
from bayesmilter.config.settings import Settings
from bayesmilter.learning.estimate import read_estimate
from bayesmilter.store.counts import current_state
from bayesmilter.store.database import Database
from bayesmilter.store.stats_lessons import count_corrections, last_lesson_time
from bayesmilter.store.stats_mail import Sums, tally_sums
from bayesmilter.store.stats_tokens import store_size
from bayesmilter.store.tallies import LATENCY_BOUNDS_MS

# Exported from zero, or increase() would miss the first of each.
_VERDICTS = dict.fromkeys(("spam", "ham", "unsure"), 0)
_REASONS = dict.fromkeys(("untrained", "unweighed", "store-unavailable", "error"), 0)


@dataclass
class _Scrape(Collector):
    families: list[Metric]

    def collect(self) -> Iterable[Metric]:
        return self.families


def exposition(from_store: list[Metric] | None) -> bytes:
    """None means that the store did not answer. Its figures are then absent, not zero."""
    own = [
        _gauge("store_up", "Whether the store answered this scrape.", from_store is not None),
        _gauges("build_info", "The running version.", "version", {__version__: 1}),
    ]
    return generate_latest(_Scrape(own + (from_store or [])))


def store_metrics(database: Database, settings: Settings) -> list[Metric]:
    sums, state = tally_sums(database), current_state(database, settings.tokenizer.features)
    corrections = corrections_of(count_corrections(database), sums["verdict"])
    size = store_size(database)
    raised = {warning.code for warning in find_warnings(database, settings, time.time())}
    lessons = {"spam": state.spam_lessons, "ham": state.ham_lessons}
    mistakes = {"false_positive": corrections.false_positives, "miss": corrections.misses}
    return [
        *_mail_metrics(sums),
        *_estimate_metrics(database),
        _gauges("lessons", "Distinct messages taught.", "class", lessons),
        _gauges("reported_mistakes", "Mistakes whose corrections are kept.", "kind", mistakes),
        _gauge(
            "last_lesson_timestamp_seconds",
            "When the last lesson was taught; 0 if none was.",
            last_lesson_time(database) or 0,
        ),
        _gauge("tokens", "Distinct tokens in the store.", size.tokens),
        _gauge("journal_entries", "Scanned messages in the journal.", size.journal_entries),
        _gauge("store_size_bytes", "Size of the database.", size.bytes),
        _gauges("warning", "1 while a warning holds.", "code", {x: x in raised for x in CHECKS}),
    ]


def _mail_metrics(sums: Sums) -> Iterator[Metric]:
    for name, text, label, amounts in (
        ("messages", "Messages scanned.", "verdict", _VERDICTS | sums["verdict"]),
        ("unjudged", "Messages that could not be judged.", "reason", _REASONS | sums["unjudged"]),
        ("held_reports", "Reports that taught nothing.", "reason", sums["held"]),
    ):
        family = CounterMetricFamily(f"bayesmilter_{name}", text, labels=[label])
        for value, amount in amounts.items():
            family.add_metric([value], amount)
        yield family
    yield CounterMetricFamily(
        "bayesmilter_outgoing_messages", "Messages that users sent.", sums["outgoing"]["messages"]
    )
    yield CounterMetricFamily(
        "bayesmilter_journal_dropped",
        "Messages that got no journal entry while the store was away.",
        sums["journal"]["dropped"],
    )
    bounds = (floatToGoString(bound / 1000) for bound in LATENCY_BOUNDS_MS)  # type: ignore[no-untyped-call]
    within = accumulate(sums["latency"][str(bound)] for bound in LATENCY_BOUNDS_MS)
    yield HistogramMetricFamily(
        "bayesmilter_scan_duration_seconds",
        "Time to read and score a message.",
        buckets=list(zip(bounds, within, strict=True)),
        sum_value=sums["spent"]["microseconds"] / 1e6,
    )


def _estimate_metrics(database: Database) -> Iterator[Metric]:
    if estimate := read_estimate(database):
        rates = {"ham_lost": estimate.ham_lost.rate, "spam_missed": estimate.spam_missed.rate}
        yield _gauges("estimated_error_ratio", "From the site's own lessons.", "kind", rates)


def _gauge(name: str, text: str, value: float) -> Metric:
    return GaugeMetricFamily(f"bayesmilter_{name}", text, value)


def _gauges(name: str, text: str, label: str, amounts: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"bayesmilter_{name}", text, labels=[label])
    for value, amount in amounts.items():
        family.add_metric([value], amount)
    return family
