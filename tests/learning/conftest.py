import shutil

import pytest

import bayesmilter
from bayesmilter.config.settings import Settings
from bayesmilter.filter import Filter
from bayesmilter.learning import integrity
from tests.support.store import labelled_mail


@pytest.fixture
def site(trained_file, sqlite_url, tmp_path):
    """A trained filter, whose store must be sound when the test ends."""
    shutil.copy(trained_file, tmp_path / "store.db")
    with Filter(Settings(database=sqlite_url)) as spam_filter:
        yield spam_filter
        assert integrity.verify(spam_filter.database).agrees


@pytest.fixture
def site_on_each_database(database_url):
    with bayesmilter.open(database_url) as spam_filter:
        spam_filter.train(labelled_mail())
        yield spam_filter
        assert integrity.verify(spam_filter.database).agrees
