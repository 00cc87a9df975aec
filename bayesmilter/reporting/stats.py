"""The one stats query behind the command, the API and the console."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import UTC

import numpy as np

from bayesmilter.bayes.counts import Totals
from bayesmilter.bayes.score import token_votes
from bayesmilter.bayes.threshold import site_threshold
from bayesmilter.bayes.verdict import Clue, log_odds_of, probability_of
from bayesmilter.config.settings import Settings
from bayesmilter.errors import InputError
from bayesmilter.reporting import figures
from bayesmilter.reporting.figures import corrections_of
from bayesmilter.reporting.learning import state_of_learning
from bayesmilter.reporting.tending import tend_hosts
from bayesmilter.reporting.timeline import Zone, timeline_of, week_starts, weeks_of
from bayesmilter.reporting.trial import trial_of
from bayesmilter.reporting.warnings import CHECKS, find_warnings
from bayesmilter.store.db.database import Database
from bayesmilter.store.journal import tallies
from bayesmilter.store.journal.figures import Recipient, hourly_verdicts, received_by, tally_sums
from bayesmilter.store.ledger.figures import (
    LessonGroup,
    count_corrections,
    last_lesson_time,
    lesson_groups,
    timed_corrections,
)
from bayesmilter.store.models.counts import current_state
from bayesmilter.store.models.figures import NamedToken, extreme_tokens, store_size
from bayesmilter.times import iso_time

_HOUR = 3600
_TOP_REPORTERS = 20
_LONGEST_TIMELINE_HOURS = 400 * 24  # the tallies go no further back


def gather_stats(
    database: Database,
    settings: Settings,
    since: float | None = None,
    recipient: Recipient | None = None,
    zone: Zone = UTC,
) -> figures.Stats:
    """`since` is rounded down to the hour, and days begin at midnight in `zone`.

    Raises InputError and StoreError.
    """
    now = time.time()
    if since is not None and since > now:
        raise InputError("since: that time is in the future")
    this_hour = tallies.hour_of(now)
    first_hour = tallies.ALL_TIME if since is None else max(tallies.hour_of(since), 1)
    shown_from = max(first_hour, this_hour - _LONGEST_TIMELINE_HOURS)
    mondays = week_starts(now, zone)
    site_hourly = hourly_verdicts(database, min(shown_from, tallies.hour_of(mondays[0])))
    if recipient:
        sums, hourly = received_by(database, recipient, first_hour)
    else:
        sums = tally_sums(database, first_hour)
        hourly = [row for row in site_hourly if row[0] >= shown_from]
    if since is None:
        shown_from = max(shown_from, min((hour for hour, _, _ in hourly), default=this_hour))
    state = current_state(database)
    totals, verdicts, start = state.totals, sums["verdict"], first_hour * _HOUR
    reports = count_corrections(database, start, recipient)
    return figures.Stats(
        since=None if since is None else iso_time(start),
        user=recipient.name if recipient and not recipient.is_domain else None,
        domain=recipient.name if recipient and recipient.is_domain else None,
        time_zone=str(zone or "local"),
        warnings=find_warnings(database, settings, now),
        learned=figures.Learned(state.spam_lessons, state.ham_lessons),
        scanned=figures.Scanned(verdicts["spam"], verdicts["ham"], verdicts["unsure"]),
        unjudged=dict(sums["unjudged"].most_common()),
        corrections=corrections_of(reports, verdicts),
        held_reports=dict(sums["held"].most_common()),
        lessons=_lessons(lesson_groups(database, start, recipient)),
        latency_ms=figures.Latency(*(_percentile(sums["latency"], p) for p in (0.5, 0.9, 0.99))),
        store=_store(database),
        top_tokens=_top_tokens(database, totals, settings),
        scores=_scores(sums["score"], totals, settings),
        timeline=timeline_of(hourly, shown_from, this_hour, zone),
        outgoing=sums["outgoing"]["messages"],
        learning=state_of_learning(database, settings, now),
        weeks=weeks_of(mondays, site_hourly, timed_corrections(database, mondays[0])),
        tend=[
            figures.TendState(x.name, iso_time(x.last_ran), x.is_running, x.has_stopped, x.failures)
            for x in tend_hosts(database, now)
        ],
        trial=trial_of(database, start) if settings.policy.trial and not recipient else None,
    )


def gather_totals(database: Database, settings: Settings) -> figures.SiteTotals:
    sums, now = tally_sums(database), time.time()
    state = current_state(database, settings.tokenizer.features)
    raised = {warning.code for warning in find_warnings(database, settings, now)}
    return figures.SiteTotals(
        tallies=sums,
        latency_ms=[(x, sums["latency"][str(x)]) for x in tallies.LATENCY_BOUNDS_MS],
        learned=figures.Learned(state.spam_lessons, state.ham_lessons),
        corrections=corrections_of(count_corrections(database), sums["verdict"]),
        store=_store(database),
        last_lesson=last_lesson_time(database) or 0,
        estimate=state_of_learning(database, settings, now).estimate,
        warnings={code: code in raised for code in CHECKS},
    )


def _lessons(groups: list[LessonGroup]) -> figures.Lessons:
    by_route = _sources((x.route, x.label, x.lessons) for x in groups)
    by_reporter = _sources(((x.reporter, x.label, x.lessons) for x in groups), _TOP_REPORTERS)
    spam, ham = sum(x.spam for x in by_route), sum(x.ham for x in by_route)
    return figures.Lessons(spam, ham, by_route, by_reporter)


def _sources(rows: Iterable[tuple[str, str, int]], most: int | None = None) -> list[figures.Source]:
    """Returns the busiest first."""
    spam: defaultdict[str, int] = defaultdict(int)
    total: defaultdict[str, int] = defaultdict(int)
    for name, label, lessons in rows:
        total[name] += lessons
        spam[name] += lessons if label == "spam" else 0
    busiest = sorted(total, key=lambda name: (-total[name], name))[:most]
    return [figures.Source(name, spam[name], total[name] - spam[name]) for name in busiest]


def _percentile(buckets: Counter[str], share: float) -> float | None:
    """Interpolated within its bucket, as Prometheus does."""
    if not buckets.total():
        return None
    remaining, low = share * buckets.total(), 0.0
    for high in tallies.LATENCY_BOUNDS_MS[:-1]:
        if (amount := buckets[str(high)]) >= remaining:
            return round(low + (high - low) * remaining / amount, 2)
        remaining, low = remaining - amount, high
    return low


def _store(database: Database) -> figures.Store:
    lesson = last_lesson_time(database)
    correction = last_lesson_time(database, corrections_only=True)
    return figures.Store(
        *store_size(database),
        last_lesson=iso_time(lesson) if lesson else None,
        last_correction=iso_time(correction) if correction else None,
    )


def _top_tokens(database: Database, totals: Totals, settings: Settings) -> figures.TopTokens:
    def clue(token: NamedToken) -> Clue:
        counts = np.array([(token.spam, token.ham)], np.int32)
        return Clue(*token, probability_of(token_votes(counts, totals, settings.scoring)[0]))

    spam, ham = extreme_tokens(database)
    return figures.TopTokens([clue(x) for x in spam], [clue(x) for x in ham])


def _scores(tally: Counter[str], totals: Totals, settings: Settings) -> figures.Scores:
    ham_below = log_odds_of(settings.policy.ham_threshold)
    spam_from = log_odds_of(site_threshold(totals, settings.policy))

    def bucket(low: int) -> figures.ScoreBucket:
        spam, ham, unsure = (tally[f"{low} {x}"] for x in ("spam", "ham", "unsure"))
        unnoted = tally[str(low)]
        return figures.ScoreBucket(
            log_odds=low,
            messages=spam + ham + unsure + unnoted,
            spam=spam + (unnoted if low >= spam_from else 0),
            ham=ham + (unnoted if low + tallies.SCORE_STEP <= ham_below else 0),
            unsure=unsure,
        )

    lows = range(-tallies.SCORE_RANGE, tallies.SCORE_RANGE, tallies.SCORE_STEP)
    return figures.Scores(ham_below, spam_from, [bucket(low) for low in lows])
