"""`reporters`: who teaches the filter, and how far each is believed."""

import click

from bayesmilter.cli.options import json_option, with_filter
from bayesmilter.cli.output import print_json, print_table, warn
from bayesmilter.filter import Filter
from bayesmilter.text import printable
from bayesmilter.times import local_time

_COLUMNS = ("Reporter", "Standing", "Spam", "Ham", "Kept personal", "Last report")


@click.group()
def reporters() -> None:
    """See who reports; mute or trust one. A standing also applies to past reports."""


@reporters.command("list")
@json_option
@with_filter
def list_(spam_filter: Filter, as_json: bool) -> None:
    """List the reporters, the busiest first."""
    found = spam_filter.reporters()
    if as_json:
        for x in found:
            print_json(x.as_json())
    elif found:
        rows = (
            (x.name, x.standing, x.spam, x.ham, x.kept_personal, _last(x.last_report))
            for x in found
        )
        print_table(_COLUMNS, rows, right=_COLUMNS[2:5])
        for x in found:
            if x.harm:
                print(f"\n{printable(x.name)} does harm. {x.harm}")
    else:
        warn("Nobody has reported anything.")


@reporters.command()
@click.argument("name")
@with_filter
def mute(spam_filter: Filter, name: str) -> None:
    """Let NAME's reports teach nobody but NAME."""
    _set(spam_filter, name, "muted")


@reporters.command()
@click.argument("name")
@with_filter
def trust(spam_filter: Filter, name: str) -> None:
    """Let all of NAME's reports teach the site, each with three votes."""
    _set(spam_filter, name, "trusted")


@reporters.command()
@click.argument("name")
@with_filter
def reset(spam_filter: Filter, name: str) -> None:
    """Make NAME an ordinary reporter again."""
    _set(spam_filter, name, "ordinary")


def _set(spam_filter: Filter, name: str, standing: str) -> None:
    name = spam_filter.users.reporter_named(name)
    messages = spam_filter.set_standing(name, standing)
    print(f"{printable(name)} is {standing}, also for the {messages:,} message(s) reported so far.")


def _last(time: float | None) -> str:
    return local_time(time) if time else ""
