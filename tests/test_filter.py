import re
import subprocess
import sys
from pathlib import Path

import pytest

import bayesmilter
from bayesmilter.errors import ConfigError, InputError
from tests.support.command import environment
from tests.support.mail import message, write_folder

MANUAL = Path(__file__).parents[1] / "docs" / "python.md"


def python(code, folder):
    command = [sys.executable, "-c", code]
    done = subprocess.run(command, cwd=folder, env=environment(), capture_output=True, text=True)
    assert done.stderr == ""
    return done.stdout.splitlines()


def test_the_manuals_example_runs(tmp_path):
    for label in ("spam", "ham"):
        write_folder(tmp_path / label, label)
    (tmp_path / "message.eml").write_bytes(message("spam", 900))
    (example,) = re.findall(r"(?s)```python\n(.*?)```", MANUAL.read_text())
    first, *clues, second, learned = python(example, tmp_path)
    assert (first, len(clues), second, learned) == ("spam", 15, "ham", "60")


def test_importing_the_package_loads_no_heavy_library(tmp_path):
    code = "import sys, bayesmilter.cli.main; print({'numpy', 'sqlalchemy'} & set(sys.modules))"
    assert python(code, tmp_path) == ["set()"]


def test_it_opens_by_a_settings_file(tmp_path, sqlite_url):
    (config := tmp_path / "a.yaml").write_text(
        f"database: {sqlite_url}\nscoring: {{min_lessons: 0}}"
    )
    with bayesmilter.open(config=config) as spam_filter:
        verdict = spam_filter.classify(message("spam"))
    assert (verdict.label, type(verdict.log_odds)) == ("ham", float)
    for wrong in ({"config": tmp_path / "missing.yaml"}, {"config": 5}, {"database": 5}):
        with pytest.raises(ConfigError):
            bayesmilter.open(**wrong)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda x: x.classify("text, not bytes"),
        lambda x: x.learn(message("spam"), "junk"),
        lambda x: x.learn(b" ", "spam"),
        lambda x: x.train([(None, message("spam"))]),
        lambda x: x.undo(),
        lambda x: x.undo(until="7d"),
        lambda x: x.undo(until=float("nan")),
        lambda x: x.undo(user=""),
        lambda x: x.undo(user="Name <>"),
        lambda x: x.undo(user="\xa0"),
        lambda x: x.undo(user="\u200e"),
        lambda x: x.learn(message("spam"), "spam", "@example.org"),
        lambda x: x.set_standing("Name <>", "muted"),
        lambda x: x.users.erase(["Name <>"]),
        lambda x: x.undo(reporter=" "),
        lambda x: x.undo(before_id=9),
        lambda x: x.undo(True),
        lambda x: x.undo(colour="red"),
        lambda x: x.undo(label="junk"),
        lambda x: x.undo(1, dry_run=None),
        lambda x: x.lessons("ten"),
        lambda x: x.learn(message("spam"), None),
        lambda x: x.learn(message("spam"), "spam", 7),
        lambda x: x.learn_scanned(7, "spam"),
        lambda x: x.forget(message("spam"), ""),
        lambda x: x.forget_all(message("spam")),
        lambda x: x.train([message("spam")]),
        lambda x: x.train(None),
        lambda x: x.token(7),
        lambda x: x.stats(since="7d"),
        lambda x: x.stats(user=7),
        lambda x: x.set_standing(None, "muted"),
        lambda x: x.set_standing("dirk", "banned"),
    ],
)
def test_bad_input_gets_a_clear_error(sqlite_url, misuse):
    with bayesmilter.open(sqlite_url) as spam_filter, pytest.raises(InputError):
        misuse(spam_filter)


@pytest.mark.parametrize("count", [10, 11])
def test_training_passes_over_an_empty_file(sqlite_url, count):
    with bayesmilter.open(sqlite_url) as spam_filter:
        spam_filter.train(("spam", message("spam", n) if n else b"\n") for n in range(count))
        assert spam_filter.learned() == {"spam": count - 1, "ham": 0}
