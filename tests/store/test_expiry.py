import time

import pytest

from bayesmilter.bayes.verdict import Label
from bayesmilter.config.settings import Settings
from bayesmilter.config.storage import Journal
from bayesmilter.errors import InputError
from bayesmilter.filter import Filter
from bayesmilter.learning import integrity
from bayesmilter.learning.expiry import expire_lessons
from bayesmilter.store.journal.entries import EntryFilter, find_entries, imprints_of
from bayesmilter.store.journal.figures import tally_sums
from bayesmilter.store.journal.trimming import trim_journal
from bayesmilter.store.ledger.lessons import LessonFilter, find_lessons
from tests.support.mail import message
from tests.support.store import labelled_mail, learned, record_scans

DAY = 86_400


def expire(spam_filter, now):
    return expire_lessons(spam_filter.database, spam_filter.settings.expiry, now)


def test_a_flood_of_one_class_does_not_starve_the_other(database):
    spam_filter = Filter(Settings(expiry={"max_lessons": 200}), database)
    spam_filter.train(labelled_mail(), reporter="old")
    for start in (100, 300, 500):
        spam_filter.train(
            [(Label.SPAM, message("spam", start + n)) for n in range(200)], reporter=f"at{start}"
        )
        expire(spam_filter, time.time())
        assert learned(database) == (136, 60)
        assert integrity.verify(database).agrees
    assert {x.reporter for x in find_lessons(database, LessonFilter(label="spam"))} == {"at500"}


def test_age_leaves_each_class_its_minimum(database):
    spam_filter = Filter(Settings(expiry={"days": 30, "keep": 55}), database)
    spam_filter.train(labelled_mail(), reporter="admin")
    assert expire(spam_filter, time.time() + 20 * DAY) == 0
    assert expire(spam_filter, time.time() + 40 * DAY) == 10
    assert learned(database) == (55, 55)
    assert integrity.verify(database).agrees


def test_the_journal_loses_tokens_first_then_entries_but_never_totals(spam_filter, database):
    (entry_id,) = record_scans(database, message("spam"))
    trim_journal(database, Journal(), time.time() + 8 * DAY)
    with pytest.raises(InputError, match="have expired"):
        spam_filter.learn_scanned(entry_id, Label.SPAM)
    trim_journal(database, Journal(), time.time() + 31 * DAY)
    assert find_entries(database, EntryFilter(), 10) == []
    assert tally_sums(database)["verdict"] == {"unsure": 1}


def test_the_journal_keeps_its_newest_entries(database):
    ids = record_scans(database, *(message("ham", n) for n in range(9)))
    trim_journal(database, Journal(max_entries=4), time.time())
    assert [x.id for x in find_entries(database, EntryFilter(), 10)] == sorted(ids)[:-5:-1]


def test_with_the_journal_off_only_totals_are_kept(database):
    record_scans(database, message("ham"), journal={"enabled": False})
    assert find_entries(database, EntryFilter(), 10) == []
    assert tally_sums(database)["verdict"] == {"unsure": 1}


def test_one_users_many_addresses_take_few_rows(database):
    to = tuple(f"ann+{n}@example.org" for n in range(2000))
    record_scans(database, message("spam"), to=(*to, "bob@example.org"))
    (entry,) = find_entries(database, EntryFilter(), 9)
    assert len(entry.deliveries) == 11 and "bob@example.org" in entry.recipients


def test_large_entries_cannot_take_the_journal_past_its_bytes_or_push_out_others(database):
    site = Filter(Settings(journal={"max_entries": 20, "max_token_entries": 20}), database)
    usual = record_scans(database, *(message("ham", n) for n in range(5)))
    wordy = (message("spam", n, body=" ".join(f"w{n}x{k}" for k in range(3000))) for n in range(9))
    record_scans(database, *wordy)
    crowd = tuple(f"user{n}@example.org" for n in range(40))
    crowded = [record_scans(database, message("spam", n), to=crowd)[0] for n in range(3)]
    site.trim()
    entries = find_entries(database, EntryFilter(), 99)
    kept = dict(imprints_of(database, [entry.id for entry in entries]))
    assert 40_000 < sum(x.keys[2].nbytes for x in kept.values()) <= 20 * 6000
    assert sum(len(entry.deliveries) for entry in entries) <= 20 * 3
    assert set(kept).issuperset([*usual, crowded[-1]])
