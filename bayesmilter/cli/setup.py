"""`setup`."""

import difflib
import fcntl
import os
import re
import signal
import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from bayesmilter.cli.options import named_config, settings_options
from bayesmilter.cli.site_options import site_options
from bayesmilter.config.loading import SYSTEM_FILE
from bayesmilter.programs import find_program
from bayesmilter.setup import SetupError
from bayesmilter.setup import apply as applying
from bayesmilter.setup.doveconf import DovecotConfig
from bayesmilter.setup.plan import SetupPlan, make_plan
from bayesmilter.setup.postconf import PostfixConfig
from bayesmilter.setup.record import Record
from bayesmilter.setup.site_files import changed, read_text
from bayesmilter.setup.wishes import DEFAULT_ACCOUNT, Mode, Places, Wishes
from bayesmilter.text import printable

_MODES = {
    "personal": "Each user gets their own verdict, as Postfix hands mail to Dovecot. A milter"
    " takes reports, notes outgoing mail, and tags what is forwarded outside. While the daemon"
    " is down, mail for the mailboxes waits in the queue.",
    "milter": "Mail is tagged as it arrives, with one verdict for all its recipients. While the"
    " daemon is down, mail passes untagged.",
}
# These are long, and all our own.
_SHOWN_BY_NAME = (".sieve", ".service", "-last-protocol", "-teach")


def _matching(pattern: str, expected: str) -> Callable[[str], str]:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"expected {expected}")
        return text

    return check


@click.command()
@click.option(
    "--apply", "applies", is_flag=True, help="Make the changes, and prove that they work."
)
@click.option("--undo", "undoes", is_flag=True, help="Take them all out again. The store stays.")
@click.option("--trial", is_flag=True, help="Only tag mail; file nothing into Junk.")
@click.option(
    "--digest/--no-digest",
    default=None,
    help="Send users a daily digest of mail in their Junk that may be good.",
)
@click.option("--mode", type=click.Choice(list(_MODES)), help="By default personal, if possible.")
@click.option(
    "--mail",
    multiple=True,
    type=click.Path(exists=True),
    help="A tree of users' mail to train on; by default, all that Dovecot has.",
)
@click.option("--no-train", is_flag=True, help="Learn nothing from the users' mail.")
@click.option(
    "--domain",
    metavar="NAME",
    type=_matching(r"[\w-]+(\.[\w-]+)*", "a bare domain, such as example.org"),
    help="Of logins that have none; by default that of most users.",
)
@click.option(
    "--test-user",
    metavar="LOGIN",
    type=_matching(r"[^\s*?<>]+", "one login"),
    help="Who gets the two test messages, for a moment.",
)
@click.option(
    "--port",
    type=click.IntRange(1024, 65000),
    default=10025,
    help="Listen on the first free ports from this one.",
    show_default=True,
)
@click.option(
    "--account",
    metavar="USER:GROUP",
    type=_matching(r"\w[\w.-]*:\w[\w.-]*", "USER:GROUP"),
    help=f"The daemon's user, and the group of its sockets.  [default: {DEFAULT_ACCOUNT}]",
)
@site_options
@settings_options
def setup(
    applies: bool,
    undoes: bool,
    trial: bool,
    digest: bool | None,
    mode: Mode | None,
    mail: tuple[str, ...],
    no_train: bool,
    domain: str | None,
    test_user: str | None,
    port: int,
    account: str | None,
    postfix_config: Path | None,
    dovecot_config: Path | None,
    prefix: Path,
) -> None:
    """Fit the filter into this server's Postfix and Dovecot.

    Without --apply or --undo it only shows what would change. It is safe to repeat.
    """
    if applies and undoes:
        raise click.UsageError("give --apply or --undo, not both")
    if mail and no_train:
        raise click.UsageError("give --mail or --no-train, not both")
    if (applies or undoes) and os.geteuid() != 0:
        raise SetupError("run this as root")
    named = named_config() or os.environ.get("BAYESMILTER_CONFIG")
    file = Path(named).absolute() if named else prefix / SYSTEM_FILE.relative_to("/")
    if file.exists() and not file.is_file():
        raise SetupError(f"{file} is not a file, so the settings cannot be written there")
    database = click.get_current_context().find_root().params.get("database")
    record = Record.load(file)
    if undoes:
        _undo(record, file)
        return
    places = _places(record, file, prefix, postfix_config, dovecot_config, account)
    with _alone(places):
        wishes = Wishes(mode, trial, domain, test_user, port, database, digest)
        plan = make_plan(places, wishes.after(record.wishes) if record else wishes, record)
        _show(plan)
        if not applies:
            _say("\nNothing was changed. To go ahead, run this again with --apply.")
            return
        trains_on_all = not (record or no_train)
        sources = mail or ([f"doveadm:{places.dovecot_file}"] if trains_on_all else [])
        print()
        applying.apply(plan, sources, _say)
    if trial:
        _say("The trial is on. To file spam into Junk, run this again without --trial.")
    _say("Done. `bayesmilter doctor` checks it, and `bayesmilter setup --undo` takes it out.")


