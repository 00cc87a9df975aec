"""With a real Dovecot."""

import re

import pytest

from bayesmilter.recheck.mailboxes import Mailboxes
from bayesmilter.recheck.moving import Mover
from tests.support.campaign import Site, phish
from tests.support.dovecot import Dovecot, Dovecot24
from tests.support.filing import command_of, deliver, ids_in, new_user, reading
from tests.support.mail import message, verdict_of


@pytest.fixture(scope="module", params=[Dovecot, pytest.param(Dovecot24, marks=pytest.mark.slow)])
def dovecot(request):
    with request.param() as dovecot:
        yield dovecot


def mover(site, dovecot):
    return Mover(site.filter, Mailboxes(site.settings, command_of(dovecot)))


def move(site, dovecot):
    return {x.id: x.outcome for x in mover(site, dovecot).move(site.listing().differences)}


def undo(site, dovecot, since=None):
    return {x.id: x.outcome for x in mover(site, dovecot).undo(since)}


def test_only_copies_that_lie_untouched_are_moved_and_undo_puts_them_back(database_url, dovecot):
    with Site(database_url) as site:
        user = new_user()
        ids = [deliver(site, dovecot, phish(number), user) for number in range(1, 6)]
        good = deliver(site, dovecot, message("ham", 900), user)
        with reading(dovecot, user) as (client, uids):
            client.add_flags(uids[1], ["\\Seen"])
            client.add_flags(uids[2], ["\\Flagged"])
            client.add_flags(uids[3], ["$NotJunk"])
            client.move(uids[4], "Trash")
        site.filter.learn(phish(0), "spam")
        outcomes = ["moved", "touched", "touched", "touched", "not-there"]
        assert move(site, dovecot) == dict(zip(ids, outcomes, strict=True))
        assert ids_in(dovecot, user, "Junk") == ids[:1]
        assert ids[0] not in move(site, dovecot)
        assert undo(site, dovecot) == {ids[0]: "moved"}
        assert ids_in(dovecot, user) == [*ids[1:4], good, ids[0]]
        with reading(dovecot, user) as (client, uids):
            assert uids[-1] in client.search("UNSEEN")
        assert undo(site, dovecot) == {}


def test_a_borrowed_message_id_or_header_moves_no_other_message(site, dovecot):
    user = new_user()
    good = deliver(site, dovecot, message("ham", 900), user)
    forged = f"X-Bayesmilter: ham; probability=0; id={good}\r\n"
    message_ids = ["<ham.900@example.com>", "@", '" OR all "']
    bad = [deliver(site, dovecot, phish(1, each, forged), user) for each in message_ids]
    site.filter.learn(phish(0), "spam")
    assert move(site, dovecot) == dict.fromkeys(bad, "moved")
    assert ids_in(dovecot, user) == [good]


@pytest.mark.parametrize("recipient", ["*@example.org", "user?@example.org", "-A", "../x@y.org"])
def test_a_recipient_that_is_no_plain_name_reaches_no_mailbox(site, recipient):
    site.scan(phish(1), recipient)
    site.filter.learn(phish(0), "spam")
    always_fails = Mailboxes(site.settings, ["false"])
    (result,) = Mover(site.filter, always_fails).move(site.listing().differences)
    assert result.outcome == "no-mailbox"


def test_a_copy_that_the_user_took_back_is_never_moved_again(site, dovecot):
    user = new_user()
    entry = deliver(site, dovecot, phish(1), user)
    site.filter.learn(phish(0), "spam")
    move(site, dovecot)
    with reading(dovecot, user, "Junk") as (client, uids):
        client.move(uids, "INBOX")
    assert move(site, dovecot) == {}
    assert undo(site, dovecot) == {entry: "not-there"}
    assert move(site, dovecot) == undo(site, dovecot) == {}
    assert ids_in(dovecot, user) == [entry]


