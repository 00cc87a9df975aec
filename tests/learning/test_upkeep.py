"""What the filter does by itself."""

import threading
import time

import pytest
import sqlalchemy as sa

from bayesmilter.bayes.verdict import Label
from bayesmilter.config.settings import Settings
from bayesmilter.learning import ordinary_mail
from bayesmilter.learning.estimate import read_estimate
from bayesmilter.learning.ordinary_mail import self_learning
from bayesmilter.learning.upkeep import Upkeep
from bayesmilter.store.db import schema
from bayesmilter.store.db.database import Database
from bayesmilter.store.db.turns import upkeep_turn
from tests.support.command import json_lines, run
from tests.support.mail import message, mixed_message, near_copy
from tests.support.needs import eventually
from tests.support.store import all_counts, labelled_mail, record_scans

HOUR, DAY = 3600, 86_400
DIRK, TRAP = "dirk@example.org", "trap@example.org"
ORDINARY = [raw for _, raw in labelled_mail(20, start=300)]


def configure(site, **training):
    site.settings = Settings(database=site.settings.database, training=training)


def upkeep(site):
    return Upkeep(site.database, site.settings)


def report_mistakes(site, count=4):
    missed = [mixed_message(n) for n in range(count)]
    record_scans(site.database, *missed, to=(DIRK,))
    for raw in missed:
        site.learn(raw, "spam", DIRK)


def state(site):
    return self_learning(site.database, site.settings, time.time()).reason


def test_the_daemon_weighs_when_that_is_due(site):
    now = time.time()
    assert not upkeep(site).do_what_is_due(now + HOUR).weighed
    report_mistakes(site)
    assert not upkeep(site).do_what_is_due(now + 60).weighed
    assert upkeep(site).do_what_is_due(now + HOUR).weighed
    assert not upkeep(site).do_what_is_due(now + 2 * HOUR).weighed
    configure(site, margin=None)
    assert upkeep(site).do_what_is_due(now + 2 * HOUR).weighed
    assert all_counts(site.database)[1].ham == 60


def test_one_process_of_a_site_does_upkeep_at_a_time(database_url):
    answers = []

    def ask():
        with Database(database_url) as other, upkeep_turn(other, wait=False) as is_ours:
            answers.append(is_ours)

    def in_another_thread():
        (thread := threading.Thread(target=ask)).start()
        thread.join()

    with Database(database_url) as database:
        with upkeep_turn(database), upkeep_turn(database):
            in_another_thread()
        in_another_thread()
    assert answers == [False, True]


def test_silence_teaches_nothing_where_nobody_reports(site):
    record_scans(site.database, *ORDINARY)
    assert (site.maintain(wait_for_disputes=False).undisputed, state(site)) == (0, "few-reports")


def test_undisputed_mail_is_learned_after_some_days_and_undone_together(site_on_each_database):
    site = site_on_each_database
    report_mistakes(site)
    record_scans(site.database, *ORDINARY, doubtful := mixed_message(100, spam_share=0))
    assert abs(site.classify(doubtful).log_odds + 9) < 15
    site.learn(ORDINARY[-1], "spam", DIRK)  # disputed, if only for him
    assert (site.maintain().undisputed, state(site)) == (0, "users-report")
    before = all_counts(site.database)
    assert upkeep(site).do_all(time.time() + 4 * DAY).undisputed > 0
    learned = {x.subject: x.label for x in site.lessons(None, route="undisputed")}
    truth = {site.explain(raw).subject: label for label, raw in labelled_mail(20, start=300)[:-1]}
    assert learned.items() <= truth.items()
    site.undo(route="undisputed")
    assert upkeep(site).do_all(time.time() + 5 * DAY).undisputed == 0
    assert all_counts(site.database) == before


def test_it_yields_to_a_person_and_stops_when_contradicted(site):
    report_mistakes(site)
    record_scans(site.database, *ORDINARY)
    site.maintain(wait_for_disputes=False)
    subjects = {x.subject for x in site.lessons(None, route="undisputed", label="spam")}
    for raw in [raw for raw in ORDINARY if site.explain(raw).subject in subjects][:3]:
        assert site.learn(raw, "ham", DIRK).outcome == "moved"
    assert state(site) == "contradicted"
    record_scans(site.database, *(message("spam", n) for n in range(400, 420)))
    assert site.maintain(wait_for_disputes=False).undisputed == 0


def undisputed_ham(site):
    site.maintain(wait_for_disputes=False)
    return {x.subject for x in site.lessons(None, route="undisputed", label="ham")}


