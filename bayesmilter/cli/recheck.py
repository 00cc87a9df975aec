"""`recheck`."""

import shlex
from collections import Counter
from collections.abc import Collection

import click

from bayesmilter.cli.options import json_option, with_filter
from bayesmilter.cli.output import print_json, print_table, warn, with_progress
from bayesmilter.errors import InputError
from bayesmilter.filter import Filter
from bayesmilter.recheck.listing import DEFAULT_AGE, Difference, find_differences
from bayesmilter.recheck.mailboxes import Mailboxes
from bayesmilter.recheck.moving import MoveOutcome, Mover, MoveResult
from bayesmilter.times import local_time, parse_time

_COLUMNS = ("Time", "Id", "Recipient", "Was", "Now", "Message-ID", "Subject")
_OUTCOMES = {
    MoveOutcome.MOVED: "moved",
    MoveOutcome.TOUCHED: "left: read, flagged or reported",
    MoveOutcome.NOT_THERE: "left: not in that folder",
    MoveOutcome.NO_MAILBOX: "left: no mailbox here",
    MoveOutcome.FAILED: "failed",
}


@click.command()
@click.option(
    "--since",
    metavar="TIME",
    help=f"An age such as 90m or 7d, or a date.  [default: {DEFAULT_AGE}]",
)
@click.option(
    "--move", is_flag=True, help="Have Dovecot move the copies that lie unread where delivered."
)
@click.option(
    "--undo", is_flag=True, help="Take back the latest --move, or with --since, all since then."
)
@click.option(
    "--doveadm",
    metavar="COMMAND",
    default="doveadm",
    help="How to run it, such as 'sudo doveadm' or 'doveadm -c FILE'.",
)
@json_option
@with_filter
def recheck(
    spam_filter: Filter, since: str | None, move: bool, undo: bool, doveadm: str, as_json: bool
) -> None:
    """List delivered mail that would now be spam, and spam that would now be delivered.

    Nothing is deleted or learned, and mail that its recipient has reported is left out.
    """
    if move and undo:
        raise InputError("give --move or --undo, not both")
    if undo:
        start = None if since is None else parse_time(since)
        _show_undone(list(_mover(spam_filter, doveadm).undo(start)), as_json)
        return
    start = parse_time(DEFAULT_AGE if since is None else since)
    mover = _mover(spam_filter, doveadm) if move else None
    listing = find_differences(spam_filter, start)
    found = listing.differences
    results = list(with_progress(mover.move(found), "Moving", len(found))) if mover else []
    _show(found, {(x.id, x.user): x for x in results}, as_json)
    if listing.warning:
        warn(listing.warning)
    spam = sum(x.now.label == "spam" for x in found)
    warn(
        f"Checked {listing.checked:,} message(s) since {local_time(start)}. Delivered copies that"
        f" are now spam: {spam:,}; that are no longer spam: {len(found) - spam:,}."
    )
    if found and not move:
        warn("To have Dovecot move the unread ones, add --move.")
    if any(x.outcome == MoveOutcome.MOVED for x in results):
        warn("`bayesmilter recheck --undo` puts them back.")
    _sum_up(results)


def _mover(spam_filter: Filter, command: str) -> Mover:
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise InputError(f"--doveadm: {error}") from None
    settings = spam_filter.settings
    return Mover(spam_filter, Mailboxes(words, settings.headers.verdict))


def _show(
    found: list[Difference], results: dict[tuple[str, str], MoveResult], as_json: bool
) -> None:
    if as_json:
        for x in found:
            result = results.get((x.id, x.user))
            print_json(x.as_json() | (_result_json(result) if result else {}))
    elif results:
        rows = ((_described(results[x.id, x.user]), *_row(x)) for x in found)
        print_table(("Copy", *_COLUMNS), rows)
    elif found:
        print_table(_COLUMNS, map(_row, found))


def _show_undone(results: list[MoveResult], as_json: bool) -> None:
    if as_json:
        for x in results:
            print_json({"id": x.id, "user": x.user, **_result_json(x)})
    elif results:
        print_table(("Copy", "Id", "User"), ((_described(x), x.id, x.user) for x in results))
    if not results:
        warn("There are no moves to undo.")
    _sum_up(results)


def _row(x: Difference) -> tuple[str, ...]:
    recipient = x.recipient if x.recipient == x.user else f"{x.recipient} ({x.user})"
    now = x.now.label + ("" if x.now.decided_by == "tokens" else f" ({x.now.decided_by})")
    return local_time(x.time), x.id, recipient or "-", x.was, now, x.message_id or "-", x.subject


def _result_json(result: MoveResult) -> dict[str, str]:
    folder = result.detail if result.outcome == MoveOutcome.MOVED else ""
    return {"outcome": result.outcome, "folder": folder}


def _described(result: MoveResult) -> str:
    is_moved = result.outcome == MoveOutcome.MOVED
    return f"moved to {result.detail}" if is_moved else _OUTCOMES[result.outcome]


def _sum_up(results: Collection[MoveResult]) -> None:
    counts = Counter(x.outcome for x in results)
    if counts:
        warn("; ".join(f"{counts[x]:,} {text}" for x, text in _OUTCOMES.items() if counts[x]) + ".")
    if failure := next((x for x in results if x.outcome == MoveOutcome.FAILED), None):
        raise InputError(f"the mail of {failure.user} could not be moved: {failure.detail}")
