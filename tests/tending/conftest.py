import pytest

from tests.support.campaign import Site
from tests.support.dovecot import Dovecot, Dovecot24
from tests.support.filing import command_of


@pytest.fixture(scope="module")
def dovecot():
    with Dovecot() as dovecot:
        yield dovecot


@pytest.fixture(scope="module")
def dovecot24():
    with Dovecot24() as dovecot:
        yield dovecot


@pytest.fixture(params=["dovecot", pytest.param("dovecot24", marks=pytest.mark.slow)])
def each_dovecot(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def site_with(sqlite_url):
    """Makes a site whose `tend` reaches that Dovecot, and has the digest on."""
    sites = []

    def make(dovecot, url=sqlite_url, **sections):
        sites.append(site := Site(url))
        site.sections = {
            "tend": {"doveadm": command_of(dovecot)},
            "digest": {"enabled": True},
            "feedback": {
                "ham_address": "ham@example.org",
                "spam_address": "spam@example.org",
                "trusted_networks": ["192.0.2.0/24"],
                "receipts": "never",
            },
            "tokenizer": {"authserv_ids": ["mx.example.org"]},
        } | sections
        site.configure(**site.sections)
        return site

    yield make
    for site in sites:
        site.database.close()


@pytest.fixture
def site(site_with, dovecot):
    return site_with(dovecot)
