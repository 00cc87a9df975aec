"""`erase`."""

import click

from bayesmilter.addresses import canonical
from bayesmilter.cli.options import json_option, with_settings
from bayesmilter.cli.output import print_json
from bayesmilter.config.settings import Settings
from bayesmilter.feedback.report import names_of
from bayesmilter.people.directory import Directory
from bayesmilter.store import erasure
from bayesmilter.store.database import Database
from bayesmilter.text import printable


@click.command()
@click.argument("users", nargs=-1, required=True, metavar="USER...")
@click.option("--dry-run", is_flag=True, help="Only count what would be erased.")
@json_option
@with_settings
def erase(settings: Settings, users: tuple[str, ...], dry_run: bool, as_json: bool) -> None:
    """Erase everything held about a user, for good. Give each of their addresses and logins.

    That is their reports and rules, and every lesson and journal entry about mail from or to them.
    """
    typed = (printable(user.strip().strip("<>"), 254) for user in users)
    names = {name for user in typed for name in names_of(user, settings.feedback)}
    if not names or any(name.startswith("@") or name.endswith("@") for name in names):
        raise click.UsageError("a USER is a login or a whole address, such as user@example.org")
    directory = Directory(settings)
    names |= {spelling(name) for name in names for spelling in (canonical, directory.user_of)}
    with Database(settings.database, create=False) as database:
        traces = erasure.find_traces(database, names)
        if not dry_run:
            erasure.erase(database, traces)
    counts = {
        "lessons": len(traces.lessons),
        "journal_entries": len(traces.entries),
        "held_reports": len(traces.held_reports),
    }
    if as_json:
        print_json(counts)
    else:
        found = ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items())
        print(f"{'Would erase' if dry_run else 'Erased'} {found}.")
