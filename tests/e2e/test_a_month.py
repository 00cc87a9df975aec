"""Two users who disagree, for a month, on a site that `setup` connected."""

import pytest
from click.testing import CliRunner

from bayesmilter.cli.main import bayesmilter
from tests.support.command import json_lines
from tests.support.mail import message
from tests.support.needs import eventually
from tests.support.opendkim import OpenDkim
from tests.support.site import ALICE, BOB, MailSite

pytestmark = pytest.mark.slow

DAYS = 30


def newsletter(label, sender, day):
    """Each day's is new, in the vocabulary of `label`, with a few words of its own."""
    raw = message(label, 1000 + day, subject=f"{sender} day{day:02}")
    head, _, body = raw.partition(b"\r\n\r\n")
    lines = [line for line in head.split(b"\r\n") if not line.startswith(b"From:")]
    footer = f"{sender}club {sender}members {sender}weekly\r\n".encode()
    return b"\r\n".join([f"From: news@{sender}.example".encode(), *lines, b"", body + footer])


def test_two_users_who_disagree(hop):
    """Alice junks a newsletter that Bob reads. Bob rescues offers that Alice leaves in Junk."""
    wanted_in = {
        ("gazette", ALICE): "Junk",
        ("gazette", BOB): "INBOX",
        ("offers", ALICE): "Junk",
        ("offers", BOB): "INBOX",
    }
    misfiled = {pair: [] for pair in wanted_in}
    with (
        OpenDkim("gazette.example", "offers.example") as dkim,
        MailSite(hop, main=[f"smtpd_milters={dkim.milter}"]) as site,
    ):
        site.fill_mailboxes()
        with site.settings_file.open("a") as settings:
            settings.write("tokenizer:\n  authserv_ids: mx.example.org\n")
        site.setup("--apply")
        for day in range(DAYS):
            for label, sender in (("ham", "gazette"), ("spam", "offers")):
                raw = dkim.signed(newsletter(label, sender, day), f"{sender}.example")
                copies = site.receive(raw, "team@example.org")
                for user, (folder, _) in zip((ALICE, BOB), copies, strict=True):
                    if folder != wanted_in[sender, user]:
                        misfiled[sender, user].append(day)
                        site.move(user, f"{sender} day{day:02}", folder, wanted_in[sender, user])
            for label, expected in (("ham", "INBOX"), ("spam", "Junk")):
                copies = site.receive(message(label, 2000 + day), "team@example.org")
                assert [folder for folder, _ in copies] == [expected, expected], (day, label)
            night = ["maintain", "--no-wait", "--config", str(site.settings_file)]
            assert CliRunner().invoke(bayesmilter, night).exit_code == 0

        assert misfiled["gazette", BOB] == []
        assert misfiled["offers", BOB] == [0]
        assert misfiled["gazette", ALICE] in ([0], [0, 1])
        assert len(misfiled["offers", ALICE]) <= 2  # Bob's rescue may let it in, until she objects
        lessons = json_lines(site.bayesmilter("lessons", "list", "--json", "--route", "spamd"))
        assert {(x["reporter"], x["label"]) for x in lessons} == {(ALICE, "spam"), (BOB, "ham")}

        question = message("ham", 3000).replace(b"<ham.3000@example.com>", b"<q@example.org>")
        site.submit(BOB, question, "sender0@example.net")
        eventually(lambda: hop.deliveries)
        reply = message("spam", 3003, headers="In-Reply-To: <q@example.org>\n")
        # Outgoing mail is noted with the journal's next batch.
        eventually(lambda: [x for x, _ in site.receive(reply, ALICE, BOB)] == ["Junk", "INBOX"])
        site.bayesmilter("db", "verify")
