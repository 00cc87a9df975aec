import gzip
from concurrent.futures import ThreadPoolExecutor

import pytest

from bayesmilter.config.settings import Settings
from bayesmilter.errors import StoreError
from bayesmilter.feedback.polling import poll
from bayesmilter.filter import Filter
from bayesmilter.reporting.stats import gather_stats
from bayesmilter.store.db.database import Database
from tests.support.command import refusal, run
from tests.support.dovecot import PASSWORD, Dovecot
from tests.support.mail import forward, message
from tests.support.needs import eventually
from tests.support.store import corrections, held_reasons, learned


@pytest.fixture(scope="module")
def dovecot():
    with Dovecot() as dovecot:
        yield dovecot


@pytest.fixture
def imap(dovecot, tmp_path):
    """The settings of a mailbox of this test's own."""
    (tmp_path / "password").write_text(PASSWORD + "\n")
    return {
        "label": "spam",
        "holds": "messages",
        "imap": f"127.0.0.1:{dovecot.imaps_port}",
        "tls_ca": str(dovecot.ca_file),
        "user": tmp_path.name.lower(),
        "password_file": str(tmp_path / "password"),
    }


def polling(*mailboxes, **feedback):
    return Settings(feedback={"mailboxes": mailboxes, "receipts": "never", **feedback})


def drop(dovecot, user, *messages, folder="INBOX"):
    with dovecot.login(user) as client:
        for raw in messages:
            client.append(folder, raw)


def delivered_from(client, raw):
    return (
        b"Return-Path: <user@example.org>\r\n"
        b"Received: from mx ([127.0.0.1])\r\n\tby imap with LMTP id 1\r\n"
        b"Received: from mx (localhost [127.0.0.1])\r\n\tby mx (Postfix) with ESMTP id 2\r\n"
        b"Received: from pc (unknown [%b])\r\n\tby mx (Postfix) with ESMTP id 3\r\n"
        b"Received: from forged (unknown [192.0.2.1])\r\n\tby mx (Postfix) with ESMTP id 4\r\n"
    ) % client + raw


def test_reports_over_imap_are_checked_learned_and_moved_aside(dovecot, imap, database):
    good = delivered_from(b"192.0.2.7", forward(message("spam", 100, subject="good")))
    forged = delivered_from(b"198.51.100.1", forward(message("spam", 101)))
    empty = delivered_from(b"192.0.2.7", forward())
    drop(dovecot, imap["user"], good, forged, empty)
    mailbox = imap | {
        "holds": "reports",
        "imap": f"127.0.0.1:{dovecot.imap_port}",
        "starttls": True,
    }
    done = poll(Filter(polling(mailbox, trusted_networks=["192.0.2.0/24"]), database))
    assert (done.learned, done.held, done.failures) == (1, 2, [])
    assert corrections(database) == [("user@example.org", "spam", "good")]
    assert held_reasons(database) == ["untrusted", "unusable"]
    folders = [dovecot.messages(imap["user"], x) for x in ("INBOX", "Learned-spam", "Unusable")]
    assert folders == [[], [good], [forged, empty]]


def test_nothing_is_moved_without_a_commit(dovecot, imap):
    drop(dovecot, imap["user"], message("spam", 100))
    with Database("sqlite:////dev/null/store.db") as away, pytest.raises(StoreError):
        poll(Filter(polling(imap), away))
    assert len(dovecot.messages(imap["user"])) == 1


def test_two_may_poll_one_mailbox_and_folder_moves_have_no_cap(dovecot, imap, database):
    drop(dovecot, imap["user"], *(message("spam", n) for n in range(100, 130)))
    with ThreadPoolExecutor(2) as pool:
        rounds = list(pool.map(poll, [Filter(polling(imap, daily_cap=1), database)] * 2))
    assert [x.failures for x in rounds] == [[], []]
    assert (learned(database), len(corrections(database))) == ((90, 60), 30)
    assert dovecot.messages(imap["user"]) == []


def test_the_daemon_survives_a_restart_and_a_new_uidvalidity(dovecot, imap, database, serve):
    daemon = serve(feedback={"mailboxes": [imap], "poll_seconds": 0.2})
    drop(dovecot, imap["user"], message("spam", 100))
    eventually(lambda: dovecot.messages(imap["user"], "Learned-spam"))
    dovecot.stop()
    eventually(lambda: "polling for feedback failed" in daemon.log())
    assert "polling-failing" in [x.code for x in gather_stats(database, Settings()).warnings]
    for index in (dovecot.folder / "home" / imap["user"] / "Maildir").glob("dovecot*"):
        index.unlink()
    dovecot.start()
    drop(dovecot, imap["user"], message("spam", 101))
    eventually(lambda: learned(database) == (62, 60))
    eventually(lambda: gather_stats(database, Settings()).warnings == [])


def test_an_unverified_certificate_is_refused(imap, database):
    (failure,) = poll(Filter(polling(imap | {"tls_ca": None}), database)).failures
    assert "CERTIFICATE_VERIFY_FAILED" in failure


