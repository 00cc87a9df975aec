"""What a site of release 1.0.0 meets: the migration, upkeep, and the changeover of tokenizer."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import cycle
from pathlib import Path

import numpy as np

from bayesmilter.config.settings import Settings
from bayesmilter.learning.upkeep import Upkeep
from bayesmilter.store.db.database import Database
from bayesmilter.store.models.counts import current_state
from bayesmilter.store.models.figures import store_size
from tests.benchmarks.bench import cost_of, wire_halves
from tests.benchmarks.load import load, send_timed
from tests.benchmarks.old_store import write_old_store
from tests.support.daemon import FEEDBACK
from tests.support.mail import forward
from tests.support.smtp_client import SmtpClient, stuffed

_LAPS, _ENTRIES = 20, 100_000
_PAUSE_SECONDS = 0.05
_DAY = 86_400


def large_store(bench):
    (taught, unseen), url = wire_halves(), bench.new_store()
    lessons = write_old_store(url, taught, _LAPS, _ENTRIES)
    started = time.perf_counter()
    with Database(url) as database:
        database.prepare()
        seconds, size = time.perf_counter() - started, store_size(database)
    yield f"{lessons:,} lessons, {size.tokens:,} tokens, {_ENTRIES:,} journal entries"
    yield f"the migration took {seconds:.1f} s, and leaves {size.bytes / 2**20:.0f} MB"
    yield from _memory_of_workers(bench, url, unseen)
    yield from _upkeep(bench, url, unseen)


def _memory_of_workers(bench, url, mail):
    found = {}
    for workers in (1, 8):
        with bench.serving(url, workers) as daemon:
            _until_all_score(daemon, workers)
            load(daemon, mail, 32)
            children = [_pss(pid) for pid in daemon.children()]
            found[workers] = sum(children[:workers]), sum(children) + _pss(daemon.process.pid)
    for (one, eight), what in zip(
        zip(*found.values(), strict=True), ("the workers", "the whole daemon"), strict=True
    ):
        yield f"PSS of {what}: {one:.0f} MB with 1, {eight:.0f} MB with 8: {eight / one:.2f} times"


def _until_all_score(daemon, workers):
    """On a busy machine a worker may start to serve before it has the counts."""
    before, after = None, 0
    while before is None or abs(after - before) > workers:
        time.sleep(3)
        before, after = after, sum(map(_pss, daemon.children()))


def _pss(pid):
    return int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0]) / 1024


def _upkeep(bench, url, mail):
    with bench.serving(url, feedback=FEEDBACK) as daemon, ThreadPoolExecutor(3) as pool:
        messages, reports = SmtpClient(daemon.port), SmtpClient(daemon.port)
        wires = cycle([stuffed(raw) for _, raw in mail])
        numbered = enumerate(cycle(mail))

        def send():
            return send_timed(messages, next(wires))

        def report():
            number, (label, raw) = next(numbered)
            who = {"sender": b"<user%d@example.org>" % number, "xforward": b"ADDR=192.0.2.7"}
            started = time.perf_counter()
            code = reports.send(forward(raw), f"<{label}@example.org>".encode(), **who)
            assert code == 250, reports.replies[-1]
            return time.perf_counter() - started

        def until_done(action, pause):
            waits = []
            while not maintaining.done():
                waits.append(action())
                time.sleep(pause)
            return waits

        quiet = [max(action() for _ in range(10)) for action in (send, report)]
        maintaining = pool.submit(cost_of, "maintain", "--database", url)
        sent = pool.submit(until_done, send, _PAUSE_SECONDS)
        reported = pool.submit(until_done, report, 10 * _PAUSE_SECONDS)
        yield f"upkeep: {maintaining.result()}. {maintaining.result().output.strip()}"
        for name, waits, before in zip(
            ("messages", "reports"), (sent.result(), reported.result()), quiet, strict=True
        ):
            yield (
                f"  {len(waits)} {name} beside it: median {np.median(waits):.3f} s,"
                f" longest {max(waits):.2f} s (of ten before it, {before:.2f} s)"
            )


def changeover(bench):
    """A site that trains its archive again. Beside it, one that has yet to."""
    taught, unseen = wire_halves()
    waiting, url = bench.new_store(), bench.new_store()
    for each in (waiting, url):
        lessons = write_old_store(each, taught, laps=1)
    for number, (label, raw) in enumerate(taught):
        (bench.folder / label).mkdir(exist_ok=True)
        (bench.folder / label / f"{number}.eml").write_bytes(raw)
    with Database(url) as database:
        yield f"{lessons:,} lessons under tokenizer 1: {_megabytes(database):.0f} MB"
        folders = "--spam", bench.folder / "spam", "--ham", bench.folder / "ham"
        yield f"training again: {cost_of('train', *folders, '--database', url)}"
        version = current_state(database).token_version
        yield f"with both models, and tokenizer {version} in use: {_megabytes(database):.0f} MB"
        started = time.perf_counter()
        Upkeep(database, Settings()).do_all(time.time() + 31 * _DAY)
        seconds, versions = time.perf_counter() - started, list(current_state(database).models)
        yield f"a month later, upkeep takes {seconds:.1f} s and leaves the models {versions}"
    with ExitStack() as stack:
        daemons = [stack.enter_context(bench.serving(each)) for each in (waiting, url)]
        costs = [[load(daemon, unseen[:1000], 32).cpu_ms for daemon in daemons] for _ in range(3)]
    during, after = np.median(costs, axis=0)
    yield f"CPU for a message: {during:.2f} ms during the changeover, {after:.2f} ms after it"


def _megabytes(database):
    return store_size(database).bytes / 2**20
