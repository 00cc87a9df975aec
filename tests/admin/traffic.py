"""Known traffic, put straight into a store."""

import time

import sqlalchemy as sa

from bayesmilter.bayes.verdict import Verdict
from bayesmilter.config.settings import Settings
from bayesmilter.filter import Filter
from bayesmilter.mail.envelope import Envelope
from bayesmilter.records.journal import Scan, new_id
from bayesmilter.records.lessons import HeldReport, Route
from bayesmilter.store.db import schema
from bayesmilter.store.journal.writer import JournalWriter
from bayesmilter.store.ledger.held_reports import hold


def deliver(database, raw, *recipients, login=""):
    """As a daemon would, with the store's rules. Returns its id."""
    site = Filter(Settings(), database)
    envelope = Envelope("lmtp", "a@example.net", recipients, "QUEUE1", login=login)
    decision = site.check(envelope, raw)
    site.flush_journal()
    return decision.id


def record_verdicts(database, *verdicts):
    """Each is a time, a label and its log odds."""
    journal = JournalWriter(database, Settings().journal)
    envelope = Envelope("smtp", "a@example.net", ("user@example.org",), "QUEUE1")
    for when, label, log_odds in verdicts:
        journal.record(Scan(new_id(when), when, envelope, Verdict(label, log_odds)))
    journal.flush()


def as_first_release_left_it(database, entry_id, subject):
    """With no text to search, and with its unusual spaces as escapes."""
    stored = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in subject)
    entry, copies = schema.journal, schema.journal_recipients
    with database.write() as connection:
        connection.execute(
            sa.update(entry).where(entry.c.id == entry_id).values(search="", subject=stored)
        )
        connection.execute(
            sa.update(copies).where(copies.c.id == entry_id).values(user="", log_odds=None)
        )


def hold_report(database, raw, subject="A report", route=Route.SPAMD):
    now = time.time()
    why = "over-cap", "it is over the daily cap"
    report = HeldReport(new_id(now), now, *why, "spam", route, "pat@example.org", "", subject)
    hold(database, report, raw, Settings().feedback)
    return report.id
