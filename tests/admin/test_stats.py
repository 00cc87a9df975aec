import time
from collections import Counter

import pytest

from bayesmilter.bayes.verdict import Label
from bayesmilter.config.settings import Settings
from bayesmilter.filter import Filter
from bayesmilter.reporting.warnings import find_warnings
from bayesmilter.store.db.marks import set_mark
from bayesmilter.store.journal.tallies import add_tallies, hour_of
from tests.admin.traffic import deliver
from tests.support.command import json_lines, run
from tests.support.daemon import train
from tests.support.mail import VOCABULARY, message
from tests.support.store import labelled_mail, record_scans

DAY = 86_400


def test_figures_for_the_site_a_user_and_a_domain(database, database_url):
    record_scans(database, message("spam"))
    train(database_url)
    spam, ham = ([message(label, n) for n in range(100, 104)] for label in ("spam", "ham"))
    record_scans(database, *spam, *ham[:3], to=("A@example.org", "b@example.org"))
    record_scans(database, ham[3], to=("c@example.com",))
    spam_filter = Filter(Settings(), database)
    spam_filter.learn(spam[0], Label.HAM, reporter="a@example.org", route="address")
    spam_filter.learn(ham[3], Label.SPAM, reporter="c@example.com", route="address")

    site = Filter(Settings(), database).stats()
    assert (site.scanned.spam, site.scanned.ham, site.unjudged) == (4, 4, {"untrained": 1})
    assert (site.corrections.false_positive_rate, site.corrections.miss_rate) == (1 / 5, 1 / 4)
    assert [(x.name, x.spam) for x in site.lessons.by_route] == [("train", 60), ("address", 1)]
    assert sum(x.spam for x in site.timeline.intervals) == 4
    assert sum(x.messages for x in site.scores.buckets) == 8
    assert 0 < site.latency_ms.p50 <= site.latency_ms.p99
    assert site.top_tokens.spam[0].token.rpartition(":")[2] in VOCABULARY["spam"]
    assert site.top_tokens.ham[0].probability < 0.5 < site.top_tokens.spam[0].probability

    user = Filter(Settings(), database).stats(time.time() - DAY, user="a@EXAMPLE.org")
    assert (user.scanned.spam, user.scanned.ham, user.scanned.unsure) == (4, 3, 0)
    assert (user.corrections.false_positives, user.corrections.misses) == (1, 0)
    domain = Filter(Settings(), database).stats(domain="example.org")
    assert (domain.scanned.spam, domain.scanned.ham, domain.unjudged) == (4, 3, {"untrained": 1})


def tally(database, days_ago, **amounts):
    hour = hour_of(time.time() - days_ago * DAY)
    kinds = {"ham": "verdict", "error": "unjudged"}
    with database.write() as connection:
        add_tallies(connection, Counter({(hour, kinds[x], x): n for x, n in amounts.items()}))


def test_each_warning(database, database_url):
    def codes(days_ahead=0, **settings):
        found = find_warnings(database, Settings(**settings), time.time() + days_ahead * DAY)
        return [warning.code for warning in found]

    assert codes() == ["untrained"]
    train(database_url)
    tally(database, 5, ham=1000, error=10)
    tally(database, 0, ham=1000, error=12)
    assert codes() == []
    assert codes(expiry={"max_lessons": 130}) == ["store-near-cap"]
    assert codes(3, admin={"warnings": {"feedback_days": 2}}) == ["no-feedback"]
    tally(database, 0, error=50)
    assert codes() == ["unjudged-rising"]
    assert "stale" not in codes(80)
    tally(database, -100, ham=1)
    assert "stale" in codes(100)
    set_mark(database, "upkeep", time.time() - 2 * DAY)
    assert "upkeep-overdue" in codes()
    Filter(Settings(), database).maintain()
    missed = [message("ham", n) for n in range(100, 150)]
    for entry_id in record_scans(database, *missed):
        Filter(Settings(), database).learn_scanned(entry_id, Label.SPAM, reporter="keen")
    assert codes(admin={"warnings": {"class_ratio": 1.5}}) == [
        "lopsided",
        "corrections-rising",
        "unjudged-rising",
        "dominant-reporter",
    ]


