"""A real Dovecot and spamc, configured from the files in deploy/dovecot/."""

import re
import shutil
import subprocess
from contextlib import ExitStack
from itertools import count

import pytest
import yaml

from bayesmilter.setup.sieve import moves_script
from bayesmilter.store.db.database import Database
from tests.support.corpora import CHECKOUT
from tests.support.dovecot import Dovecot, Dovecot24
from tests.support.mail import message
from tests.support.needs import eventually, program
from tests.support.smtp_client import SmtpClient
from tests.support.store import corrections

pytestmark = pytest.mark.slow

DEPLOY, USER = CHECKOUT / "deploy/dovecot", "user@example.org"


VERSIONS = {
    "2.3": (Dovecot, "90-bayesmilter.conf"),
    "2.4": (Dovecot24, "90-bayesmilter-2.4.conf"),
}
# A site whose folders are under INBOX, with special folders that only their flags give away.
UNDER_INBOX = """
namespace inbox {
  prefix = INBOX.
  separator = .
  mailbox Junk {
    auto = no
    special_use =
  }
  mailbox Quarantine {
    auto = create
    special_use = \\Junk
  }
  mailbox Shredder {
    auto = create
    special_use = \\Trash
  }
}
"""


@pytest.fixture(params=["2.3", "2.4"])
def start(request, serve):
    """Only the folders, and the group that owns the mail, differ from the shipped files."""
    program("spamc")
    kind, recipe = VERSIONS[request.param]

    def start(site=""):
        server = kind(site + (DEPLOY / recipe).read_text().replace("/etc/dovecot", "FOLDER"))
        scripts = shutil.copytree(DEPLOY / "sieve", server.folder / "bayesmilter")

        def moved(path):
            return path.read_text().replace("/run/bayesmilter", str(server.folder))

        (scripts / "teach").write_text(moved(scripts / "teach"))
        serve(**yaml.safe_load(moved(DEPLOY / "bayesmilter.yaml").replace("vmail", "nogroup")))
        subprocess.run([server.program("sievec"), "-c", server.config, scripts], check=True)
        return running.enter_context(server)

    with ExitStack() as running:
        yield start


@pytest.fixture
def dovecot(start):
    return start()


@pytest.fixture
def taught_by(sqlite_url):
    """Moves a new message by IMAP, and gives the labels that this taught."""
    numbers = count(1000)

    def taught_by(dovecot, source, target, *, by_upload=False, tag="spam"):
        number = next(numbers)
        raw = message(
            "spam", number, subject=f"n{number}", headers=f"X-Bayesmilter: {tag}; probability=1\n"
        )
        with dovecot.login(USER) as client:
            for folder in {source, target}:
                if not client.folder_exists(folder):
                    client.create_folder(folder)
            if by_upload:
                client.append(target, raw)
            else:
                save = [dovecot.program("doveadm"), "-c", dovecot.config, "save", "-u", USER]
                subprocess.run([*save, "-m", source], input=raw, check=True)
                client.select_folder(source)
                client.move(client.search(["SUBJECT", f"n{number}"]), target)
        return [label for _, label, subject in corrections(database) if subject == f"n{number}"]

    with Database(sqlite_url) as database:
        yield taught_by


def test_the_shipped_script_has_the_table_of_folder_names():
    assert (DEPLOY / "sieve/moves.sieve").read_text() == moves_script()


def test_folders_are_known_by_their_many_names(dovecot, taught_by):
    expected = {
        ("Junk", "Corbeille"): [],
        ("Junk", "Papierkorb.2025"): [],
        ("Spam", "Éléments supprimés"): [],
        ("Spam", "корзина"): [],
        ("Junk", "Spam.Old"): [],
        ("Junk", "Drafts"): [],
        ("INBOX", "Spam.Mistakes"): [],
        ("INBOX", "Spam research"): [],
        ("INBOX", "Courrier indésirable"): ["spam"],
        ("INBOX", "SPAM"): ["spam"],
        ("Trash", "垃圾邮件"): ["spam"],
        ("Indesirables", "INBOX"): ["ham"],
        ("Spam.Old", "Trashy novels"): ["ham"],
    }
    assert {move: taught_by(dovecot, *move) for move in expected} == expected
    assert "Error" not in dovecot.log()


