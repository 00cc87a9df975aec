"""The command, with a real daemon before a real Dovecot that has the shipped recipe."""

import shutil
import subprocess

import pytest
import yaml

from bayesmilter.store.db.database import Database
from bayesmilter.store.journal.entries import EntryFilter, find_entries
from tests.support.campaign import ANN, BOB, CAT, phish
from tests.support.command import json_lines, refusal, run
from tests.support.corpora import CHECKOUT
from tests.support.dovecot import Dovecot
from tests.support.needs import eventually, program
from tests.support.smtp_client import SmtpClient
from tests.support.store import corrections

DEPLOY = CHECKOUT / "deploy/dovecot"


@pytest.mark.slow
def test_a_campaign_is_cleaned_up_and_the_moves_teach_nothing(serve, sqlite_url):
    program("spamc")
    server = Dovecot((DEPLOY / "90-bayesmilter.conf").read_text().replace("/etc/dovecot", "FOLDER"))
    scripts = shutil.copytree(DEPLOY / "sieve", server.folder / "bayesmilter")

    def moved(path):
        return path.read_text().replace("/run/bayesmilter", str(server.folder))

    def recheck(*flags):
        doveadm = f"doveadm -c {server.config}"
        return run("recheck", "--database", sqlite_url, "--doveadm", doveadm, *flags)

    def in_junk():
        return [len(server.messages(user, "Junk")) for user in (ANN, BOB, CAT)]

    (scripts / "teach").write_text(moved(scripts / "teach"))
    config = yaml.safe_load(moved(DEPLOY / "bayesmilter.yaml").replace("vmail", "nogroup"))
    daemon = serve(relay={"address": server.lmtp_port, "protocol": "lmtp"}, **config)
    subprocess.run([server.program("sievec"), "-c", server.config, scripts], check=True)
    with server as dovecot, Database(sqlite_url) as database:
        for number, user in enumerate((ANN, BOB, CAT)):
            raw = phish(number, f"<\x1b[2J{number}@portal.example>")
            assert SmtpClient(daemon.port).send(raw, f"<{user}>".encode()) == 250
        eventually(lambda: len(find_entries(database, EntryFilter(), 9)) == 3)
        with dovecot.login(ANN) as client:
            client.select_folder("INBOX")
            client.move(client.search("ALL"), "Junk")

        listed = recheck("--since", "1h")
        assert [user in listed.stdout for user in (ANN, BOB, CAT)] == [False, True, True]
        assert "<\\x1b[2J1@portal.example>" in listed.stdout
        assert in_junk() == [1, 0, 0]
        found = json_lines(recheck("--move", "--json"))
        assert [(x["recipient"], x["verdict"], x["outcome"], x["folder"]) for x in found] == [
            (CAT, "spam", "moved", "Junk"),
            (BOB, "spam", "moved", "Junk"),
        ]
        assert in_junk() == [1, 1, 1]
        assert "2 moved" in recheck("--undo").stderr
        assert in_junk() == [1, 0, 0]
        assert corrections(database) == [(ANN, "spam", "Confirm password")]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--since", "lately"], "expected an age"),
        (["--move", "--undo"], "not both"),
        (["--move", "--doveadm", "/no/doveadm"], "need Dovecot's doveadm"),
    ],
)
def test_a_slip_gets_one_line(sqlite_url, flags, cause):
    assert cause in refusal(run("recheck", "--database", sqlite_url, *flags, check=False))
