import pytest

from bayesmilter.bayes.verdict import Label
from bayesmilter.config.settings import Settings
from bayesmilter.errors import InputError
from bayesmilter.filter import Filter
from bayesmilter.learning import integrity
from bayesmilter.mail.envelope import Envelope
from bayesmilter.records.lessons import HeldReport
from bayesmilter.records.people import Erased
from bayesmilter.store.backup.transfer import export_lines
from bayesmilter.store.db.database import Database
from bayesmilter.store.journal.entries import EntryFilter, find_entries
from bayesmilter.store.ledger.lessons import LessonFilter, find_lessons
from tests.support.mail import message, sent_by
from tests.support.releases import train_under_first_tokenizer
from tests.support.store import labelled_mail, record_scans

FOUR = ", ".join(f"other{n}@example.org" for n in range(4))
HEADERS = {
    "irish": "Cc: Pat <O'Brien@example.org>\n",
    "plain": "Cc: 'brien@example.org' <brien@example.org>\n",
    "fifth": f"Cc: {FOUR},\n fifth+lists@example.org\n",
}
MAIL = [message("ham", subject=subject, headers=cc) for subject, cc in HEADERS.items()]
PEOPLE = [("o'brien@example.org", "irish"), ("brien@example.org", "plain")]


def erase(database, name):
    Filter(Settings(), database).users.erase([name])
    assert integrity.verify(database).agrees
    return set(HEADERS).difference(x.subject for x in find_lessons(database, LessonFilter()))


@pytest.mark.parametrize(("name", "subject"), [*PEOPLE, ("fifth@example.org", "fifth")])
def test_erasure_goes_by_exact_addresses(spam_filter, database, name, subject):
    record_scans(database, *MAIL, to=())
    for raw in MAIL:
        spam_filter.learn(raw, Label.HAM, reporter="admin", route="train")
    assert erase(database, name) == {subject}
    left = {entry.subject for entry in find_entries(database, EntryFilter(), 10)}
    assert left == set(HEADERS) - {subject}


@pytest.mark.parametrize(("name", "subject"), PEOPLE)
def test_so_far_as_it_can_in_lessons_of_the_first_release(sqlite_url, name, subject):
    with Database(
        train_under_first_tokenizer(sqlite_url, [(Label.HAM, x) for x in MAIL])
    ) as database:
        assert erase(database, name) == {subject}


def test_a_users_model_and_opinions_go_with_them(spam_filter, database):
    spam_filter.learn(message("spam"), Label.SPAM, "dirk@example.org", route="spamd")
    erase(database, "dirk@example.org")
    assert b"dirk" not in b"".join(export_lines(database))


ALICE, DIRK, DAVE = (f"{name}@example.org" for name in ("alice", "dirk", "dave"))


def site_with(database, aliases):
    settings = Settings(users={"aliases": aliases}, feedback={"login_domain": "example.org"})
    return Filter(settings, database)


def give_data(site, user, number):
    raw = sent_by("pest@spam.example", "spam", number)
    record_scans(site.database, raw, to=(user,), users={"aliases": site.settings.users.aliases})
    site.learn(raw, "spam", user)
    site.rules.add("block", f"@shop{number}.example", user)


def data_of(site, user):
    kept = site.lessons(user=user), site.journal.search(9, user=user), site.rules.find(user)
    return [len(each) for each in kept]


def test_erasing_a_leaver_spares_the_colleague_who_now_gets_their_mail(database):
    before = site_with(database, {})
    give_data(before, DAVE, 1)
    give_data(before, DIRK, 2)
    site = site_with(database, {DAVE: DIRK})
    give_data(site, DAVE, 3)  # which is Dirk's now
    assert site.users.erase([DAVE]) == Erased([DAVE], 1, 1, 0)
    assert data_of(site, DIRK) == [2, 2, 2]
    with pytest.raises(InputError, match=f"goes to {DIRK}"):
        site.users.erase([DAVE])


def test_a_mistyped_name_under_a_catch_all_is_refused(database):
    site = site_with(database, {"@example.org": DIRK})
    give_data(site, DIRK, 1)
    with pytest.raises(InputError, match=f"goes to {DIRK}"):
        site.users.erase(["dvae@example.org"])
    assert data_of(site, DIRK) == [1, 1, 1]


def test_mail_that_two_users_shared_loses_only_the_address(database):
    site = site_with(database, {})
    for number in (1, 2):
        raw = sent_by("pest@spam.example", "spam", number, headers=f"Cc: {ALICE}\n")
        raw = raw.replace(b"Subject: ", b"Subject: for %b " % ALICE.encode())
        record_scans(database, raw, to=(ALICE, DIRK))
        site.learn(raw, "spam", DIRK)
    known = site.users.known_senders(DIRK)
    assert site.users.erase([ALICE]) == Erased([ALICE], 0, 0, 0)
    assert data_of(site, DIRK) == [2, 2, 0]
    assert site.users.known_senders(DIRK) == known != []
    assert b"alice" not in b"".join(export_lines(database))
    assert integrity.verify(database).agrees


def test_erasing_a_user_spares_what_an_admin_of_that_login_trained(database):
    site = site_with(database, {})
    site.train(labelled_mail(10), reporter="root")
    site.learn(message("spam", 500), "spam", reporter="root")
    assert site.users.erase(["root@example.org"]).lessons == 0
    assert len(site.lessons(reporter="root")) == 21


def test_an_alias_for_several_takes_none_of_their_history(database):
    aliases = {"team@example.org": [ALICE, DIRK]}
    record_scans(database, message("ham"), to=tuple(aliases), users={"aliases": aliases})
    site = site_with(database, aliases)
    for names in (["team"], [ALICE, "team"]):
        with pytest.raises(InputError, match=f"goes to {ALICE}, {DIRK}"):
            site.users.erase(names)
    assert len(site.journal.search(9)) == 1


def test_no_column_keeps_the_address(database):
    site, raw = site_with(database, {}), sent_by(ALICE, "ham")
    site.settings = Settings(milter={"score_authenticated": True})
    site.check(Envelope("milter", DIRK, (DAVE,), login=DIRK), raw)  # He writes on her behalf.
    site.flush_journal()
    site.tending.note_job("host", "digests", 0, f"no mailbox for {ALICE}")
    stray = "1", 0, "untrusted", "", "spam", "address", "", "alice+x@example.org", ""
    site.held.hold(HeldReport(*stray), b"")
    assert site.users.erase([ALICE]) == Erased([ALICE], 0, 0, 1)
    assert len(site.journal.search(9)) == 1
    assert b"alice" not in b"".join(export_lines(database))
