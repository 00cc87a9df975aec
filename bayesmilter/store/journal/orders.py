"""The orders that `tend` carries out, and their outcomes.

On a shared store no host knows where a mailbox is. So one host at a time takes an order, and one
that finds no copy leaves it for the others.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, fields

import sqlalchemy as sa

from bayesmilter.records.tending import REPORTED, Errand, MoveOutcome, Order, Run
from bayesmilter.store.db.database import Database, Readable
from bayesmilter.store.db.schema import journal, orders
from bayesmilter.store.db.values import insert, mentions
from bayesmilter.text import printable, searchable
from bayesmilter.times import DAY

_VALID_SECONDS = 3 * DAY  # Nobody expects mail to move for an older order.
_RETRY_SECONDS = 300

_COLUMNS = orders.c[tuple(field.name for field in fields(Order))]
_IS_OPENED = sa.and_(
    orders.c.errand == Errand.CLEAN,
    orders.c.outcome == MoveOutcome.TOUCHED,
    orders.c.detail != REPORTED,
)


def add_orders(database: Database, new: Iterable[Order], now: float) -> None:
    if rows := [asdict(order) | _asked(now) for order in new]:
        with database.write() as connection:
            connection.execute(insert(connection, orders).on_conflict_do_nothing(), rows)


def ask_for_opened(database: Database, run: str, now: float) -> None:
    with database.write() as connection:
        again = sa.update(orders).where(orders.c.run == run, _IS_OPENED)
        connection.execute(again.values(errand=Errand.CLEAN_OPENED, **_asked(now)))


def ask_to_undo(database: Database, run: str, now: float) -> None:
    outcome, cancelled = orders.c.outcome, MoveOutcome.CANCELLED
    change = sa.update(orders).where(orders.c.run == run, orders.c.errand != Errand.UNDO)
    may_have_moved = outcome.in_([MoveOutcome.MOVED, MoveOutcome.MOVING, MoveOutcome.FAILED])
    with database.write() as connection:
        connection.execute(change.where(outcome == MoveOutcome.WAITING).values(outcome=cancelled))
        connection.execute(change.values(asked=0))  # No other host is to try these now.
        connection.execute(change.where(may_have_moved).values(errand=Errand.UNDO, **_asked(now)))


def users_with_orders(store: Readable, host: str, now: float, limit: int) -> list[str]:
    """Those who wait for a rescue come first, so that a large clean-up does not hold them up."""
    urgency = sa.func.min(sa.case((orders.c.errand == Errand.RESCUE, 0), else_=1))
    query = sa.select(orders.c.user).where(_is_due(host, now)).group_by(orders.c.user)
    with store.read() as connection:
        return list(connection.scalars(query.order_by(urgency, orders.c.user).limit(limit)))


def take_orders(database: Database, host: str, user: str, now: float) -> list[Order]:
    """Returns them oldest first, each with the outcome that it had."""
    is_wanted = (orders.c.user == user) & _is_due(host, now)
    query = sa.select(*_COLUMNS).where(is_wanted).order_by(orders.c.asked).with_for_update()
    with database.write() as connection:
        taken = [Order(*row) for row in connection.execute(query)]
        for order in taken:
            change = sa.update(orders).where(_is(order))
            connection.execute(change.values(outcome=MoveOutcome.MOVING, host=host, tried=now))
    return taken


def finish_orders(database: Database, host: str, done: Sequence[Order]) -> None:
    """An order that was undone meanwhile keeps waiting."""
    is_ours = (orders.c.outcome == MoveOutcome.MOVING) & (orders.c.host == host)
    with database.write() as connection:
        for order in done:
            answered = "" if order.outcome == MoveOutcome.FAILED else f" {host} "
            change = sa.update(orders).where(_is(order), is_ours)
            connection.execute(
                change.values(
                    outcome=order.outcome,
                    detail=printable(order.detail),
                    answered_by=orders.c.answered_by + answered,
                )
            )


def count_stuck(store: Readable, now: float) -> tuple[int, str]:
    """Returns how many orders have failed so far, and one of the causes."""
    is_stuck = (orders.c.outcome == MoveOutcome.FAILED) & (orders.c.asked > now - _VALID_SECONDS)
    query = sa.select(sa.func.count(), sa.func.max(orders.c.detail)).where(is_stuck)
    with store.read() as connection:
        count, cause = connection.execute(query).one()
    return count, cause or ""


def find_runs(store: Readable, limit: int, run: str | None = None) -> list[Run]:
    """Returns the latest clean-ups, or just the one that is named."""
    wanted = sa.select(orders.c.run).where(orders.c.errand != Errand.RESCUE).distinct()
    wanted = wanted.where(orders.c.run == run) if run else wanted
    kind = (*orders.c["run", "label", "errand", "outcome"], _IS_OPENED.label("is_opened"))
    with store.read() as connection:
        ids = connection.scalars(wanted.order_by(orders.c.run.desc()).limit(limit)).all()
        each = sa.select(*kind, orders.c.id).where(orders.c.run.in_(ids)).subquery()
        names = [column for column in each.c if column.name != "id"]
        totals = sa.func.count().label("copies"), sa.func.max(each.c.id).label("newest")
        groups = defaultdict(list)
        for row in connection.execute(sa.select(*names, *totals).group_by(*names)):
            groups[row.run].append(row)
        runs = []
        for run_id in ids:
            rows, outcomes = groups[run_id], Counter[str]()
            for row in rows:
                outcomes[row.outcome] += row.copies
            is_newest = journal.c.id == max(row.newest for row in rows)
            undone = [row for row in rows if row.errand == Errand.UNDO]
            runs.append(
                Run(
                    run_id,
                    rows[0].label,
                    connection.scalar(sa.select(journal.c.subject).where(is_newest)) or "",
                    outcomes,
                    opened=sum(row.copies for row in rows if row.is_opened),
                    is_undone=bool(undone or outcomes[MoveOutcome.CANCELLED]),
                    put_back=sum(row.copies for row in undone if row.outcome == MoveOutcome.MOVED),
                )
            )
    return runs


def orders_of_run(
    store: Readable, run: str, text: str | None, offset: int, limit: int
) -> list[tuple[Order, str]]:
    """Returns each with its subject. Those that did not move come first."""
    query = sa.select(*_COLUMNS, journal.c.subject).where(orders.c.run == run)
    query = query.outerjoin_from(orders, journal, orders.c.id == journal.c.id)
    if text:
        is_in_entry = journal.c.search.contains(searchable(text), autoescape=True)
        query = query.where(is_in_entry | mentions([orders.c.user], text))
    query = query.order_by(orders.c.outcome == MoveOutcome.MOVED, *orders.c["user", "id"])
    with store.read() as connection:
        rows = connection.execute(query.offset(offset).limit(limit))
        return [(Order(*row[:-1]), row.subject or "") for row in rows]


def _asked(now: float) -> dict[str, object]:
    untried = {"detail": "", "host": "", "tried": 0.0, "answered_by": ""}
    return {"outcome": MoveOutcome.WAITING, "asked": now, **untried}


def _is(order: Order) -> sa.ColumnElement[bool]:
    return sa.and_(orders.c.id == order.id, orders.c.user == order.user, orders.c.run == order.run)


def _is_due(host: str, now: float) -> sa.ColumnElement[bool]:
    outcome = orders.c.outcome
    is_free = outcome.in_([MoveOutcome.WAITING, MoveOutcome.NOT_THERE, MoveOutcome.NO_MAILBOX])
    was_cut_short = (outcome == MoveOutcome.MOVING) & (orders.c.host == host)
    is_stale = outcome.in_([MoveOutcome.MOVING, MoveOutcome.FAILED]) & (
        orders.c.tried < now - _RETRY_SECONDS
    )
    return sa.and_(
        orders.c.asked > now - _VALID_SECONDS,
        ~orders.c.answered_by.contains(f" {host} ", autoescape=True),
        is_free | was_cut_short | is_stale,
    )
