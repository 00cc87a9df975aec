import pytest

from bayesmilter.bayes.verdict import Label
from bayesmilter.config.settings import Settings
from bayesmilter.errors import InputError, StoreError
from bayesmilter.filter import Filter
from bayesmilter.learning import integrity
from bayesmilter.learning.integrity import import_lines
from bayesmilter.store.backup.transfer import export_lines
from bayesmilter.store.db.database import Database
from tests.support.mail import message
from tests.support.store import all_counts, labelled_mail, learned, record_scans


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    with Database(f"sqlite:///{tmp_path_factory.mktemp('source')}/store.db") as database:
        spam_filter = Filter(Settings(), database)
        spam_filter.train(labelled_mail(200), reporter="admin")
        spam_filter.learn(
            message("spam", 1), Label.HAM, reporter="user@example.org", route="address"
        )
        spam_filter.forget(message("spam", 2), reporter="user@example.org")
        record_scans(database, message("spam", 900), message("ham", 900))
        yield database


def rows(database):
    """All but the header, and the mark that an import leaves."""
    return [line for line in export_lines(database) if line[:1] == b"[" and b'"marks"' not in line]


def test_there_and_back_changes_nothing(source, database, tmp_path):
    import_lines(database, export_lines(source))
    with Database(f"sqlite:///{tmp_path}/back.db") as back:
        import_lines(back, export_lines(database))
        assert all_counts(back) == all_counts(database) == all_counts(source)
        assert rows(back) == rows(source)


def test_an_interrupted_import_can_be_run_again(source, database):
    lines = list(export_lines(source))
    with pytest.raises(InputError, match="cut short"):
        import_lines(database, lines[:300])
    site = Filter(Settings(), database)
    assert site.classify(message("spam", 900)).reason == "untrained"
    assert "import-unfinished" in [x.code for x in site.stats().warnings]
    for work in (site.maintain, site.do_what_is_due, lambda: integrity.verify(database)):
        with pytest.raises(StoreError, match="an import is unfinished"):
            work()
    import_lines(database, lines)
    import_lines(database, lines)
    assert rows(database) == rows(source)
    assert all_counts(database) == all_counts(source)


def test_upkeep_during_an_import_changes_no_score(source, database):
    def with_upkeep_between(lines):
        for number, line in enumerate(lines):
            if number == 300:
                with pytest.raises(StoreError, match="an import is unfinished"):
                    Filter(Settings(), database).maintain()
            yield line

    import_lines(database, with_upkeep_between(export_lines(source)))
    assert all_counts(database) == all_counts(source)
    assert integrity.verify(database).agrees


def test_a_rebuild_makes_do_with_an_export_that_is_cut_short(source, database):
    with pytest.raises(InputError, match="cut short"):
        import_lines(database, list(export_lines(source))[:300])
    integrity.recount(database)
    assert 0 < sum(learned(database)) < 399
    assert integrity.verify(database).agrees


def test_nothing_takes_half_an_import_for_the_whole(source, spam_filter, database):
    with pytest.raises(InputError, match="cut short"):
        import_lines(database, list(export_lines(source))[:300])
    for act in (
        lambda: spam_filter.set_standing("admin", "trusted"),
        lambda: spam_filter.undo(1),
        lambda: spam_filter.users.erase(["user@example.org"]),
        lambda: list(export_lines(database)),
    ):
        with pytest.raises(StoreError, match="an import is unfinished"):
            act()
    assert spam_filter.classify(message("spam", 900)).label == "unsure"


def test_rules_that_were_added_before_an_import_keep_none_out(spam_filter, database, tmp_path):
    with Filter(Settings(database=f"sqlite:///{tmp_path}/old.db")) as old:
        old.rules.add_list("allow", "@a.example\n@b.example")
        export = list(export_lines(old.database))
    spam_filter.rules.add("block", "@c.example")
    for _ in ("import", "rerun"):
        import_lines(database, export)
    spam_filter.rules.add("block", "@d.example")
    assert [(x.id, x.sender[1]) for x in spam_filter.rules.find()] == list(enumerate("cabd", 1))


def test_an_export_is_one_snapshot_while_others_learn(spam_filter, database, tmp_path):
    spam_filter.train(labelled_mail(), reporter="admin")
    before, export = all_counts(database), export_lines(database)
    header = next(export)
    spam_filter.train(labelled_mail(start=100), reporter="admin")
    with Database(f"sqlite:///{tmp_path}/copy.db") as copy:
        import_lines(copy, [header, *export])
        assert all_counts(copy) == before


def test_a_store_with_lessons_is_not_imported_into(source, spam_filter, database):
    spam_filter.learn(message("ham"), Label.HAM, reporter="user", route="address")
    with pytest.raises(InputError, match="holds lessons"):
        import_lines(database, export_lines(source))


def test_an_export_from_a_newer_version_is_refused(database):
    with pytest.raises(InputError, match="newer"):
        import_lines(database, [b'{"format": "bayesmilter", "version": 4}'])
