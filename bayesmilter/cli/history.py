"""`history`."""

from collections.abc import Iterator
from typing import Any, get_args

import click

from bayesmilter.bayes.verdict import Verdict
from bayesmilter.cli.groups import print_groups
from bayesmilter.cli.options import json_option, with_filter
from bayesmilter.cli.output import print_json, print_table, warn
from bayesmilter.filter import Filter
from bayesmilter.records.journal import Delivery, Entry
from bayesmilter.reporting.groups import By
from bayesmilter.times import local_time, parse_time


@click.command()
@click.argument("text", required=False)
@click.option("--sender", metavar="TEXT", help="Part of the envelope sender or the From header.")
@click.option("--recipient", metavar="ADDRESS", help="A whole address, or a whole domain.")
@click.option("--user", metavar="ADDRESS", help="Mail to any of this user's addresses.")
@click.option("--domain", metavar="DOMAIN", help="Mail to this domain.")
@click.option("--subject", metavar="TEXT", help="Part of the subject.")
@click.option("--queue-id", metavar="ID", help="The MTA's queue id.")
@click.option("--verdict", type=click.Choice(["spam", "ham", "unsure"], case_sensitive=False))
@click.option("--decided-by", metavar="WHAT", help="Such as tokens, rule or known-sender.")
@click.option("--by", type=click.Choice(get_args(By)), help="Count the matches for each instead.")
@click.option("--since", metavar="TIME", help="An age such as 24h or 7d, or a date.")
@click.option("--before", metavar="ID", help="Only what is older than this entry: the next page.")
@click.option(
    "--limit", type=click.IntRange(1, 100_000), default=50, show_default=True, help="Most entries."
)
@json_option
@with_filter
def history(
    spam_filter: Filter,
    since: str | None,
    before: str | None,
    limit: int,
    user: str | None,
    domain: str | None,
    by: By | None,
    as_json: bool,
    **fields: str | None,
) -> None:
    """Search the journal of scanned mail, newest first.

    Each word of TEXT must be in the sender or subject, or be a recipient (at any of their
    addresses), a recipient's domain, or an id.
    `explain --id` shows why an entry got its verdict.
    """
    start = parse_time(since) if since else None
    wanted: dict[str, Any] = {"since": start, "before_id": before, **fields}
    if by:
        print_groups(by, spam_filter.journal.groups(by, user, domain, **wanted), as_json)
        return
    found = spam_filter.journal.search(limit + 1, user, domain, **wanted)
    entries = found[:limit]
    if as_json:
        for entry in entries:
            print_json(entry.as_json())
    elif entries:
        columns = (
            "Time",
            "Id",
            "Verdict",
            "P(spam)",
            "Decided by",
            "Queue id",
            "Sender",
            "To",
            "Subject",
        )
        print_table(columns, (row for entry in entries for row in _rows(entry)), right=["P(spam)"])
    else:
        warn(
            "No scanned mail matches."
            + ("" if spam_filter.settings.journal.enabled else " The journal is off.")
        )
    if len(found) > limit:
        warn(f"There is more: add --before {entries[-1].id}, or raise --limit.")


def _rows(entry: Entry) -> Iterator[tuple[str, ...]]:
    """Gives one row for each outcome that its recipients had."""
    outcomes: dict[tuple[str, str], list[Delivery]] = {}
    for delivery in entry.deliveries:
        verdict = delivery.verdict
        outcomes.setdefault((verdict.label, verdict.decided_by), []).append(delivery)
    for alike in outcomes.values():
        yield _row(entry, alike[0].verdict, [delivery.address for delivery in alike])
    if not outcomes:
        yield _row(entry, entry.verdict, [])


def _row(entry: Entry, verdict: Verdict, recipients: list[str]) -> tuple[str, ...]:
    others = len(recipients) - 1
    return (
        local_time(entry.time),
        entry.id,
        verdict.label + (f" ({verdict.reason})" if verdict.reason else ""),
        f"{verdict.probability:.4f}",
        verdict.decided_by + (f" ({verdict.detail})" if verdict.detail else ""),
        entry.queue_id or "-",
        entry.sender or entry.author or "<>",
        "".join(recipients[:1]) + (f" +{others}" if others > 0 else ""),
        entry.subject,
    )
