"""A real rspamd, Postfix and Dovecot, configured from the files in deploy/rspamd/."""

import os
import shutil
import signal
import subprocess
import threading

import pytest
import yaml

from bayesmilter.store.db.database import Database
from tests.support.corpora import CHECKOUT
from tests.support.mail import message, verdict_of
from tests.support.needs import eventually, program
from tests.support.rspamd import Rspamd
from tests.support.site import ALICE, BOB, MailSite
from tests.support.store import corrections

pytestmark = pytest.mark.slow

DEPLOY = CHECKOUT / "deploy"
FORGED = b"X-Bayesmilter: ham; probability=0; id=1\r\n"
FORGED_LOGIN = (
    b"Received: from laptop (unknown [192.0.2.7])\r\n\t(Authenticated sender: bob@example.org)\r\n"
    b"\tby mx.example.org (Postfix) with ESMTPSA id 4F1A\r\n"
)
DATE = b"Date: Mon, 5 Jan 2026 10:00:00 +0000\r\nMIME-Version: 1.0\r\n"


def test_rspamd_takes_our_verdict_and_one_move_teaches_both(hop, serve, sqlite_url):
    rspamd = Rspamd()
    recipe = (DEPLOY / "dovecot/90-bayesmilter.conf").read_text().replace("/etc/dovecot", "FOLDER")
    site = MailSite(hop, dovecot=recipe)
    ours = f"inet:127.0.0.1:{site.postfix.milter_port}"
    site.postconf(f"smtpd_milters={{ {ours}, default_action=accept }}, {rspamd.milter}")

    def here(name):
        text = site.postfix.with_our_ports((DEPLOY / "rspamd" / name).read_text())
        text = text.replace("/run/bayesmilter", str(site.folder))
        return text.replace("11334", str(rspamd.controller_port))

    scripts = shutil.copytree(DEPLOY / "dovecot/sieve", site.folder / "bayesmilter")
    for name in ("teach", "junk.sieve"):
        (scripts / name).write_text(here(name))
    subprocess.run([program("sievec"), "-c", site.dovecot.config, scripts], check=True)
    (rspamd.folder / "rspamd.local.lua").write_text(here("rspamd.local.lua"))
    daemon = serve(
        **yaml.safe_load(here("bayesmilter.yaml").replace("bayesmilter-mail", "nogroup")),
        feedback={"trust_received_login": True},
    )

    with rspamd, site, Database(sqlite_url) as database:
        ((folder, raw),) = site.receive(FORGED + DATE + message("spam", 100, subject="one"), ALICE)
        assert (folder, verdict_of(raw).label) == ("Junk", "spam")
        eventually(lambda: "BAYESMILTER_SPAM" in rspamd.log())
        ((folder, raw),) = site.receive(DATE + message("ham", 100, subject="two"), BOB)
        assert (folder, verdict_of(raw).label) == ("INBOX", "ham")
        ((folder, raw),) = site.receive(DATE + message("ham", 101, subject="site-rule"), BOB)
        assert (folder, verdict_of(raw).label) == ("Junk", "ham")
        large = DATE + message("spam", 101) + b"casino bonus\r\n" * 200_000
        worker = daemon.children()[0]
        os.kill(worker, signal.SIGSTOP)  # Rspamd must survive a slow answer about a large message.
        threading.Timer(1.5, os.kill, (worker, signal.SIGCONT)).start()
        assert verdict_of(site.receive(large, BOB)[0][1]).label == "spam"

        ((folder, raw),) = site.receive(FORGED_LOGIN + DATE + message("spam", 104), BOB)
        assert (folder, verdict_of(raw).label) == ("Junk", "spam")

        site.submit(ALICE, DATE + message("spam", 102), "friend@example.net")
        assert b"X-Bayesmilter" not in eventually(lambda: hop.deliveries)[0].data

        site.move(ALICE, "one", "Junk", "INBOX")
        site.move(BOB, "two", "INBOX", "Junk")
        assert corrections(database) == [(ALICE, "ham", "one"), (BOB, "spam", "two")]
        assert rspamd.learned() == (1, 1)
        assert "Error" not in site.dovecot.log()

        daemon.stop()
        ((folder, raw),) = site.receive(FORGED + DATE + message("ham", 103, subject="three"), BOB)
        assert (folder, b"X-Bayesmilter" in raw) == ("INBOX", False)
        eventually(lambda: "BAYESMILTER_FAIL" in rspamd.log())
        site.move(BOB, "three", "INBOX", "Junk")
        assert rspamd.learned() == (2, 1)
