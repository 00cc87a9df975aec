"""`lessons`: audit and undo."""

from collections.abc import Sequence
from typing import Any

import click

from bayesmilter.cli.options import NAME, Command, json_option, user_option, with_filter
from bayesmilter.cli.output import print_json, print_table, warn
from bayesmilter.filter import Filter
from bayesmilter.records.lessons import Lesson, Route
from bayesmilter.times import local_time, parse_time

_COLUMNS = ("Id", "Time", "Label", "Weight", "Route", "Reporter", "Subject")
_MOST_SHOWN_BY_UNDO = 50


def _filters(command: Command) -> Command:
    labels = click.Choice(["spam", "ham", "forget"], case_sensitive=False)
    for option in (
        click.option("--text", type=NAME, metavar="WORDS", help="Of the reporter or the subject."),
        click.option("--until", metavar="TIME", help="Taught before this."),
        click.option("--since", metavar="TIME", help="An age such as 24h or 7d, or a date."),
        click.option("--label", type=labels),
        click.option("--route", type=click.Choice([x.value for x in Route], case_sensitive=False)),
        click.option(
            "--reporter", type=NAME, metavar="NAME", help="A login or address, as `list` shows it."
        ),
        user_option,
        click.option("--id", type=click.IntRange(1, 2**63 - 1), metavar="N", help="One lesson."),
    ):
        command = option(command)
    return command


@click.group()
def lessons() -> None:
    """List and undo what was taught."""


@lessons.command("list")
@_filters
@click.option(
    "--limit", type=click.IntRange(1, 10**9), default=50, show_default=True, help="Most lessons."
)
@json_option
@with_filter
def list_(spam_filter: Filter, limit: int, as_json: bool, **filters: Any) -> None:
    """List the lessons that match every filter, newest first."""
    found = spam_filter.lessons(limit + 1, **_wanted(**filters))
    if as_json:
        for lesson in found[:limit]:
            print_json(lesson.as_json())
    elif found:
        print_table(_COLUMNS, map(_row, found[:limit]), right=("Id", "Weight"))
    else:
        warn("No lesson matches.")
    if len(found) > limit:
        warn("There are more: raise --limit.")


@lessons.command()
@_filters
@click.option("--dry-run", is_flag=True, help="Only show what would be undone.")
@json_option
@with_filter
def undo(spam_filter: Filter, dry_run: bool, as_json: bool, **filters: Any) -> None:
    """Remove the lessons that match every filter. A label that one replaced comes back."""
    wanted = _wanted(**filters)
    if all(value is None for value in wanted.values()):
        raise click.UsageError(
            "say which: --id, --reporter, --user, --route, --label, --since, --until or --text"
        )
    done = spam_filter.undo(dry_run=dry_run, **wanted)
    doomed, undone, restored = done.lessons, done.undone, done.restored
    if as_json:
        print_json({"matched": len(doomed), "undone": undone, "restored": len(restored)})
        return
    _print_undone(doomed[:_MOST_SHOWN_BY_UNDO], restored)
    did = f"Would undo {len(doomed):,}" if dry_run else f"Undid {undone:,}"
    print(f"{did} lesson(s), bringing back {len(restored):,} earlier one(s).")


def _wanted(since: str | None, until: str | None, **fields: Any) -> dict[str, Any]:
    start, end = (None if text is None else parse_time(text) for text in (since, until))
    return {"since": start, "until": end, **fields}


def _row(lesson: Lesson) -> tuple[object, ...]:
    label = str(lesson.label or "forget")
    if lesson.kept_personal and not lesson.is_counted:
        label += " (personal)"
    elif not lesson.is_current:
        label += " (replaced)"
    elif lesson.label and not lesson.is_counted:
        label += " (muted)"
    taught = lesson.id, local_time(lesson.time), label, lesson.weight
    return *taught, lesson.route, lesson.reporter, lesson.subject


def _print_undone(doomed: Sequence[Lesson], restored: dict[int, Lesson]) -> None:
    back = {id: lesson.label or "forget" for id, lesson in restored.items()}
    if doomed:
        rows = ((*_row(lesson), back.get(lesson.id, "")) for lesson in doomed)
        print_table((*_COLUMNS, "Back to"), rows, right=("Id", "Weight"))
