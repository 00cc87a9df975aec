"""A clock that is wrong for a while."""

import time

from bayesmilter.config.settings import Settings
from bayesmilter.filter import Filter
from bayesmilter.learning.clock import believed_time
from bayesmilter.mail.envelope import Envelope
from bayesmilter.records.lessons import HeldReport
from bayesmilter.times import DAY
from tests.support.mail import message, mixed_message
from tests.support.store import record_scans

TRAP, YEAR = "trap@example.org", 365 * DAY


def ahead(site, seconds):
    return Filter(site.settings, site.database, clock=lambda: time.time() + seconds)


def warnings(site):
    return [warning.code for warning in site.stats().warnings]


def test_a_clock_that_is_a_year_ahead_for_two_minutes_loses_nothing(site):
    site.settings = Settings(training={"spam_traps": [TRAP]}, expiry={"days": 30, "keep": 0})
    site.check(
        Envelope("milter", "a@example.org", ("b@client.example",), login="a"), message("ham")
    )
    site.flush_journal()
    report = HeldReport("1", time.time(), "unusable", "", "spam", "address", "a", "", "")
    site.held.hold(report, b"x")

    def kept():
        mail = site.journal.search(9), site.held.find()
        return *map(len, mail), site.users.count_contacts("a@example.org"), site.learned()

    before = kept()
    for seconds in (YEAR, YEAR + 120):
        ahead(site, seconds).maintain()
        assert "clock-jumped" in warnings(site)
    assert kept() == before == (1, 1, 4, {"spam": 60, "ham": 60})
    record_scans(site.database, mixed_message(1), to=(TRAP,))
    assert site.maintain(wait_for_disputes=False).trapped == 1
    assert "clock-jumped" in warnings(site)


def test_a_long_pause_is_believed_after_a_day(site):
    record_scans(site.database, message("ham"))
    ahead(site, 60 * DAY).trim()
    assert len(site.journal.search(9)) == 1
    ahead(site, 61.1 * DAY).trim()
    assert site.journal.search(9) == [] and "clock-jumped" not in warnings(site)


def test_learning_goes_on_after_a_wrong_time_was_believed(site):
    site.settings = Settings(training={"spam_traps": [TRAP]})
    for seconds in (YEAR, YEAR + 2 * DAY):
        ahead(site, seconds).maintain()
    record_scans(site.database, mixed_message(1), to=(TRAP,))
    assert site.maintain(wait_for_disputes=False).trapped == 1


def test_a_clock_that_was_behind_is_believed_as_soon_as_it_is_back(site):
    ahead(site, -YEAR).trim()
    assert "clock-jumped" in warnings(site)
    now = time.time()
    assert believed_time(site.database, now) == now
