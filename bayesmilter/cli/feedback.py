"""`feedback`."""

import logging
import sys
from dataclasses import asdict

import click

from bayesmilter.cli.options import json_option, with_filter
from bayesmilter.cli.output import print_json, print_table, warn
from bayesmilter.config.feedback import Request
from bayesmilter.errors import ConfigError, InputError
from bayesmilter.feedback import polling
from bayesmilter.feedback.desk import FeedbackDesk
from bayesmilter.filter import Filter
from bayesmilter.records.lessons import HeldReason, HeldReport
from bayesmilter.text import printable
from bayesmilter.times import local_time


@click.group()
def feedback() -> None:
    """Poll the feedback mailbox; see and accept held reports."""


@feedback.command()
@json_option
@with_filter
def poll(spam_filter: Filter, as_json: bool) -> None:
    """Do one round of the mailboxes in feedback.mailboxes, as the daemon does."""
    settings = spam_filter.settings
    if not settings.feedback.mailboxes:
        raise ConfigError("there is nothing to poll: set feedback.mailboxes")
    settings.feedback.require_trust(has_milter=bool(settings.milter.listen))
    logging.basicConfig(format="%(message)s")  # the reason why each report is held
    done = polling.poll(spam_filter)
    if as_json:
        print_json(asdict(done))
    else:
        print(f"{done.learned:,} learned, {done.held:,} held.")
    done.raise_failures()


@feedback.command()
@click.option("--reason", type=click.Choice([reason.value for reason in HeldReason]))
@click.option("--reporter", metavar="NAME", help="A login, or an untrusted report's sender.")
@json_option
@with_filter
def held(spam_filter: Filter, reason: str | None, reporter: str | None, as_json: bool) -> None:
    """List the reports that taught nothing, newest first."""
    reports = spam_filter.held.find(reason, reporter)
    if as_json:
        for report in reports:
            print_json(report.as_json())
    elif reports:
        print_table(
            ("Id", "Time", "Asks for", "Reporter", "Subject", "Held as"), map(_row, reports)
        )
    else:
        warn("No report is held.")


@feedback.command()
@click.argument("report_id", metavar="ID")
@with_filter
def show(spam_filter: Filter, report_id: str) -> None:
    """Print a held report: exactly to a pipe or file, escaped on a terminal."""
    _, raw = spam_filter.held.open(report_id)
    if not sys.stdout.isatty():
        sys.stdout.buffer.write(raw)
        return
    for line in raw.splitlines():
        print(printable(line.decode(errors="replace").expandtabs(), len(raw)))


@feedback.command()
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@click.option(
    "--as", "request", type=click.Choice(["spam", "ham", "forget"]), help="Overrule what it asks."
)
@click.option("--only", type=int, multiple=True, metavar="N", help="Its Nth message. May repeat.")
@with_filter
def accept(
    spam_filter: Filter, ids: tuple[str, ...], request: Request | None, only: tuple[int, ...]
) -> None:
    """Learn from held reports after all."""
    failures = []
    desk = FeedbackDesk(spam_filter)
    for report_id in ids:
        try:
            for done in desk.accept(report_id, request, set(only) or None):
                print(f"{report_id}: {done.outcome}: {printable(done.subject, 100)}")
        except InputError as error:
            failures.append(f"{report_id}: {error}")
    if failures:
        raise InputError("; ".join(failures))


@feedback.command()
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@with_filter
def discard(spam_filter: Filter, ids: tuple[str, ...]) -> None:
    """Delete held reports."""
    spam_filter.held.release([spam_filter.held.open(report_id)[0].id for report_id in ids])
    print(f"Discarded {len(set(ids)):,} report(s).")


def _row(report: HeldReport) -> tuple[str, ...]:
    who = report.reporter or f"(claims {report.sender or '<>'})"
    why = f"{report.reason}: {report.detail}"
    return report.id, local_time(report.time), report.label or "?", who, report.subject[:40], why
