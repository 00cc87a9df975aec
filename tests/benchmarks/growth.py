"""A store of ten times the usual size, and one that is kept from growing."""

import base64
import random
import time
from contextlib import ExitStack
from itertools import cycle, islice

import numpy as np
import sqlalchemy as sa

from bayesmilter.batches import batches
from bayesmilter.bayes.verdict import Label
from bayesmilter.config.settings import Settings
from bayesmilter.filter import Filter
from bayesmilter.learning import integrity
from bayesmilter.learning.expiry import expire_lessons
from bayesmilter.learning.weighing import weigh_model_in_use
from bayesmilter.mail.envelope import Envelope
from bayesmilter.records.imprint import Imprint
from bayesmilter.records.journal import Scan, new_id
from bayesmilter.store.db import schema
from bayesmilter.store.db.database import Database
from bayesmilter.store.journal.writer import JournalWriter
from bayesmilter.store.models.figures import store_size
from bayesmilter.tokenizer.tokenize import VERSION
from tests.benchmarks.bench import timed_command, wire_halves
from tests.benchmarks.endless import endless
from tests.benchmarks.load import load

_PICTURE = base64.encodebytes(random.Random(1).randbytes(27_000))
_JOURNAL_SECONDS = 29 * 86_400


def growth(bench):
    taught, unseen = wire_halves()
    one = bench.folder / "one.eml"
    one.write_bytes(unseen[0][1])
    yield f"--help: {min(timed_command('--help')[0] for _ in range(3)):.2f} s"
    urls = bench.new_store(), bench.new_store()
    for url, lessons in zip(urls, (6_000, 60_000), strict=True):
        entries = 1_000_000 * lessons // 60_000
        spam, ham = _write_mboxes(bench.folder, islice(endless(taught), lessons))
        seconds, peak = timed_command("train", "--spam", spam, "--ham", ham, "--database", url)
        gigabytes = (spam.stat().st_size + ham.stat().st_size) / 2**30
        yield f"{lessons:,} lessons, {gigabytes:.1f} GB: train {seconds:.0f} s, {peak:.0f} MB"
        with Database(url) as database:
            yield f"  {_tokens(database):,} tokens in {_megabytes(database):.0f} MB"
            _fill_journal(database, unseen[:100], entries)
            yield f"  {_megabytes(database):.0f} MB with {entries:,} journal entries"
        for command in (["classify", one], ["stats"], ["stats", "--since", "30d"]):
            seconds, peak = min(timed_command(*command, "--database", url) for _ in range(3))
            yield f"  {' '.join(map(str, command))}: {seconds:.2f} s, {peak:.0f} MB"
    yield from _serve_in_turns(bench, urls, unseen)


def _serve_in_turns(bench, urls, mail):
    """So that a machine whose speed drifts slows both stores alike."""
    with ExitStack() as stack:
        daemons = []
        for url in urls:
            started = time.perf_counter()
            daemons.append(stack.enter_context(bench.serving(url)))
            yield f"a daemon was ready in {time.perf_counter() - started:.1f} s"
        costs = [[load(daemon, mail, 32).cpu_ms for daemon in daemons] for _ in range(5)]
        for daemon, cost in zip(daemons, np.median(costs, axis=0), strict=True):
            yield f"{cost:.2f} ms of CPU a message, at most {daemon.peak_megabytes():.0f} MB"


def bounded(bench):
    settings = Settings.model_validate({"expiry": {"max_lessons": 3000}})
    taught, unseen = wire_halves()
    with Database(bench.new_store()) as database:
        spam_filter = Filter(settings, database)
        for number, mail in enumerate(batches(islice(endless(taught + unseen), 36_000), 1000), 1):
            spam_filter.train(mail, reporter="admin")
            if expire_lessons(database, settings.expiry, time.time()):
                weigh_model_in_use(database, settings)
            if number % 3 == 0:
                size = _megabytes(database)
                yield f"after {number},000 lessons: {_tokens(database):,} tokens, {size:.0f} MB"
        yield f"the counts equal the ledger: {integrity.verify(database).agrees}"


def _megabytes(database):
    return store_size(database).bytes / 2**20


def _tokens(database):
    """Exact, where `store_size` takes PostgreSQL's estimate."""
    with database.read() as connection:
        return connection.scalar(sa.select(sa.func.count()).select_from(schema.tokens[VERSION]))


def _write_mboxes(folder, mail):
    """Each message carries a picture, so that the files run to gigabytes."""
    paths = {label: folder / f"{label.value}.mbox" for label in Label}
    with ExitStack() as stack:
        files = {label: stack.enter_context(path.open("wb")) for label, path in paths.items()}
        for label, raw in mail:
            inner = raw.replace(b"\r\n", b"\n").replace(b"\nFrom ", b"\n>From ")
            files[label].write(
                b"From sender@example.net Thu Jan  1 00:00:00 2026\n"
                b"Content-Type: multipart/mixed; boundary=outer\n\n--outer\n%b\n--outer\n"
                b"Content-Type: image/png\nContent-Transfer-Encoding: base64\n\n%b--outer--\n\n"
                % (inner, _PICTURE)
            )
    return paths[Label.SPAM], paths[Label.HAM]


def _fill_journal(database, mail, entries):
    """A month of mail for 5,000 users in 50 domains."""
    settings = Settings()
    explained = [Filter(settings, database).explain(raw) for _, raw in mail]
    judged = cycle([(x.subject, x) for x in explained])
    journal, start = JournalWriter(database, settings.journal), time.time() - _JOURNAL_SECONDS
    for numbers in batches(range(entries), 4000):
        for number, (subject, verdict) in zip(numbers, judged, strict=False):
            when = start + _JOURNAL_SECONDS * number / entries
            to = (f"user{number % 5000}@{number % 50}.example.org",)
            envelope = Envelope("smtp", f"{number % 9973}@example.net", to, f"{number:X}")
            journal.record(Scan(new_id(when), when, envelope, verdict, 0.001, Imprint("", subject)))
        journal.flush()
