"""`explain`."""

from collections.abc import Iterator, Sequence
from typing import Any

import click

from bayesmilter.bayes.verdict import (
    Clue,
    PersonalClue,
    Verdict,
    clues_json,
    log_odds_of,
    verdict_json,
)
from bayesmilter.cli.options import json_option, user_option, with_filter
from bayesmilter.cli.output import print_json, print_table
from bayesmilter.cli.reading import Reader
from bayesmilter.filter import Filter
from bayesmilter.reporting.reasons import is_fingerprint
from bayesmilter.text import printable
from bayesmilter.times import iso_time

_Explained = tuple[Verdict, dict[str, Any]]


@click.command()
@click.argument("path", required=False)
@click.option("--id", "entry_id", metavar="ID", help="A scanned message, as it was judged then.")
@user_option
@json_option
@with_filter
def explain(
    spam_filter: Filter, path: str | None, entry_id: str | None, user: str | None, as_json: bool
) -> None:
    """Say why one message (default: standard input) gets its verdict."""
    if path and entry_id:
        raise click.UsageError("give a PATH or --id, not both")
    if entry_id:
        verdict, about = _scanned(spam_filter, entry_id, user)
    else:
        verdict, about = _judged_now(spam_filter, path or "-", user)
    if user:
        about["user"] = spam_filter.user_of(user)
    if as_json:
        print_json({**about, **verdict_json(verdict), "clues": clues_json(verdict.clues)})
    else:
        _print(verdict, about)


def _scanned(spam_filter: Filter, entry_id: str, user: str | None) -> _Explained:
    entry = spam_filter.journal.entry(entry_id)
    verdict = entry.explained(entry.verdict_for(spam_filter.user_of(user) if user else None))
    return verdict, {
        "why": spam_filter.figures.why(verdict, spam_filter.journal.imprint(entry), entry.time),
        "id": entry.id,
        "time": iso_time(entry.time),
        "sender": entry.sender,
        "subject": entry.subject,
        "deliveries": [
            {"recipient": x.address, "user": x.user, **verdict_json(x.verdict)}
            for x in entry.deliveries
        ],
    }


def _judged_now(spam_filter: Filter, path: str, user: str | None) -> _Explained:
    mail = Reader([path], spam_filter.settings.limits).read_one(path)
    found = spam_filter.explain(mail.raw, user)
    return found, {
        "why": spam_filter.figures.why(found, spam_filter.read(mail.raw)),
        "source": mail.source,
        "subject": found.subject,
        "threshold": _threshold(spam_filter, found),
        "prior": found.prior,
        "totals": {"spam": found.spam_total, "ham": found.ham_total},
    }


def _threshold(spam_filter: Filter, verdict: Verdict) -> dict[str, Any] | None:
    if (used := verdict.threshold) is None:
        return None
    site = spam_filter.threshold()
    own = f"Mail is spam from a probability of {used}, as users.spam_thresholds says."
    return {
        "probability": used,
        "explanation": site.explanation if used == site.probability else own,
    }


def _print(verdict: Verdict, about: dict[str, Any]) -> None:
    print(f"{verdict.label}: {printable(about['why'], 2000)}")
    if not verdict.reason:
        print(f"Score: probability {verdict.probability:.6f}, log odds {verdict.log_odds:+.2f}")
    if about.get("threshold"):
        print(f"Threshold: {about['threshold']['explanation']}")
    for name in ("user", "time", "sender", "subject"):
        if about.get(name):
            print(f"{name.title()}: {printable(about[name])}")
    for each in about.get("deliveries", ()):
        print(f"To {printable(each['recipient'])}: {each['verdict']}, by {_decider(each)}")
    if verdict.clues:
        print()
        counts = ["Spam", "Ham"]
        if isinstance(verdict.clues[0], PersonalClue):
            counts = ["Site spam", "Site ham", "Own spam", "Own ham"]
        columns = ("Token", *counts, "P(S|W)", "Log odds")
        print_table(columns, _rows(verdict.clues), right=columns[1:])
    if totals := about.get("totals"):
        print(
            f"\nCounts are weighted, out of {totals['spam']:,} spam and {totals['ham']:,} ham."
            f" The prior is {about['prior']:.4g}."
        )


def _decider(verdict: dict[str, Any]) -> str:
    detail = f" ({printable(verdict['detail'])})" if "detail" in verdict else ""
    return f"{verdict['decided_by']}{detail}"


def _rows(clues: Sequence[Clue]) -> Iterator[tuple[object, ...]]:
    """A near copy's fingerprints share one row, with the figures that they have in common."""
    if copies := list(filter(is_fingerprint, clues)):
        columns = list(zip(*map(_row, copies), strict=True))[1:-1]
        common = (column[0] if len(set(column)) == 1 else "" for column in columns)
        votes = sum(log_odds_of(clue.probability) for clue in copies)
        yield f"near copy ({len(copies)} of the votes)", *common, f"{votes:+.2f}"
    yield from (_row(clue) for clue in clues if not is_fingerprint(clue))


def _row(clue: Clue) -> tuple[object, ...]:
    counts = [clue.spam, clue.ham]
    if isinstance(clue, PersonalClue):
        own = [clue.personal_spam, clue.personal_ham]
        counts = [clue.spam - own[0], clue.ham - own[1], *own]
    return clue.token, *counts, f"{clue.probability:.6f}", f"{log_odds_of(clue.probability):+.2f}"
