import pytest

from bayesmilter.bayes.verdict import Label
from bayesmilter.config.settings import Settings
from bayesmilter.filter import Filter
from bayesmilter.learning import integrity
from bayesmilter.store.backup.transfer import export_lines
from bayesmilter.store.db.database import Database
from tests.support.command import json_lines, run
from tests.support.daemon import train
from tests.support.mail import forward, message
from tests.support.store import all_counts, corrections, record_scans


@pytest.fixture
def database(database_url):
    with Database(train(database_url)) as database:
        yield database


@pytest.fixture
def bayesmilter(database_url):
    return lambda *arguments, **options: run(*arguments, "--database", database_url, **options)


def test_list_and_undo_one_reporters_lessons(report, database, bayesmilter):
    bayesmilter("reporters", "trust", "x@example.org")  # or junking clear ham stays personal
    before = all_counts(database)
    report(
        forward(message("ham", 1), message("ham", 200), sender="x@example.org"),
        sender="x@example.org",
    )
    filters = (
        "--reporter",
        "X@example.org",
        "--route",
        "address",
        "--label",
        "spam",
        "--since",
        "1h",
    )
    assert len(json_lines(bayesmilter("lessons", "list", "--json", *filters))) == 2
    assert json_lines(bayesmilter("lessons", "list", "--json", *filters, "--until", "1h")) == []
    assert "Would undo 2" in bayesmilter("lessons", "undo", "--dry-run", *filters).stdout
    assert bayesmilter("lessons", "undo", check=False).returncode == 2
    assert all_counts(database) != before
    assert "Undid 2 lesson(s), bringing back 1" in bayesmilter("lessons", "undo", *filters).stdout
    assert all_counts(database) == before


def test_correcting_a_journalled_message_by_its_id(database, bayesmilter):
    (entry_id,) = record_scans(database, message("ham", 200, subject="missed"))
    bayesmilter("train", "--id", entry_id, "--as", "spam")
    assert [lesson[1:] for lesson in corrections(database)] == [("spam", "missed")]
    assert json_lines(bayesmilter("explain", "--json", "--id", entry_id))[0]["verdict"] == "ham"
    assert json_lines(bayesmilter("stats", "--json"))[0]["corrections"]["misses"] == 1


def test_erase_leaves_no_trace_of_a_user(report, database, bayesmilter):
    gone, kept = "gone@example.org", "foregone@example.org"
    record_scans(database, message("ham", 200), to=(gone,))
    record_scans(database, message("ham", 201), sender=gone)
    report(forward(message("spam", 200), sender=gone), sender=gone)
    report(forward(sender=gone), sender=gone)
    theirs = [(Label.HAM, message("ham", n, headers=f"Cc: {gone}\n")) for n in range(300, 320)]
    Filter(Settings(), database).train(theirs, reporter="admin")
    record_scans(database, message("ham", 202), to=(kept,))
    counts = json_lines(bayesmilter("erase", "--json", "Gone <Gone@Example.org>"))
    assert counts == [{"users": [gone], "lessons": 21, "journal_entries": 2, "held_reports": 1}]
    everything = b"".join(export_lines(database)) + (
        database.path.read_bytes() if database.path else b""
    )
    assert kept.encode() in everything
    assert gone.encode() not in everything.replace(kept.encode(), b"")
    assert integrity.verify(database).agrees


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
@pytest.mark.parametrize("flag", ["--user", "--reporter", "--route"])
def test_an_empty_name_is_a_usage_error(database, bayesmilter, flag):
    before = all_counts(database)
    assert bayesmilter("lessons", "undo", flag, "", check=False).returncode == 2
    assert all_counts(database) == before
