"""Finding delivered mail that lies in the wrong folder, and asking `tend` to move it."""

import time
from typing import Literal

from pydantic import Field

from bayesmilter.admin.answers import Answer
from bayesmilter.admin.call import Call, looking_up, time_of
from bayesmilter.admin.parameters import PageSize, Parameters, Text
from bayesmilter.errors import InputError
from bayesmilter.recheck.listing import Direction, Listing, Selection, find_differences
from bayesmilter.records.journal import id_prefix, time_of_id
from bayesmilter.records.tending import Errand, MoveOutcome, Run
from bayesmilter.times import iso_time

_OFFSET = Field(0, ge=0, lt=2**31, description="The `next` of the previous page.")


class CopyChoice(Parameters):
    since: Text | None = Field(
        None, description="An age such as 7d, or a time. By default 24h, or with `like` all."
    )
    like: Text | None = Field(None, description="Only the campaign of the message with this id.")
    text: Text | None = Field(None, description="In the sender, recipients, subject or ids.")
    before: Text | None = Field(None, description="That of a listing: no later mail is taken.")


class RecheckQuery(CopyChoice):
    to: Direction | None = Field(None, description="Only the copies that belong there.")
    offset: int = _OFFSET
    limit: int = Field(1000, ge=1, le=100_000, description="The most copies to give.")


class CleanupChoice(CopyChoice):
    to: Direction


class CleanupsQuery(Parameters):
    limit: PageSize = 10


class CleanupQuery(Parameters):
    id: Text


class CleanupCopiesQuery(CleanupQuery):
    text: Text | None = Field(None, description="In the user, sender or subject.")
    offset: int = _OFFSET
    limit: PageSize = 100


class Misfiled(Answer):
    """One user's copy of one message."""

    id: str
    time: str
    recipient: str
    user: str
    message_id: str
    author: str
    subject: str
    was: str = Field(description="The verdict that it was filed under.")
    to: Direction
    verdict: Literal["spam", "ham", "unsure"]
    probability: float
    decided_by: str
    detail: str


class Recheck(Answer):
    items: list[Misfiled]
    next: int | None = Field(description="Pass it as `offset`. null on the last page.")
    before: str = Field(description="Pass it on, so that later mail changes nothing.")
    checked: int = Field(description="Messages.")
    to_junk: int = Field(description="Copies, `to` and `limit` aside.")
    to_inbox: int
    warning: str = Field(description="What could not be checked, or empty.")
    can_move: bool = Field(description="Whether `bayesmilter tend` is running.")


class Cleanup(Answer):
    id: str
    time: str
    to: Direction
    subject: str = Field(description="Of its newest message.")
    copies: int
    waiting: int
    moved: int = Field(description="Copies that were moved, and not put back.")
    opened: int = Field(description="Copies that were left as their users had touched them.")
    failed: int
    is_undone: bool
    put_back: int
    can_move: bool


class Cleanups(Answer):
    items: list[Cleanup]


class CleanedCopy(Answer):
    id: str
    user: str
    subject: str
    is_undo: bool = Field(description="Whether the outcome is that of moving it back.")
    outcome: MoveOutcome
    detail: str = Field(description="The folder that it went to, what its user did, or the fault.")


class CleanedCopies(Answer):
    items: list[CleanedCopy]
    next: int | None = Field(description="Pass it as `offset`. null on the last page.")


def recheck(call: Call, query: RecheckQuery) -> Recheck:
    """The delivered copies that would be filed elsewhere now, newest first. Nothing is moved."""
    before = query.before or id_prefix(time.time() + 0.001)
    listing = _listing(call, query, before)
    found, end = listing.going(query.to), query.offset + query.limit
    return Recheck(
        items=[Misfiled(**copy.as_json()) for copy in found[query.offset : end]],
        next=end if end < len(found) else None,
        before=before,
        checked=listing.checked,
        to_junk=len(listing.going("junk")),
        to_inbox=len(listing.going("inbox")),
        warning=listing.warning,
        can_move=_can_move(call),
    )


def clean_up(call: Call, query: CleanupChoice) -> Cleanup:
    """Ask `tend` to move the copies that `/recheck` lists, if their users have not touched them."""
    if not _can_move(call):
        raise InputError("`bayesmilter tend` is not running, and only it can move mail")
    if not (found := _listing(call, query, query.before).going(query.to)):
        raise InputError("there is nothing to move")
    tending = call.filter.tending
    run = tending.order(((x.id, x.user) for x in found), found[0].label, Errand.CLEAN)
    return _cleanup(tending.run(run), can_move=True)


def cleanups(call: Call, query: CleanupsQuery) -> Cleanups:
    """The latest clean-ups, newest first."""
    can_move = _can_move(call)
    return Cleanups(items=[_cleanup(x, can_move) for x in call.filter.tending.runs(query.limit)])


def cleanup(call: Call, query: CleanupQuery) -> Cleanup:
    """How far a clean-up has come."""
    with looking_up():
        return _cleanup(call.filter.tending.run(query.id), _can_move(call))


def cleanup_copies(call: Call, query: CleanupCopiesQuery) -> CleanedCopies:
    """The outcome for each copy. Those that did not move come first."""
    with looking_up():
        run = call.filter.tending.run(query.id)
    found = call.filter.tending.orders_of(run.id, query.text, query.offset, query.limit + 1)
    items = [
        CleanedCopy(
            id=order.id,
            user=order.user,
            subject=subject,
            is_undo=order.errand == Errand.UNDO,
            outcome=MoveOutcome(order.outcome),
            detail=order.detail,
        )
        for order, subject in found[: query.limit]
    ]
    return CleanedCopies(
        items=items, next=query.offset + len(items) if found[len(items) :] else None
    )


def move_opened(call: Call, query: CleanupQuery) -> Cleanup:
    """Also move the copies that their users have read or flagged, but not reported."""
    if cleanup(call, query).is_undone:
        raise InputError("that clean-up has been undone")
    call.filter.tending.order_opened(query.id)
    return cleanup(call, query)


def undo_cleanup(call: Call, query: CleanupQuery) -> Cleanup:
    """Put back the copies that were moved, and cancel those that wait."""
    with looking_up():
        call.filter.tending.undo(query.id)
    return cleanup(call, query)


def _listing(call: Call, query: CopyChoice, before: str | None) -> Listing:
    return find_differences(
        call.filter, Selection(time_of(query.since), query.like, query.text, before)
    )


def _can_move(call: Call) -> bool:
    return any(host.is_running for host in call.filter.tending.hosts())


def _cleanup(run: Run, can_move: bool) -> Cleanup:
    outcomes = run.outcomes
    return Cleanup(
        id=run.id,
        time=iso_time(time_of_id(run.id)),
        to="junk" if run.label == "spam" else "inbox",
        subject=run.subject,
        copies=outcomes.total(),
        waiting=outcomes[MoveOutcome.WAITING] + outcomes[MoveOutcome.MOVING],
        moved=outcomes[MoveOutcome.MOVED] - run.put_back,
        opened=run.opened,
        failed=outcomes[MoveOutcome.FAILED],
        is_undone=run.is_undone,
        put_back=run.put_back,
        can_move=can_move,
    )
