"""Mail that a `campaign.Site` judges, filed in a real Dovecot."""

import subprocess
from contextlib import contextmanager
from itertools import count

from tests.support.mail import verdict_of

_NUMBERS = count()


def new_user():
    return f"user{next(_NUMBERS)}@example.org"


def command_of(dovecot):
    return [str(dovecot.program("doveadm")), "-c", str(dovecot.config)]


def deliver(site, dovecot, raw, user, login=None, junk="Junk"):
    """Files it as the Sieve script does, and returns its id."""
    tagged = site.scan(raw, user)
    tag = verdict_of(tagged)
    save = [*command_of(dovecot), "save", "-u", login or user]
    folder = junk if tag.label == "spam" else "INBOX"
    subprocess.run([*save, "-m", folder], input=tagged, check=True)
    return tag.id


def ids_in(dovecot, user, folder="INBOX"):
    return [verdict_of(raw).id for raw in dovecot.messages(user, folder)]


@contextmanager
def reading(dovecot, user, folder="INBOX"):
    with dovecot.login(user) as client:
        client.select_folder(folder)
        yield client, client.search("ALL")
