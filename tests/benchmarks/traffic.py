"""Running daemons on a store of the usual size."""

import base64
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import cycle

from bayesmilter.bayes.verdict import Label
from bayesmilter.config.settings import Settings
from bayesmilter.filter import Filter
from tests.benchmarks.bench import wire_halves
from tests.benchmarks.load import load, send_timed
from tests.support.awkward import AWKWARD, awkward
from tests.support.mail import message
from tests.support.needs import free_port
from tests.support.next_hop import NextHop
from tests.support.smtp_client import SmtpClient, stuffed
from tests.support.spamd_client import ask_spamd


def traffic(bench):
    taught, unseen = wire_halves()
    url = bench.trained_store(taught)
    cases = (1, 1), (1, 32), (2, 32)
    with ExitStack() as stack:
        daemons = [stack.enter_context(bench.serving(url, workers)) for workers, _ in cases]
        # In turns, so that a machine whose speed drifts slows every case alike.
        rounds = [
            [load(daemon, unseen, n) for daemon, (_, n) in zip(daemons, cases, strict=True)]
            for _ in range(5)
        ]
        for daemon, case, *loads in zip(daemons, cases, *rounds, strict=True):
            median = sorted(loads, key=lambda x: x.seconds)[len(loads) // 2]
            yield (
                f"workers {case[0]}, connections {case[1]}: {median};"
                f" a worker's peak {daemon.peak_megabytes():.0f} MB"
            )


def large_message(bench):
    taught, _ = wire_halves()
    attachment = base64.encodebytes(random.Random(1).randbytes(19_200_000))
    large = stuffed(message("ham") + attachment.replace(b"\n", b"\r\n"))
    small = stuffed(message("ham"))
    with (
        NextHop() as hop,  # smtp-sink would itself keep the small ones waiting
        bench.serving(bench.trained_store(taught), relay={"address": hop.address}) as daemon,
        ThreadPoolExecutor(1) as pool,
    ):
        first, second = SmtpClient(daemon.port), SmtpClient(daemon.port)
        send_timed(second, small)
        sending = pool.submit(lambda: [send_timed(first, large) for _ in range(10)])
        waits = []
        while not sending.done():
            waits.append(send_timed(second, small))
        yield (
            f"ten of {len(large) / 2**20:.0f} MB took at most {max(sending.result()):.2f} s each;"
            f" the slowest of {len(waits)} small ones beside them took {1000 * max(waits):.0f} ms;"
            f" the worker's peak was {daemon.peak_megabytes():.0f} MB"
        )


def awkward_mail(bench):
    with bench.serving(bench.trained_store(wire_halves()[0])) as daemon:
        client = SmtpClient(daemon.port)
        for name in AWKWARD:
            yield f"{name}: {send_timed(client, stuffed(awkward(name))):.2f} s"
        yield f"the worker's peak was {daemon.peak_megabytes():.0f} MB"


def hosts(bench):
    """How long three daemons take to follow a correction, and how many can be made."""
    taught, unseen = wire_halves()
    url, ports = bench.trained_store(taught), [free_port() for _ in range(3)]
    with ExitStack() as stack:
        for port in ports:
            stack.enter_context(bench.serving(url, spamd={"listen": port}))
        spam_filter = stack.enter_context(Filter(Settings(database=url)))
        raw, delays, chance = message("ham"), [], random.Random(1)
        for _, label in zip(range(20), cycle((Label.SPAM, Label.HAM))):
            time.sleep(chance.random())
            before = [ask_spamd(port, b"REPORT", raw)[1] for port in ports]
            spam_filter.learn(raw, label)
            committed = time.perf_counter()
            for port, report in zip(ports, before, strict=True):
                while _clues(ask_spamd(port, b"REPORT", raw)[1]) == _clues(report):
                    time.sleep(0.01)
            delays.append(time.perf_counter() - committed)
        yield f"the last daemon followed each of {len(delays)} lessons within {max(delays):.2f} s"
        started = time.perf_counter()
        for label, raw in unseen[:300]:
            spam_filter.learn(raw, label)
        yield f"{300 / (time.perf_counter() - started):.0f} corrections/s from one learner"


def _clues(report):
    return report.splitlines()[3:]