def test_good_mail_leaves_junk_and_stays_out_once_it_is_read(site, dovecot):
    user, lesson = new_user(), site.filter.learn(phish(0), "spam").lesson_id
    read, unread = (deliver(site, dovecot, phish(number), user) for number in (1, 2))
    site.filter.undo(lesson)
    assert move(site, dovecot) == {read: "moved", unread: "moved"}
    with reading(dovecot, user) as (client, uids):
        client.add_flags(uids[0], ["\\Seen"])
    assert undo(site, dovecot) == {read: "touched", unread: "moved"}
    assert (ids_in(dovecot, user), ids_in(dovecot, user, "Junk")) == ([read], [unread])


def test_a_move_follows_a_verdict_that_changes_back(site, dovecot):
    user = new_user()
    entry = deliver(site, dovecot, phish(1), user)
    lesson = site.filter.learn(phish(0), "spam").lesson_id
    move(site, dovecot)
    site.filter.undo(lesson)
    assert move(site, dovecot) == {entry: "moved"}
    assert ids_in(dovecot, user) == [entry]
    undo(site, dovecot)
    assert ids_in(dovecot, user, "Junk") == [entry]
    assert [x.was for x in site.listing().differences] == ["spam"]


def test_undo_takes_one_run_at_a_time_or_all_since_a_time(site, dovecot):
    user, ids = new_user(), []
    for number in (1, 2, 3):
        ids.append(deliver(site, dovecot, phish(number), user))
    site.filter.learn(phish(0), "spam")
    for difference in sorted(site.listing().differences, key=lambda x: ids.index(x.id)):
        list(mover(site, dovecot).move([difference]))
    assert list(undo(site, dovecot)) == ids[2:]
    assert set(undo(site, dovecot, since=0)) == set(ids[:2])


UNDER_INBOX = """
namespace inbox {
  prefix = INBOX.
  separator = .
  mailbox Junk {
    auto = no
    special_use =
  }
  %s
}
"""


@pytest.mark.parametrize(
    ("mailbox", "junk"),
    [
        ("mailbox Quarantäne {\n auto = create\n special_use = \\Junk\n }\n", "INBOX.Quarantäne"),
        ("mailbox Спам {\n auto = create\n }\n", "INBOX.Спам"),
        ("", "INBOX.Junk"),
    ],
    ids=["flagged", "named", "missing"],
)
@pytest.mark.slow
def test_junk_is_found_or_made(site, mailbox, junk):
    with Dovecot(UNDER_INBOX % mailbox) as dovecot:
        user = new_user()
        entry = deliver(site, dovecot, phish(1), user)
        site.filter.learn(phish(0), "spam")
        move(site, dovecot)
        assert ids_in(dovecot, user, junk) == [entry]


@pytest.mark.slow
def test_a_login_without_a_domain_is_found_and_a_stranger_is_not(site):
    site.configure(feedback={"login_domain": "example.org"})
    server = Dovecot()
    users = server.folder / "users"
    users.write_text(f"ann::65534:65534::{server.folder}/home/ann\n")
    only_ann = f"driver = passwd-file\n  args = {users}"
    text = server.config.read_text()
    server.config.write_text(re.sub(r"driver = static\n  args = uid=.*", only_ann, text))
    with server as dovecot:
        ours = deliver(site, dovecot, phish(1), "ann@example.org", login="ann")
        other = verdict_of(site.scan(phish(2), "ann@example.com")).id
        site.filter.learn(phish(0), "spam")
        assert move(site, dovecot) == {ours: "moved", other: "no-mailbox"}


def test_a_move_that_fails_leaves_no_record_and_holds_up_nobody_else(site, dovecot):
    stuck, other = new_user(), new_user()
    ids = [deliver(site, dovecot, phish(1), user) for user in (other, stuck)]
    with reading(dovecot, stuck, "Junk"):
        folders = list((dovecot.folder / "home" / stuck / "Maildir/.Junk").glob("???"))
    site.filter.learn(phish(0), "spam")
    for folder in folders:
        folder.chmod(0o500)
    assert move(site, dovecot) == {ids[0]: "moved", ids[1]: "failed"}
    for folder in folders:
        folder.chmod(0o700)
    assert move(site, dovecot) == {ids[1]: "moved"}
