import os
from contextlib import ExitStack
from itertools import count

import pytest
from hypothesis import settings

from bayesmilter.config.settings import merged
from bayesmilter.proof import keys
from tests.support.daemon import Daemon, train, trained_database
from tests.support.name_server import SigningDomains
from tests.support.next_hop import NextHop
from tests.support.postgres import Postgres

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")
keys.SYSTEM_FILE = os.devnull  # no test asks a name server that it did not start


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    return postgres.new_database()


@pytest.fixture
def sqlite_url(tmp_path):
    return f"sqlite:///{tmp_path}/store.db"


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def database_url(request):
    return request.getfixturevalue(f"{request.param}_url")


@pytest.fixture(scope="session")
def trained_file(tmp_path_factory):
    return trained_database(tmp_path_factory.mktemp("trained")).removeprefix("sqlite:///")


@pytest.fixture(scope="session")
def signers():
    with SigningDomains() as domains:
        yield domains


@pytest.fixture
def hop():
    with NextHop() as hop:
        yield hop


@pytest.fixture
def serve(tmp_path, sqlite_url):
    """Starts daemons, by default on a trained SQLite store, and stops them after the test."""
    numbers = count()
    with ExitStack() as running:

        def start(next_hop=None, **config):
            config = merged({"relay": {"address": next_hop.address}} if next_hop else {}, config)
            config["database"] = config.get("database") or train(sqlite_url)
            return running.enter_context(Daemon(tmp_path / f"daemon{next(numbers)}", config))

        yield start
