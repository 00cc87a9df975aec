"""How each host's `tend` is doing, and the warnings about it and about campaigns."""

import shlex

from bayesmilter.config.settings import Settings
from bayesmilter.records.tending import TendHost
from bayesmilter.store.db.database import Database
from bayesmilter.store.db.marks import read_marks
from bayesmilter.store.journal.orders import count_stuck
from bayesmilter.times import DAY, local_time

RUNNING = "running"  # the note of a host whose `tend` looks for orders at least once a minute
CAMPAIGN = "campaign "  # begins the name of a mark

_TEND = "tend"
_RUNNING_SECONDS = 180
_STOPPED_SECONDS = 600
_NIGHTLY_SECONDS = 26 * 3600
_FORGOTTEN_SECONDS = 30 * DAY  # The host has been renamed, or is gone.
_CAMPAIGN_SECONDS = DAY  # If no daemon has looked since, the count is out of date.


def mark_of(host: str, job: str = "") -> str:
    return f"{_TEND} {host} {job}".strip()


def tend_hosts(database: Database, now: float) -> list[TendHost]:
    marks = {tuple(name.split(" ", 2)): mark for name, mark in read_marks(database).items()}
    hosts = []
    for name, (last_ran, mode) in sorted(marks.items()):
        age = now - last_ran
        if name[0] == _TEND and len(name) == 2 and age < _FORGOTTEN_SECONDS:
            jobs = {x[2]: note for x, (_, note) in marks.items() if x[:2] == name and x[2:]}
            hosts.append(
                TendHost(
                    name[1],
                    last_ran,
                    is_running=mode == RUNNING and age < _RUNNING_SECONDS,
                    has_stopped=age > (_STOPPED_SECONDS if mode == RUNNING else _NIGHTLY_SECONDS),
                    failures={job: cause for job, cause in jobs.items() if cause},
                )
            )
    # An SQLite store is on one machine, whose name may change, as a container's does.
    return sorted(hosts, key=lambda host: host.last_ran)[-1:] if database.path else hosts


def stopped_warning(database: Database, settings: Settings, now: float) -> str | None:
    hosts = tend_hosts(database, now)
    if settings.digest.enabled and not hosts:
        return "The digest is on, but none is sent until `bayesmilter tend` runs."
    if not (stopped := [host for host in hosts if host.has_stopped]):
        return None
    where = ", or on ".join(f"{host.name} since {local_time(host.last_ran)}" for host in stopped)
    return (
        f"`bayesmilter tend` has not run on {where}. Until it does, rescued mail"
        " stays in Junk, and there is no digest, nightly learning or backup. If the host is gone,"
        f" run `bayesmilter tend --retire {shlex.quote(stopped[0].name)}`."
    )


def failure_warning(database: Database, now: float) -> str | None:
    failures = [
        f"The {job} failed on {host.name}: {cause}."
        for host in tend_hosts(database, now)
        for job, cause in host.failures.items()
    ]
    stuck, cause = count_stuck(database, now)
    if stuck:
        failures.append(f"{stuck:,} message(s) could not be moved, and will be retried: {cause}.")
    return " ".join(failures).replace("`", "'") or None


def campaign_warning(database: Database, now: float) -> str | None:
    inboxes, entry_id = largest_campaign(database, now)
    if not inboxes:
        return None
    return (
        f"Mail that a user reported as spam also lies in {inboxes:,} inboxes of others."
        f" `bayesmilter recheck --like {entry_id}` lists the copies."
    )


def largest_campaign(database: Database, now: float) -> tuple[int, str]:
    """Returns in how many inboxes it lies, and a reported entry's id. Without one, that is 0."""
    return max(
        (
            (int(inboxes), name.removeprefix(CAMPAIGN))
            for name, (noted, inboxes) in read_marks(database).items()
            if name.startswith(CAMPAIGN) and now - noted < _CAMPAIGN_SECONDS
        ),
        default=(0, ""),
    )
