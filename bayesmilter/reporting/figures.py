"""The shape of the stats, which is also that of their JSON and its OpenAPI description."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from bayesmilter.bayes.verdict import Clue
from bayesmilter.learning.changeover import Changeover
from bayesmilter.learning.estimate import ErrorRate, Threshold
from bayesmilter.learning.ordinary_mail import SelfLearning
from bayesmilter.reporting.trial import TrialAnswer


@dataclass(frozen=True, slots=True)
class Learned:
    """Distinct messages taught, of all time and by everyone."""

    spam: int
    ham: int


@dataclass(frozen=True, slots=True)
class Scanned:
    """Messages scanned by the daemon. `unsure` includes those that could not be judged."""

    spam: int
    ham: int
    unsure: int


@dataclass(frozen=True, slots=True)
class Interval:
    """The verdicts of the step that starts at `time`."""

    time: str
    spam: int
    ham: int
    unsure: int


@dataclass(frozen=True, slots=True)
class Timeline:
    step_seconds: int
    intervals: list[Interval]


@dataclass(frozen=True, slots=True)
class Corrections:
    """What people reported. A rate is null while there is no mail to measure it on."""

    total: int
    false_positives: int
    misses: int
    false_positive_rate: float | None
    miss_rate: float | None


@dataclass(frozen=True, slots=True)
class Week:
    """The mail of the week that starts at `time`, and the mistakes that were reported in it."""

    time: str
    scanned: int
    corrections: Corrections


@dataclass(frozen=True, slots=True)
class Source:
    """The lessons that came by one route, or from one reporter."""

    name: str
    spam: int
    ham: int


@dataclass(frozen=True, slots=True)
class Lessons:
    """Taught in the period. `by_reporter` holds the twenty busiest."""

    spam: int
    ham: int
    by_route: list[Source]
    by_reporter: list[Source]


@dataclass(frozen=True, slots=True)
class Store:
    tokens: int
    journal_entries: int
    bytes: int
    last_lesson: str | None
    last_correction: str | None


@dataclass(frozen=True, slots=True)
class TopTokens:
    spam: list[Clue]
    ham: list[Clue]


@dataclass(frozen=True, slots=True)
class Latency:
    """Milliseconds to read and score a message."""

    p50: float | None
    p90: float | None
    p99: float | None


@dataclass(frozen=True, slots=True)
class ScoreBucket:
    """Messages from `log_odds` up to the next bucket's. The outermost two are open.

    The verdicts are those given. They add up to fewer where release 1.0.0 scanned mail near a
    threshold, as it did not note them.
    """

    log_odds: int
    messages: int
    spam: int
    ham: int
    unsure: int


@dataclass(frozen=True, slots=True)
class Scores:
    """The histogram, and today's thresholds in log odds."""

    ham_below: float
    spam_from: float
    buckets: list[ScoreBucket]


@dataclass(frozen=True, slots=True)
class ExpectedMistakes:
    """From the site's own lessons, each scored without itself."""

    time: str
    ham_lost: ErrorRate
    spam_missed: ErrorRate


@dataclass(frozen=True, slots=True)
class LastUpkeep:
    """`lessons_since` came or went after `last_weighed`."""

    last_round: str | None
    seconds: float | None
    last_weighed: str | None
    lessons_since: int


@dataclass(frozen=True, slots=True)
class Learning:
    """Of the whole site, as it is now. `estimate` is null while there are no verdicts."""

    threshold: Threshold
    estimate: ExpectedMistakes | None
    ordinary_mail: SelfLearning
    upkeep: LastUpkeep
    tokenizer: Changeover


@dataclass(frozen=True, slots=True)
class TendState:
    """This is one host's `tend`. `failures` gives the cause for each job that last failed."""

    name: str
    last_ran: str
    is_running: bool
    has_stopped: bool
    failures: Mapping[str, str]


@dataclass(frozen=True, slots=True)
class StatsWarning:
    code: str
    message: str
    link: str = ""  # This is the page of the console on which to look into it.


@dataclass(frozen=True, slots=True)
class Stats:
    """`unjudged` and `held_reports` are counts by reason.

    `weeks` are the whole site's. `outgoing` is the site's too, and 0 for a user or a domain.
    """

    since: str | None
    user: str | None
    domain: str | None
    time_zone: str
    warnings: list[StatsWarning]
    learned: Learned
    scanned: Scanned
    unjudged: dict[str, int]
    corrections: Corrections
    held_reports: dict[str, int]
    lessons: Lessons
    latency_ms: Latency
    store: Store
    top_tokens: TopTokens
    scores: Scores
    timeline: Timeline
    learning: Learning
    weeks: list[Week]
    tend: list[TendState]
    trial: TrialAnswer | None
    outgoing: int


@dataclass(frozen=True, slots=True)
class SiteTotals:
    """The whole site's figures of all time, as the metrics give them."""

    tallies: Mapping[str, Counter[str]]  # by kind, then by name
    latency_ms: list[tuple[float, int]]  # each bucket's upper bound, and its messages
    learned: Learned
    corrections: Corrections
    store: Store
    last_lesson: float
    estimate: ExpectedMistakes | None
    warnings: dict[str, bool]  # By its code, this says whether each one holds.


def corrections_of(reports: Counter[tuple[str, str]], verdicts: Counter[str]) -> Corrections:
    """`reports` is by label and earlier verdict. A verdict that nobody disputed counts as right."""
    false_positives = reports["ham", "spam"]
    misses = reports["spam", "ham"] + reports["spam", "unsure"]  # unsure mail is delivered
    # A report may be about mail from before the period, hence the floors.
    ham = max(verdicts["ham"] + verdicts["unsure"] - misses, 0) + false_positives
    spam = max(verdicts["spam"] - false_positives, 0) + misses
    has_mail = verdicts.total() > 0
    return Corrections(
        total=reports.total(),
        false_positives=false_positives,
        misses=misses,
        false_positive_rate=false_positives / ham if has_mail and ham else None,
        miss_rate=misses / spam if has_mail and spam else None,
    )
