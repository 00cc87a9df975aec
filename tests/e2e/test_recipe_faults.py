"""Faults that the recipes of release 1.0.0 had. Each is shown on the real server with the old
recipe, which `doctor` must then find, and is gone with the present one."""

import re
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from bayesmilter.config.settings import Settings
from bayesmilter.doctor.mail_server import MailServer, examine_mail_server
from tests.support.corpora import CHECKOUT
from tests.support.dovecot import PASSWORD, Dovecot, Dovecot24
from tests.support.mail import message, verdict_of
from tests.support.needs import eventually, free_port, program
from tests.support.opendkim import OpenDkim
from tests.support.postfix import Postfix
from tests.support.smtp_client import SmtpClient

pytestmark = pytest.mark.slow

OLD, NEW = Path(__file__).parent / "recipes-1.0.0", CHECKOUT / "deploy"
OUTSIDE = "127.0.0.2"
FROM_OUR_DOMAIN = b"Date: Mon, 5 Jan 2026 10:00:00 +0000\r\n" + message("ham", 100).replace(
    b"@example.com", b"@example.org"
)
old_and_new = pytest.mark.parametrize(
    "recipes", [pytest.param(OLD, id="old"), pytest.param(NEW, id="new")]
)


def faults(settings, prefix, postfix=None, dovecot=None):
    """What `doctor` finds. It is never left to read this machine's own mail server."""
    nowhere = prefix / "nowhere"
    server = MailServer(postfix.config if postfix else nowhere, dovecot or nowhere, prefix)
    found = examine_mail_server(server, Settings.model_validate(settings))
    return [
        f"{x.status} {x.detail}" for x in found if x.status != "ok" and "nowhere" not in x.detail
    ]


@pytest.fixture
def site(serve, hop, tmp_path):
    """Gives Postfix, and a function that lists what `doctor` finds."""
    with ExitStack() as running:

        def start(recipe, config=None, **options):
            postfix = running.enter_context(Postfix(hop, recipe, **options))
            wiring = {
                "smtp": {"listen": postfix.filter_port},
                "relay": {"address": postfix.return_port},
            }
            settings = serve(**{**wiring, **(config or {})}).settings
            return postfix, lambda: "\n".join(faults(settings, tmp_path, postfix))

        yield start


@old_and_new
def test_a_strangers_mail_is_not_signed_on_the_way_back(site, hop, recipes):
    submission = free_port()
    with OpenDkim() as dkim, Dovecot() as dovecot:
        postfix, doctor = site(
            recipes / "postfix/before-queue",
            sasl_socket=dovecot.sasl_socket,
            main_cf=f"smtpd_milters = {dkim.milter}",
            master_cf=f"127.0.0.1:{submission} inet n - n - - smtpd"
            " -o milter_macro_daemon_name=ORIGINATING",
        )
        stranger, user = (SmtpClient(port, source=OUTSIDE) for port in (postfix.port, submission))
        assert stranger.send(FROM_OUR_DOMAIN, b"<forged@example.org>") == 250
        assert user.log_in("user@example.org", PASSWORD) == 235
        assert user.send(FROM_OUR_DOMAIN, b"<friend@example.net>") == 250
        eventually(lambda: len(hop.deliveries) == 2)
    signed = {x.recipients[0] for x in hop.deliveries if b"DKIM-Signature" in x.data}
    assert "friend@example.net" in signed
    assert ("forged@example.org" in signed) == (recipes == OLD)
    assert ("failed milters run on the way back" in doctor()) == (recipes == OLD)
    assert f"milters of 127.0.0.1:{postfix.port} are not shown mail" in doctor()


@old_and_new
def test_aliases_are_expanded_where_submission_skips_the_filter(site, hop, recipes):
    submission = free_port()
    postfix, doctor = site(
        recipes / "postfix/content-filter",
        main_cf="virtual_alias_maps = inline:{ team@example.org=member@example.org }",
        master_cf=f"127.0.0.1:{submission} inet n - n - - smtpd -o content_filter=",
    )
    for count, port in enumerate((postfix.port, submission), 1):
        assert SmtpClient(port).send(message("ham", 100), b"<team@example.org>") == 250
        eventually(lambda count=count: len(hop.deliveries) == count)
    filtered, submitted = (delivery.recipients for delivery in hop.deliveries)
    assert filtered == ["member@example.org"]
    assert submitted == ["team@example.org" if recipes == OLD else "member@example.org"]
    assert ("never expands aliases" in doctor()) == (recipes == OLD)


