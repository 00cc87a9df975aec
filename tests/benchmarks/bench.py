"""What a benchmark works with: stores, daemons, and a next hop that costs next to nothing."""

import os
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count

from bayesmilter.config.settings import merged
from tests.support.command import COMMAND, environment
from tests.support.corpora import halves, wire
from tests.support.daemon import Daemon, train
from tests.support.needs import free_port, program


def wire_halves(corpus="spamassassin"):
    return halves(corpus, wire)


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float  # at the peak
    output: str

    def __str__(self):
        return f"{self.seconds:.0f} s, {self.cpu_seconds:.0f} s of CPU, {self.megabytes:.0f} MB"


def cost_of(*arguments):
    started = time.perf_counter()
    # Not os.wait4: a child's peak starts at the size of whoever forked it.
    command = [program("time"), "--format", "%U %S %M", *COMMAND, *map(str, arguments)]
    done = subprocess.run(command, env=environment(), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    user, system, kilobytes = map(float, done.stderr.split()[-3:])
    return Cost(time.perf_counter() - started, user + system, kilobytes / 1024, done.stdout)


def timed_command(*arguments):
    """Seconds and peak megabytes."""
    cost = cost_of(*arguments)
    return cost.seconds, cost.megabytes


class Bench:
    def __init__(self, folder, postgres):
        self.folder, self._postgres, self._numbers = folder, postgres, count()

    def new_store(self):
        if self._postgres:
            return self._postgres.new_database()
        return f"sqlite:///{self.folder}/{next(self._numbers)}.db"

    def trained_store(self, mail):
        return train(self.new_store(), mail)

    @contextmanager
    def serving(self, url, workers=1, **config):
        address = f"127.0.0.1:{free_port()}"
        user = ["-u", "nobody"] if os.geteuid() == 0 else []
        sink = subprocess.Popen([program("smtp-sink", "/usr/sbin"), *user, address, "1024"])
        basics = {"database": url, "relay": {"address": address}, "daemon": {"workers": workers}}
        try:
            with Daemon(self.folder / str(next(self._numbers)), merged(basics, config)) as daemon:
                yield daemon
        finally:
            sink.kill()
            sink.wait()
