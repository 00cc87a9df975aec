"""A trained site in this process, and a campaign that gets past it until someone reports it."""

import time

from bayesmilter.config.settings import Settings
from bayesmilter.filter import Filter
from bayesmilter.mail.envelope import Envelope
from bayesmilter.mail.splice import splice
from bayesmilter.recheck.listing import Selection, find_differences
from bayesmilter.store.db.database import Database
from tests.support.daemon import train

ANN, BOB, CAT, DAN = (f"{name}@example.org" for name in ("ann", "bob", "cat", "dan"))

_PITCH = (
    "Our records show unusual activity. Mailbox access ends tonight unless you confirm its"
    " password at the secure portal below. Ignoring that notice means permanent closure, loss of"
    " every stored letter, contact or picture, plus a fee. Helpdesk staff thank you kindly."
)


def phish(number, message_id=None, headers=""):
    """Each number gives a near copy, in words that the site has not learned."""
    message_id = message_id or f"<phish.{number}@portal.example>"
    return (
        f"{headers}From: helpdesk@portal.example\r\nSubject: Confirm password\r\n"
        f"Message-ID: {message_id}\r\n\r\n{_PITCH} ref{number}\r\n"
    ).encode()


class Site:
    def __init__(self, url):
        self.url, self.database = train(url), Database(url)
        self.clock = time.time
        self.configure()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.database.close()

    def configure(self, **sections):
        self.settings = Settings.model_validate({"database": self.url, **sections})
        self.filter = Filter(self.settings, self.database, clock=lambda: self.clock())

    def scan(self, raw, *recipients, route="smtp", login=""):
        """Journals it, and returns it with our headers."""
        envelope = Envelope(route, "a@example.net", recipients, login=login)
        decision = self.filter.check(envelope, raw)
        self.filter.flush_journal()
        return splice(raw, decision.edits)

    def add_rule(self, action, sender, user=None):
        return self.filter.rules.add(action, sender, user=user)

    def listing(self, **choice):
        return find_differences(self.filter, Selection(since=0, **choice))

    def differences(self, **choice):
        return sorted((x.user, x.label) for x in self.listing(**choice).differences)
