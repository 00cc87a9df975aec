import math
import os
import pty
import subprocess
from contextlib import suppress

import pytest

from bayesmilter import __version__
from bayesmilter.judging.reading import GTUBE
from tests.support.command import COMMAND, environment, json_lines, refusal, run
from tests.support.mail import message, write_folder


def test_train_classify_and_forget(database_url, tmp_path):
    def call(*arguments):
        return run(*arguments, "--database", database_url)

    spam, ham = (write_folder(tmp_path / label, label) for label in ("spam", "ham"))
    (spam / "cmds").write_text("mv a b")
    summary = call("train", "--spam", spam, "--ham", ham).stdout
    assert "120 learned, 0 moved, 0 already known, 1 skipped" in summary
    assert "1 skipped: an index or system file" in summary
    assert "0 learned, 0 moved, 60 already known" in call("train", "--ham", ham).stdout
    unseen = [write_folder(tmp_path / f"new-{label}", label, 9, 100) for label in ("spam", "ham")]
    lines = json_lines(call("classify", "--json", *unseen))
    assert [line["verdict"] for line in lines] == ["spam"] * 9 + ["ham"] * 9
    assert lines[0]["source"] == str(unseen[0] / "00100.eml")
    assert "60 forgotten" in call("forget", spam).stdout
    assert json_lines(call("stats", "--json"))[0]["learned"] == {"spam": 0, "ham": 60}
    assert call("db", "verify").stdout.startswith("OK")


def test_mail_is_unsure_until_trained_but_gtube_is_always_spam(bayesmilter):
    (line,) = json_lines(bayesmilter("classify", "--json", stdin=b"plain text, not even mail"))
    assert (line["verdict"], line["reason"]) == ("unsure", "untrained")
    assert bayesmilter("classify", stdin=message("ham") + GTUBE).stdout.startswith("spam")


def test_the_formula_applied_to_the_explanation_gives_the_score(trained):
    raw = message("spam", 99, body="winner meeting prize agenda the casino lunch unheard")
    (answer,) = json_lines(trained("explain", "--json", "-", stdin=raw))
    votes = [clue["probability"] for clue in answer["clues"]]
    assert len(votes) == 15
    odds = math.prod(votes) / math.prod(1 - vote for vote in votes)
    assert answer["log_odds"] == pytest.approx(math.log(odds))
    assert answer["probability"] == pytest.approx(odds / (1 + odds))
    assert answer["clues"][0]["token"] in trained("explain", stdin=raw).stdout


def test_tokens_needs_no_store(bayesmilter, tmp_path):
    assert "cheap pills" in bayesmilter("tokens", "-", stdin=b"Cheap pills").stdout.splitlines()
    assert list(tmp_path.iterdir()) == []


def test_token_shows_counts_and_probabilities(trained):
    known, unseen = json_lines(trained("token", "--json", "Casino", "unheard"))
    assert (known["token"], known["ham"]) == ("casino", 0)
    assert known["probability"] == pytest.approx(
        known["in_spam"] / (known["in_spam"] + known["in_ham"])
    )
    assert unseen["probability"] == pytest.approx(0.4)


def test_a_junk_folder_inside_the_ham_is_not_ham(bayesmilter, tmp_path):
    write_folder(tmp_path / "Maildir/cur", "ham", 12)
    junk = write_folder(tmp_path / "Maildir/.Junk/cur", "spam", 11).parent
    done = bayesmilter("train", "--json", "--spam", junk, "--ham", junk.parent)
    assert json_lines(done)[0]["store"] == {"spam": 11, "ham": 12}


def test_long_work_shows_progress_on_a_terminal(sqlite_url, tmp_path):
    ours, theirs = pty.openpty()
    command = [*COMMAND, "train", "--database", sqlite_url, "--ham", write_folder(tmp_path, "ham")]
    with subprocess.Popen(command, stderr=theirs, env=environment({"TERM": "xterm"})):
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while piece := os.read(ours, 4096):
                shown += piece
    assert b"Learning" in shown


def test_export_and_import(trained, tmp_path):
    trained("db", "export", tmp_path / "backup")
    copy = ("--database", f"sqlite:///{tmp_path}/copy.db")
    assert "60 spam and 60 ham" in trained("db", "import", tmp_path / "backup", *copy).stdout
    assert "0 lessons changed weight" in trained("db", "rebuild", *copy).stdout
    assert "schema" in trained("db", "upgrade", *copy).stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train --spam nowhere", "nowhere: No such file"),
        ("train --spam mail.msg", "Outlook .msg"),
        ("classify mail.pst", "Outlook .pst"),
        ("train --ham empty", "found no mail"),
        ("db import mail.msg", "not a bayesmilter export"),
        ("config check --config typo.yaml", "unknown key smpt"),
        ("stats --config nowhere.yaml", "nowhere.yaml: No such file"),
        ("stats --database mysql://x", "expected sqlite"),
        ("stats --since yesterweek", "expected an age"),
        ("explain --id 123", "no message with id 123"),
    ],
)
def test_bad_input_gets_one_line(bayesmilter, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    (tmp_path / "mail.msg").write_bytes(b"\xd0\xcf\x11\xe0")
    (tmp_path / "mail.pst").write_bytes(b"!BDN")
    (tmp_path / "typo.yaml").write_text("smpt: {}")
    assert cause in refusal(bayesmilter(*arguments.split(), check=False))


def test_secrets_appear_in_no_output(postgres_url):
    url = postgres_url.replace("s3cret-of-the-store", "wrong-s3cret")
    env = {"BAYESMILTER_DATABASE": url, "BAYESMILTER_ADMIN_TOKEN": "s3cret-token"}
    assert "password authentication failed" in refusal(run("stats", env=env, check=False))
    for arguments in ("stats", "config show", "config show --json", "doctor", "db upgrade"):
        done = run(*arguments.split(), env=env, check=False)
        assert "127.0.0.1" in done.stdout + done.stderr
        assert "s3cret" not in done.stdout + done.stderr


def test_version():
    assert run("--version").stdout == f"bayesmilter {__version__}\n"


def test_help_imports_nothing_heavy():
    imported = run("--help", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "click" in imported
    assert not any(name in imported for name in ("numpy", "sqlalchemy", "pydantic"))
