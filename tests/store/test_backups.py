import gzip
import shutil
import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner

from bayesmilter.cli.db import db
from bayesmilter.errors import BayesmilterError, StoreError, WrongStore
from bayesmilter.learning import integrity
from bayesmilter.store.db import schema
from bayesmilter.store.db.database import Database
from tests.support.daemon import train
from tests.support.store import all_counts, labelled_mail, learned


def run(*arguments, on):
    arguments = [*map(str, arguments), "--database", on, "--config", "/dev/null"]
    done = CliRunner().invoke(db, arguments, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


def lessons_in(url):
    with Database(url) as database:
        assert integrity.verify(database).agrees
        return learned(database)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A folder with a store of 5 + 5 lessons, and its export."""
    folder = tmp_path_factory.mktemp("saved")
    url = train(f"sqlite:///{folder}/store.db", labelled_mail(5))
    run("export", folder / "backup.jsonl.gz", on=url)
    return folder


def test_a_mistyped_store_spoils_no_backup(saved, database_url, tmp_path):
    backup = shutil.copy(saved / "backup.jsonl.gz", tmp_path)
    for command in (["export", backup], ["verify"], ["rebuild"]):
        with pytest.raises(StoreError, match="there is no store"):
            run(*command, on=database_url)
    assert not (tmp_path / "store.db").exists()
    lessons_in(database_url)  # as when the same slip was made with `stats`
    with pytest.raises(BayesmilterError, match="has no lessons"):
        run("export", backup, on=database_url)
    assert (tmp_path / "backup.jsonl.gz").read_bytes() == (saved / "backup.jsonl.gz").read_bytes()


def test_an_export_does_not_replace_a_store(saved):
    with pytest.raises(BayesmilterError, match="the store itself"):
        run("export", saved / "store.db", on=f"sqlite:///{saved}/store.db")


def test_a_compressed_export_is_written_and_read(saved, sqlite_url):
    assert gzip.decompress((saved / "backup.jsonl.gz").read_bytes()).startswith(b'{"format"')
    run("import", saved / "backup.jsonl.gz", on=sqlite_url)
    assert lessons_in(sqlite_url) == (5, 5)


@pytest.mark.parametrize("name", ["backup.jsonl.gz", "store.db"])
def test_restore_replaces_everything_and_can_be_taken_back(saved, database_url, tmp_path, name):
    train(database_url, labelled_mail(3, start=100))
    with Database(database_url) as database:
        before = all_counts(database)
        run("restore", saved / name, "--keep", tmp_path / "old.gz", on=database_url)
        with Database(f"sqlite:///{saved}/store.db") as original:
            assert all_counts(database) == all_counts(original)
        assert lessons_in(train(database_url, labelled_mail(1, start=200))) == (6, 6)
        run("restore", tmp_path / "old.gz", "--keep", tmp_path / "new", on=database_url)
        assert all_counts(database) == before


@pytest.mark.parametrize("name", ["backup.jsonl.gz", "store.db"])
def test_a_damaged_backup_changes_nothing(saved, sqlite_url, tmp_path, name):
    whole = (saved / name).read_bytes()
    (tmp_path / "cut").write_bytes(whole[: len(whole) // 2])
    train(sqlite_url, labelled_mail(3))
    with pytest.raises(BayesmilterError, match=r"damaged|malformed"):
        run("restore", tmp_path / "cut", on=sqlite_url)
    assert lessons_in(sqlite_url) == (3, 3)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cut", "store.db"]


def test_a_corrupt_store_is_restored_and_kept(saved, sqlite_url, tmp_path):
    (tmp_path / "store.db").write_bytes(b"what is left of it" * 100)
    run("restore", saved / "backup.jsonl.gz", on=sqlite_url)
    assert lessons_in(sqlite_url) == (5, 5)
    (kept,) = tmp_path.glob("store.db.replaced-*")
    assert kept.read_bytes() == b"what is left of it" * 100


@pytest.mark.parametrize("keep_open", [True, False])
def test_a_commit_to_a_replaced_file_fails_and_leaves_no_log(saved, tmp_path, keep_open):
    url = train(f"sqlite:///{tmp_path}/store.db", labelled_mail(3))
    with Database(url, keep_open=keep_open) as database:
        with pytest.raises(StoreError, match="replaced"), database.write() as connection:
            connection.execute(schema.lessons.delete())
            shutil.move(shutil.copy(saved / "store.db", tmp_path / "new"), tmp_path / "store.db")
        assert learned(database) == lessons_in(url) == (5, 5)


def test_a_store_that_cannot_be_written_is_found_out(postgres, postgres_url, sqlite_url, tmp_path):
    lessons_in(postgres_url), lessons_in(sqlite_url)
    name = postgres_url.rpartition("/")[2]
    postgres.execute(f"ALTER DATABASE {name} SET default_transaction_read_only = on")
    with (tmp_path / "store.db").open("r+b") as file:  # permissions would not stop root
        file.seek(18)
        file.write(b"\x03")  # SQLite's header: a write version that it does not know
    for url in (postgres_url, sqlite_url):
        with Database(url) as database, pytest.raises(StoreError, match=r"read-?only"):
            assert learned(database) == (0, 0)
            database.require_writable()


def test_a_badly_made_postgres_database_is_refused_with_the_remedy(postgres):
    latin = postgres.new_database("ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")
    with pytest.raises(WrongStore, match=r"LATIN1.*createdb -O filter -E UTF8"):
        lessons_in(latin)
    postgres.execute("CREATE ROLE guest LOGIN PASSWORD 'guest'")
    name = postgres.new_database().rpartition("/")[2]
    url = f"postgresql://guest:guest@127.0.0.1:{postgres.port}/{name}"
    with pytest.raises(WrongStore, match="may not create") as refusal:
        lessons_in(url)
    postgres.execute(str(refusal.value).split("`")[1])
    assert lessons_in(url) == (0, 0)


def test_a_store_of_another_program_is_not_restored(sqlite_url, tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE words (word)")
    with pytest.raises(BayesmilterError, match="cannot be read as a bayesmilter store"):
        run("restore", tmp_path / "other.db", on=sqlite_url)
