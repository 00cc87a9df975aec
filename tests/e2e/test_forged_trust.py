"""Who logged in, and who wrote it, through a real Postfix, Dovecot, rspamd and OpenDKIM."""

import pytest
import yaml

from tests.people.test_proof_before_trust import BANK, claiming
from tests.people.test_verdicts import LOGGED_IN
from tests.support.command import json_lines, run
from tests.support.corpora import CHECKOUT
from tests.support.daemon import train
from tests.support.mail import sent_by, verdict_of
from tests.support.needs import eventually, free_port
from tests.support.postfix import Postfix
from tests.support.rspamd import Rspamd
from tests.support.site import ALICE, BOB, OUTSIDE, MailSite
from tests.support.smtp_client import SmtpClient

pytestmark = pytest.mark.slow

# Mail leaves the queue and comes back by SMTP, as it does through Amavis.
BEHIND_A_CONTENT_FILTER = "127.0.0.1:{port} inet n - n - - smtpd\n  -o content_filter=\n"
STRIPPING = """\
stripping unix n - n - 0 cleanup
  -o {header_checks=regexp:{ {/^Received:/ IGNORE} }}
"""


def personal_site(hop, serve, url, settings, **options):
    """The personal recipe, with the site's own additions."""
    recipe = CHECKOUT / "deploy/postfix/personal"
    master = (recipe / "master.cf").read_text() + options.pop("master", "")
    site = MailSite(hop, master=master, **options)
    main = site.postfix.with_our_ports((recipe / "main.cf").read_text())
    site.postconf(*(line for line in main.splitlines() if line and line[0] != "#"))
    config = yaml.safe_load(site.postfix.with_our_ports((recipe / "bayesmilter.yaml").read_text()))
    config["relay"]["address"] = site.dovecot.lmtp_port
    serve(database=url, **config, **settings)
    return site


@pytest.mark.parametrize("hides_the_login", ["content filter", "submission"])
def test_a_colleagues_mail_is_known_where_received_does_not_say(
    hop, serve, signers, sqlite_url, hides_the_login
):
    port = free_port()
    options = {"master": STRIPPING, "submission": "  -o cleanup_service_name=stripping\n"}
    if hides_the_login == "content filter":
        main = [f"content_filter=smtp:[127.0.0.1]:{port}", "myhostname=mx.example.org"]
        back = BEHIND_A_CONTENT_FILTER.format(port=port) + "  -o myhostname=back.example.org\n"
        options = {"master": back, "main": main}
    run("--database", train(sqlite_url), "rules", "add", "allow", BANK)
    with personal_site(hop, serve, sqlite_url, {"dkim": signers.settings}, **options) as site:
        site.submit(ALICE, claiming(ALICE), BOB, "friend@far.example")
        (delivered,) = eventually(lambda: site.dovecot.messages(BOB))
        assert b"X-Bayesmilter" not in delivered and b"X-Spam" not in delivered

        leaked = eventually(lambda: hop.deliveries)[0].data
        assert b"X-Bayesmilter-Seal" in leaked
        for raw in (leaked, claiming(ALICE, "spam", 901, LOGGED_IN)):
            assert verdict_of(site.receive(raw, BOB)[0][1]).label == "spam"

        ((_, proven),) = site.receive(signers.signed(claiming(BANK), "bank.example"), BOB)
        assert b"X-Bayesmilter: ham;" in proven and b"proof=dkim:bank.example" in proven
    history = json_lines(run("--database", sqlite_url, "history", "--json"))
    assert [x["login"] for x in history if x["login"]] == [ALICE]


def test_before_the_queue_a_forged_result_proves_nothing(hop, serve, signers, sqlite_url):
    run("--database", train(sqlite_url), "rules", "add", "allow", BANK)
    with Postfix(hop, "before-queue", "authentication-results") as postfix:
        serve(
            database=sqlite_url,
            smtp={"listen": postfix.filter_port},
            relay={"address": postfix.return_port},
            tokenizer={"authserv_ids": ["mx.example.org"]},
            dkim=signers.settings,
        )
        with SmtpClient(postfix.port, source=OUTSIDE) as client:
            for raw in (sent_by(BANK, "spam"), signers.signed(claiming(BANK), "bank.example")):
                count = len(hop.deliveries)
                assert client.send(raw) == 250
                eventually(lambda count=count: len(hop.deliveries) > count)
    assert [verdict_of(x.data).label for x in hop.deliveries] == ["spam", "ham"]


def test_rspamds_results_prove_only_what_it_checked(hop, serve, signers, sqlite_url):
    allowed = f"{BANK}\nadmin@eu.org".encode()
    run("--database", train(sqlite_url), "rules", "import", "allow", "-", stdin=allowed)
    rspamd = Rspamd(signers.settings["resolver"])
    site = personal_site(
        hop, serve, sqlite_url, {"tokenizer": {"authserv_ids": ["mx.example.org"]}}
    )
    site.postconf(f"smtpd_milters={rspamd.milter}")

    def verdict(raw, sender, result):
        count = len(site.dovecot.messages(BOB))
        with SmtpClient(site.postfix.port, source=OUTSIDE) as client:
            assert client.send(raw, f"<{BOB}>".encode(), sender=f"<{sender}>".encode()) == 250
        (delivered,) = eventually(lambda: site.dovecot.messages(BOB)[count:])
        assert result in delivered
        return verdict_of(delivered).label

    with rspamd, site:
        assert verdict(claiming(BANK), BANK, b"spf=pass") == "ham"
        for forged in ("smtp.mailfrom=bank.example", "; dkim=pass header.d=bank.example; x=y"):
            sender = f'"a) {forged} (b"@stranger.example'
            assert verdict(claiming(BANK), sender, b"spf=pass") == "spam"
        for signer, label in (("eu.org", "ham"), ("tenant.eu.org", "spam")):
            raw = signers.signed(claiming("admin@eu.org"), signer)
            assert verdict(raw, "x@stranger.example", b"dkim=pass") == label
