import pytest

from tests.support.campaign import Site


@pytest.fixture
def site(sqlite_url):
    with Site(sqlite_url) as site:
        yield site
