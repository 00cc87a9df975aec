import pytest

import bayesmilter
from bayesmilter.bayes.verdict import Label
from bayesmilter.config.settings import Settings
from bayesmilter.learning import ledger
from bayesmilter.records.lessons import Kind, NewLesson, Origin, Route
from bayesmilter.records.people import Standing
from bayesmilter.store.ledger import writing
from tests.support.mail import message, mixed_message
from tests.support.store import labelled_mail

PROBES = [message("spam", 900), message("ham", 900), mixed_message(1), mixed_message(2)]
# Some of it is known already, rightly or wrongly.
MISTAKE = [message("ham", n) for n in range(55, 90)] + [message("spam", 1)]


def scores(site):
    return [site.classify(raw).log_odds for raw in PROBES], site.learned()


@pytest.mark.parametrize("how", ["forget", "undo"])
def test_taking_back_a_mistaken_training_is_exact(site_on_each_database, how):
    site = site_on_each_database
    site.learn(mixed_message(1), "spam", "dirk@example.org")  # not yet weighed
    before = scores(site)
    site.train((("spam", raw) for raw in MISTAKE), reporter="tired")
    assert scores(site) != before
    if how == "forget":
        assert site.forget_all(MISTAKE) == {"forgotten": 30, "restored": 6}
    else:
        assert site.undo(reporter="tired").undone == 35
    assert scores(site) == before


def test_forgetting_part_of_a_training_gives_the_scores_of_the_rest(site, sqlite_url):
    good, wrong = labelled_mail(20, start=100), [message("ham", n) for n in range(200, 230)]
    site.train([*good, *(("spam", raw) for raw in wrong)])
    site.forget_all(wrong)
    with bayesmilter.open(f"{sqlite_url}2") as other:
        other.train([*labelled_mail(), *good])
        assert scores(site) == scores(other)


def test_a_forgotten_training_can_be_brought_back(site):
    before = scores(site)
    site.forget_all(raw for _, raw in labelled_mail())
    assert site.classify(PROBES[0]).reason == "untrained"
    site.undo(label="forget")
    assert scores(site) == before


def test_an_interrupted_first_training_gives_no_verdict_until_upkeep_finishes_it(
    sqlite_url, monkeypatch
):
    def stop_halfway(database, version, wanted):
        writing.reweigh(database, version, dict(list(wanted.items())[:1]))
        raise KeyboardInterrupt

    with bayesmilter.open(sqlite_url) as site:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr("bayesmilter.learning.weighing.reweigh", stop_halfway)
            site.train(labelled_mail())
        verdict = site.classify(PROBES[0])
        assert (verdict.label, verdict.reason) == ("unsure", "unweighed")
        assert site.maintain().weighed
        assert site.classify(PROBES[0]).label == "spam"


@pytest.mark.parametrize("how", ["undo", "mute"])
def test_taking_back_reports_that_were_weighed_is_exact_at_once(site, how):
    before = scores(site)[0], site.threshold()
    for n in range(100, 112):
        site.learn(mixed_message(n, spam_share=0.25), "spam", "dirk@example.org")
    site.maintain()
    assert scores(site)[0] != before[0]
    if how == "undo":
        site.undo(user="dirk@example.org")
    else:
        site.set_standing("dirk@example.org", "muted")
    assert (scores(site)[0], site.threshold()) == before


def reported_under_a_login(site):
    """Earlier releases listed a user by their login."""
    site.settings = Settings(feedback={"login_domain": "example.org"})
    old = Origin(Kind.OLD_REPORT, "frank", Route.ACCEPTED)
    lesson = NewLesson(site.read(mixed_message(1)).imprint([2]), Label.SPAM, old, 0.0)
    ledger.record_all(site.database, "full", [lesson])


@pytest.mark.parametrize("name", ["frank", "Frank@example.org"])
def test_a_mute_reaches_all_that_a_user_reported_under_either_name(site, name):
    reported_under_a_login(site)
    assert site.set_standing(name, "muted") == 1
    assert site.learn(mixed_message(2), "spam", "frank").kept_personal == "muted"
    assert [x.is_counted for x in site.lessons(reporter=name)] == [False, False]
    site.set_standing("frank@example.org", "ordinary")
    site.maintain()
    assert {x.standing for x in site.reporters()} == {"ordinary"}


def test_a_mute_that_an_earlier_release_gave_to_a_login_holds(site):
    reported_under_a_login(site)
    ledger.set_standing(site.database, ["frank"], Standing.MUTED)
    site.maintain()
    assert site.learn(mixed_message(2), "spam", "frank").kept_personal == "muted"
