import tracemalloc

import pytest

from bayesmilter.config.limits import Limits
from bayesmilter.config.settings import Settings
from bayesmilter.mail.message import parse
from bayesmilter.mail.mime import Entity, walk, with_lf
from bayesmilter.tokenizer.tokenize import VERSIONS, read_message
from tests.support.awkward import awkward
from tests.support.mail import message

LEVELS = {
    "parts": b"Content-Type: multipart/mixed; boundary=%d\n\n--%d\n",
    "messages": b"Subject: %d %d\nContent-Type: message/rfc822\n\n",
    "encoded messages": b"Subject: %d %d\nContent-Type: message/rfc822\n"
    b"Content-Transfer-Encoding: quoted-printable\n\n",
}


@pytest.mark.parametrize("level", LEVELS.values(), ids=list(LEVELS))
def test_memory_is_a_small_multiple_of_the_message_at_any_depth(level):
    raw = b"".join(level % (n, n) for n in range(29)) + b"\n" + b"some text\n" * 300_000
    tracemalloc.start()
    entities = list(walk(raw, Limits()))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(entities) > 2
    assert peak < 4 * len(raw)


@pytest.mark.parametrize("version", VERSIONS)
def test_nested_pages_named_eml_are_not_read_again_at_each_level(version, monkeypatch):
    raw, decoded, content = awkward("nested pages named .eml"), [], Entity.content

    def counted(entity, *arguments, **options):
        decoded.append(len(entity.body_view))
        return content(entity, *arguments, **options)

    monkeypatch.setattr(Entity, "content", counted)
    read_message(raw, Settings(), version)
    assert len(raw) / 2 < sum(decoded) < 3 * len(raw)


@pytest.mark.parametrize(
    "name", ["many parts with many headers", "lines that are nearly delimiters"]
)
def test_a_walk_that_stops_at_its_budget_says_so(name):
    assert list(walk(with_lf(awkward(name)), Limits()))[-1].is_cut_short


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("added_by_smtp", [b"", b"\r\n"])
def test_cr_line_ends_give_the_same_message(version, added_by_smtp):
    usual, usual_tokens = read_message(message("spam"), Settings(), version)
    raw = message("spam").replace(b"\r\n", b"\r") + added_by_smtp
    with_cr, tokens = read_message(raw, Settings(), version)
    assert with_cr.identity() == usual.identity()
    assert tokens.keys.tolist() == usual_tokens.keys.tolist()


@pytest.mark.parametrize("start", [b"", b"a", b"aa"])
def test_no_line_end_is_missed_where_a_large_message_is_cut(start):
    assert with_lf(start + b"\r\r\n" * 800_000) == start + b"\r\n" * 800_000


def test_cr_line_ends_are_read_below_a_header_that_an_mta_added():
    raw = b"Received: by mx\r\n" + message("spam", subject="hi").replace(b"\r\n", b"\r") + b"\r\n"
    assert parse(raw, Limits()).subject == "hi"


def test_the_identity_does_not_depend_on_how_much_beyond_the_start_was_passed():
    raw = (
        "Subject: Скидки\r\nContent-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\n\r\n".encode(
            "koi8-r"
        )
        + b"text\r\n" * 400_000
        + b"--b\r\nContent-Type: text/plain; charset=koi8-r\r\n\r\nlate\r\n"
    )
    whole, start = parse(raw, Limits()), parse(raw[: 1 << 20], Limits())
    assert whole.subject != start.subject
    assert whole.identity() == start.identity()
