"""Reports that taught nothing, kept within a bound for the admin to see or accept."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, fields

import sqlalchemy as sa

from bayesmilter.config.feedback import Feedback
from bayesmilter.errors import InputError
from bayesmilter.records.lessons import HeldReport
from bayesmilter.store.db.database import Database
from bayesmilter.store.db.schema import held_reports
from bayesmilter.store.db.values import among, insert
from bayesmilter.store.journal.tallies import add_tallies, hour_of
from bayesmilter.text import printable
from bayesmilter.times import DAY

_LARGEST_SHARE = 4  # so that one huge report cannot push out all the others


def hold(database: Database, report: HeldReport, raw: bytes, bounds: Feedback) -> bool:
    """Keeps and counts it. Returns False if it is held already, as after a retry."""
    row = asdict(report)
    row["raw"] = raw[: bounds.max_held_bytes // _LARGEST_SHARE]
    if len(row["raw"]) < len(raw):
        row["detail"] += f" (only its first {len(row['raw']):,} bytes are kept)"
    row |= {name: printable(row[name]) for name in ("reason", "detail", "subject")}
    row |= {name: printable(row[name], 254).lower() for name in ("reporter", "sender")}
    with database.write() as connection:
        statement = insert(connection, held_reports).on_conflict_do_nothing()
        # Not RETURNING, which SQLite lacks before 3.35.
        if not connection.execute(
            statement.execution_options(preserve_rowcount=True), row
        ).rowcount:
            return False
        # The tally's row stays locked, so those who trim one reason take turns.
        add_tallies(connection, Counter([(hour_of(report.time), "held", row["reason"])]))
        _trim(connection, row["reason"], bounds)
    return True


def find_held(database: Database, reason: str | None = None) -> list[HeldReport]:
    """Returns the newest first."""
    held = held_reports.c
    query = sa.select(*(held[field.name] for field in fields(HeldReport)))
    if reason is not None:
        query = query.where(held.reason == reason)
    with database.read() as connection:
        return [HeldReport(*row) for row in connection.execute(query.order_by(held.time.desc()))]


def require_held(database: Database, report_id: str) -> tuple[HeldReport, bytes]:
    report_id = printable(report_id, 64).strip().lower()
    with database.read() as connection:
        query = sa.select(held_reports).where(held_reports.c.id == report_id)
        if not (row := connection.execute(query).first()):
            raise InputError(f"no report with id {report_id} is held")
    return HeldReport(*row[:-1]), row.raw


def release(database: Database, ids: Sequence[str]) -> None:
    with database.write() as connection:
        _delete(connection, ids)


def expire_held(database: Database, bounds: Feedback, now: float) -> None:
    is_old = held_reports.c.time < now - bounds.held_days * DAY
    with database.write() as connection:
        connection.execute(sa.delete(held_reports).where(is_old))


def _trim(connection: sa.Connection, reason: str, bounds: Feedback) -> None:
    """Each reason has its own room: a stranger's flood cannot push out a user's report."""
    held = held_reports.c
    query = sa.select(held.id, sa.func.length(held.raw)).where(held.reason == reason)
    total, doomed = 0, []
    for rank, (report_id, size) in enumerate(connection.execute(query.order_by(held.time.desc()))):
        total += size
        if rank >= bounds.max_held or total > bounds.max_held_bytes:
            doomed.append(report_id)
    _delete(connection, doomed)


def _delete(connection: sa.Connection, ids: Sequence[str]) -> None:
    connection.execute(sa.delete(held_reports).where(among(connection, held_reports.c.id, ids)))
