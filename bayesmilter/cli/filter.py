"""`filter`: whatever fails, the whole message comes out or the exit code is 75."""

import os
import shutil
import sys

import click

from bayesmilter.cli.options import settings_loader, settings_options
from bayesmilter.cli.output import warn
from bayesmilter.config.settings import Settings
from bayesmilter.errors import StoreError
from bayesmilter.filter import Filter
from bayesmilter.judging.decision import Action
from bayesmilter.mail.envelope import Envelope
from bayesmilter.mail.splice import mbox_line, splice

_LOCK_SECONDS = 2  # the journal is not worth holding a delivery up for


@click.command("filter")
@click.option("--user", default="", metavar="ADDRESS", help="The recipient, whose verdict it is.")
@settings_options
def filter_message(user: str) -> None:
    """Tag one message from standard input to standard output, for procmail or maildrop.

    Exits 0 with the whole message written, or 75 (try again later).
    """
    try:
        _filter(settings_loader()(), user)
    except Exception as error:
        warn(f"bayesmilter: {error}")
        os._exit(os.EX_TEMPFAIL)  # a flush that fails again at exit would turn the code into 120


def _filter(settings: Settings, user: str) -> None:
    source, sink = sys.stdin.buffer, sys.stdout.buffer
    raw = source.read(settings.limits.message_bytes)
    first_line = mbox_line(raw)
    raw = raw[len(first_line) :]
    with Filter(settings, lock_seconds=_LOCK_SECONDS) as spam_filter:
        decision = spam_filter.check(Envelope("filter", recipients=(user,) if user else ()), raw)
        if decision.action == Action.DEFER:
            raise StoreError(f"not scored ({decision.verdict.reason}), and on_failure is defer")
        sink.write(first_line + splice(raw, decision.edits))
        shutil.copyfileobj(source, sink)
        sink.flush()
        try:
            spam_filter.flush_journal()
        except StoreError as error:
            warn(f"bayesmilter: {error}")
