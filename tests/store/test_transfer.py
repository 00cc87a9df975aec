import pytest

from bayesmilter.bayes.verdict import Label
from bayesmilter.config.settings import Settings
from bayesmilter.errors import InputError
from bayesmilter.store import integrity
from bayesmilter.store.database import Database
from bayesmilter.store.transfer import export_lines, import_lines
from bayesmilter.teacher import Teacher
from tests.support.mail import message
from tests.support.store import all_counts, labelled_mail, learned, record_scans


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    with Database(f"sqlite:///{tmp_path_factory.mktemp('source')}/store.db") as database:
        teacher = Teacher(database, Settings())
        teacher.train(labelled_mail(200), "admin")
        teacher.correct(message("spam", 1), Label.HAM, "user@example.org", "address")
        teacher.correct(message("spam", 2), None, "user@example.org", "address")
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
    assert 0 < sum(learned(database)) < 399
    assert integrity.verify(database).agrees
    import_lines(database, lines)
    import_lines(database, lines)
    assert rows(database) == rows(source)
    assert all_counts(database) == all_counts(source)


def test_an_export_is_one_snapshot_while_others_learn(teacher, database, tmp_path):
    teacher.train(labelled_mail(), "admin")
    before, export = all_counts(database), export_lines(database)
    header = next(export)
    teacher.train(labelled_mail(start=100), "admin")
    with Database(f"sqlite:///{tmp_path}/copy.db") as copy:
        import_lines(copy, [header, *export])
        assert all_counts(copy) == before


def test_a_store_with_lessons_is_not_imported_into(source, teacher, database):
    teacher.correct(message("ham"), Label.HAM, "user", "address")
    with pytest.raises(InputError, match="holds lessons"):
        import_lines(database, export_lines(source))


def test_an_export_from_a_newer_version_is_refused(database):
    with pytest.raises(InputError, match="newer"):
        import_lines(database, [b'{"format": "bayesmilter", "version": 3}'])
