import pytest

from bayesmilter.config.limits import Limits
from bayesmilter.listeners.spool import PIECE_BYTES, Spool
from bayesmilter.mail.splice import HeaderEdits, mbox_line, splice

EDITS = HeaderEdits((("X-Ours", "new"),), ("X-Ours",))
CASES = {
    "crlf": (b"A: 1\r\n\r\nbody", b"X-Ours: new\r\nA: 1\r\n\r\nbody"),
    "lf": (b"A: 1\n\nbody", b"X-Ours: new\nA: 1\n\nbody"),
    "copies": (b"x-ours : a\n b\nA: 1\nX-OURS:c\n\n", b"X-Ours: new\nA: 1\n\n"),
    "longer name": (b"X-Ours-Too: a\n\n", b"X-Ours: new\nX-Ours-Too: a\n\n"),
    "copy in the body": (b"A: 1\n\nX-Ours: a\n", b"X-Ours: new\nA: 1\n\nX-Ours: a\n"),
    "no header": (b"\nX-Ours: a\n", b"X-Ours: new\n\nX-Ours: a\n"),
    "would continue ours": (b" spam\n", b"X-Ours: new\n\n spam\n"),
    "cr": (b"A: 1\rX-Ours: a\r b\r\rX-Ours: c\r", b"X-Ours: new\rA: 1\r\rX-Ours: c\r"),
    "cr, ended by SMTP": (b"X-Ours: a\rA: 1\r\rbody\r\n", b"X-Ours: new\rA: 1\r\rbody\r\n"),
    "a stray cr": (b"A: 1\r\r2\nX-Ours: a\n\nbody", b"X-Ours: new\nA: 1\r\r2\n\nbody"),
    "empty": (b"", b"X-Ours: new\n"),
}


@pytest.mark.parametrize(("raw", "expected"), CASES.values(), ids=list(CASES))
def test_ours_go_on_top_and_incoming_copies_go(raw, expected):
    assert splice(raw, EDITS) == expected


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        (b"subject:  hi\n\n", b"subject:  [SPAM] hi\n\n"),
        (b"Subject: [SPAM] hi\n\n", b"Subject: [SPAM] hi\n\n"),
        (b"A: 1\rSubject: hi\r\rbody", b"A: 1\rSubject: [SPAM] hi\r\rbody"),
        (b"A: 1\n\nSubject: hi\n", b"Subject: [SPAM]\nA: 1\n\nSubject: hi\n"),
    ],
)
def test_the_subject_is_tagged_once(raw, expected):
    assert splice(raw, HeaderEdits(subject_tag="[SPAM]")) == expected


@pytest.mark.parametrize("extra", range(-12, 4))
@pytest.mark.parametrize("name", [b"Filler", b"X-Ours"])
def test_a_header_longer_than_a_piece_is_edited_like_a_short_one(name, extra):
    long = name + b": " + b"x" * (PIECE_BYTES + extra) + b"\r\n"
    raw = long + b"X-Ours: forged\r\n" + b"A: 1\r\n" * 50_000 + b"X-Ours: b\r\n\r\nX-Ours: body\r\n"
    spool = Spool(Limits())
    spool.add(raw)
    assert b"".join(spool.edited(EDITS, b"\r\n")) == splice(raw, EDITS)


@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
def test_the_mbox_line_is_found_with_any_line_end(end):
    assert mbox_line(b"From a Mon" + end + b"A: 1" + end) == b"From a Mon" + end
    assert mbox_line(b"From: a" + end) == b""
