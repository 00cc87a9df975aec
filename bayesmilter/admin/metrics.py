"""The Prometheus metrics. They are the whole site's, and no label names a user."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from itertools import accumulate

from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from bayesmilter import __version__
from bayesmilter.filter import Filter
from bayesmilter.reporting.figures import SiteTotals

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


def store_metrics(spam_filter: Filter) -> list[Metric]:
    totals = spam_filter.figures.totals()
    corrections, store = totals.corrections, totals.store
    mistakes = {"false_positive": corrections.false_positives, "miss": corrections.misses}
    return [
        *_mail_metrics(totals),
        *_estimate_metrics(totals),
        _gauges("lessons", "Distinct messages taught.", "class", asdict(totals.learned)),
        _gauges("reported_mistakes", "Mistakes whose corrections are kept.", "kind", mistakes),
        _gauge(
            "last_lesson_timestamp_seconds",
            "When the last lesson was taught; 0 if none was.",
            totals.last_lesson,
        ),
        _gauge("tokens", "Distinct tokens in the store.", store.tokens),
        _gauge("journal_entries", "Scanned messages in the journal.", store.journal_entries),
        _gauge("store_size_bytes", "Size of the database.", store.bytes),
        _gauges("warning", "1 while a warning holds.", "code", totals.warnings),
    ]


def _mail_metrics(totals: SiteTotals) -> Iterator[Metric]:
    sums = totals.tallies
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
    bounds = (floatToGoString(bound / 1000) for bound, _ in totals.latency_ms)  # type: ignore[no-untyped-call]
    within = accumulate(messages for _, messages in totals.latency_ms)
    yield HistogramMetricFamily(
        "bayesmilter_scan_duration_seconds",
        "Time to read and score a message.",
        buckets=list(zip(bounds, within, strict=True)),
        sum_value=sums["spent"]["microseconds"] / 1e6,
    )


def _estimate_metrics(totals: SiteTotals) -> Iterator[Metric]:
    if estimate := totals.estimate:
        rates = {"ham_lost": estimate.ham_lost.rate, "spam_missed": estimate.spam_missed.rate}
        yield _gauges("estimated_error_ratio", "From the site's own lessons.", "kind", rates)


def _gauge(name: str, text: str, value: float) -> Metric:
    return GaugeMetricFamily(f"bayesmilter_{name}", text, value)


def _gauges(name: str, text: str, label: str, amounts: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"bayesmilter_{name}", text, labels=[label])
    for value, amount in amounts.items():
        family.add_metric([value], amount)
    return family
