"""The rows of `stats --by` and `history --by`."""

from collections.abc import Sequence
from dataclasses import fields

from bayesmilter.cli.output import print_json, print_table, warn
from bayesmilter.reporting.groups import By, MailGroup

_MOST_SHOWN = 50


def print_groups(by: By, groups: Sequence[MailGroup], as_json: bool) -> None:
    if not groups:
        warn("No scanned mail matches.")
        return
    names = [field.name for field in fields(groups[0])]
    if as_json:
        for group in groups:
            print_json({name: getattr(group, name) for name in names})
        return
    amounts = ["mail", *names[1:]]
    titles = [name.replace("_", " ").capitalize() for name in (by, *amounts)]
    rows = ((x.name, *(f"{getattr(x, name):,}" for name in amounts)) for x in groups[:_MOST_SHOWN])
    print_table(titles, rows, right=titles[1:])
    if len(groups) > _MOST_SHOWN:
        warn(f"There are {len(groups) - _MOST_SHOWN:,} more: --json prints them all.")
