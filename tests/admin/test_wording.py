"""What the commands and the console say."""

import re
import shlex

import click

from bayesmilter.cli.main import bayesmilter
from bayesmilter.config.settings import Settings
from bayesmilter.filter import Filter
from tests.support.command import run
from tests.support.corpora import CHECKOUT
from tests.support.mail import message


def test_every_command_in_a_warning_or_a_page_is_whole():
    files = [
        *CHECKOUT.glob("bayesmilter/reporting/*.py"),
        *CHECKOUT.glob("bayesmilter/admin/**/*.*"),
    ]
    source = "".join(x.read_text() for x in files if x.suffix in (".py", ".js"))
    joined = re.sub(r'"\n *f?"', "", source)
    commands = re.findall(r"`bayesmilter ([^`]+?)\\?`", joined)
    assert len(commands) > 10
    for text in (re.sub(r"\$?{.*?}", "1", each) for each in commands):
        assert not re.search(r"\b[A-Z]{2,}\b", text), text
        command, words = bayesmilter, shlex.split(text)
        while isinstance(command, click.Group):
            command = command.get_command(None, words.pop(0))
        command.make_parser(click.Context(command)).parse_args(words)


def test_the_reason_comes_first_and_names_words(trained, sqlite_url):
    raw = message("spam", 100)
    first, _, third, *_ = run("explain", "--database", sqlite_url, stdin=raw).stdout.splitlines()
    assert third == f"Threshold: {Filter(Settings(), trained).threshold().explanation}"
    assert first.startswith("spam: Its words, links and headers are like those of spam, such as")
    assert all(word.encode() in raw for word in re.findall("“(.+?)”", first))


def test_stats_speak_of_mail(trained, sqlite_url):
    Filter(Settings(), trained).maintain()
    shown = run("stats", "--database", sqlite_url).stdout
    assert "Spam missed" in shown
    assert not re.search(r"(?i)weigh|token|upkeep", shown)


def test_help_opens_with_the_everyday_commands():
    headings = re.findall(r"(?m)^(\w.*):\n +(\S+)", run("--help").stdout)
    assert headings[1] == ("Every day", "stats")
