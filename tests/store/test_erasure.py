import pytest

from bayesmilter.bayes.verdict import Label
from bayesmilter.store import erasure, integrity
from bayesmilter.store.database import Database
from bayesmilter.store.journal import EntryFilter, find_entries
from bayesmilter.store.lessons import LessonFilter, find_lessons
from bayesmilter.store.transfer import export_lines
from tests.support.mail import message
from tests.support.releases import train_under_first_tokenizer
from tests.support.store import record_scans

FOUR = ", ".join(f"other{n}@example.org" for n in range(4))
HEADERS = {
    "irish": "Cc: Pat <O'Brien@example.org>\n",
    "plain": "Cc: 'brien@example.org' <brien@example.org>\n",
    "fifth": f"Cc: {FOUR},\n fifth+lists@example.org\n",
}
MAIL = [message("ham", subject=subject, headers=cc) for subject, cc in HEADERS.items()]
PEOPLE = [("o'brien@example.org", "irish"), ("brien@example.org", "plain")]


def erase(database, name):
    erasure.erase(database, erasure.find_traces(database, {name}))
    assert integrity.verify(database).agrees
    return set(HEADERS).difference(x.subject for x in find_lessons(database, LessonFilter()))


@pytest.mark.parametrize(("name", "subject"), [*PEOPLE, ("fifth@example.org", "fifth")])
def test_erasure_goes_by_exact_addresses(teacher, database, name, subject):
    record_scans(database, *MAIL)
    for raw in MAIL:
        teacher.correct(raw, Label.HAM, "admin", "train")
    assert erase(database, name) == {subject}
    left = {entry.subject for entry in find_entries(database, EntryFilter(), 10)}
    assert left == set(HEADERS) - {subject}


@pytest.mark.parametrize(("name", "subject"), PEOPLE)
def test_so_far_as_it_can_in_lessons_of_the_first_release(sqlite_url, name, subject):
    with Database(
        train_under_first_tokenizer(sqlite_url, [(Label.HAM, x) for x in MAIL])
    ) as database:
        assert erase(database, name) == {subject}


def test_a_users_model_and_opinions_go_with_them(teacher, database):
    teacher.correct(message("spam"), Label.SPAM, "login", "spamd", "dirk@example.org")
    erase(database, "dirk@example.org")
    assert b"dirk" not in b"".join(export_lines(database))
