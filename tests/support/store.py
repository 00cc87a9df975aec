"""What a store holds, in forms that tests can compare."""

from bayesmilter.bayes.verdict import Label
from bayesmilter.config.settings import Settings
from bayesmilter.filter import Filter
from bayesmilter.mail.envelope import Envelope
from bayesmilter.store.ledger.held_reports import find_held
from bayesmilter.store.ledger.lessons import LessonFilter, find_lessons
from bayesmilter.store.models.counts import read_all_counts, read_totals
from tests.support.mail import message


def labelled_mail(count=60, start=0):
    return [(x, message(x.value, n)) for x in Label for n in range(start, start + count)]


def all_counts(database):
    with database.read() as connection:
        table = read_all_counts(connection)
    return [array.tolist() for array in table.rows()], table.totals


def learned(database):
    totals = read_totals(database)
    return totals.spam_lessons, totals.ham_lessons


def record_scans(database, *messages, to=("user@example.org",), sender="a@example.net", **sections):
    """Scans and journals them as a daemon would. Returns their ids."""
    settings = Settings.model_validate(sections)
    site = Filter(settings, database)
    ids = [site.check(Envelope("smtp", sender, to, "QUEUE1"), raw).id for raw in messages]
    site.flush_journal()
    return ids


def corrections(database):
    """(reporter, label, subject) of each, oldest first."""
    found = reversed(find_lessons(database, LessonFilter()))
    return [(x.reporter, x.label, x.subject) for x in found if x.is_correction]


def held_reasons(database):
    return [report.reason for report in reversed(find_held(database))]
