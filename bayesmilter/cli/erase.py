"""`erase`."""

from dataclasses import asdict

import click

from bayesmilter.cli.options import json_option, with_settings
from bayesmilter.cli.output import print_json
from bayesmilter.config.settings import Settings
from bayesmilter.filter import Filter
from bayesmilter.text import printable


@click.command()
@click.argument("users", nargs=-1, required=True, metavar="USER...")
@click.option("--dry-run", is_flag=True, help="Only count what would be erased.")
@json_option
@with_settings
def erase(settings: Settings, users: tuple[str, ...], dry_run: bool, as_json: bool) -> None:
    """Erase everything held about a user, for good. Give each of their addresses and logins.

    That is their reports and rules, and the lessons and journal entries about their mail. What
    is also another user's stays, without their address.
    """
    if any(not user.strip() or "@" in (user[0], user[-1]) for user in users):
        raise click.UsageError("a USER is a login or a whole address, such as user@example.org")
    with Filter(settings, create=False) as spam_filter:
        done = spam_filter.users.erase(users, dry_run=dry_run)
    if as_json:
        print_json(asdict(done))
        return
    print(
        f"{'Would erase' if dry_run else 'Erased'} the data of {printable(', '.join(done.users))}:"
        f" {done.lessons:,} lessons, {done.journal_entries:,} journal entries,"
        f" {done.held_reports:,} held reports."
    )
