import os

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from bayesmilter.errors import StoreError, WrongStore
from bayesmilter.store.db import schema, upgrade
from bayesmilter.store.db.database import Database
from tests.support import needs
from tests.support.store import learned


def test_the_migrations_make_the_schema(database):
    with database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []
    assert ScriptDirectory.from_config(upgrade.alembic_config()).get_heads() == [schema.REVISION]


def test_a_store_from_a_newer_version_is_refused_untouched(database, database_url):
    with database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    database.close()
    before = database.path and database.path.read_bytes()
    with Database(database_url) as again, pytest.raises(WrongStore, match="newer"):
        learned(again)
    assert before == (database.path and database.path.read_bytes())
    with database.read() as connection:
        assert connection.exec_driver_sql("SELECT * FROM alembic_version").all() == [("9999",)]


def test_a_corrupt_store_is_reported_and_never_replaced(tmp_path):
    path = tmp_path / "store.db"
    path.write_bytes(b"not a database, though it was one" * 100)
    with Database(f"sqlite:///{path}") as database, pytest.raises(StoreError, match="not a data"):
        learned(database)
    assert path.read_bytes() == b"not a database, though it was one" * 100


def test_a_store_made_by_root_belongs_to_the_owner_of_its_folder(tmp_path):
    needs.root()
    os.chown(tmp_path, 4321, 4321)
    with Database(f"sqlite:///{tmp_path}/store.db") as database:
        database.require_writable()
        owners = {path.name: path.stat().st_uid for path in tmp_path.iterdir()}
    assert owners == dict.fromkeys(["store.db", "store.db-wal", "store.db-shm"], 4321)
