"""From `setup` through all that `tend` does, with Postfix, Dovecot and Chromium."""

import os
import re
import time
from datetime import datetime
from email import message_from_bytes
from email.policy import default
from types import SimpleNamespace

import pytest
import yaml
from playwright.sync_api import expect

from bayesmilter.config.loading import load_settings
from bayesmilter.filter import Filter
from bayesmilter.mail.envelope import Envelope
from bayesmilter.mail.splice import splice
from tests.support.browser import chromium, sign_in
from tests.support.campaign import phish
from tests.support.command import json_lines
from tests.support.filing import reading
from tests.support.mail import message, newsletter, verdict_of
from tests.support.needs import eventually, free_port, program
from tests.support.site import ALICE, BOB, MailSite

pytestmark = pytest.mark.slow

# It kills the `tend` that started it, just after the verb in the trap has been carried out.
DOVEADM = """#!/bin/sh
{doveadm} "$@" || exit
[ -e {trap} ] || exit 0
case " $* " in *" $(cat {trap}) -u "*) rm {trap}; kill -9 $PPID;; esac
"""


@pytest.fixture
def trap(tmp_path, monkeypatch):
    wrapper, trap = tmp_path / "doveadm", tmp_path / "trap"
    wrapper.write_text(DOVEADM.format(doveadm=program("doveadm"), trap=trap))
    wrapper.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    return trap


def subjects(site, user, folder, wanted):
    found = (message_from_bytes(raw)["Subject"] for raw in site.dovecot.messages(user, folder))
    return [subject for subject in found if wanted in subject]


def deliver_two_days_ago(site, raw, user):
    """Postfix cannot be set back, so this is judged here and handed to Dovecot with its date."""
    then = time.time() - 2 * 86_400
    with Filter(load_settings(site.settings_file, environ={}), clock=lambda: then) as spam_filter:
        decision = spam_filter.check(Envelope("lmtp", "a@portal.example", (user,)), raw)
        spam_filter.flush_journal()
    with site.dovecot.login(user) as client:
        client.append("INBOX", splice(raw, decision.edits), msg_time=datetime.fromtimestamp(then))
    return decision.id


def test_a_site_looks_after_itself(hop, signers, trap, monkeypatch):
    console = SimpleNamespace(url=f"http://127.0.0.1:{(port := free_port())}", token="token" * 4)
    with MailSite(hop) as site, chromium() as browser:
        site.fill_mailboxes()
        own = {"admin": {"listen": port, "token": console.token}, "dkim": signers.settings}
        site.settings_file.write_text(yaml.safe_dump(own))
        site.setup("--apply", "--digest")
        page = browser.new_page(viewport={"width": 360, "height": 700})
        page.set_default_timeout(60_000)
        expect.set_options(timeout=60_000)

        def signed(raw):
            return signers.signed(raw.replace(b"club.example", b"shop.example"), "shop.example")

        # A newsletter is lost, and an ordinary letter is read and flagged.
        ((folder, lost),) = site.receive(signed(newsletter(1)), ALICE)
        assert folder == "Junk"
        site.receive(message("spam", 100), ALICE)
        with site.dovecot.login(BOB) as client:
            client.append(
                "INBOX",
                message("ham", 100, subject="Kept"),
                ["\\Seen", "\\Flagged"],
                datetime.fromtimestamp(time.time() - 5 * 86_400),
            )
        eventually(lambda: verdict_of(lost).id in site.bayesmilter("history").stdout)

        # The night's work, killed just as the digest has been saved.
        trap.write_text("save")
        assert site.bayesmilter("tend", "--once", check=False).returncode == -9
        site.bayesmilter("tend", "--once")
        assert "Kept" in [
            x["subject"] for x in json_lines(site.bayesmilter("lessons", "list", "--json"))
        ]
        (backup,) = site.prefix.glob("var/lib/bayesmilter/backups/*")
        site.bayesmilter("db", "import", backup, "--database", f"sqlite:///{site.folder}/copy.db")
        (digest,) = [x for x in site.dovecot.messages(ALICE) if b"X-Bayesmilter: digest" in x]

        # Alice reads it on a phone, and taps the button.
        page.set_content(message_from_bytes(digest, policy=default).get_body().get_content())
        expect(page.locator("b")).to_have_text(["1. Club news 1"])
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        link = page.get_by_role("link", name="Rescue").get_attribute("href")
        address, subject = re.fullmatch(r"mailto:(.*)\?subject=(.*)", link).groups()
        for user in (BOB, ALICE):  # Bob was forwarded it
            assert subjects(site, ALICE, "Junk", "Club") == ["Club news 1"]
            site.submit(user, f"From: {user}\r\nSubject: {subject}\r\n\r\n".encode(), address)
        eventually(lambda: subjects(site, ALICE, "INBOX", "Club") == ["Club news 1"])
        eventually(lambda: subjects(site, BOB, "INBOX", "could not be used"))
        ((folder, later),) = site.receive(
            signed(re.sub(rb"From: .*", b"From: news@shop.example\r", message("spam", 101))), ALICE
        )
        assert (folder, b"decided_by=known-sender" in later) == ("INBOX", True)

        # A phish has lain in the inboxes for two days, and Bob has opened one copy.
        ids = [deliver_two_days_ago(site, phish(n), x) for n, x in enumerate([ALICE, BOB, BOB])]
        with reading(site.dovecot, BOB) as (client, uids):
            client.add_flags(uids[-1], ["\\Seen"])

        def phish_in(folder):
            return [len(subjects(site, x, folder, "Confirm password")) for x in (ALICE, BOB)]

        page.set_viewport_size({"width": 1200, "height": 800})
        sign_in(page, console, f"mail?open={ids[0]}")
        page.get_by_role("button", name="This is spam").click()
        page.get_by_role("link", name="Look for other copies").click()
        trap.write_text("move")
        page.get_by_role("button", name="Move 3 copies to Junk").click()
        eventually(lambda: not trap.exists())
        expect(page.get_by_text("0 of 3 copies moved to Junk, 3 to go")).to_be_visible()
        assert phish_in("Junk") == [1, 0]
        site.setup("--apply")  # starts tend again, as systemd would
        expect(
            page.get_by_role("heading", name="2 of 3 copies moved to Junk", exact=True)
        ).to_be_visible()
        expect(page.locator("tbody tr").first).to_contain_text(re.compile(f"{BOB}.*read by"))
        page.get_by_role("button", name="Move those too").click()
        expect(
            page.get_by_role("heading", name="3 of 3 copies moved to Junk", exact=True)
        ).to_be_visible()
        assert (phish_in("INBOX"), phish_in("Junk")) == ([0, 0], [1, 2])
        page.get_by_role("button", name="Undo").click()
        expect(page.get_by_role("heading", name="3 copies put back", exact=True)).to_be_visible()
        assert (phish_in("INBOX"), phish_in("Junk")) == ([1, 2], [0, 0])

        page.goto(f"{console.url}/#overview")
        expect(page.locator("li", has_text="Tend")).to_contain_text("ran ")
        lessons = json_lines(site.bayesmilter("lessons", "list", "--json"))
        said = [(x["route"], x["label"]) for x in lessons if x["is_correction"]]
        assert said == [("api", "spam"), ("address", "ham")]
        assert not [x for x in lessons if "Junk folder" in x["subject"]]
