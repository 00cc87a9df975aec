"""A store that people used under release 1.1.0 opens whole, and so does its export.

It holds training, the admin's corrections, reports that stayed personal, users who disagree, a
muted and a trusted reporter, forgets, rules, correspondents, automatic lessons, held and accepted
reports, a journal and a recorded move. answers.json has what that release answered to each
command. The folder is never remade.
"""

import json
import shlex
import subprocess
import time

import pytest
from click.testing import CliRunner

from bayesmilter.cli.main import bayesmilter
from tests.release.test_fixtures import holds
from tests.support.command import json_lines
from tests.support.dovecot import Dovecot
from tests.support.releases import FIXTURES, fill_from

USED = FIXTURES / "1.1.0-used"
ANSWERS = json.loads((USED / "answers.json").read_text())
for _lesson in ANSWERS["lessons list --limit 200"]:
    if _lesson["user"]:  # Release 1.1.0 did not call a forget a correction if the command made it.
        _lesson["is_correction"] = True
MADE_AT = 1798549136
MOVED_COPY = "1798549000.moved.imap.example.org"  # a Maildir's file name is Dovecot's guid


@pytest.fixture(autouse=True)
def on_the_day_it_was_made(monkeypatch):
    """Correspondents, the journal and `stats` all go by the date."""
    clock, since = time.time, time.time() - MADE_AT
    monkeypatch.setattr(time, "time", lambda: clock() - since)
    monkeypatch.chdir(USED)


@pytest.fixture(params=["store", "export"])
def opened(request, database_url):
    if request.param == "store":
        return fill_from(USED, database_url)
    run(database_url, "db import export.jsonl")
    return database_url


def run(url, command):
    words = ["--config", "settings.yaml", "--database", url, *shlex.split(command)]
    done = CliRunner().invoke(bayesmilter, words, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done


def ask(url, command):
    return json_lines(run(url, f"{command} --json"))


def assert_answers_as_released(url):
    run(url, "db verify")
    for command, expected in ANSWERS.items():
        found = ask(url, command)
        assert len(found) == len(expected), command
        for found_row, expected_row in zip(found, expected, strict=True):
            assert holds(found_row, expected_row), f"{command}\n{found_row}\n{expected_row}"


def test_it_answers_as_it_did_and_can_be_used_further(opened):
    assert_answers_as_released(opened)

    def muted_report_counts():
        lessons = ask(opened, "lessons list --user dan@example.org --label spam")
        return [lesson["is_counted"] for lesson in lessons]

    assert muted_report_counts() == [False]
    run(opened, "reporters reset dan@example.org")
    assert muted_report_counts() == [True]
    (held,) = ask(opened, "feedback held --reason untrusted")
    assert "learned: note 12" in run(opened, f"feedback accept {held['id']}").stdout
    assert ask(opened, "rules add block @new.example")[0]["id"] == 6
    run(opened, "db verify")


@pytest.mark.slow
def test_what_it_exports_today_answers_the_same(sqlite_url, tmp_path):
    run(fill_from(USED, sqlite_url), f"db export {tmp_path}/export.jsonl")
    run(f"{sqlite_url}2", f"db import {tmp_path}/export.jsonl")
    assert_answers_as_released(f"{sqlite_url}2")


@pytest.mark.slow
def test_its_recorded_move_can_be_undone(opened):
    user = "eve@example.org"
    with Dovecot() as dovecot:
        assert dovecot.messages(user, "Junk") == []
        junk = dovecot.folder / "home" / user / "Maildir/.Junk/new"
        subprocess.run(["install", "-m644", "moved.eml", junk / MOVED_COPY], check=True)
        doveadm = f"{dovecot.program('doveadm')} -c {dovecot.config}"
        run(opened, f"recheck --undo --doveadm '{doveadm}'")
        assert dovecot.messages(user) == [(USED / "moved.eml").read_bytes()]
