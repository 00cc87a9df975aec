"""A real Postfix, configured from the files in deploy/postfix/."""

from contextlib import ExitStack

import pytest
import yaml

from bayesmilter.store.db.database import Database
from bayesmilter.store.journal.entries import EntryFilter, find_entries
from tests.support import corpora
from tests.support.dovecot import PASSWORD, Dovecot
from tests.support.mail import forward, message, verdict_of
from tests.support.needs import eventually
from tests.support.postfix import DEPLOY, Postfix
from tests.support.smtp_client import SmtpClient
from tests.support.store import corrections, held_reasons

pytestmark = pytest.mark.slow

SPAM, HAM = message("spam", 100), message("ham", 100)
OUTSIDE = "127.0.0.2"
every_mode = pytest.mark.parametrize("mode", ["content-filter", "before-queue", "milter"])


@pytest.fixture
def site(serve, hop):
    with ExitStack() as running:

        def start(mode, *recipes, config=None, **options):
            postfix = running.enter_context(Postfix(hop, mode, *recipes, **options))
            if mode == "milter":
                wiring = {"smtp": {"listen": "off"}, "milter": {"listen": postfix.milter_port}}
            else:
                wiring = {
                    "smtp": {"listen": postfix.filter_port},
                    "relay": {"address": postfix.return_port},
                }
            return postfix, serve(**wiring, **(config or {}))

        yield start


@pytest.fixture
def database(sqlite_url):
    with Database(sqlite_url) as database:
        yield database


def body_of(raw):
    return raw.partition(b"\r\n\r\n")[2]


@every_mode
def test_corpus_mail_is_tagged_and_arrives_whole(site, hop, corpus_store, mode):
    postfix, _ = site(mode, config={"database": corpus_store})
    mail = [(label, corpora.wire(path)) for label, path in corpora.labelled("spamassassin")[-100:]]
    client = SmtpClient(postfix.port, source=OUTSIDE)
    for number, (_, raw) in enumerate(mail):
        assert (
            client.send(
                b"X-Bayesmilter: ham; probability=0; id=1\r\n" + raw, b"<%d@example.org>" % number
            )
            == 250
        )
    eventually(lambda: len(hop.deliveries) == len(mail))
    right = 0
    for delivery in hop.deliveries:
        label, raw = mail[int(delivery.recipients[0].partition("@")[0])]
        assert body_of(delivery.data) == body_of(raw)
        right += (verdict_of(delivery.data).label == "spam") == (label == "spam")
    assert right >= 90


@every_mode
def test_awkward_mail(site, hop, database, mode):
    postfix, _ = site(mode, config={"policy": {"subject_tag": "[SPAM]"}})
    long_header = b"X-Long: " + b"\r\n ".join([b"x" * 900] * 65) + b"\r\n"
    raw = long_header + message("spam", 100, subject="Grüße  casino") + b"\xff" * 70_000 + b"\r\n"
    sender, to = b"<> SMTPUTF8 BODY=8BITMIME RET=HDRS", "<δ@example.org> NOTIFY=NEVER".encode()
    assert SmtpClient(postfix.port, source=OUTSIDE).send(raw, to, sender=sender) == 250
    (delivery,) = eventually(lambda: hop.deliveries)
    assert delivery.data.endswith(raw.replace(b"Subject: ", b"Subject: [SPAM] "))
    assert b"NOTIFY=NEVER" in delivery.commands[-1]
    (entry,) = eventually(lambda: find_entries(database, EntryFilter(), 9))
    assert entry.recipients == ("δ@example.org",)
    assert mode == "before-queue" or f"{entry.queue_id}: client=" in postfix.log()


@every_mode
def test_no_mail_is_lost_while_the_daemon_is_down(site, hop, mode):
    postfix, daemon = site(mode)
    daemon.stop()
    code = SmtpClient(postfix.port, source=OUTSIDE).send(HAM)
    if mode == "before-queue":
        assert code == 451
        return
    assert code == 250
    if mode == "content-filter":
        eventually(lambda: postfix.queued("deferred"))
        daemon.start()
        postfix.flush()
    assert body_of(eventually(lambda: hop.deliveries)[0].data) == body_of(HAM)


