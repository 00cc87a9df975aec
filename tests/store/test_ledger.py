import multiprocessing
import random
from collections import Counter

import numpy as np
import pytest
import sqlalchemy as sa

from bayesmilter.bayes.fingerprints import fingerprints
from bayesmilter.bayes.verdict import Label
from bayesmilter.config.settings import Settings
from bayesmilter.errors import StoreError, WrongStore
from bayesmilter.filter import Filter
from bayesmilter.judging.reading import Reading
from bayesmilter.learning import integrity, ledger
from bayesmilter.learning.weighing import weigh_model_in_use
from bayesmilter.records.lessons import Outcome
from bayesmilter.store.db import schema
from bayesmilter.store.db.database import Database
from bayesmilter.store.ledger import change
from bayesmilter.store.ledger.lessons import LessonFilter, find_lessons
from bayesmilter.store.models.copies import CachedModel, QueriedModel
from tests.support.mail import message
from tests.support.store import all_counts, labelled_mail, learned

RAW = message("spam", 500)
KEYS = Reading(RAW, Settings()).tokens.keys


def test_learning_is_safe_to_repeat_and_can_be_taken_back(spam_filter, database):
    spam_filter.train(labelled_mail(), reporter="admin")
    before = all_counts(database)
    steps = [
        (Label.SPAM, Outcome.LEARNED, (61, 60)),
        (Label.SPAM, Outcome.KNOWN, (61, 60)),
        (Label.HAM, Outcome.MOVED, (60, 61)),
        (None, Outcome.FORGOTTEN, (60, 60)),
        (None, Outcome.UNKNOWN, (60, 60)),
    ]
    for label, outcome, lessons in steps:
        assert (
            spam_filter.correct(
                spam_filter.read(RAW), label, spam_filter.origin(None, "user")
            ).outcome
            == outcome
        )
        assert learned(database) == lessons
        assert integrity.verify(database).agrees
    assert all_counts(database) == before


def test_learning_is_atomic(spam_filter, database, monkeypatch):
    def fail(pending):
        pending.connection.exec_driver_sql("SELECT * FROM no_such_table")

    monkeypatch.setattr(change.Change, "write", fail)
    with pytest.raises(StoreError):
        spam_filter.learn(RAW, Label.SPAM, reporter="user", route="address")
    assert find_lessons(database, LessonFilter()) == []


def test_bulk_training_depends_on_the_mail_and_not_on_its_order(spam_filter, database, tmp_path):
    mail = labelled_mail()
    spam_filter.train(mail[:60], reporter="admin")
    assert spam_filter.train(mail, reporter="admin") == {Outcome.KNOWN: 60, Outcome.LEARNED: 60}
    with Database(f"sqlite:///{tmp_path}/other.db") as other:
        Filter(Settings(), other).train(reversed(mail), reporter="admin")
        assert all_counts(other) == all_counts(database)


def test_undo_restores_the_label_that_was_replaced(spam_filter, database):
    spam_filter.learn(RAW, Label.SPAM, reporter="first", route="address")
    before = all_counts(database)
    spam_filter.learn(RAW, Label.HAM, reporter="second", route="address")
    spam_filter.forget(RAW, reporter="second")
    ledger.remove_all(
        database, [x.id for x in find_lessons(database, LessonFilter(reporters=["Second"]))]
    )
    assert all_counts(database) == before


def test_a_report_counts_however_sure_the_model_was(spam_filter, database):
    spam_filter.train(labelled_mail(), reporter="admin")
    assert (
        spam_filter.learn(RAW, Label.SPAM, reporter="user", route="address").before.label == "spam"
    )
    assert find_lessons(database, LessonFilter(reporters=["user"]))[0].weight >= 1


def random_steps(url, seed, steps=60):
    chance = random.Random(seed)
    with Database(url) as database:
        spam_filter = Filter(Settings(scoring={"min_lessons": 2}), database)
        for _ in range(steps):
            step, number = chance.random(), chance.randrange(14)
            if step < 0.65:
                label = chance.choice([*Label, None])
                spam_filter.correct(
                    spam_filter.read(message("ham", number)),
                    label,
                    spam_filter.origin(None, f"user{number % 3}"),
                )
            elif step < 0.75:
                spam_filter.train(
                    [(chance.choice([*Label]), message("ham", n)) for n in range(14)], reporter="x"
                )
            elif known := find_lessons(database, LessonFilter()):
                ledger.remove_all(database, [x.id for x in chance.choices(known, k=3)])