def test_folders_under_inbox_and_special_use_flags(start, taught_by):
    dovecot = start(UNDER_INBOX)
    expected = {
        ("INBOX.Junk", "INBOX.Trash"): [],
        ("INBOX.Junk", "INBOX.Shredder"): [],
        ("INBOX", "INBOX.Quarantine"): ["spam"],
        ("INBOX", "INBOX.Spam"): ["spam"],
        ("INBOX.Quarantine", "INBOX"): ["ham"],
    }
    assert {move: taught_by(dovecot, *move) for move in expected} == expected
    tagged = b"X-Bayesmilter: spam; probability=1\r\n" + message("spam")
    assert SmtpClient(dovecot.lmtp_port, lmtp=True).send(tagged, b"<new@example.org>") == [250]
    assert len(dovecot.messages("new@example.org", "INBOX.Quarantine")) == 1
    assert "Error" not in dovecot.log()


def test_a_program_that_moves_by_uploading(dovecot, taught_by):
    assert taught_by(dovecot, "INBOX", "Junk", by_upload=True, tag="ham") == ["spam"]
    assert taught_by(dovecot, "Junk", "INBOX", by_upload=True) == ["ham"]
    assert taught_by(dovecot, "Junk", "Corbeille", by_upload=True) == []
    assert taught_by(dovecot, "INBOX", "Archive", by_upload=True, tag="ham") == []
    assert "Error" not in dovecot.log()


def test_doveadms_moves_teach_nothing(dovecot, sqlite_url):
    with dovecot.login(USER) as client:
        client.append("INBOX", message("spam", 100))
    for source, target in (("INBOX", "Junk"), ("Junk", "INBOX")):
        dovecot.doveadm("move", "-u", USER, target, "mailbox", source, "all")
        assert len(dovecot.messages(USER, target)) == 1
    with Database(sqlite_url) as database:
        assert corrections(database) == []


def test_moves_to_and_from_junk_teach(dovecot, sqlite_url):
    with dovecot.login(USER) as client, Database(sqlite_url) as database:

        def carry(how, subject, source, target):
            known = len(corrections(database))
            client.select_folder(source)
            how(client.search(["SUBJECT", subject]), target)
            return corrections(database)[known:]

        client.create_folder("Work")
        client.append("INBOX", message("spam", 100, subject="moved"))
        client.append("INBOX", message("spam", 100, subject="copied") + b"large\r\n" * 900_000)
        assert carry(client.move, "moved", "INBOX", "Junk") == [(USER, "spam", "moved")]
        assert carry(client.copy, "copied", "INBOX", "Junk") == [(USER, "spam", "copied")]
        assert carry(client.move, "copied", "Junk", "Trash") == []
        assert carry(client.move, "moved", "Junk", "Work") == [(USER, "ham", "moved")]
        assert carry(client.move, "moved", "Work", "INBOX") == []
    assert [len(dovecot.messages(USER, x)) for x in ("INBOX", "Junk", "Trash")] == [2, 0, 1]
    assert "Error" not in dovecot.log()


def test_a_move_succeeds_while_the_daemon_is_away(dovecot):
    (dovecot.folder / "spamd.sock").unlink()
    with dovecot.login(USER) as client:
        client.append("INBOX", message("spam", 100))
        client.select_folder("INBOX")
        client.move(client.search(), "Junk")
    assert [len(dovecot.messages(USER, x)) for x in ("INBOX", "Junk")] == [0, 1]
    eventually(lambda: re.search("Error.*teach", dovecot.log()))


def test_spam_is_filed_into_junk_and_teaches_nothing(dovecot, serve, sqlite_url):
    relay = {"address": dovecot.lmtp_port, "protocol": "lmtp"}
    client = SmtpClient(serve(relay=relay).port)
    forged = b"X-Bayesmilter: spam; probability=1\r\n" + message("ham", 100)
    assert [client.send(raw) for raw in (message("spam", 100), forged)] == [250, 250]
    (junk,), (inbox,) = (dovecot.messages(USER, folder) for folder in ("Junk", "INBOX"))
    assert junk.endswith(message("spam", 100))
    assert inbox.endswith(message("ham", 100))
    with Database(sqlite_url) as database:
        assert corrections(database) == []
    assert "Error" not in dovecot.log()


@pytest.mark.parametrize(
    ("verdict", "is_filed"), [("spam", True), ("unsure", False), ("ham", False)]
)
def test_the_sieve_script_alone(verdict, is_filed):
    server = Dovecot("mail_uid = nobody\nmail_gid = nogroup\nmail_home = FOLDER/home")
    script, mail = (
        shutil.copy(DEPLOY / "sieve/junk.sieve", server.folder / "home"),
        server.folder / "mail",
    )
    mail.write_bytes(f"X-Bayesmilter: {verdict}; probability=0.9\r\n".encode() + message("ham"))
    command = [program("sieve-test"), "-c", server.config, script, mail]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    shutil.rmtree(server.folder)
    assert ("store message in folder: Junk" in said) == is_filed