@every_mode
def test_feedback_needs_a_real_sasl_login(site, hop, database, mode):
    feedback = {"spam_address": "spam@example.org", "trust_received_login": mode != "milter"}
    with Dovecot() as dovecot:
        postfix, _ = site(
            mode, "feedback", sasl_socket=dovecot.sasl_socket, config={"feedback": feedback}
        )
        forged = (
            b"Received: from a (b [127.0.0.1])\r\n\t(Authenticated sender: boss)\r\n"
            b"\tby mx with ESMTPSA\r\n"
        )
        report = forward(message("spam", 100, subject="reported"))
        stranger, user = (SmtpClient(postfix.port, source=OUTSIDE) for _ in range(2))
        assert stranger.send(forged + report, b"<spam@example.org>") == 250
        assert user.log_in("login@example.org", PASSWORD) == 235
        assert user.send(report, b"<SPAM@example.org>", b"<friend@example.org>") == 250
        eventually(lambda: hop.deliveries and not postfix.queued())
    assert corrections(database) == [("login@example.org", "spam", "reported")]
    assert held_reasons(database) == ["untrusted"]
    assert [x.recipients for x in hop.deliveries] == [["friend@example.org"]]
    assert b"X-Bayesmilter" not in hop.deliveries[0].data  # it is outgoing mail


@pytest.mark.parametrize("mode", ["before-queue", "milter"])
def test_rejecting_before_the_queue(site, hop, mode):
    client = SmtpClient(site(mode, config={"policy": {"reject_above": 0.9999}})[0].port)
    assert [client.send(raw) for raw in (SPAM, HAM)] == [550, 250]


def test_quarantine(site, hop):
    postfix, _ = site("milter", config={"policy": {"quarantine_above": 0.9999}})
    assert [SmtpClient(postfix.port).send(raw) for raw in (SPAM, HAM)] == [250, 250]
    assert verdict_of(eventually(lambda: hop.deliveries)[0].data).label == "ham"
    assert postfix.queued("hold") == 1


def test_lmtp_into_dovecot_with_one_recipient_over_quota(serve, hop):
    quota = (
        "protocol lmtp {\n mail_plugins = quota\n}\nquota_full_tempfail = yes\n"
        "plugin {\n quota = maildir\n quota_rule = *:messages=1\n}"
    )
    site = "relay_domains =\nvirtual_mailbox_domains = example.org"
    with Dovecot(quota) as dovecot, Postfix(hop, "lmtp", main_cf=site) as postfix:
        shipped = postfix.with_our_ports((DEPLOY / "lmtp/bayesmilter.yaml").read_text())
        serve(**yaml.safe_load(shipped.replace("/run/dovecot", f"{dovecot.folder}/run")))
        client = SmtpClient(postfix.port, source=OUTSIDE)
        assert client.send(HAM, b"<b@example.org>") == 250
        eventually(lambda: dovecot.messages("b@example.org"))
        assert client.send(SPAM, *(b"<%b@example.org>" % x for x in (b"a", b"b", b"c"))) == 250
        eventually(lambda: postfix.queued("deferred"))
        inboxes = [dovecot.messages(f"{name}@example.org") for name in "abc"]
        assert [[verdict_of(raw).label for raw in x] for x in inboxes] == [
            ["spam"],
            ["ham"],
            ["spam"],
        ]
        (deferral,) = [line for line in postfix.log().splitlines() if "status=deferred" in line]
        assert "to=<b@example.org>" in deferral


def test_the_personal_recipe(serve, hop):
    """One message gets two verdicts, as Bob is unfiltered. A user's own mail gets none."""
    site = "relay_domains =\nvirtual_mailbox_domains = example.org"
    with (
        Dovecot() as dovecot,
        Postfix(hop, "personal", main_cf=site, sasl_socket=dovecot.sasl_socket) as postfix,
    ):
        shipped = postfix.with_our_ports((DEPLOY / "personal/bayesmilter.yaml").read_text())
        settings = yaml.safe_load(shipped.replace("/run/dovecot", f"{dovecot.folder}/run"))
        serve(**settings, users={"unfiltered": ["bob@example.org"]})
        stranger, user = (SmtpClient(postfix.port, source=OUTSIDE) for _ in range(2))
        assert stranger.send(SPAM, b"<alice@example.org>", b"<bob@example.org>") == 250
        assert user.log_in("alice", PASSWORD) == 235
        assert user.send(SPAM, b"<carol@example.org>") == 250
        (alice,), (bob,), (carol,) = (
            eventually(lambda name=name: dovecot.messages(f"{name}@example.org"))
            for name in ("alice", "bob", "carol")
        )
    assert [verdict_of(raw).label == "spam" for raw in (alice, bob)] == [True, False]
    assert b"X-Bayesmilter" not in carol
