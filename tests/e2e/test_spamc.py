"""Debian's spamc, against us and against a real spamd."""

import re
import subprocess
import zlib

import pytest

from bayesmilter.judging.reading import GTUBE
from bayesmilter.store.db.database import Database
from tests.support import needs
from tests.support.daemon import Daemon, trained_database
from tests.support.mail import message, without_our_headers
from tests.support.spamd_client import ask_spamd
from tests.support.store import corrections

pytestmark = pytest.mark.slow

HAM = b"Date: Mon, 5 Jan 2026 10:00:00 +0000\n" + message("ham", 100).replace(b"\r", b"")
SPAM = HAM + GTUBE + b"\n"


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("spamd"), needs.free_port()
    with Daemon(folder, {"database": trained_database(folder), "spamd": {"listen": port}}):
        yield port


@pytest.fixture(scope="module")
def theirs():
    needs.root()
    port = needs.free_port()
    options = ["--local", "--nouser-config", "-u", "nobody", "-m", "1", "-s", "null"]
    settings = ["--cf=use_bayes 0", "--cf=report_safe 0", "--cf=required_score 5.0"]
    with subprocess.Popen(
        [needs.program("spamd"), f"--listen=127.0.0.1:{port}", *options, *settings]
    ) as spamd:
        try:
            needs.eventually(lambda: needs.listening(port), 90)
            yield port
        finally:
            spamd.terminate()


def spamc(port, flags, raw):
    command = [needs.program("spamc"), "-d", "127.0.0.1", "-p", str(port), "-x", *flags.split()]
    return subprocess.run(command, input=raw, capture_output=True)


@pytest.mark.parametrize("raw", [HAM, SPAM], ids=["ham", "spam"])
@pytest.mark.parametrize(
    ("flags", "shape"),
    [
        ("-c", rb"-?\d+\.\d/5\.0\n"),
        ("-c -u someone", rb"-?\d+\.\d/5\.0\n"),
        ("-y", rb"[A-Z0-9_,]+"),
        ("-R", rb"-?\d+\.\d/5\.0\n.+"),
        ("-r", rb"(?:\D.+)?"),
        ("-K", rb"SPAMD/1\.5 0\n"),
        ("", rb".*X-Spam-Status: (Yes|No), score=-?\d+\.\d required=5\.0.*"),
        ("-E --headers", rb".*X-Spam-Status: (Yes|No), score=-?\d+\.\d required=5\.0.*"),
        ("-L spam", rb".*"),
    ],
)
def test_output_and_exit_code_are_like_spamds(ours, theirs, flags, shape, raw):
    mine, real = (spamc(port, flags, raw) for port in (ours, theirs))
    assert mine.returncode == real.returncode
    assert bool(mine.stdout) == bool(real.stdout)
    found = [re.fullmatch(shape, done.stdout, re.DOTALL) for done in (mine, real)]
    assert all(found), (mine.stdout, real.stdout)
    assert found[0].groups() == found[1].groups()


@pytest.mark.parametrize("flags", ["", "--headers"])
@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_the_message_comes_back_whole(ours, flags, newline):
    raw = HAM.replace(b"\n", newline) + b"\xff" * 400_000
    returned = spamc(ours, flags, b"X-Spam-Flag: YES" + newline + raw).stdout
    assert without_our_headers(returned) == raw


def test_the_report_lists_the_deciding_tokens(ours):
    lines = spamc(ours, "-R", message("spam", 100)).stdout.decode().splitlines()
    assert len([line for line in lines if re.match(r"0\.\d+ +\d+ +\d+  \S", line)]) == 15


def test_a_compressed_request(ours):
    """Debian's spamc is built without zlib."""
    head, body = ask_spamd(ours, b"PROCESS", zlib.compress(SPAM), b"Compress: zlib\r\n")
    assert b"Spam: True" in head
    assert without_our_headers(body) == SPAM


def test_tell_is_attributed(serve, sqlite_url):
    port, raw = needs.free_port(), message("spam", 100, subject="told")
    serve(spamd={"listen": port, "allow_tell": True})
    said = [spamc(port, f"-u someone -L {x}", raw).stdout for x in ("spam", "spam", "forget")]
    assert [b"successfully" in line for line in said] == [True, False, True]
    with Database(sqlite_url) as database:
        assert corrections(database) == [("someone", "spam", "told"), ("someone", None, "told")]
