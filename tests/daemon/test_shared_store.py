import subprocess

from bayesmilter.config.settings import Settings
from bayesmilter.filter import Filter
from bayesmilter.learning import integrity
from bayesmilter.store.db.database import Database
from bayesmilter.store.journal.figures import tally_sums
from tests.support.command import COMMAND, environment, run
from tests.support.daemon import train
from tests.support.mail import message, verdict_of, write_folder
from tests.support.needs import eventually, free_port
from tests.support.postgres import Postgres
from tests.support.smtp_client import SmtpClient
from tests.support.spamd_client import ask_spamd
from tests.support.store import learned

SPAM = message("spam", 5000)


def start_training(url, label, folder):
    command = [*COMMAND, "train", f"--{label}", folder, "--database", url]
    return subprocess.Popen(command, env=environment(), stdout=subprocess.DEVNULL)


def test_three_daemons_follow_two_learners_on_one_postgres(serve, postgres_url, tmp_path):
    ports = [free_port() for _ in range(3)]
    daemons = [serve(database=postgres_url, spamd={"listen": port}) for port in ports]
    learners = [
        start_training(postgres_url, label, write_folder(tmp_path / label, label, 800))
        for label in ("spam", "ham")
    ]
    scanned = 0

    def report(port):
        nonlocal scanned
        scanned += 1
        return ask_spamd(port, b"REPORT", SPAM)[1].decode().splitlines()[3:]

    eventually(lambda: all(map(report, ports)) and None not in [x.poll() for x in learners], 120)
    assert [learner.returncode for learner in learners] == [0, 0]
    with Database(postgres_url) as database:
        assert learned(database) == (800, 800)
        assert integrity.verify(database).agrees
        clues = Filter(Settings(), database).explain(SPAM).clues
        stored = [[str(x.spam), str(x.ham)] for x in clues]
        for port in ports:
            eventually(lambda port=port: [line.split()[1:3] for line in report(port)] == stored)
        eventually(lambda: tally_sums(database)["verdict"].total() == scanned)
    assert not any("ERROR" in daemon.log() for daemon in daemons)


def test_it_starts_without_its_database_and_recovers(serve, hop):
    with Postgres() as postgres:
        url = train(postgres.new_database())
        postgres.stop()
        client = SmtpClient(serve(hop, database=url).port)

        def delivered():
            assert client.send(SPAM) == 250
            return hop.deliveries[-1].data

        assert b"reason=store-unavailable" in delivered()
        postgres.start()
        eventually(lambda: verdict_of(delivered()).label == "spam")
        postgres.pause()
        assert verdict_of(delivered()).label == "spam"
        postgres.resume()
        with Database(url) as database:
            eventually(lambda: tally_sums(database)["verdict"].total() == len(hop.deliveries))


def test_a_killed_train_can_be_run_again(sqlite_url, tmp_path):
    folder = write_folder(tmp_path / "spam", "spam", 3000)
    with Database(sqlite_url) as database:
        database.prepare()
        training = start_training(sqlite_url, "spam", folder)
        eventually(lambda: learned(database)[0])
        training.kill()
        assert training.wait() != 0
        assert integrity.verify(database).agrees
        run("train", "--spam", folder, "--database", sqlite_url)
        assert learned(database) == (3000, 0)
        assert integrity.verify(database).agrees
