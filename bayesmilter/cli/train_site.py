"""`train --site`: what it reads, and its account of what was taken and left."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import asdict
from typing import Any

import click

from bayesmilter.bayes.verdict import Label
from bayesmilter.cli.output import print_json, print_table, with_progress
from bayesmilter.cli.reading import Reader
from bayesmilter.errors import InputError, StoreError
from bayesmilter.filter import Filter
from bayesmilter.mail.mailboxes import Skipped
from bayesmilter.site_training.folders import Folder
from bayesmilter.site_training.labels import Left
from bayesmilter.site_training.learning import Done, carry_out
from bayesmilter.site_training.plan import Plan, Planner
from bayesmilter.site_training.screening import Expected
from bayesmilter.site_training.tree import Tree
from bayesmilter.text import printable

_MOST_ROWS = 25


def train_site(
    spam_filter: Filter,
    sites: Sequence[str],
    junk_names: Sequence[str],
    logins: Sequence[str],
    dry_run: bool,
    reads_all: bool,
    as_json: bool,
) -> None:
    settings = spam_filter.settings
    paths = [site for site in sites if not _is_doveadm(site)]
    if logins and len(paths) == len(sites):
        raise click.UsageError("--login is for --site doveadm; in a tree, name the user's folder")
    reader = Reader(paths, settings.limits)
    planner = Planner(
        settings,
        spam_filter if not dry_run or _has_store(spam_filter) else None,
        on_skip=reader.skip,
        junk_names=junk_names,
        progress=with_progress,
        reads_all=reads_all,
    )
    with ExitStack() as stack:
        plan = planner.make(_folders(sites, logins, settings.limits.read_bytes, stack))
        if not plan.has_sorted_mail:
            raise InputError(_why_nothing(plan, reader))
        done = None if dry_run else carry_out(planner, spam_filter)
    held = spam_filter.learned() if done else {x.value: plan.total(x) for x in Label}
    if as_json:
        changes = asdict(done) | {"store": held} if done else {}
        print_json({"dry_run": dry_run, **changes, "skipped": reader.skipped, **_as_json(plan)})
    else:
        _print_folders(plan)
        for reason, count in reader.skipped.most_common():
            print(f"{count:,} files or folders skipped: {printable(reason)}")
        for paragraph in _account(plan, done, held, settings.scoring.min_lessons):
            print(f"\n{textwrap.fill(paragraph, 100)}")


def _has_store(spam_filter: Filter) -> bool:
    """A dry run makes no store, and does without one that is away."""
    with suppress(StoreError), Filter(spam_filter.settings, create=False) as existing:
        existing.require_store()
        return True
    return False


def _is_doveadm(site: str) -> bool:
    return site.partition(":")[0] == "doveadm"


def _folders(
    sites: Sequence[str], logins: Sequence[str], most_bytes: int, stack: ExitStack
) -> Iterator[Folder | Skipped]:
    tree = Tree(most_bytes)
    for site in sites:
        if _is_doveadm(site):
            from bayesmilter.doveadm import Doveadm
            from bayesmilter.site_training.doveadm import ServedMail

            doveadm = Doveadm(config=site.partition(":")[2])
            server = stack.enter_context(closing(ServedMail(doveadm, most_bytes)))
            yield from server.folders(logins)
        else:
            yield from tree.folders(site)


def _why_nothing(plan: Plan, reader: Reader) -> str:
    causes = [f"{count:,} skipped: {reason}" for reason, count in reader.skipped.most_common(3)]
    if left := _left(sum(plan.tallies.values(), Counter())):
        causes.append(f"left: {left}")
    why = "; ".join(causes) or "no Maildir or mbox is there; for loose files use --spam and --ham"
    return f"found no mail to learn from ({why})"


def _as_json(plan: Plan) -> dict[str, Any]:
    folders = [
        {
            "user": folder.user,
            "folder": folder.name or "INBOX",
            **{label: tally[label] for label in Label},
            "left": {why.name.lower(): tally[why] for why in Left if tally[why]},
        }
        for folder, tally in plan.tallies.items()
        if tally.total()
    ]
    mistakes = {Label.HAM: "ham_lost", Label.SPAM: "spam_missed"}
    expected = {mistakes[label]: asdict(rates) for label, rates in plan.expected.items()}
    taken = {label: plan.total(label) for label in Label}
    return {"taken": taken, "folders": folders, "expected": expected or None}


def _print_folders(plan: Plan) -> None:
    """Folders of one name share a row, whoever owns them."""
    by_name: defaultdict[str, list[Folder]] = defaultdict(list)
    for folder in (folder for folder, tally in plan.tallies.items() if tally.total()):
        by_name[folder.name or "INBOX"].append(folder)

    def tally_of(folders: list[Folder]) -> Counter[Label | Left]:
        return sum((plan.tallies[folder] for folder in folders), Counter())

    def prominence(row: tuple[str, list[Folder]]) -> tuple[bool, int]:
        tally = tally_of(row[1])
        return bool(tally[Label.SPAM] or tally[Left.UNCLEAR_FOLDER]), tally.total()

    rows = sorted(by_name.items(), key=prominence, reverse=True)
    if rest := rows[_MOST_ROWS:]:
        others = [folder for _, folders in rest for folder in folders]
        rows[_MOST_ROWS:] = [(f"({len(rest):,} more; see --json)", others)]
    cells = []
    for name, folders in rows:
        tally, users = tally_of(folders), len({folder.user for folder in folders})
        taken = (f"{tally[label]:,}" if tally[label] else "" for label in Label)
        cells.append((name, f"{users:,}", *taken, _left(tally)))
    print_table(("Folder", "Users", "Spam", "Ham", "Left"), cells, right=("Users", "Spam", "Ham"))


def _left(tally: Counter[Label | Left]) -> str:
    left = ((why, count) for why, count in tally.most_common() if isinstance(why, Left))
    return ", ".join(f"{count:,} {why}" for why, count in left if count)


def _account(
    plan: Plan, done: Done | None, held: dict[str, int], min_lessons: int
) -> Iterator[str]:
    taken = f"{plan.total(Label.SPAM):,} spam and {plan.total(Label.HAM):,} ham"
    if done:
        store = f"The store holds {held['spam']:,} spam and {held['ham']:,} ham."
        yield f"Took {taken}: {done.summary()} {store}"
    else:
        yield f"Would take {taken}. Nothing was changed."
    if not done and plan.total(Left.UNCHANGED):
        return  # The rest would be said of the new mail alone.
    if plan.expected:
        lost, missed = (_span(plan.expected[label]) for label in (Label.HAM, Label.SPAM))
        yield (
            f"On mail like this, expect {missed} of spam to be missed and {lost} of ham to go to"
            " Junk. Each message was scored by the others alone; the higher figures count the"
            " contradicted ones as mistakes. New kinds of spam are missed more often."
        )
    if min(held.values()) < min_lessons:
        yield f"Mail stays unsure until the store holds {min_lessons} of each."
    if plan.total(Left.UNCLEAR_FOLDER) or not held["spam"]:
        yield "If another of these folders holds spam, name it with --junk-folder."


def _span(expected: Expected) -> str:
    low, high = f"{expected.taken.rate:.1%}", f"{expected.with_set_aside.rate:.1%}"
    return low if low == high else f"{low} to {high}"
