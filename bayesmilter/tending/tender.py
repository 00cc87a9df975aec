"""The jobs of `tend`, and when each is due. It may be killed at any moment, and started again."""

import logging
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import partial

from bayesmilter.config.tending import Tend
from bayesmilter.daemon.chores import Chore
from bayesmilter.doveadm import Doveadm
from bayesmilter.errors import BayesmilterError
from bayesmilter.filter import Filter
from bayesmilter.recheck.mailboxes import Mailboxes
from bayesmilter.recheck.moving import Mover
from bayesmilter.records.tending import MoveOutcome
from bayesmilter.site_training.nightly import learn_from_mailboxes
from bayesmilter.tending.backups import StoreShrank, back_up, backup_folder
from bayesmilter.tending.digests import send_digests
from bayesmilter.text import printable

log = logging.getLogger(__name__)

_NIGHT_HOUR = 3
_ORDERS_SECONDS = 2
_ROUND_SECONDS = 60
_RETRY_SECONDS = 3600
_USERS_AT_ONCE = 20  # After so many, a rescue that has come meanwhile goes first.


@dataclass(frozen=True, slots=True)
class DailyJob:
    name: str
    hour: int
    work: Callable[[], list[str]]  # It returns what it could not do, or raises if it did nothing.


class Tender:
    def __init__(self, spam_filter: Filter, host: str = "") -> None:
        self._filter, self._tending = spam_filter, spam_filter.tending
        self._host = host or socket.gethostname()
        self._failed_at: dict[str, float] = {}

    @property
    def _has_dovecot(self) -> bool:
        """A host without it still makes backups. A program that the admin named must be there."""
        command = self._filter.settings.tend.doveadm
        return command != Tend().doveadm or Doveadm(command).is_installed

    def start(self) -> None:
        """Each job has a thread, so that a night's learning holds up no rescue."""
        alive = partial(self._tending.note_alive, self._host, takes_orders=self._has_dovecot)
        Chore("noting that tend runs", alive, lambda: _ROUND_SECONDS).tried.wait()
        Chore("moving mail", self.move_mail, lambda: _ORDERS_SECONDS)
        for name, jobs in (("the digest", self._digest_jobs()), ("the night", self._night_jobs())):
            Chore(name, partial(self._do_and_log, jobs), lambda: _ROUND_SECONDS)
        log.info("tend is ready on %s", self._host)

    def run_once(self, only_due: bool) -> list[str]:
        """Returns the failures."""
        is_running = any(x.is_running for x in self._tending.hosts() if x.name == self._host)
        if only_due or not is_running:
            self._tending.note_alive(self._host, takes_orders=only_due and self._has_dovecot)
        try:
            failures = self.move_mail()
        except BayesmilterError as error:
            failures = [f"moving mail: {error}"]
        return failures + self._do([*self._night_jobs(), *self._digest_jobs()], only_due)

    def move_mail(self) -> list[str]:
        """Returns the failures. With no orders, it asks the store once and starts no program."""
        if not (self._tending.users_with_orders(self._host, 1) and self._has_dovecot):
            return []
        mover, failures = Mover(self._filter, Mailboxes(self._filter.settings)), []
        with self._tending.turn(self._host, "moves"):
            while users := self._tending.users_with_orders(self._host, _USERS_AT_ONCE):
                for user in users:
                    done = list(mover.carry_out(self._tending.take(self._host, user)))
                    self._tending.finish(self._host, done)
                    for x in done:
                        said = f"id={x.id} user={user} errand={x.errand} outcome={x.outcome}"
                        log.info("%s", printable(f"{said} {x.detail}".strip()))
                        if x.outcome == MoveOutcome.FAILED:
                            failures.append(f"moving the mail of {user}: {x.detail}")
        return failures

    def _night_jobs(self) -> list[DailyJob]:
        """The backup comes first, so that it can take back a bad night's learning."""
        return [
            DailyJob("backup", _NIGHT_HOUR, self._back_up),
            DailyJob("learning", _NIGHT_HOUR, self._learn),
        ]

    def _digest_jobs(self) -> list[DailyJob]:
        return [DailyJob("digest", self._filter.settings.digest.hour, self._send_digests)]

    def _do_and_log(self, jobs: list[DailyJob]) -> None:
        for failure in self._do(jobs, only_due=True):
            log.error("%s", printable(failure))

    def _do(self, jobs: list[DailyJob], only_due: bool) -> list[str]:
        failures = []
        for job in jobs:
            if only_due and not self._is_due(job):
                continue
            with self._tending.turn(self._host, job.name):
                # Another process may have done it while this one waited.
                if (not only_due or self._is_due(job)) and (failure := self._try(job)):
                    failures.append(f"the {job.name} failed: {failure}")
        return failures

    def _try(self, job: DailyJob) -> str:
        done = time.time()
        try:
            first, *others = job.work() or [""]
            failure = f"{first} (and {len(others):,} more)" if others else first
        except Exception as error:
            if not isinstance(error, BayesmilterError | OSError):
                log.exception("a fault in the %s", job.name)
            failure = str(error) or type(error).__name__
            done = self._tending.last_done(self._host, job.name) or 0
            self._failed_at[job.name] = time.monotonic()
        self._tending.note_job(self._host, job.name, done, failure)
        return failure

    def _is_due(self, job: DailyJob) -> bool:
        now, done = time.time(), self._tending.last_done(self._host, job.name)
        if done is None:  # A new host waits for the job's hour.
            self._tending.note_job(self._host, job.name, now)
            return False
        with suppress(KeyError):
            if time.monotonic() - self._failed_at[job.name] < _RETRY_SECONDS:
                return False
        return not latest_stroke(job.hour, now) <= done <= now

    def _back_up(self) -> list[str]:
        if store := self._filter.store_file:
            folder, export = backup_folder(self._filter.settings, store), self._tending.export_lines
            try:
                written = back_up(folder, date.today(), export(), self._tending.count_lessons)
            except StoreShrank as error:
                return [str(error)]
            log.info("wrote %s", written)
        return []

    def _learn(self) -> list[str]:
        if not self._has_dovecot:
            return []
        learned = learn_from_mailboxes(self._filter, Doveadm(self._filter.settings.tend.doveadm))
        log.info("%s", learned.summary())
        return learned.failures

    def _send_digests(self) -> list[str]:
        if not self._filter.settings.digest.enabled:
            return []
        return send_digests(self._filter, Mailboxes(self._filter.settings), self._host)


def latest_stroke(hour: int, now: float) -> float:
    """Returns when the server's clock last struck that hour."""
    today = datetime.fromtimestamp(now).replace(
        hour=hour, minute=0, second=0, microsecond=0, fold=0
    )
    return (today if today.timestamp() <= now else today - timedelta(days=1)).timestamp()