def test_the_state_of_learning(database, database_url):
    spam_filter = Filter(Settings(), database)
    assert spam_filter.stats().learning.estimate is None
    assert spam_filter.stats().learning.ordinary_mail.reason == "untrained"
    mail = labelled_mail()
    mislabelled = [("ham", message("spam", n)) for n in range(200, 210)]
    spam_filter.train(mail + mislabelled)
    spam_filter.maintain()
    stats = spam_filter.stats()
    lost = stats.learning.estimate.ham_lost
    assert lost.messages == 70
    assert 0 < lost.low < lost.rate < lost.high
    assert [x.code for x in stats.warnings] == ["too-small"]
    assert stats.learning.upkeep.last_round and stats.learning.upkeep.lessons_since == 0
    shown = run("stats", "--database", database_url).stdout
    assert f"{lost.mistakes} of 70 lessons" in shown
    assert "off. No user has taught" in shown


def test_warnings_about_stolen_accounts_and_rules_that_cannot_work(trained):
    def warnings(**settings):
        return {
            x.code: x.message for x in find_warnings(trained, Settings(**settings), time.time())
        }

    Filter(Settings(), trained).rules.add("block", "@example.net")
    for number in range(100, 110):
        assert warnings() == {}
        deliver(trained, message("spam", number), "victim@example.net", login="pat@example.org")
    assert "pat@example.org has probably been stolen" in warnings()["stolen-account"]
    Filter(Settings(), trained).rules.add("allow", "@example.com")
    assert "no-authentication" not in warnings()
    assert "no sender can be proven" in warnings(dkim={"resolver": "off"})["no-authentication"]


def test_a_reporter_whose_reports_stay_personal_is_named_until_the_admin_rules(database):
    spam_filter = Filter(Settings(), database)
    spam_filter.train(labelled_mail())
    for number in range(100, 111):
        spam_filter.learn(message("ham", number), "spam", "picky@example.org")
    [warning] = spam_filter.stats().warnings
    assert warning.code == "kept-personal" and "picky@example.org" in warning.message
    spam_filter.set_standing("picky@example.org", "muted")
    assert spam_filter.stats().warnings == []


@pytest.mark.parametrize(
    ("flags", "subjects"),
    [
        ("--subject 100%", ["100% off"]),
        ("--sender EXAMPLE.com", ["agenda"]),
        ("--recipient other@example.org", ["agenda"]),
        ("--verdict spam --queue-id QUEUE1", ["1000 off", "100% off"]),
        ("--queue-id QUEUE2", []),
    ],
)
def test_history(database, database_url, flags, subjects):
    train(database_url)
    for number, subject in enumerate(("100% off", "1000 off")):
        record_scans(database, message("spam", number, subject=subject))
    record_scans(database, message("ham", subject="agenda"), to=("other@example.org",))
    found = json_lines(run("history", "--json", *flags.split(), "--database", database_url))
    assert [entry["subject"] for entry in found] == subjects


def test_a_spammers_text_stays_text_in_the_terminal(database, database_url):
    subject = "=?utf-8?q?=1B[2J=00=0A=E2=80=AE[bold]x[/oops]?="
    raw = message("spam", subject=subject)
    (entry_id,) = record_scans(database, raw, sender="\x1b]0;x\x07@\udcff")
    Filter(Settings(), database).learn(raw, Label.SPAM, reporter="\x1b[31m[/red]", route="address")
    for command in ("history", "lessons list", f"explain --id {entry_id}", "stats"):
        shown = run(*command.split(), "--database", database_url).stdout
        assert shown.replace("\n", "").isprintable()
        assert ("[/red]" if command == "stats" else "[bold]x[/oops]") in shown
