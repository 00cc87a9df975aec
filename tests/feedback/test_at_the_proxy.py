import sqlite3
from contextlib import closing

from bayesmilter.store.db.database import Database
from tests.support.daemon import FEEDBACK
from tests.support.mail import forward, message
from tests.support.smtp_client import SmtpClient
from tests.support.store import corrections, learned

REPORT = forward(message("spam", 100))
TRUSTED = {"sender": b"<user@example.org>", "xforward": b"ADDR=192.0.2.7"}


def test_no_250_until_the_lesson_is_committed(serve, hop, database_url):
    client = SmtpClient(serve(hop, database=database_url, feedback=FEEDBACK).port)
    assert client.send(REPORT, b"<Spam@Example.ORG>", b"<b@example.org>", **TRUSTED) == 250
    with Database(database_url) as database:
        assert learned(database) == (1, 0)
    assert [x.recipients for x in hop.deliveries] == [["b@example.org"]]


def test_a_store_failure_defers_the_report_before_anyone_gets_it(serve, hop, tmp_path):
    client = SmtpClient(serve(hop, feedback=FEEDBACK).port)
    with closing(sqlite3.connect(tmp_path / "store.db")) as store:
        store.execute("ALTER TABLE lesson_tokens_2 RENAME TO away")
    assert client.send(REPORT, b"<spam@example.org>", b"<b@example.org>", **TRUSTED) == 451
    assert hop.deliveries == []


def test_our_own_peer_being_local_proves_nothing(serve, hop, database):
    client = SmtpClient(serve(hop, feedback=FEEDBACK | {"trusted_networks": ["127.0.0.0/8"]}).port)
    assert client.send(REPORT, b"<spam@example.org>", xforward=b"SOURCE=LOCAL") == 250
    assert (corrections(database), hop.deliveries) == ([], [])


def test_mail_can_be_reported_inline_as_soon_as_it_was_scanned(serve, hop, database):
    port = serve(hop, feedback=FEEDBACK, daemon={"workers": 2}).port
    assert SmtpClient(port).send(message("ham", 700, subject="just now")) == 250
    quote = b"From: user@example.org\r\n\r\nFrom: sender0@example.com\r\nSubject: just now\r\n"
    assert SmtpClient(port).send(quote, b"<spam@example.org>", **TRUSTED) == 250
    assert corrections(database) == [("user@example.org", "spam", "just now")]
