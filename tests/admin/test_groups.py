"""Figures by user and by domain, against known traffic."""

from dataclasses import astuple

import pytest

from bayesmilter.config.settings import Settings
from bayesmilter.filter import Filter
from bayesmilter.reporting.groups import gather_groups, recipient_of
from bayesmilter.store.journal.entries import EntryFilter, find_entries
from bayesmilter.store.models import figures as stats_tokens
from tests.admin.traffic import deliver
from tests.support.command import json_lines, run
from tests.support.daemon import train
from tests.support.mail import message
from tests.support.store import record_scans

ANN, BEN, CAT = "ann@example.org", "ben@example.org", "cat@example.com"


@pytest.fixture
def spam_filter(database, database_url):
    """Ann alone junks a newsletter. The admin corrects a miss of Ben's, and lost ham of Cat's."""
    train(database_url)
    spam_filter = Filter(Settings(), database)
    (newsletter,) = record_scans(database, message("ham", 100, subject="News"), to=(ANN, BEN))
    (missed,) = record_scans(database, message("ham", 101), to=(BEN,))
    lost, _ = record_scans(database, message("spam", 102), message("spam", 103), to=(CAT,))
    record_scans(database, message("ham", 104), to=(ANN,))
    spam_filter.learn_scanned(newsletter, "spam", ANN)
    spam_filter.learn_scanned(missed, "spam")
    spam_filter.learn_scanned(lost, "ham")
    return spam_filter


def test_each_user_has_their_own_mail_reports_and_mistakes(spam_filter):
    def rows(by, **scope):
        return [astuple(x) for x in spam_filter.figures.groups(by, **scope)]

    # spam, ham, unsure, reports, false positives, misses
    users = [(ANN, 0, 2, 0, 1, 0, 1), (BEN, 0, 2, 0, 0, 0, 1), (CAT, 2, 0, 0, 0, 1, 0)]
    assert rows("user") == users
    assert rows("user", domain="example.org") == users[:2]
    assert rows("domain") == [("example.org", 0, 4, 0, 1, 0, 2), ("example.com", 2, 0, 0, 0, 1, 0)]
    for name, spam, ham, _, _, false_positives, misses in users:
        alone = spam_filter.stats(user=name)
        assert (alone.scanned.spam, alone.scanned.ham) == (spam, ham)
        assert astuple(alone.corrections)[1:3] == (false_positives, misses)


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_the_commands(spam_filter, database_url):
    def printed(command):
        return run(*command.split(), "--database", database_url)

    assert printed("stats --by domain").stdout.splitlines()[1].split() == (
        "example.org 4 0 4 0 1 0 2".split()  # noqa: SIM905
    )
    found = json_lines(printed("history news --by user --json"))
    assert [(x["name"], x["ham"]) for x in found] == [(ANN, 1), (BEN, 1)]
    assert len(json_lines(printed("history --user Ann+x@example.org --json"))) == 2


def test_aliases_rules_and_outgoing_mail(database, database_url):
    train(database_url)
    Filter(Settings(), database).rules.add("block", "@example.com", user=ANN)
    deliver(database, message("ham", 100), "Ann+news@example.org", BEN)
    deliver(database, message("spam", 100), ANN)
    deliver(database, message("ham", 101), "stranger@example.net", login=BEN)
    groups = gather_groups(database, Settings(), "user")
    assert [astuple(x)[:3] for x in groups] == [(ANN, 2, 0), (BEN, 0, 1)]
    spam_filter = Filter(Settings(), database)
    assert (spam_filter.stats(user=ANN).scanned.spam, spam_filter.stats().outgoing) == (2, 1)

    def found(user=None, **wanted):
        recipient = recipient_of(database, Settings(), user, None)
        return find_entries(database, EntryFilter(received_by=recipient, **wanted), 9)

    assert [len(found(user, verdict="spam")) for user in (None, ANN, BEN)] == [2, 2, 0]
    [entry] = found(decided_by="rule")
    assert [(x["user"], x["verdict"], x["decided_by"]) for x in entry.as_json()["deliveries"]] == [
        (ANN, "spam", "rule"),
        (BEN, "ham", "tokens"),
    ]


def test_a_large_stores_extreme_tokens_are_chosen_once_for_each_weighing(trained, monkeypatch):
    expected = stats_tokens.extreme_tokens(trained)
    monkeypatch.setattr(stats_tokens, "_FEW_LESSONS", 10)
    searches, choose = [], stats_tokens.choose_extreme_tokens
    monkeypatch.setattr(
        stats_tokens, "choose_extreme_tokens", lambda x: searches.append(x) or choose(x)
    )
    assert stats_tokens.extreme_tokens(trained) == stats_tokens.extreme_tokens(trained) == expected
    assert len(searches) == 1
    Filter(Settings(), trained).train([("spam", message("spam", 100))], bulk=True)
    assert stats_tokens.extreme_tokens(trained)[0]
    assert len(searches) == 2
