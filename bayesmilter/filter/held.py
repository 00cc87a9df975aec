"""`Filter.held`: the reports that taught nothing, and how the polling for reports went."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from bayesmilter.config.settings import Settings
from bayesmilter.errors import InputError
from bayesmilter.people.directory import Directory
from bayesmilter.records.lessons import HeldReport, Kind, Origin, Route
from bayesmilter.records.people import Standing, User
from bayesmilter.store.db.database import Database
from bayesmilter.store.db.marks import set_mark
from bayesmilter.store.db.values import stored_name
from bayesmilter.store.ledger import held_reports
from bayesmilter.store.ledger.reporters import read_standings


@dataclass(frozen=True, slots=True)
class HeldPart:
    database: Database
    settings: Settings

    def find(self, reason: str | None = None, reporter: str | None = None) -> list[HeldReport]:
        """Returns the newest first. `reporter` also matches the sender of an untrusted report."""
        found = held_reports.find_held(self.database, reason)
        if reporter is None:
            return found
        user_of = Directory(self.settings).user_of
        return [x for x in found if user_of(x.reporter or x.sender) == user_of(reporter)]

    def open(self, report_id: str) -> tuple[HeldReport, bytes]:
        """Raises InputError if there is none."""
        return held_reports.require_held(self.database, report_id)

    def hold(self, report: HeldReport, raw: bytes) -> bool:
        """Returns False if it is held already."""
        return held_reports.hold(self.database, report, raw, self.settings.feedback)

    def release(self, report_ids: Sequence[str]) -> None:
        held_reports.release(self.database, report_ids)

    def origin_if_accepted(self, report: HeldReport) -> Origin:
        """It stays its reporter's, with the admin's weight. Raises InputError if they are muted."""
        name = Directory(self.settings).user_of(report.reporter or report.sender) or "unknown"
        with self.database.read() as connection:
            if read_standings(connection).get(stored_name(name)) == Standing.MUTED:
                raise InputError(
                    f"{name} is muted, so the report would teach nothing, and is still held;"
                    " reset the reporter first, or discard it"
                )
        return Origin(Kind.ADMIN, name, Route.ACCEPTED, User(name) if report.reporter else None)

    def note_poll(self, failures: Sequence[str]) -> None:
        mark = "poll-failed" if failures else "poll-ok"
        set_mark(self.database, mark, time.time(), "; ".join(failures))
