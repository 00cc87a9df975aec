"""What admins and strangers do to a running daemon."""

import os
import resource
import shutil
import socket
import subprocess
import sys

import pytest

from bayesmilter.learning import integrity
from bayesmilter.store.db.database import Database
from tests.support.command import run
from tests.support.daemon import FEEDBACK, megabytes, train
from tests.support.mail import forward, message, verdict_of
from tests.support.needs import eventually
from tests.support.smtp_client import SmtpClient
from tests.support.store import corrections, held_reasons, labelled_mail, learned


def report(client, number):
    raw = forward(message("spam", number, subject=f"report {number}"))
    return client.send(raw, b"<spam@example.org>", xforward=b"ADDR=192.0.2.1")


def reports_in(path):
    with Database(f"sqlite:///{path}") as database:
        assert integrity.verify(database).agrees
        return [int(subject.split()[1]) for *_, subject in corrections(database)]


def test_reports_go_to_the_file_that_is_there_and_a_stop_leaves_it_whole(serve, hop, tmp_path):
    store, backup = tmp_path / "store.db", tmp_path / "backup.db"
    train(f"sqlite:///{backup}", labelled_mail(55))
    daemon = serve(hop, feedback=FEEDBACK)
    client = SmtpClient(daemon.port)
    assert report(client, 500) == 250
    for number, put_in_place in ((510, shutil.copy), (520, os.replace)):
        copy = shutil.copy(backup, tmp_path / "copy.db")
        eventually(lambda: not (tmp_path / "store.db-wal").exists())
        put_in_place(copy, store)
        eventually(lambda number=number: report(client, number) == 250)
        assert reports_in(store) == [number]
    store.rename(backup)
    assert report(client, 530) == 451
    backup.rename(store)
    with Database(f"sqlite:///{store}") as another_program:
        learned(another_program)
        eventually(lambda: report(client, 540) == 250)
        assert daemon.stop() == 0
        subprocess.run(["cp", store, backup], check=True)
    assert reports_in(backup) == [520, 540]


@pytest.mark.slow
def test_a_running_daemon_follows_a_restore(serve, hop, database_url, tmp_path):
    swapped = [
        (label, message("ham" if label == "spam" else "spam", n))
        for n, (label, _) in enumerate(labelled_mail())
    ]
    run(
        "db",
        "export",
        tmp_path / "backup",
        "--database",
        train(f"sqlite:///{tmp_path}/other.db", swapped),
    )
    client = SmtpClient(serve(hop, database=train(database_url), feedback=FEEDBACK).port)

    def verdict():
        assert client.send(message("spam", 900)) == 250
        return verdict_of(hop.deliveries[-1].data).label

    assert verdict() == "spam"
    run(
        "db", "restore", tmp_path / "backup", "--keep", tmp_path / "old", "--database", database_url
    )
    eventually(lambda: verdict() == "ham")
    assert report(client, 500) == 250


@pytest.mark.slow
def test_a_strangers_reports_do_not_fill_the_memory(serve, hop, sqlite_url):
    daemon = serve(hop, feedback=FEEDBACK)
    client, worker = SmtpClient(daemon.port), daemon.children()[0]
    sizes = []
    for number in range(40):
        raw = forward(message("spam", number) + (b"x" * 78 + b"\r\n") * 100_000)
        assert client.send(raw, b"<spam@example.org>") == 250
        sizes.append(megabytes(worker))
    assert max(sizes) < sizes[0] + 48
    with Database(sqlite_url) as database:
        assert set(held_reasons(database)) == {"untrusted"}


@pytest.mark.parametrize(("hard", "expected"), [(4000, "4000 1000"), (364, "364 100")])
def test_descriptors_are_raised_or_connections_lowered(hard, expected):
    program = f"""
import resource
from bayesmilter.config.settings import Settings
from bayesmilter.daemon.descriptors import fit_to_descriptors
resource.setrlimit(resource.RLIMIT_NOFILE, (100, {hard}))
fitted = fit_to_descriptors(Settings(limits={{"connections": 1000}}))
print(resource.getrlimit(resource.RLIMIT_NOFILE)[0], fitted.limits.connections)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.strip() == expected
    assert ("lowered" in done.stderr) == (hard == 364)


def test_running_out_of_descriptors_is_logged_and_passes(serve, hop):
    daemon = serve(hop)
    resource.prlimit(daemon.children()[0], resource.RLIMIT_NOFILE, (60, 60))
    crowd = [socket.create_connection(("127.0.0.1", daemon.port)) for _ in range(70)]
    eventually(lambda: "out of file descriptors" in daemon.log())
    for sock in crowd:
        sock.close()
    eventually(lambda: SmtpClient(daemon.port).send(message("ham")) == 250)
