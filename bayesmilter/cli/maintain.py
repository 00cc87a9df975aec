"""`maintain`."""

from dataclasses import asdict

import click

from bayesmilter.cli.options import json_option, with_filter
from bayesmilter.cli.output import print_json
from bayesmilter.filter import Filter
from bayesmilter.recheck.campaigns import watch_for_campaigns


@click.command()
@click.option(
    "--no-wait", is_flag=True, help="Treat all journalled mail as old enough to learn from."
)
@json_option
@with_filter
def maintain(spam_filter: Filter, no_wait: bool, as_json: bool) -> None:
    """Do the daemon's periodic work once: learn from the journal, expire, and weigh the lessons.

    It is safe beside a running daemon, which does the same by itself.
    """
    done = spam_filter.maintain(wait_for_disputes=not no_wait)
    watch_for_campaigns(spam_filter)
    if as_json:
        print_json(asdict(done))
    else:
        print(done.summary() or "Nothing was due.")
