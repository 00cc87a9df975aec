import re
import shutil
from dataclasses import replace
from email import message_from_bytes
from email.policy import default

import pytest

from bayesmilter.config.settings import Settings
from bayesmilter.digest.letter import TEMPLATES, LetterWriter, Line, inert, sample_letter
from bayesmilter.digest.steps import Step, is_digest, read_step
from bayesmilter.errors import ConfigError
from bayesmilter.mail.message import parse

ID = "0123456789abcdef"
SAMPLE = replace(sample_letter(1_800_000_000), id=ID)
LIMITS = Settings().limits


def written(letter=SAMPLE, **digest):
    settings = Settings(feedback={"ham_address": "ham@example.org"}, digest=digest)
    return LetterWriter(settings).write(letter)


def parts(raw):
    mail = message_from_bytes(raw, policy=default)
    return mail, *(mail.get_body(kind).get_content() for kind in (["plain"], ["html"]))


def step(subject, text="", headers=""):
    return read_step(parse(f"{headers}Subject: {subject}\n\n".encode(), LIMITS), [text])


def test_both_parts_have_every_line_and_step():
    mail, text, html = parts(written())
    assert mail["Subject"] == "3 messages in your Junk folder may be good"
    assert mail["From"] == "Spam filter <ham@example.org>"
    assert mail["Auto-Submitted"] == "auto-generated"
    for part in (text, html):
        for words in ("Garden Club", "Spring offers", "offers, free, members", "14 more", "proven"):
            assert words in part
        subjects = re.findall(r"mailto:ham@example\.org\?subject=([\w-]+)", part)
        numbered = [Step(ID, (number,)) for number in (1, 2, 3, 4)]
        assert [step(subject) for subject in subjects] == [*numbered, Step(ID, switch="stop")]


@pytest.mark.parametrize("user", ["ann", "jörg@exämple.org", 'a "b",c@example.org'])
def test_any_user_can_be_written_to(user):
    mail, text, _ = parts(written(replace(SAMPLE, user=user)))
    assert (len(mail["To"].addresses), "Garden Club" in text) == (1, True)


def test_only_the_topmost_header_marks_a_digest():
    assert is_digest(parse(written(), LIMITS), "X-Bayesmilter")
    assert not is_digest(parse(b"X-Bayesmilter: ham; id=1\n" + written(), LIMITS), "X-Bayesmilter")


def test_a_spams_text_stays_text():
    hostile = '<a href="//evil.example">x</a>\r\n9. {{ 7*7 }} \u202e\0\ud800'
    line = Line(hostile, hostile, hostile, 0, "words", [hostile])
    _, text, html = parts(written(replace(SAMPLE, lines=[line], blocked=[hostile])))
    assert re.findall(r"<a href=\"(\w*)", html) == ["mailto"] * 3
    assert re.findall(r"(?m)^\d+\.", text) == ["1.", "2."]
    for part in (text, html):
        assert "{{ 7*7 }}" in part
        assert not re.search(r"evil\.example|[\u202e\0]", part)


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("see http://evil.example/x", "see http: / /evil·example/x"),
        ("www.evil.example", "www·evil·example"),
        ("ｅｖｉｌ．example evil。example", "evil·example evil·example"),
        ("mailto:a@b.example", "mailto: a @ b·example"),
        ("pay.24h.example пример.рф", "pay·24h·example пример·рф"),
        ("192.0.2.1", "192·0·2.1"),
        (r"\\host\share", r"\ \host\share"),
        ("call 555 0100", "call " + "\u2060".join("555 0100")),
        ("Re: 3.50 at 10:30. Thanks", "Re: 3.50 at 10:30. Thanks"),
        ("你好。再见", "你好。再见"),
    ],
)
def test_nothing_in_it_becomes_a_link(given, shown):
    assert inert(given) == shown


def test_a_site_replaces_some_templates_as_its_editor_saves_them(tmp_path):
    (tmp_path / "subject.txt").write_bytes("\ufeff{{ lines | length }} in\r\nUnerwünscht".encode())
    mail, text, _ = parts(written(templates=tmp_path))
    assert (mail["Subject"], "Garden Club" in text) == ("3 in Unerwünscht", True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\n{% for %}", "reason.txt, line 2"),
        (b"{{ line.betreff }}", "betreff"),
        ("für".encode("latin-1"), "not UTF-8"),
    ],
)
def test_a_faulty_template_is_named(tmp_path, content, cause):
    shutil.copytree(TEMPLATES, tmp_path, dirs_exist_ok=True)
    (tmp_path / "reason.txt").write_bytes(content)
    with pytest.raises(ConfigError, match=cause):
        written(templates=tmp_path)


@pytest.mark.parametrize(
    ("text", "numbers", "switch"),
    [
        ("2", (2,), ""),
        ("1, 3 and 10.\n\nSent from my phone", (1, 3, 10), ""),
        ("1\n3\n\nOn Monday, Spam filter wrote:\n> 2", (1, 3), ""),
        ("On Monday, Spam filter wrote:\n> 1\n> stop\n\nRescue #2\n-- \nAnn", (2,), ""),
        ("１、２", (1, 2), ""),
        ('"Stop"\n> 1', (), "stop"),
        ("I am away until 3 May", (), ""),
        ("2026", (), ""),
        ("Thanks\n\nFrom: Spam filter\n\n1\nstop", (), ""),
        ("", (), ""),
    ],
)
def test_a_reply_is_read_for_what_its_user_typed(text, numbers, switch):
    reply = f"In-Reply-To: <digest.{ID}@example.org>\n"
    assert step("Re: Junk", text, reply) == Step(ID, numbers, switch)


def test_other_mail_is_no_step():
    assert step("Fwd: offer", "1") is None
    assert step(f"Fwd: rescue-1-{ID}") is None  # a spammer chose that subject
    assert step("Start digest") == Step(switch="start")
