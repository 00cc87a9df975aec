"""What each release stored opens whole. A release's folder in fixtures/ is never remade."""

import json
import os

import pytest
from click.testing import CliRunner

from bayesmilter.cli.main import bayesmilter
from tests.support.command import json_lines
from tests.support.mail import message
from tests.support.releases import FIXTURES, fill_from

RELEASES = sorted(FIXTURES.glob("*[0-9]"))  # test_used_store.py has the others


def holds(found, expected):
    """Later versions may add fields."""
    if isinstance(expected, dict):
        return all(key in found and holds(found[key], value) for key, value in expected.items())
    if isinstance(expected, list):
        return len(found) == len(expected) and all(map(holds, found, expected))
    return found == (pytest.approx(expected) if isinstance(expected, float) else expected)


def run(*arguments):
    words = ["--config", os.devnull, *map(str, arguments)]
    done = CliRunner().invoke(bayesmilter, words, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done


def assert_whole(release, url, folder):
    def answer(*arguments):
        return json_lines(run("--database", url, *arguments, "--json"))

    def saved(raw):
        (folder / "message.eml").write_bytes(raw)
        return folder / "message.eml"

    run("--database", url, "db", "verify")
    for command, expected in json.loads((release / "answers.json").read_text()).items():
        assert holds(answer(*command.split()), expected), command
    for label in ("spam", "ham"):
        assert answer("classify", saved(message(label, 999)))[0]["verdict"] == label
    assert answer("lessons", "undo", "--route", "address")[0]["restored"] == 1
    assert answer("train", "--spam", saved(message("spam", 3)))[0]["known"] == 1
    run("--database", url, "db", "verify")


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_its_store_opens(release, database_url, tmp_path):
    assert_whole(release, fill_from(release, database_url), tmp_path)


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_its_export_imports(release, database_url, tmp_path):
    run("--database", database_url, "db", "import", release / "export.jsonl")
    assert_whole(release, database_url, tmp_path)