def _places(
    record: Record | None,
    file: Path,
    prefix: Path,
    postfix_config: Path | None,
    dovecot_config: Path | None,
    account: str | None,
) -> Places:
    """Those of an earlier run stand, if there was one."""
    if record:
        places = record.places
        for given, earlier in (
            (postfix_config, places.postfix_folder),
            (dovecot_config, places.dovecot_file),
            (account, f"{places.user}:{places.group}"),
        ):
            if given not in (None, earlier):
                raise SetupError(f"setup was applied with {earlier}, not {given}; --undo it first")
        return places
    if not (find_program("postconf") and find_program("doveconf")):
        raise SetupError("this needs Postfix and Dovecot; docs/mtas.md has recipes for others")
    user, group = (account or DEFAULT_ACCOUNT).split(":")
    return Places(
        postfix_folder=postfix_config or PostfixConfig.default_folder(),
        dovecot_file=dovecot_config or DovecotConfig.default_file(),
        settings_file=file,
        prefix=prefix,
        user=user,
        group=group,
    )


def _undo(record: Record | None, file: Path) -> None:
    if record is None:
        _say(f"Nothing to undo: setup has left no record beside {file}.")
        return
    with _alone(record.places):
        applying.undo(record)
    _say(
        "Postfix and Dovecot no longer use the filter. Mail in Junk stays there, and"
        f" {record.places.store_folder} and the account {record.places.user} are kept."
    )


@contextmanager
def _alone(places: Places) -> Iterator[None]:
    """Allows one run at a time. A lost terminal or a `kill` rolls it back, as Ctrl-C does."""
    stops = (signal.SIGHUP, signal.SIGTERM)
    handlers = [signal.signal(number, signal.default_int_handler) for number in stops]
    descriptor = os.open(places.postfix_folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SetupError("another `bayesmilter setup` is at work") from None
        yield
    finally:
        os.close(descriptor)
        for number, handler in zip(stops, handlers, strict=True):
            signal.signal(number, handler)


def _show(plan: SetupPlan) -> None:
    changes = changed(plan.files)
    for path, file in changes.items():
        _show_change(path, file.text if file else None)
    if not changes:
        _say("Every file is as it should be.\n")
    _say(f"Mode: {plan.mode}. {_MODES[plan.mode]}")
    filing = "Spam is filed into Junk" if plan.files_spam else "Spam is only tagged"
    feedback = plan.settings.feedback
    names = " or ".join(dict.fromkeys(each.partition("@")[0] + "@" for each in feedback.addresses))
    domains = ", ".join(plan.settings.users.domains)
    reports = f", and so does forwarding to {names} at {domains}" if names else ""
    _say(f"{filing}. Moving mail into or out of Junk teaches the filter{reports}.")
    _say(f"The daemon runs as {plan.places.user}, which is made if it does not exist.")
    _say("tend runs beside it, to move mail, to learn from mailboxes and to make backups.")
    if plan.settings.digest.enabled:
        _say("Users get a daily digest of mail in their Junk that may be good.")
    else:
        _say("With --digest, users would get a daily digest of mail in Junk that may be good.")
    if plan.test_user:
        _say(f"Two test messages go to {plan.test_user}, and are removed again.")
    for note in plan.notes:
        _say(f"Note: {note}")
    for obstacle in plan.obstacles:
        _say(f"Needed first: {obstacle}.")


def _show_change(path: Path, text: str | None) -> None:
    present = read_text(path)
    if text is None or (present is None and path.name.endswith(_SHOWN_BY_NAME)):
        click.secho(f"{'Remove' if text is None else 'Add'} {path}\n", bold=True)
        return
    click.secho(f"{'Add' if present is None else 'Change'} {path}", bold=True)
    old, new = (present or "").splitlines(), text.splitlines()
    for line in list(difflib.unified_diff(old, new, n=0, lineterm=""))[2:]:
        if not line.startswith("@@"):
            shown = printable(line[1:].expandtabs(), 2000)
            click.secho(f"  {line[0]} {shown}".rstrip(), fg="red" if line[0] == "-" else "green")
    print()


def _say(text: str) -> None:
    lines = [printable(line, 2000) for line in text.split("\n")]
    if sys.stdout.isatty():
        lines = [textwrap.fill(line, 100, subsequent_indent="  ") for line in lines]
    print(*lines, sep="\n", flush=True)
