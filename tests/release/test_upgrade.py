"""From release 1.0.0's store to today's: the migration, then the changeover of tokenizer."""

import json
import sqlite3
import time
from contextlib import closing

import pytest

import bayesmilter
from bayesmilter.bayes.verdict import Label
from bayesmilter.errors import StoreError, WrongStore
from bayesmilter.learning import integrity
from bayesmilter.learning.integrity import import_lines
from bayesmilter.learning.upkeep import Upkeep
from bayesmilter.store.backup.transfer import export_lines
from bayesmilter.store.db import upgrade
from bayesmilter.store.models.counts import current_state
from tests.support.mail import message, mixed_message, near_copy
from tests.support.releases import FIRST, fill_from, train_under_first_tokenizer
from tests.support.store import labelled_mail

DAY = 86_400
ARCHIVE = labelled_mail()
SCORES = json.loads((FIRST / "scores.json").read_text())


@pytest.fixture
def upgraded(database_url):
    with bayesmilter.open(fill_from(FIRST, database_url)) as spam_filter:
        yield spam_filter


@pytest.fixture
def with_archive(database_url):
    with bayesmilter.open(train_under_first_tokenizer(database_url, ARCHIVE)) as spam_filter:
        yield spam_filter


def assert_scores_as_released(spam_filter):
    for name, expected in SCORES.items():
        kind, number = name.split()
        raw = mixed_message(int(number)) if kind == "mixed" else message(kind, int(number))
        found = spam_filter.explain(raw)
        assert (found.label, [x.token for x in found.clues]) == (
            expected["verdict"],
            expected["clues"],
        )
        assert found.log_odds == pytest.approx(expected["log_odds"], abs=1e-9)


def versions(spam_filter):
    now = current_state(spam_filter.database)
    assert integrity.verify(spam_filter.database).agrees
    return now.token_version, sorted(now.models)


def edit(url, statement):
    with closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as connection, connection:
        connection.executescript(statement)


def test_the_migration_leaves_every_score_as_it_was(upgraded):
    assert_scores_as_released(upgraded)
    Upkeep(upgraded.database, upgraded.settings).do_what_is_due(time.time())  # a daemon starts
    assert_scores_as_released(upgraded)
    assert versions(upgraded) == (1, [1, 2])


def test_so_does_importing_its_export_and_exporting_that(sqlite_url, tmp_path):
    with bayesmilter.open(sqlite_url) as first, bayesmilter.open(f"{sqlite_url}2") as second:
        import_lines(first.database, (FIRST / "export.jsonl").read_bytes().splitlines())
        import_lines(second.database, export_lines(first.database))
        assert_scores_as_released(second)
        assert versions(second) == (1, [1, 2])


def test_an_interrupted_migration_can_be_run_again(upgraded, monkeypatch):
    def fail_at_the_end(connection, to_head=upgrade.to_head):
        to_head(connection)
        connection.exec_driver_sql("SELECT * FROM no_such_table")

    with monkeypatch.context() as patch, pytest.raises(StoreError):
        patch.setattr(upgrade, "to_head", fail_at_the_end)
        upgraded.learned()
    assert_scores_as_released(upgraded)


@pytest.mark.parametrize("is_migrated", [False, True])
def test_a_store_of_unknown_tokens_is_refused_untouched(sqlite_url, tmp_path, is_migrated):
    with bayesmilter.open(fill_from(FIRST, sqlite_url)) as spam_filter:
        assert not is_migrated or spam_filter.learned()
    edit(sqlite_url, "UPDATE state SET tokenizer_version = 7")
    before = (tmp_path / "store.db").read_bytes()
    with bayesmilter.open(sqlite_url) as spam_filter:
        for use in (spam_filter.classify, lambda raw: spam_filter.learn(raw, "spam")):
            with pytest.raises(WrongStore, match="version 7"):
                use(message("spam"))
    assert (tmp_path / "store.db").read_bytes() == before


def test_a_first_training_that_the_old_release_never_finished_is_finished(sqlite_url):
    unweighed = "UPDATE lessons SET weight = 0; DELETE FROM tokens; UPDATE state SET spam=0, ham=0"
    edit(fill_from(FIRST, sqlite_url), unweighed)
    with bayesmilter.open(sqlite_url) as spam_filter:
        assert spam_filter.classify(message("spam", 900)).reason == "unweighed"
        Upkeep(spam_filter.database, spam_filter.settings).do_what_is_due(time.time())
        assert spam_filter.classify(message("spam", 900)).label == "spam"


def test_training_the_archive_again_switches_at_once_and_counts_nothing_twice(with_archive):
    site = with_archive
    site.learn(mixed_message(1), "spam", "dirk@example.org")
    assert site.train(ARCHIVE[:30]) == {"already known": 30}
    assert versions(site) == (1, [1, 2])
    assert site.train(ARCHIVE) == {"already known": 120}
    assert (versions(site), site.learned()) == ((2, [1, 2]), {"spam": 61, "ham": 60})
    assert [site.classify(message(x, 900)).label for x in Label] == ["spam", "ham"]
    explained = site.explain(near_copy(mixed_message(1)), "dirk@example.org")
    assert explained.label == "spam" and explained.clues[0].personal_spam == 1


def test_the_old_model_is_dropped_in_the_end_and_no_lesson_with_it(with_archive):
    site, probe = with_archive, message("spam", 900)
    site.train(ARCHIVE[2:])
    before = site.lessons(None), site.classify(probe)
    Upkeep(site.database, site.settings).do_all(time.time() + 31 * DAY)
    assert versions(site) == (2, [2])
    assert (site.lessons(None), site.classify(probe)) == before
    assert site.train(ARCHIVE) == {"already known": 120}
    assert current_state(site.database).totals.spam_lessons == 60


def test_taking_back_the_training_that_caused_a_switch_switches_back(upgraded):
    mistake = labelled_mail(300, start=1000)
    upgraded.train(mistake)
    assert versions(upgraded) == (2, [1, 2])
    upgraded.forget_all(raw for _, raw in mistake)
    assert versions(upgraded) == (1, [1, 2])
    assert_scores_as_released(upgraded)


def test_the_new_model_takes_over_only_when_it_has_earned_that(sqlite_url, monkeypatch):
    monkeypatch.setattr("bayesmilter.learning.changeover.FEWEST_TO_COMPARE", 55)
    with bayesmilter.open(fill_from(FIRST, sqlite_url)) as spam_filter:
        for count, version in ((30, 1), (60, 2)):
            for label, raw in labelled_mail(count, start=1000)[::-1]:
                spam_filter.learn(raw, label)
            spam_filter.maintain()
            assert versions(spam_filter) == (version, [1, 2])
            assert spam_filter.classify(message("spam", 900)).label == "spam"
