"""What the console and rescues ask of `tend`, with a real Dovecot."""

import os
import pwd
import re
import subprocess
import sys
import time
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from bayesmilter.mail.envelope import Envelope
from bayesmilter.recheck.mailboxes import Mailboxes
from bayesmilter.records.journal import time_of_id
from bayesmilter.records.tending import Errand
from bayesmilter.store.journal import orders
from bayesmilter.tending import tender
from bayesmilter.tending.tender import Tender
from tests.support import command
from tests.support.campaign import phish
from tests.support.command import refusal, run
from tests.support.dovecot import Dovecot
from tests.support.filing import command_of, deliver, ids_in, new_user, reading
from tests.support.mail import message, newsletter

# The tests' Python may lie in root's home, where another user can import nothing.
ALL_IMPORTED_FIRST = """
import importlib, pkgutil, bayesmilter.cli.main
for module in pkgutil.walk_packages(bayesmilter.__path__, "bayesmilter."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)
bayesmilter.cli.main.main()
"""


class Killed(BaseException):
    pass


def clean_up(site):
    site.filter.learn(phish(0), "spam")
    copies = [(x.id, x.user) for x in site.listing().going("junk")]
    return site.filter.tending.order(copies, "spam", Errand.CLEAN)


def outcomes(site, run_id):
    found = site.filter.tending.orders_of(run_id, None, 0, 99)
    return {order.id: (order.outcome, order.detail) for order, _ in found}


def test_opened_copies_move_when_asked_and_reported_ones_never(site_with, dovecot, database_url):
    site, user = site_with(dovecot, database_url), new_user()
    unread, answered, reported = ids = [deliver(site, dovecot, phish(n), user) for n in (1, 2, 3)]
    with reading(dovecot, user) as (client, uids):
        client.add_flags(uids[1], ["\\Seen", "\\Answered"])
    run_id, tending = clean_up(site), site.filter.tending
    site.filter.learn_scanned(reported, "ham", user)
    Tender(site.filter).move_mail()
    assert outcomes(site, run_id) == {
        unread: ("moved", "Junk"),
        answered: ("touched", "answered"),
        reported: ("touched", "reported"),
    }
    assert tending.run(run_id).opened == 1
    tending.order_opened(run_id)
    Tender(site.filter).move_mail()
    assert ids_in(dovecot, user, "Junk") == [unread, answered]
    tending.undo(run_id)
    Tender(site.filter).move_mail()
    assert (sorted(ids_in(dovecot, user)), tending.run(run_id).put_back) == (sorted(ids), 2)
    assert site.filter.journal.undoable_moves(0) == []


def test_an_undo_cancels_what_still_waits(site, dovecot):
    entry = deliver(site, dovecot, phish(1), user := new_user())
    site.filter.tending.undo(run_id := clean_up(site))
    Tender(site.filter).move_mail()
    assert (ids_in(dovecot, user), outcomes(site, run_id)) == ([entry], {entry: ("cancelled", "")})


@pytest.mark.parametrize("has_moved", [False, True])
def test_a_kill_beside_a_move_loses_and_repeats_nothing(site, dovecot, monkeypatch, has_moved):
    def killed_once():
        def move(*arguments, real=Mailboxes.move):
            if has_moved:
                real(*arguments)
            patch.setattr(Mailboxes, "copies", die)  # nothing is tidied up
            die()

        def die(*arguments):
            raise Killed

        with monkeypatch.context() as patch, pytest.raises(Killed):
            patch.setattr(Mailboxes, "move", move)
            Tender(site.filter).move_mail()
        Tender(site.filter).move_mail()
        return outcomes(site, run_id), ids_in(dovecot, user), ids_in(dovecot, user, "Junk")

    entry = deliver(site, dovecot, phish(1), user := new_user())
    run_id = clean_up(site)
    assert killed_once() == ({entry: ("moved", "Junk")}, [], [entry])
    site.filter.tending.undo(run_id)
    assert killed_once() == ({entry: ("moved", "INBOX")}, [entry], [])


def test_a_stored_move_cannot_name_another_folder(site, dovecot):
    entry = deliver(site, dovecot, phish(1), user := new_user())
    run_id = clean_up(site)
    Tender(site.filter).move_mail()
    (move,) = site.filter.journal.undoable_moves(0)
    assert move.time == time_of_id(run_id)
    site.filter.journal.save_moves([replace(move, source="Trash")])
    site.filter.tending.undo(run_id)
    odd = site.filter.tending.order([("", user), ("* OR ALL", user)], "spam", Errand.CLEAN_OPENED)
    Tender(site.filter).move_mail()
    assert ids_in(dovecot, user) == [entry]
    assert set(outcomes(site, odd).values()) == {("not-there", "")}


def test_a_failed_move_is_a_warning_until_it_is_retried(site, dovecot, monkeypatch):
    def warnings():
        return [x.code for x in site.filter.figures.warnings() if x.code.startswith("tend")]

    entry = deliver(site, dovecot, phish(1), user := new_user())
    clean_up(site)
    site.configure(**site.sections | {"tend": {"doveadm": "false"}})
    assert len(Tender(site.filter).run_once(only_due=True)) == 1
    assert warnings() == ["tend-failing"]
    site.configure(**site.sections)
    monkeypatch.setattr(orders, "_RETRY_SECONDS", 0)
    Tender(site.filter).move_mail()
    assert (ids_in(dovecot, user, "Junk"), warnings()) == ([entry], [])


