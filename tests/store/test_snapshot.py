import time

import numpy as np
import pytest

from bayesmilter.bayes.verdict import Label
from bayesmilter.config.settings import Settings
from bayesmilter.filter import Filter
from bayesmilter.judging.reading import Reading
from bayesmilter.store.db import sqlite_file
from bayesmilter.store.models import copies
from bayesmilter.store.models.copies import CachedModel, QueriedModel
from tests.support.mail import message, mixed_message
from tests.support.store import labelled_mail

KEYS = np.union1d(
    *(Reading(x, Settings()).tokens.keys for x in (message("spam"), mixed_message(1)))
)
DIRK = "dirk@example.org"


def seen_by(model):
    (counts, totals), personal = model.look_up(KEYS), model.personal(DIRK)
    return counts.tolist(), totals, personal and personal.pack()


def assert_up_to_date(database, *workers):
    for worker in workers:
        worker.refresh()
        assert seen_by(worker) == seen_by(QueriedModel(database, "full"))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "shared").mkdir()
    return tmp_path / "shared"


def test_workers_share_one_snapshot_and_follow_every_change(
    spam_filter, database, folder, monkeypatch
):
    spam_filter.train(labelled_mail(), reporter="admin")
    first, second = (CachedModel(database, "full", folder) for _ in range(2))
    assert_up_to_date(database, first)
    with monkeypatch.context() as patch:
        patch.delattr(copies, "publish_snapshot")
        done = spam_filter.learn(mixed_message(1), Label.SPAM, DIRK, route="spamd")
        assert_up_to_date(database, first, second)
    spam_filter.undo(done.lesson_id)  # which leaves the user without a model
    assert_up_to_date(database, second)
    monkeypatch.delattr(copies, "publish_snapshot")
    assert_up_to_date(database, first)


def test_a_worker_publishes_again_when_its_own_part_has_grown(
    spam_filter, database, folder, monkeypatch
):
    worker = CachedModel(database, "full", folder)
    worker.refresh()
    size = (folder / "snapshot").stat().st_size
    monkeypatch.setattr(copies, "_MOST_TOKENS_SINCE", 100)
    spam_filter.train(labelled_mail(), reporter="admin")
    assert_up_to_date(database, worker)
    assert (folder / "snapshot").stat().st_size > size + 1600


def test_a_worker_that_cannot_publish_keeps_its_own_copy(spam_filter, database, tmp_path):
    spam_filter.learn(mixed_message(1), Label.SPAM, DIRK, route="spamd")
    assert_up_to_date(database, CachedModel(database, "full", tmp_path / "gone"))


def test_an_unchanged_sqlite_store_is_not_opened_and_a_lesson_is_still_seen(tmp_path, monkeypatch):
    settings = Settings(database=f"sqlite:///{tmp_path}/idle.db")
    worker, opened = Filter(settings, keep_open=False).from_memory(), []
    monkeypatch.setattr(sqlite_file, "_SETTLING_SECONDS", 0.05)
    monkeypatch.setattr("bayesmilter.filter._IDLE_REFRESH_SECONDS", 10**9)
    for _ in range(2):
        worker.refresh()
        time.sleep(0.1)
    read = worker.database.read
    monkeypatch.setattr(worker.database, "read", lambda: opened.append(1) or read())
    worker.refresh()
    assert not opened
    with Filter(settings) as teacher:
        teacher.learn(message("spam"), "spam")
        time.sleep(0.1)
        worker.refresh()
    assert worker.explain(message("spam")).spam_total == 1
