"""`recheck`."""

import shlex
from collections import Counter
from collections.abc import Collection
from typing import get_args

import click

from bayesmilter.cli.options import json_option, with_filter
from bayesmilter.cli.output import print_json, print_table, warn, with_progress
from bayesmilter.errors import InputError
from bayesmilter.filter import Filter
from bayesmilter.recheck.listing import Difference, Direction, Selection, find_differences
from bayesmilter.recheck.mailboxes import Mailboxes
from bayesmilter.recheck.moving import Mover
from bayesmilter.records.tending import Errand, MoveOutcome, Order
from bayesmilter.times import local_time, parse_time

_COLUMNS = ("Time", "Id", "Recipient", "Was", "Now", "Message-ID", "Subject")
_OUTCOMES: dict[str, str] = {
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
    help="An age such as 90m or 7d, or a date.  [default: 24h, or with --like all]",
)
@click.option("--like", metavar="ID", help="Only the campaign of this message.")
@click.option("--to", type=click.Choice(get_args(Direction)), help="Only those that belong there.")
@click.option(
    "--move", is_flag=True, help="Have Dovecot move the copies that lie unread where delivered."
)
@click.option("--opened", is_flag=True, help="With --move: also those that were read or flagged.")
@click.option(
    "--undo", is_flag=True, help="Take back the latest --move, or with --since, all since then."
)
@click.option(
    "--doveadm",
    metavar="COMMAND",
    help="How to run it, such as 'sudo doveadm'.  [default: the setting tend.doveadm]",
)
@json_option
@with_filter
def recheck(
    spam_filter: Filter,
    since: str | None,
    like: str | None,
    to: Direction | None,
    move: bool,
    opened: bool,
    undo: bool,
    doveadm: str | None,
    as_json: bool,
) -> None:
    """List delivered mail that would now be spam, and spam that is now clearly good.

    Nothing is deleted or learned, and mail that its recipient has reported is left out.
    """
    if move and undo:
        raise InputError("give --move or --undo, not both")
    if undo and (like is not None or to):
        raise InputError("--undo takes back whole runs; it takes neither --like nor --to")
    if opened and not move:
        raise InputError("--opened needs --move")
    start = None if since is None else parse_time(since)
    if undo:
        _show_undone(list(_mover(spam_filter, doveadm).undo(start)), as_json)
        return
    mover = _mover(spam_filter, doveadm) if move else None
    listing = find_differences(spam_filter, Selection(start, like))
    found, errand = listing.going(to), Errand.CLEAN_OPENED if opened else Errand.CLEAN
    results = list(with_progress(mover.move(found, errand), "Moving", len(found))) if mover else []
    _show(found, {(x.id, x.user): x for x in results}, as_json)
    if listing.warning:
        warn(listing.warning)
    warn(
        f"Checked {listing.checked:,} message(s) since {local_time(listing.since)}. Copies that"
        f" belong in Junk: {len(listing.going('junk')):,}; in the inbox:"
        f" {len(listing.going('inbox')):,}."
    )
    if found and not move:
        warn("To have Dovecot move the unread ones, add --move.")
    if any(x.outcome == MoveOutcome.MOVED for x in results):
        warn("`bayesmilter recheck --undo` puts them back.")
    _sum_up(results)


def _mover(spam_filter: Filter, command: str | None) -> Mover:
    try:
        words = None if command is None else shlex.split(command)
    except ValueError as error:
        raise InputError(f"--doveadm: {error}") from None
    return Mover(spam_filter, Mailboxes(spam_filter.settings, words))


def _show(found: list[Difference], results: dict[tuple[str, str], Order], as_json: bool) -> None:
    if as_json:
        for x in found:
            result = results.get((x.id, x.user))
            print_json(x.as_json() | (_result_json(result) if result else {}))
    elif results:
        rows = ((_described(results[x.id, x.user]), *_row(x)) for x in found)
        print_table(("Copy", *_COLUMNS), rows)
    elif found:
        print_table(_COLUMNS, map(_row, found))


def _show_undone(results: list[Order], as_json: bool) -> None:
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


def _result_json(result: Order) -> dict[str, str]:
    folder = result.detail if result.outcome == MoveOutcome.MOVED else ""
    return {"outcome": result.outcome, "folder": folder}


def _described(result: Order) -> str:
    if result.outcome == MoveOutcome.TOUCHED:
        return f"left: {result.detail}"
    is_moved = result.outcome == MoveOutcome.MOVED
    return f"moved to {result.detail}" if is_moved else _OUTCOMES[result.outcome]


def _sum_up(results: Collection[Order]) -> None:
    counts = Counter(x.outcome for x in results)
    if counts:
        warn("; ".join(f"{counts[x]:,} {text}" for x, text in _OUTCOMES.items() if counts[x]) + ".")
    if failure := next((x for x in results if x.outcome == MoveOutcome.FAILED), None):
        raise InputError(f"the mail of {failure.user} could not be moved: {failure.detail}")
