"""Each fault holds for as long as its `with` block. Only a killed daemon is helped back up."""

import os
import resource
import signal
import sqlite3
from contextlib import closing, contextmanager, suppress
from functools import partial

from tests.support.next_hop import HANG_UP, STALL, STEPS
from tests.support.smtp_client import SmtpClient


@contextmanager
def kill_a_process(site):
    os.kill(site.chance.choice(site.daemon.children()), signal.SIGKILL)
    yield


@contextmanager
def kill_the_daemon(site):
    site.daemon.kill()
    yield
    site.daemon.start()


@contextmanager
def kill_tend(site):
    site.tending.kill_and_start_again()
    yield


@contextmanager
def clients_vanish(site):
    for _ in range(20):
        with suppress(OSError), SmtpClient(site.daemon.port) as client:
            client.begin(b"<vanished@example.org>")
            client.socket.sendall(b"Subject: never finished\r\n" * site.chance.randrange(9000))
    yield


@contextmanager
def next_hop_fails(step, fault, site):
    site.hop.faults[step] = fault
    if step in ("greeting", "EHLO"):
        site.hop.hang_up()
    yield
    site.hop.faults.clear()
    site.hop.release()


@contextmanager
def postgres_restarts(site):
    site.postgres.stop()
    yield
    site.postgres.start()


@contextmanager
def postgres_hangs(site):
    site.postgres.pause()
    yield
    site.postgres.resume()


@contextmanager
def daemon_starts_without_postgres(site):
    with postgres_restarts(site):
        site.daemon.kill()
        site.daemon.start()
        yield


@contextmanager
def sqlite_is_locked(site):
    with closing(
        sqlite3.connect(site.folder / "store.db", timeout=60, isolation_level=None)
    ) as store:
        store.execute("BEGIN EXCLUSIVE")
        yield


@contextmanager
def sqlite_cannot_grow(site):
    """A limit on file size fails writes as a full disk does, and needs no mount."""

    def limit(size):
        for pid in site.daemon.children():
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    limit(4096)
    yield
    limit(resource.RLIM_INFINITY)


def all_faults(has_postgres):
    answers = {"refuses": b"451 4.3.0 Not now", "stalls": STALL, "hangs up": HANG_UP}
    at_the_next_hop = {
        f"next hop {name} at {step}": partial(next_hop_fails, step, fault)
        for step in STEPS
        for name, fault in answers.items()
    }
    others = [kill_a_process, kill_a_process, kill_the_daemon, kill_tend, kill_tend, clients_vanish]
    if has_postgres:
        others += [postgres_restarts, postgres_hangs, daemon_starts_without_postgres]
    else:
        others += [sqlite_is_locked, sqlite_cannot_grow]
    return [*at_the_next_hop.items(), *((x.__name__.replace("_", " "), x) for x in others)]