def test_the_command_polls_dovecots_own_maildir(dovecot, imap, database, sqlite_url, tmp_path):
    drop(dovecot, imap["user"], message("spam", 100), folder="Junk")
    maildir = dovecot.folder / "home" / imap["user"] / "Maildir/.Junk"
    config = tmp_path / "config.yaml"
    config.write_text(
        f"feedback:\n  mailboxes:\n  - {{label: spam, holds: messages, maildir: {maildir}}}"
    )
    command = ("feedback", "poll", "--config", config, "--database", sqlite_url)
    assert run(*command).stdout == "1 learned, 0 held.\n"
    assert dovecot.messages(imap["user"], "Learned-spam") == [message("spam", 100)]
    config.write_text(config.read_text().replace(".Junk", ".Typo"))
    assert "No such file" in refusal(run(*command, check=False))


_UNDER_INBOX = """
namespace inbox {
  prefix = INBOX.
  mailbox Werbung {
    auto = create
    special_use = \\Archive
  }
}
auth_mechanisms = plain xoauth2
"""


@pytest.fixture(scope="module")
def courier_like():
    with Dovecot(_UNDER_INBOX) as dovecot:
        yield dovecot


@pytest.fixture
def under_inbox(courier_like, imap):
    where = {"imap": f"127.0.0.1:{courier_like.imaps_port}", "tls_ca": str(courier_like.ca_file)}
    return imap | where


@pytest.mark.parametrize(
    ("named", "real"),
    [
        ("INBOX", "INBOX"),
        ("Junk", "INBOX.Junk"),
        ("INBOX.Junk", "INBOX.Junk"),
        ("Archive", "INBOX.Werbung"),
    ],
)
def test_folders_under_inbox(courier_like, under_inbox, database, named, real):
    user = under_inbox["user"]
    drop(courier_like, user, message("spam", 100), folder=real)
    assert poll(Filter(polling(under_inbox | {"folder": named}), database)).failures == []
    assert courier_like.messages(user, "INBOX.Learned-spam") == [message("spam", 100)]


def test_two_names_for_the_polled_folder_are_refused(under_inbox, database):
    mailbox = under_inbox | {"folder": "INBOX.Junk", "learned_folder": "Junk"}
    assert "INBOX.Junk itself" in poll(Filter(polling(mailbox), database)).failures[0]


@pytest.mark.parametrize(
    ("command", "failure"),
    [
        (f"echo '{PASSWORD}'", None),
        (["echo", "expired-secret"], "failed"),
        ("sh -c 'echo secret; echo no refresh token >&2; exit 3'", "with 3: no refresh token"),
        (["echo", '{"access_token":"secret"}'], "the access token and nothing else"),
        ("/no/such/helper", "cannot run /no/such/helper"),
    ],
)
def test_oauth_by_a_command(courier_like, under_inbox, database, command, failure):
    drop(courier_like, under_inbox["user"], message("spam", 100))
    done = poll(
        Filter(polling(under_inbox | {"password_file": None, "token_command": command}), database)
    )
    if failure:
        assert failure in done.failures[0] and "secret" not in done.failures[0]
    else:
        assert (done.learned, done.failures) == (1, [])
        eventually(lambda: "method=XOAUTH2" in courier_like.log())


def test_a_message_that_the_server_cannot_read_does_not_stop_the_rest(dovecot, imap, database):
    drop(dovecot, imap["user"], *(message("spam", n) for n in range(100, 103)))
    for file in (dovecot.folder / "home" / imap["user"]).glob("Maildir/[cn]*/*"):
        if b"<spam.102@" not in file.read_bytes():
            file.chmod(0)
    done = poll(Filter(polling(imap), database))
    assert "cannot read UID 1" in done.failures[0] and "1 more" in done.failures[0]
    assert dovecot.messages(imap["user"], "Learned-spam") == [message("spam", 102)]


def test_a_message_that_cannot_be_moved_does_not_stop_the_rest(dovecot, imap, database):
    drop(dovecot, imap["user"], b"no header at all", message("spam", 100))
    done = poll(Filter(polling(imap | {"held_folder": "~/../not allowed"}), database))
    assert "cannot move UID 1" in done.failures[0]
    assert dovecot.messages(imap["user"], "Learned-spam") == [message("spam", 100)]


def test_a_maildir_with_compressed_damaged_and_encrypted_files(database, tmp_path):
    packed = gzip.compress(message("spam", 100, subject="packed"))
    for name, data in {"1": packed[:50], "2": b"CRYPTED\x03\x07", "3": packed}.items():
        for part in ("cur", "new"):
            (tmp_path / "box" / part).mkdir(parents=True, exist_ok=True)
        (tmp_path / "box/new" / name).write_bytes(data)
    mailbox = {"label": "spam", "holds": "messages", "maildir": tmp_path / "box"}
    assert "cannot read 1" in poll(Filter(polling(mailbox), database)).failures[0]
    assert [subject for _, _, subject in corrections(database)] == ["packed"]
    assert sorted(file.name for file in (tmp_path / "box/new").iterdir()) == ["1", "2"]