def test_silence_makes_no_ham_at_scores_where_users_find_spam(site):
    report_mistakes(site)
    record_scans(site.database, *(ham := [message("ham", n) for n in range(300, 320)]))
    scores = {site.explain(raw).subject: -25.0 - 10 * (n % 2) for n, raw in enumerate(ham)}
    with site.database.write() as connection:
        for subject, log_odds in scores.items():
            entry = sa.update(schema.journal).where(schema.journal.c.subject == subject)
            connection.execute(entry.values(log_odds=log_odds))
    site.learn(ham[0], "spam", DIRK)
    assert {scores[subject] for subject in undisputed_ham(site)} == {-35.0}


def test_copies_of_what_one_user_junked_are_not_learned_as_ham(site):
    report_mistakes(site)
    junked, other = (message("ham", n, subject=f"letter {n}") for n in (300, 301))
    assert site.learn(junked, "spam", DIRK).kept_personal == "clear-ham"
    record_scans(site.database, near_copy(junked), other)
    assert undisputed_ham(site) == {"letter 301"}


def test_easy_ham_is_learned_only_to_keep_up_with_spam(site, monkeypatch):
    monkeypatch.setattr(ordinary_mail, "_BEYOND_THE_MARGIN", -100)  # so that all mail is easy
    report_mistakes(site)
    record_scans(site.database, *ORDINARY)
    site.maintain(wait_for_disputes=False)
    assert site.learned() == {"spam": 64, "ham": 64}


def test_one_setting_turns_it_off(site):
    report_mistakes(site)
    record_scans(site.database, *ORDINARY)
    configure(site, ordinary_mail=False)
    assert (site.maintain(wait_for_disputes=False).undisputed, state(site)) == (0, "turned-off")


def test_answered_mail_is_ham_unless_it_was_tagged(site_on_each_database):
    site = site_on_each_database
    ids = record_scans(site.database, mixed_message(1), message("spam", 900), mixed_message(2))
    with site.database.write() as connection:
        is_answered = schema.journal.c.id.in_(ids[:2])
        keys = connection.scalars(sa.select(schema.journal.c.message_id).where(is_answered)).all()
        rows = [{"message_key": key, "time": time.time()} for key in keys]
        connection.execute(sa.insert(schema.answers), rows)
    assert site.maintain().answered == 1
    assert [(x.subject, x.label) for x in site.lessons(route="answered")] == [("note 1", "ham")]


def test_a_trap_learns_spam_but_no_bounce_or_automatic_reply(site_on_each_database):
    site = site_on_each_database
    configure(site, spam_traps=["Trap@example.org"])
    automatic = mixed_message(2, headers="Auto-Submitted: auto-replied\r\n")
    record_scans(site.database, mixed_message(1), automatic, message("ham", 900), to=(TRAP,))
    record_scans(site.database, mixed_message(3), to=(TRAP,), sender="")
    record_scans(site.database, mixed_message(4), to=(DIRK,))
    assert site.maintain(wait_for_disputes=False).trapped == 2
    assert [x.subject for x in site.lessons(route="trap") if x.is_counted] == ["note 1"]
    assert site.classify(near_copy(mixed_message(1))).label == "spam"
    assert site.classify(near_copy(message("ham", 900))).label == "ham"


def test_a_trap_has_a_daily_cap(site, monkeypatch):
    monkeypatch.setattr("bayesmilter.learning.ordinary_mail._MOST_TRAPPED", 5)
    configure(site, spam_traps=[TRAP])
    for start, expected in ((0, 5), (10, 0)):
        record_scans(site.database, *map(mixed_message, range(start, start + 8)), to=(TRAP,))
        assert site.maintain(wait_for_disputes=False).trapped == expected


def test_the_estimate_scores_lessons_without_themselves(site):
    assert read_estimate(site.database).spam_missed.mistakes == 0
    mislabelled = [near_copy(message("ham", n)) + b"w%d x%d y%d\r\n" % (n, n, n) for n in range(3)]
    site.train([(Label.SPAM, raw) for raw in mislabelled], bulk=True)
    missed = read_estimate(site.database).spam_missed
    assert missed.messages == 63 and 3 <= missed.mistakes < 10
    assert missed.low < missed.rate < missed.high


@pytest.mark.slow
def test_a_running_daemon_empties_its_trap_and_maintain_works_beside_it(serve, site):
    url = site.settings.database
    daemon = serve(database=url, training={"spam_traps": [TRAP]})
    record_scans(site.database, mixed_message(1), to=(TRAP,))
    eventually(lambda: "upkeep: Learned 1 message(s) from spam traps" in daemon.log(), 60)
    (done,) = json_lines(run("--database", url, "maintain", "--no-wait", "--json"))
    assert done["weighed"]
