import pytest

from bayesmilter.config.settings import Settings
from bayesmilter.filter import Filter
from bayesmilter.store.db.database import Database


@pytest.fixture
def database(database_url):
    with Database(database_url) as database:
        yield database


@pytest.fixture
def spam_filter(database):
    return Filter(Settings(), database)
