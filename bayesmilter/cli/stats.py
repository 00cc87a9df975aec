"""`stats`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, astuple
from datetime import UTC
from itertools import dropwhile
from typing import get_args

import click

from bayesmilter.cli.groups import print_groups
from bayesmilter.cli.options import json_option, with_filter
from bayesmilter.cli.output import print_json, print_table
from bayesmilter.filter import Filter
from bayesmilter.reporting.figures import Stats, Timeline, Week
from bayesmilter.reporting.groups import By
from bayesmilter.reporting.learning import describe_learning
from bayesmilter.reporting.trial import TrialAnswer
from bayesmilter.text import printable
from bayesmilter.times import as_local_time, parse_time

_USUAL_ROWS = 14  # of the timeline, unless a period is asked for


@click.command()
@click.option("--since", metavar="TIME", help="An age such as 24h or 7d, or a date.")
@click.option("--user", metavar="ADDRESS", help="Only mail to, and lessons from, this user.")
@click.option("--domain", metavar="DOMAIN", help="The same for a whole domain.")
@click.option(
    "--by",
    type=click.Choice(get_args(By)),
    help="A row for each user or domain, those with the most mistakes first.",
)
@json_option
@with_filter
def stats(
    spam_filter: Filter,
    since: str | None,
    user: str | None,
    domain: str | None,
    by: By | None,
    as_json: bool,
) -> None:
    """Show how the filter is doing, summed over all workers and hosts."""
    start = parse_time(since) if since else None
    if by:
        print_groups(by, spam_filter.figures.groups(by, start, user, domain), as_json)
        return
    figures = spam_filter.figures.stats(start, user, domain, UTC if as_json else None)
    if as_json:
        print_json(asdict(figures))
        return
    for warning in figures.warnings:
        print(f"Warning ({warning.code}): {printable(warning.message, 1000)}\n")
    print_table(("", ""), _summary(figures))
    if figures.trial:
        _print_trial(figures.trial)
    _print_timeline(figures.timeline, None if since else _USUAL_ROWS)
    if not (user or domain):
        _print_weeks(figures.weeks)
    lessons = figures.lessons
    for title, sources in (("route", lessons.by_route), ("reporter", lessons.by_reporter)):
        _print_counts(
            (f"Lessons by {title}", "Spam", "Ham"), [(x.name, x.spam, x.ham) for x in sources]
        )


def _summary(figures: Stats) -> Iterator[tuple[str, str]]:
    scanned, corrections, store = asdict(figures.scanned), figures.corrections, figures.store
    period = f"since {_local(figures.since)}" if figures.since else "all time"
    recipient = figures.user or figures.domain
    yield "Period", period + (f", for {recipient} as far as the journal goes" if recipient else "")
    yield "Scanned", _breakdown(scanned)
    if figures.unjudged:
        yield "Not judged", _breakdown(figures.unjudged)
    if figures.outgoing:
        yield "Outgoing", f"{figures.outgoing:,}"
    yield "Reports", f"{corrections.total:,}"
    rate = _rate(corrections.false_positive_rate, "ham")
    yield "  Ham lost", f"{corrections.false_positives:,}{rate}"
    yield "  Spam missed", f"{corrections.misses:,}{_rate(corrections.miss_rate, 'spam')}"
    if figures.held_reports and not recipient:
        yield "Reports held", _breakdown(figures.held_reports)
    if (latency := figures.latency_ms).p50 is not None:
        yield "Scan time", f"half within {latency.p50:g} ms, 99% within {latency.p99:g} ms"
    yield "Learned in all", _breakdown(asdict(figures.learned))
    yield from describe_learning(figures.learning)
    for host in figures.tend:
        yield "Tend", f"last ran {_local(host.last_ran)} on {host.name}"
    yield "Last lesson", _local(store.last_lesson)
    yield "Last report", _local(store.last_correction)
    yield "Store", f"{store.bytes / 1e6:,.1f} MB, {store.journal_entries:,} messages in the journal"


def _print_trial(trial: TrialAnswer) -> None:
    print(f"\n{trial.answer}")
    if trial.latest:
        ours, others = trial.only_we_tagged, trial.only_other_tagged
        kinds = {"Only bayesmilter": ours, "Only the other": others}
        columns = "Called spam by", "Messages", "bayesmilter right", "Other right"
        _print_counts(columns, [(name, *astuple(counts)) for name, counts in kinds.items()])
        print()
        rows = ((x.id, x.called_spam_by, x.right or "-", x.subject) for x in trial.latest)
        print_table(("Latest disagreements", "Called spam by", "Right", "Subject"), rows)


def _print_timeline(timeline: Timeline, most: int | None) -> None:
    title = {3600: "Hour", 86_400: "Day"}.get(timeline.step_seconds, "Week")
    rows = [
        (_local(x.time)[: 16 if title == "Hour" else 10], x.spam, x.ham, x.unsure)
        for x in dropwhile(lambda x: not (x.spam or x.ham or x.unsure), timeline.intervals)
    ]
    latest = rows[-most:] if most else rows
    _print_counts((f"{title} (local time)", "Spam", "Ham", "Unsure"), latest)


def _print_weeks(weeks: list[Week]) -> None:
    rows = [
        (_local(x.time)[:10], x.scanned, x.corrections.false_positives, x.corrections.misses)
        for x in weeks
    ]
    _print_counts(("Week of", "Scanned", "Ham lost", "Spam missed"), rows)


def _print_counts(columns: Sequence[str], rows: Sequence[Sequence[str | int]]) -> None:
    if rows:
        print()
        shown = ((name, *(f"{amount:,}" for amount in amounts)) for name, *amounts in rows)
        print_table(columns, shown, right=columns[1:])


def _breakdown(amounts: Mapping[str, int]) -> str:
    total = sum(amounts.values())
    parts = ", ".join(f"{amount:,} {name}" for name, amount in amounts.items())
    return f"{total:,} ({parts})" if total else "0"


def _rate(rate: float | None, label: str) -> str:
    return "" if rate is None else f" ({rate:.2%} of {label})"


def _local(iso_time: str | None) -> str:
    return as_local_time(iso_time) if iso_time else "never"
