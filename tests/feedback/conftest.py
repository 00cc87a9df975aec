import pytest

from bayesmilter.config.settings import Settings, merged
from bayesmilter.feedback.desk import FeedbackDesk
from bayesmilter.filter import Filter
from bayesmilter.mail.envelope import Envelope
from bayesmilter.store.db.database import Database
from tests.support.daemon import FEEDBACK, train


@pytest.fixture
def database(sqlite_url):
    with Database(train(sqlite_url)) as database:
        yield database


@pytest.fixture
def report(database, hop):
    """Hands mail to the desk as a listener would; by default from a trusted user, as spam."""

    def receive(raw, to=("spam@example.org",), config=None, route="smtp", **envelope):
        base = {"feedback": FEEDBACK, "relay": {"address": hop.address}, "daemon": {"workers": 1}}
        settings = Settings.model_validate(merged(base, config or {}))
        envelope = {"sender": "user@example.org", "client_address": "192.0.2.7"} | envelope
        FeedbackDesk(Filter(settings, database)).receive(
            Envelope(route, recipients=to, **envelope), raw
        )

    return receive
