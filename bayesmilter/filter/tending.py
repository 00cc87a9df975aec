"""`Filter.tending`: the orders for `tend`, and what each host's `tend` has done."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

from bayesmilter.errors import InputError
from bayesmilter.records.journal import new_id
from bayesmilter.records.tending import Errand, Order, Run, TendHost
from bayesmilter.reporting import tending
from bayesmilter.store.backup.transfer import count_lessons, export_lines
from bayesmilter.store.db.database import Database
from bayesmilter.store.db.marks import delete_mark, read_marks, set_mark, write_mark
from bayesmilter.store.db.turns import host_turn
from bayesmilter.store.journal import orders
from bayesmilter.text import printable


@dataclass(frozen=True, slots=True)
class TendingPart:
    database: Database

    # Asking

    def order(self, copies: Iterable[tuple[str, str]], label: str, errand: Errand) -> str:
        """Asks for these copies, each an entry's id and a user, to move. Returns the run's id."""
        now = time.time()
        run = new_id(now)
        orders.add_orders(self.database, (Order(*x, run, label, errand) for x in copies), now)
        return run

    def order_opened(self, run: str) -> None:
        orders.ask_for_opened(self.database, self.run(run).id, time.time())

    def undo(self, run: str) -> None:
        orders.ask_to_undo(self.database, self.run(run).id, time.time())

    def runs(self, limit: int) -> list[Run]:
        return orders.find_runs(self.database, limit)

    def run(self, run: str) -> Run:
        if found := orders.find_runs(self.database, 1, run):
            return found[0]
        raise InputError(f"there is no clean-up with id {printable(run, 64)}")

    def orders_of(
        self, run: str, text: str | None, offset: int, limit: int
    ) -> list[tuple[Order, str]]:
        return orders.orders_of_run(self.database, run, text, offset, limit)

    def note_campaigns(self, inboxes: Mapping[str, int]) -> None:
        """Replaces those that `stats` warns of. Each is named by the id of a reported entry."""
        noted = [name for name in read_marks(self.database) if name.startswith(tending.CAMPAIGN)]
        if noted or inboxes:
            with self.database.write() as connection:
                for name in noted:
                    delete_mark(connection, name)
                for entry_id, count in inboxes.items():
                    write_mark(connection, tending.CAMPAIGN + entry_id, time.time(), str(count))

    # Carrying out

    def turn(self, host: str, job: str) -> AbstractContextManager[None]:
        """Waits until no other process of this host is doing that job."""
        return host_turn(self.database, host, job)

    def users_with_orders(self, host: str, limit: int) -> list[str]:
        return orders.users_with_orders(self.database, host, time.time(), limit)

    def take(self, host: str, user: str) -> list[Order]:
        return orders.take_orders(self.database, host, user, time.time())

    def finish(self, host: str, done: Sequence[Order]) -> None:
        orders.finish_orders(self.database, host, done)

    def export_lines(self) -> Iterator[bytes]:
        return export_lines(self.database)

    def count_lessons(self, export: Iterable[bytes]) -> int:
        """Raises InputError if the export could not be imported."""
        return count_lessons(export)

    # The hosts

    def hosts(self) -> list[TendHost]:
        return tending.tend_hosts(self.database, time.time())

    def note_alive(self, host: str, takes_orders: bool) -> None:
        mode = tending.RUNNING if takes_orders else ""
        set_mark(self.database, tending.mark_of(host), time.time(), mode)

    def last_done(self, host: str, job: str) -> float | None:
        mark = read_marks(self.database).get(tending.mark_of(host, job))
        return mark[0] if mark else None

    def note_job(self, host: str, job: str, done: float, failure: str = "") -> None:
        """`done` is when it last ran to its end, and `failure` what went wrong at the last try."""
        set_mark(self.database, tending.mark_of(host, job), done, failure)

    def retire(self, host: str) -> bool:
        """Forgets a host, so that nothing warns that it has stopped. Says whether it was known."""
        marks, own = read_marks(self.database), tending.mark_of(host)
        names = [x for x in marks if x.startswith(f"{own} ") or x == own] if own in marks else []
        with self.database.write() as connection:
            for name in names:
                delete_mark(connection, name)
        return bool(names)