def assert_counts_are_the_ledgers_sum(database):
    """Summed here from the mail itself, apart from `db verify`."""
    readings = [Reading(message("ham", n), Settings()) for n in range(14)]
    keys = {x.message.identity(): x.tokens.keys.tolist() for x in readings}
    latest = {x.identity: x for x in reversed(find_lessons(database, LessonFilter()))}
    expected = Counter()
    for lesson in latest.values():
        assert lesson.is_current
        if lesson.is_correction:
            copies = fingerprints(np.array(keys[lesson.identity])).tolist()
            expected.update({(key, lesson.label): 1 for key in copies if lesson.label})
        expected.update({(key, lesson.label): lesson.weight for key in keys[lesson.identity]})
    (stored_keys, rows), _ = all_counts(database)
    stored = Counter()
    for key, (spam, ham) in zip(stored_keys, rows, strict=True):
        stored.update({(key, Label.SPAM): spam, (key, Label.HAM): ham})
    assert +stored == +expected
    assert learned(database) == tuple(sum(x.label == y for x in latest.values()) for y in Label)
    assert integrity.verify(database).agrees


@pytest.mark.parametrize("seed", range(3))
def test_counts_always_equal_the_ledgers_sum(database, database_url, seed):
    random_steps(database_url, seed)
    assert_counts_are_the_ledgers_sum(database)


def test_counts_equal_the_ledgers_sum_after_concurrent_processes(database, database_url):
    with multiprocessing.get_context("spawn").Pool(4) as pool:
        pool.starmap(random_steps, [(database_url, seed) for seed in range(10, 14)])
    assert_counts_are_the_ledgers_sum(database)


def test_verify_finds_wrong_counts_and_recount_mends_them(spam_filter, database):
    spam_filter.train(labelled_mail(), reporter="admin")
    before = all_counts(database)
    with database.write() as connection:
        is_first = schema.tokens[2].c.key == before[0][0][0]
        connection.execute(sa.update(schema.tokens[2]).where(is_first).values(spam=999))
    assert integrity.verify(database).wrong_tokens == 1
    integrity.recount(database)
    assert all_counts(database) == before


def test_rebuilding_follows_a_changed_training_setting(spam_filter, database):
    spam_filter.train(labelled_mail(), reporter="admin")
    assert all_counts(database)[1].spam < 60
    weigh_model_in_use(database, Settings(training={"margin": None}))
    assert all_counts(database)[1].spam == 60
    assert integrity.verify(database).agrees


def test_other_tokens_need_retraining(spam_filter, database):
    spam_filter.learn(RAW, Label.SPAM, reporter="user", route="address")
    with pytest.raises(WrongStore, match="retrain from the mail"):
        Filter(Settings(preset="classic"), database).learn(
            RAW, Label.HAM, reporter="user", route="address"
        )


def test_a_cached_model_catches_up_without_a_full_load(spam_filter, database, monkeypatch):
    spam_filter.train(labelled_mail(), reporter="admin")
    cached = CachedModel(database, "full")
    cached.refresh()
    monkeypatch.delattr("bayesmilter.store.models.copies.write_snapshot")
    for label in (Label.SPAM, Label.HAM, None):
        spam_filter.correct(spam_filter.read(RAW), label, spam_filter.origin(None, "user"))
        cached.refresh()
        (ours, our_totals), (stored, totals) = (
            model.look_up(KEYS) for model in (cached, QueriedModel(database, "full"))
        )
        assert (ours.tolist(), our_totals) == (stored.tolist(), totals)


def test_a_cached_model_that_fell_behind_loads_everything(spam_filter, database):
    cached = CachedModel(database, "full")
    cached.refresh()
    spam_filter.learn(RAW, Label.SPAM, reporter="user", route="address")
    with database.write() as connection:
        connection.execute(sa.delete(schema.changes))
    cached.refresh()
    assert cached.look_up(KEYS)[0].tolist() == [[1, 0]] * len(KEYS)
