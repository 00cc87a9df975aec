"""`tend` and `digest`."""

import shutil
import signal
import sys
import time
from email import message_from_bytes
from email.policy import default
from pathlib import Path

import click

from bayesmilter.cli.options import with_filter, with_settings
from bayesmilter.config.settings import Settings
from bayesmilter.daemon.logs import start_logging
from bayesmilter.daemon.systemd import notify
from bayesmilter.digest.letter import TEMPLATES, LetterWriter, sample_letter
from bayesmilter.errors import InputError
from bayesmilter.filter import Filter
from bayesmilter.tending.account import work_as
from bayesmilter.tending.digests import preview_letter
from bayesmilter.tending.tender import Tender


@click.command()
@click.option("--once", is_flag=True, help="Do all the jobs now, and exit: for a nightly cron job.")
@click.option("--only-due", is_flag=True, help="With --once: for a cron job that runs each minute.")
@click.option(
    "--account",
    metavar="USER",
    help="The daemon's user, as whom it opens the store.  [default: the owner of its folder]",
)
@click.option("--retire", metavar="HOST", help="Only forget a host on which it no longer runs.")
@with_settings
def tend(
    settings: Settings, once: bool, only_due: bool, account: str | None, retire: str | None
) -> None:
    """Move mail for the console and for users' rescues, and do the daily jobs.

    Those are a backup, learning from the mailboxes, and the digest. Run it as root on each host
    that has mailboxes. It opens no port, and deletes no mail.
    """
    if only_due and not once:
        raise click.UsageError("--only-due needs --once")
    with Filter(settings, keep_open=False) as spam_filter:
        work_as(account, spam_filter.store_file)
        if retire is not None:
            if not spam_filter.tending.retire(retire):
                raise InputError(f"tend has not run on a host named {retire!r}")
            return
        if once:
            if failures := Tender(spam_filter).run_once(only_due):
                raise InputError("; ".join(failures))
            return
        start_logging(settings.daemon)
        Tender(spam_filter).start()
        notify("READY=1")
        signal.pause()


@click.group()
def digest() -> None:
    """Preview the digest, and reword or translate it."""


@digest.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def templates(folder: Path) -> None:
    """Copy the templates to FOLDER, to edit and to name in digest.templates."""
    folder.mkdir(parents=True, exist_ok=True)
    for template in sorted(TEMPLATES.iterdir()):
        if (copy := folder / template.name).exists():
            print(f"Kept {copy}")
        else:
            print(f"Wrote {shutil.copyfile(template, copy)}")


@digest.command()
@click.argument("user", required=False)
@click.option("--eml", is_flag=True, help="Print the whole message, to open in a mail program.")
@with_filter
def preview(spam_filter: Filter, user: str | None, eml: bool) -> None:
    """Print USER's next digest as if they had read none of their Junk, or else a made-up one.

    Nothing is sent.
    """
    letter = sample_letter(time.time()) if user is None else preview_letter(spam_filter, user)
    raw = LetterWriter(spam_filter.settings).write(letter)
    if eml:
        sys.stdout.buffer.write(raw)
    else:
        mail = message_from_bytes(raw, policy=default)
        print(f"Subject: {mail['Subject']}\n\n{next(mail.iter_parts()).get_content()}", end="")