@pytest.mark.slow
def test_on_a_shared_store_each_host_moves_its_own_mail(site_with, dovecot, postgres_url):
    with Dovecot() as second:
        one, two = site_with(dovecot, postgres_url), site_with(second, postgres_url)
        ann, bob = new_user(), new_user()
        ids = deliver(one, dovecot, phish(1), ann), deliver(two, second, phish(2), bob)
        run_id = clean_up(one)
        for site, host in ((one, "one"), (two, "two"), (one, "one")):
            assert Tender(site.filter, host).run_once(only_due=True) == []
        assert outcomes(one, run_id) == dict.fromkeys(ids, ("moved", "Junk"))
        assert [x.name for x in one.filter.tending.hosts() if x.is_running] == ["one", "two"]


def test_with_10000_users_a_minute_with_nothing_to_do_starts_no_doveadm(site, dovecot, monkeypatch):
    users = [f"idle{number}@example.org" for number in range(10_000)]
    (daemon := site.filter.from_memory()).refresh()
    daemon.check(Envelope("lmtp", recipients=tuple(users)), newsletter(1))
    daemon.flush_journal()
    entry = deliver(site, dovecot, phish(1), user := new_user())
    site.filter.tending.order([(entry, user), (entry, users[0])], "spam", Errand.CLEAN)
    Tender(site.filter).run_once(only_due=True)
    started = []
    monkeypatch.setattr(subprocess, "Popen", lambda words, **options: started.append(words))
    idle = Tender(site.filter)
    assert [idle.run_once(only_due=True), *(idle.move_mail() for _ in range(30))] == [[]] * 31
    assert started == []


def test_each_daily_job_is_done_once_after_its_hour(site_with, dovecot, monkeypatch):
    site, done = site_with(dovecot), []
    for job in ("_back_up", "_learn", "_send_digests"):
        monkeypatch.setattr(Tender, job, lambda self, job=job: done.append(job))

    def at(day, hour):
        done.clear()
        with monkeypatch.context() as patch:
            patch.setattr(tender.time, "time", datetime(2031, 3, day, hour, 1).timestamp)
            Tender(site.filter).run_once(only_due=True)
        return done

    assert at(1, 15) == at(2, 2) == []
    assert at(2, 3) == ["_back_up", "_learn"]
    assert at(2, 6) == []
    assert at(2, 7) == ["_send_digests"]
    assert at(2, 23) == []
    assert len(at(9, 12)) == 3  # after a week of being down
    assert len(at(3, 12)) == 3  # the clock was set back


def test_a_tend_that_has_stopped_is_a_warning_until_it_is_retired(site, monkeypatch):
    def codes():
        return [x.code for x in site.filter.figures.warnings()]

    site.configure(**site.sections | {"digest": {}})
    Tender(site.filter, "imap1").run_once(only_due=True)
    assert "tend-stopped" not in codes()
    monkeypatch.setattr(time, "time", lambda now=time.time(): now + 700)  # noqa: B008
    assert "tend-stopped" in codes()
    assert "has not run" in refusal(
        run("tend", "--retire", "", "--database", site.url, check=False)
    )
    run("tend", "--retire", "imap1", "--database", site.url)
    assert "tend-stopped" not in codes()


@pytest.mark.slow
def test_root_leaves_only_the_daemons_files_and_a_failed_backup_is_a_warning(
    site_with, monkeypatch
):
    monkeypatch.setattr(command, "COMMAND", [sys.executable, "-c", ALL_IMPORTED_FIRST])
    nobody, server, user = pwd.getpwnam("nobody"), Dovecot(), new_user()
    users = server.folder / "users"  # The night's learning needs a list of them.
    users.write_text(f"{user}::{nobody.pw_uid}:{nobody.pw_gid}::{server.folder}/home/{user}\n")
    listed = f"driver = passwd-file\n  args = {users}"
    server.config.write_text(
        re.sub(r"driver = static\n  args = uid=.*", listed, server.config.read_text())
    )
    with TemporaryDirectory() as name, server as dovecot:
        site = site_with(dovecot, f"sqlite:///{name}/store.db")
        entry = deliver(site, dovecot, phish(1), user)
        with dovecot.login(user) as client:
            client.append("INBOX", message("ham", 900, subject="Kept"), ["\\Seen", "\\Flagged"])
        clean_up(site)
        site.database.close()
        for path in (folder := Path(name), *folder.iterdir()):
            os.chown(path, nobody.pw_uid, nobody.pw_gid)
        doveadm = " ".join(command_of(dovecot))
        env = {"BAYESMILTER_DATABASE": site.url, "BAYESMILTER_TEND_DOVEADM": doveadm}
        assert run("tend", "--once", env=env).stderr == ""
        assert ids_in(dovecot, user, "Junk") == [entry]
        (backup,) = folder.glob("backups/*")
        assert {path.owner() for path in folder.rglob("*")} == {"nobody"}

        backup.parent.chmod(0o500)
        assert "the backup failed" in refusal(run("tend", "--once", env=env, check=False))
        monkeypatch.undo()
        assert "Kept" in run("lessons", "list", env=env).stdout
        assert "Warning (tend-failing): The backup failed" in run("stats", env=env).stdout
        restored = run("db", "import", backup, "--database", f"sqlite:///{name}/new.db")
        assert "Imported 61 spam" in restored.stdout
