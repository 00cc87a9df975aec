"""`train` and `forget`."""

import os
import pwd
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

import click

from bayesmilter.bayes.verdict import Label
from bayesmilter.cli.options import json_option, user_option, with_filter
from bayesmilter.cli.output import print_json, with_progress
from bayesmilter.cli.reading import Reader
from bayesmilter.errors import InputError
from bayesmilter.filter import Filter
from bayesmilter.records.lessons import Outcome, Route

_RARE = {
    Outcome.LEFT_ALONE: "left alone, because a person reported otherwise",
    Outcome.RESTORED: "are as they were before that training; forget again to drop them too",
}


@click.command()
@click.option("--spam", multiple=True, metavar="PATH", help="Mail to learn as spam. May repeat.")
@click.option("--ham", multiple=True, metavar="PATH", help="Mail to learn as ham. May repeat.")
@click.option(
    "--site",
    "sites",
    multiple=True,
    metavar="PATH",
    help="A tree of all users' mail, as it is; or doveadm, to read it through Dovecot. May repeat.",
)
@click.option("--dry-run", is_flag=True, help="With --site: only show what would be taken.")
@click.option("--all", "reads_all", is_flag=True, help="With --site: read unchanged mail again.")
@click.option(
    "--junk-folder",
    "junk_names",
    multiple=True,
    metavar="NAME",
    help="With --site: a further name of folders that hold spam. May repeat.",
)
@click.option(
    "--login",
    "logins",
    multiple=True,
    metavar="NAME",
    help="With --site doveadm: read this user, not all. May repeat.",
)
@click.option("--id", "entry_id", metavar="ID", help="A scanned message, by its header's id.")
@click.option("--as", "label", type=click.Choice(["spam", "ham"]), help="What that message is.")
@user_option
@json_option
@click.argument("unlabelled", nargs=-1, metavar="")
@with_filter
def train(
    spam_filter: Filter,
    spam: tuple[str, ...],
    ham: tuple[str, ...],
    sites: tuple[str, ...],
    dry_run: bool,
    reads_all: bool,
    junk_names: tuple[str, ...],
    logins: tuple[str, ...],
    entry_id: str | None,
    label: str | None,
    user: str | None,
    as_json: bool,
    unlabelled: tuple[str, ...],
) -> None:
    """Learn from mailboxes, or correct a scanned message.

    A PATH is a message, an mbox, a Maildir, a folder of these, or - for standard input.
    """
    if unlabelled:
        raise click.UsageError(f"put --spam or --ham before {unlabelled[0]}, or name its folder")
    if sites:
        if spam or ham or entry_id or label or user:
            raise click.UsageError("--site cannot go with --spam, --ham, --id, --as or --user")
        from bayesmilter.cli.train_site import train_site

        train_site(spam_filter, sites, junk_names, logins, dry_run, reads_all, as_json)
        return
    if dry_run or reads_all or junk_names or logins:
        raise click.UsageError("--dry-run, --all, --junk-folder and --login are for --site PATH")
    if bool(entry_id) != bool(label) or bool(entry_id) == bool(spam or ham):
        raise click.UsageError(
            "give --site PATH; or --spam PATH, --ham PATH or both; or else --id ID --as LABEL"
        )
    reader, reporter = Reader(spam + ham, spam_filter.settings.limits), "" if user else _login()
    if entry_id and label:
        done = spam_filter.learn_scanned(
            entry_id, label, user, reporter=reporter, route=Route.TRAIN
        )
        outcomes = Counter([done.outcome])
    else:
        mail = with_progress(_labelled(reader, spam, ham), "Learning")
        outcomes = spam_filter.train(mail, user, reporter=reporter)
    shown = (Outcome.LEARNED, Outcome.MOVED, Outcome.KNOWN, Outcome.LEFT_ALONE)
    _summarise(outcomes, shown, reader, spam_filter, as_json)


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@user_option
@json_option
@with_filter
def forget(spam_filter: Filter, paths: tuple[str, ...], user: str | None, as_json: bool) -> None:
    """Take back what messages taught. Given the mail of a recent `train`, take that back."""
    reader = Reader(paths, spam_filter.settings.limits)
    mail = with_progress(
        (mail.raw for x in paths for mail in reader.read_as(None, x)), "Forgetting"
    )
    outcomes = spam_filter.forget_all(mail, user, reporter="" if user else _login())
    shown = (Outcome.FORGOTTEN, Outcome.UNKNOWN, Outcome.RESTORED)
    _summarise(outcomes, shown, reader, spam_filter, as_json)


def _labelled(
    reader: Reader, spam: Sequence[str], ham: Sequence[str]
) -> Iterator[tuple[Label, bytes]]:
    """A Junk folder named as spam often lies within the Maildir named as ham."""
    real_spam, real_ham = ({os.path.realpath(path) for path in paths} for paths in (spam, ham))
    for path in spam:
        if os.path.realpath(path) in real_ham and not reader.is_whole_takeout(path):
            raise InputError(f"{path} is named as both spam and ham")
    for label, paths, leave_out in ((Label.SPAM, spam, real_ham), (Label.HAM, ham, real_spam)):
        for path in paths:
            yield from ((label, mail.raw) for mail in reader.read_as(label, path, leave_out))


def _login() -> str:
    with suppress(KeyError):
        return os.environ.get("SUDO_USER") or pwd.getpwuid(os.getuid()).pw_name
    return f"uid {os.getuid()}"


def _summarise(
    outcomes: Counter[Outcome],
    shown: Sequence[Outcome],
    reader: Reader,
    spam_filter: Filter,
    as_json: bool,
) -> None:
    if not outcomes:
        reader.exit_if_failed()
        why = "; ".join(f"{count} skipped: {reason}" for reason, count in reader.skipped.items())
        raise InputError("found no mail" + (f" ({why})" if why else ""))
    held = spam_filter.learned()
    if as_json:
        counts = {outcome.name.lower(): outcomes[outcome] for outcome in shown}
        print_json({**counts, "skipped": reader.skipped, "store": held})
    else:
        figures = [f"{outcomes[x]:,} {x}" for x in shown if x not in _RARE]
        print(", ".join([*figures, f"{reader.skipped.total():,} skipped"]) + ".")
        for outcome, meaning in _RARE.items():
            if outcomes[outcome]:
                print(f"  {outcomes[outcome]:,} {meaning}")
        for reason, count in reader.skipped.most_common():
            print(f"  {count:,} skipped: {reason}")
        print(f"The store holds {held['spam']:,} spam and {held['ham']:,} ham.")
        needed = spam_filter.settings.scoring.min_lessons
        if min(held.values()) < needed:
            print(f"Mail stays unsure until it holds {needed} of each.")
    reader.exit_if_failed()