@old_and_new
@pytest.mark.parametrize("mode", ["content-filter", "lmtp"])
def test_the_filter_is_reached_whatever_the_bind_address(hop, serve, tmp_path, recipes, mode):
    """127.0.0.5 stands for the public address, and so is left out of access.networks."""
    site = "smtp_bind_address = 127.0.0.5\nlmtp_bind_address = 127.0.0.5\n"
    site += "relay_domains =\nvirtual_mailbox_domains = example.org" * (mode == "lmtp")
    with Postfix(hop, recipes / "postfix" / mode, main_cf=site) as postfix:
        daemon = serve(
            smtp={"listen": postfix.filter_port, "protocol": "lmtp" if mode == "lmtp" else "smtp"},
            relay={"address": hop.port if mode == "lmtp" else postfix.return_port},
            access={"networks": ["127.0.0.1/32"]},
        )
        assert SmtpClient(postfix.port).send(message("ham", 100)) == 250
        eventually(lambda: hop.deliveries or postfix.queued("deferred"))
        assert bool(hop.deliveries) == (recipes == NEW)
        found = faults(daemon.settings, tmp_path, postfix)
    assert ["connects from 127.0.0.5" in fault for fault in found] == [True] * (recipes == OLD)


def test_forged_authentication_results_are_removed_and_our_own_stay(hop):
    forged = b"Authentication-Results: mx.example.org; dmarc=pass header.from=example.com\r\n"
    attached = b"Content-Type: message/rfc822\r\n\r\n" + forged + message("ham", 100)
    raw = forged.upper().replace(b":", b" :") + forged + b"From: a@example.com\r\n" + attached
    with OpenDkim() as dkim:
        milter = f"smtpd_milters = {dkim.milter}"
        with Postfix(hop, "authentication-results", main_cf=milter) as postfix:
            assert SmtpClient(postfix.port, source=OUTSIDE).send(raw) == 250
            (delivery,) = eventually(lambda: hop.deliveries)
    head, _, body = delivery.data.partition(b"\r\n\r\n")
    assert b"dmarc=pass" not in head.lower()
    assert b"Authentication-Results: mx.example.org; dkim=none" in head
    assert body == forged + message("ham", 100)


def test_the_manuals_spamc_lines_scan_large_mail(serve, tmp_path):
    port, large = free_port(), message("spam", 100) + b"padding\r\n" * 100_000
    settings = serve(spamd={"listen": port}).settings

    def spamc(line):
        command = [program("spamc"), "-d", "127.0.0.1", *line.replace("10028", str(port)).split()]
        return subprocess.run(command, input=large, capture_output=True).stdout

    tagging, reporting = re.findall(r"(?m)^spamc (.*?) <", (CHECKOUT / "docs/mtas.md").read_text())
    assert verdict_of(spamc(tagging)).label == "spam"
    assert b"P(S|W)" in spamc(reporting)
    assert spamc("-p 10028") == large
    (tmp_path / "etc").mkdir()
    for line, is_faulty in (("-p 10028", True), (tagging, False)):
        (tmp_path / "etc/procmailrc").write_text(f"# | spamc\n:0 fw\n| /usr/bin/spamc {line}\n")
        assert ["500 kB" in fault for fault in faults(settings, tmp_path)] == [True] * is_faulty


@pytest.mark.parametrize("recipes", [OLD, NEW], ids=["old", "new"])
def test_doctor_finds_the_old_exim_and_dovecot_recipes(tmp_path, recipes):
    program("doveconf")
    shutil.copytree(recipes / "exim", tmp_path / "etc/exim4/conf.d")
    dovecot = recipes / "dovecot/90-bayesmilter.conf"
    found = faults({"spamd": {"listen": 1}}, tmp_path, dovecot=dovecot)
    words = ["Corbeille", "X-ACL-Warn"] if recipes == OLD else []
    assert [word in fault for word, fault in zip(words, found, strict=True)] == [True] * len(words)


def test_doctor_finds_the_recipe_for_23_in_dovecot_24(tmp_path, monkeypatch):
    with Dovecot24() as dovecot:
        shutil.copy(OLD / "dovecot/90-bayesmilter.conf", dovecot.folder)
        dovecot.config.write_text(dovecot.config.read_text() + "!include 90-bayesmilter.conf\n")
        monkeypatch.setenv("PATH", str(dovecot.programs), prepend=":")
        found = examine_mail_server(MailServer(tmp_path, dovecot.config, tmp_path), Settings())
        (finding,) = (x for x in found if x.check == "dovecot")
    assert finding.status == "failed"
    assert "90-bayesmilter-2.4.conf" in finding.remedy
