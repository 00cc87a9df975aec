"""`evaluate`."""

import math
import os
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import click

from bayesmilter.bayes.verdict import Label
from bayesmilter.cli.options import json_option, named_config, with_settings
from bayesmilter.cli.output import print_json, print_table, warn, with_progress
from bayesmilter.cli.reading import Reader
from bayesmilter.config.settings import Settings
from bayesmilter.errors import InputError
from bayesmilter.evaluation.life import Habits
from bayesmilter.evaluation.methods import Method, parse_method
from bayesmilter.evaluation.page import as_html
from bayesmilter.evaluation.plans import Start, TrialPlanner
from bayesmilter.evaluation.report import Evaluation
from bayesmilter.evaluation.results import Question, answer
from bayesmilter.evaluation.samples import Collection
from bayesmilter.evaluation.trec import read_index
from bayesmilter.mail.mailboxes import Mail
from bayesmilter.text import printable

_FOLDS = 5
_COUNT = click.IntRange(0)


@dataclass(frozen=True, slots=True)
class _Source:
    path: str
    label: Label | None
    is_test: bool = False


def _share(ctx: click.Context, parameter: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    try:
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        share = math.nan
    if not (0 <= share < 1 or (share == 1 and parameter.name in ("reported", "opened"))):
        raise click.BadParameter("expected a share below 1, such as 0.25 or 25%")
    return share


@click.command()
@click.option("--spam", multiple=True, metavar="PATH", help="Known spam. May repeat.")
@click.option("--ham", multiple=True, metavar="PATH", help="Known ham. May repeat.")
@click.option("--index", type=Path, metavar="FILE", help="A TREC index, in place of those two.")
@click.option("--folds", type=click.IntRange(2, 100), help=f"Cross-validate (default: {_FOLDS}).")
@click.option("--split", callback=_share, metavar="SHARE", help="Learn this much, score the rest.")
@click.option("--replay", is_flag=True, help="Live through the mail in order, as a site would.")
@click.option("--start", type=_COUNT, metavar="N", help="Replay: first train N of each class.")
@click.option("--start-spam", type=_COUNT, metavar="N", help="Replay: or this many of the spam.")
@click.option("--reported", callback=_share, metavar="SHARE", help="Replay: of mistakes (50%).")
@click.option("--delay", type=_COUNT, metavar="DAYS", help="Replay: until they are reported (0).")
@click.option("--wrong", callback=_share, metavar="SHARE", help="Replay: ham junked by a slip (0).")
@click.option(
    "--opened", callback=_share, metavar="SHARE", help="Replay with mailboxes: ham read and kept."
)
@click.option("--opened-spam", callback=_share, metavar="SHARE", help="The same, of spam (10%).")
@click.option("--per-day", type=click.IntRange(1), metavar="N", help="Replay: messages a day.")
@click.option("--seed", type=int, metavar="N", help="Replay: other users and other luck.")
@click.option("--test", multiple=True, metavar="PATH", help="Learn all; score this. May repeat.")
@click.option("--test-spam", multiple=True, metavar="PATH", help="The same, for known spam.")
@click.option("--test-ham", multiple=True, metavar="PATH", help="The same, for known ham.")
@click.option(
    "--compare",
    multiple=True,
    metavar="METHOD",
    help="Also run a preset, a YAML file, or KEY=VALUE,... changes. May repeat.",
)
@click.option(
    "--max-ham-lost",
    callback=_share,
    metavar="SHARE",
    help="If the fitted threshold loses more, recommend one that does not.",
)
@click.option(
    "--mistakes",
    type=click.IntRange(0),
    default=5,
    show_default=True,
    help="How many lost ham, and missed spam, to list.",
)
@click.option("--html", type=Path, metavar="FILE", help="Also write a report with charts.")
@json_option
@with_settings
def evaluate(
    settings: Settings,
    spam: tuple[str, ...],
    ham: tuple[str, ...],
    index: Path | None,
    folds: int | None,
    split: float | None,
    replay: bool,
    start: int | None,
    start_spam: int | None,
    per_day: int | None,
    test: tuple[str, ...],
    test_spam: tuple[str, ...],
    test_ham: tuple[str, ...],
    compare: tuple[str, ...],
    max_ham_lost: float | None,
    mistakes: int,
    html: Path | None,
    as_json: bool,
    **habits: Any,
) -> None:
    """Measure accuracy on your own mail. The store is never opened.

    A PATH is a message, an mbox, a Maildir or a folder of these. A SHARE is like 0.25 or 25%.
    """
    tested = [
        _Source(path, label, is_test=True)
        for label, paths in ((Label.SPAM, test_spam), (Label.HAM, test_ham), (None, test))
        for path in paths
    ]
    if bool(spam or ham) if index else not (spam and ham):
        raise click.UsageError("give both --spam PATH and --ham PATH, or else --index FILE")
    if sum((folds is not None, split is not None, replay, bool(tested))) > 1:
        raise click.UsageError("choose one of --folds, --split, --replay and test folders")
    habits = {name: value for name, value in habits.items() if value is not None}
    if not replay and (habits or (start, start_spam, per_day) != (None, None, None)):
        raise click.UsageError("the options that describe a replay need --replay")
    if "opened_spam" in habits and "opened" not in habits:
        raise click.UsageError("--opened-spam needs --opened")
    if html and (html.is_dir() or not os.access(html if html.exists() else html.parent, os.W_OK)):
        raise InputError(f"{html}: cannot write a file there")  # before minutes of work
    methods = [Method("current", settings)]
    methods += [parse_method(name, settings, named_config()) for name in dict.fromkeys(compare)]

    named = [_Source(x, Label.SPAM) for x in spam] + [_Source(x, Label.HAM) for x in ham] + tested
    reader = Reader([source.path for source in named], settings.limits)
    listed = [_Source(path, label) for label, path in read_index(index)] if index else []
    collection = Collection(methods, keeps_mail=replay)
    collection.add(with_progress(_mail(reader, listed, named), "Reading"))

    planner = TrialPlanner(
        collection.samples, settings.scoring.min_lessons, is_in_order=bool(index)
    )
    if tested:
        plan = planner.test_folders()
    elif split is not None:
        plan = planner.split(split)
    elif replay:
        sizes = Start(start, start if start_spam is None else start_spam)
        plan = planner.replay(Habits(**habits), sizes, per_day)
    else:
        plan = planner.folds(folds or _FOLDS)
    smaller = planner.with_less_mail(plan) if html else []
    question = Question(plan, smaller, [x.path for x in tested], max_ham_lost, mistakes)
    results = [
        answer(question, method, partial(with_progress, title=f"Method {at} of {len(methods)}"))
        for at, method in enumerate(methods, 1)
    ]

    report = Evaluation(collection, reader.skipped, question, results)
    if as_json:
        print_json(report.as_json())
    else:
        _print(report)
    if html:
        html.write_text(as_html(report), "utf-8")
        warn(f"Wrote {html}")
    reader.exit_if_failed()


def _mail(
    reader: Reader, listed: Sequence[_Source], named: Sequence[_Source]
) -> Iterator[tuple[Mail, Label | None, str | None]]:
    """A folder that is named for itself is no part of a named folder around it."""
    real = [os.path.realpath(source.path) for source in named]
    if twice := [x.path for x, path in zip(named, real, strict=True) if real.count(path) > 1]:
        raise InputError(f"{twice[0]} is named twice")
    for source in (*listed, *named):
        for mail in reader.read_as(source.label, source.path, real):
            yield mail, source.label, source.path if source.is_test else None


def _print(report: Evaluation) -> None:
    for line in (*report.answer(), "", *report.introduction()):
        print(textwrap.fill(printable(line, 2000), 100))
    for section in (*report.summary(), *report.details()):
        print(f"\n{printable(section.title)}\n{textwrap.fill(section.note, 100)}")
        if section.rows:
            print_table(section.columns, section.rows, right=("Messages", "Log odds"))
