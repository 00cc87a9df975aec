"""Text as people type and paste it."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from bayesmilter.admin.pasted import as_sent
from bayesmilter.config.limits import Limits
from bayesmilter.config.settings import Settings
from bayesmilter.filter import Filter
from bayesmilter.mail.envelope import Envelope
from bayesmilter.mail.message import parse
from bayesmilter.reporting.timeline import timeline_of
from bayesmilter.store.journal.tallies import hour_of
from bayesmilter.text import printable
from bayesmilter.tokenizer.version1.tokenize import parse as parse_start
from tests.admin.traffic import as_first_release_left_it
from tests.support.mail import message
from tests.support.store import record_scans

FOUND_BY = {
    "Änderung": ["änderung", "ÄNDERUNG", "nderu"],
    "Счёт (№5)": ["счёт", "СЧЁТ (№"],
    "ΟΔΟΣ": ["οδος"],
    "no\u00a0break": ["NO break", "no\u00a0break", "no  break"],
    "請求\u3000書": ["請求 書", "請求\u3000書"],
    "Straße 5.0 [a]": ["straße 5.0 [A"],
}
NOT_FOUND = ["Straße 5.. [a]", "n_ break", "%", "(", "anderung"]


def test_history_finds_new_rows_and_those_of_the_first_release(database):
    for subject in FOUND_BY:
        _, old = record_scans(database, message("ham", subject=subject), message("ham"))
        as_first_release_left_it(database, old, subject)

    def found(**wanted):
        return [
            entry.subject for entry in Filter(Settings(), database).journal.search(99, **wanted)
        ]

    for subject, spellings in FOUND_BY.items():
        shown = " ".join(subject.split())
        for typed in spellings:
            assert found(text=typed) == found(subject=typed) == [shown, shown], typed
            assert found(sender=typed) == []
    for typed in NOT_FOUND:
        assert found(text=typed) == (["Счёт (№5)"] * 2 if typed == "(" else []), typed


def test_words_are_found_across_sender_subject_and_recipient(database):
    site, subject = Filter(Settings(), database), "\u200fחשבונית\u200f 5 Invoice"
    raw = message("ham", subject=subject).replace(b"@example.com", b"@xn--bcher-kva.example")
    (wanted,) = record_scans(database, raw, to=("pat+shop@xn--mller-kva.example",))
    record_scans(database, message("ham", 1, subject="Invoice"), to=("kim@example.org",))
    site.learn(raw, "ham", "pat@müller.example")
    for typed in (
        "invoice sender0",
        "5 INVOICE",
        "חשבונית\u200e 5",
        "Bücher.example",
        "sender0@bücher.example invoice",
        "müller.example",
        "<Pat@müller.example>, invoice",
    ):
        assert [x.id for x in site.journal.search(9, text=typed)] == [wanted], typed
    assert site.journal.search(9, text="sender0 kim@example.org") == []
    for typed, amount in (("invoice müller", 1), ("5 \u200fחשבונית", 1), ("\u200f", 0)):
        assert len(site.lessons(text=typed)) == amount, typed


def test_a_recipient_is_found_by_their_own_verdict(database):
    site = Filter(Settings(users={"aliases": {"sales@example.org": "pat@example.org"}}), database)
    site.rules.add("block", "@example.com", "pat@example.org")
    for to in ("sales@example.org", "pat+news@example.org"):
        site.check(Envelope("lmtp", "a@example.net", ("kim@example.org", to)), message("ham"))
    site.flush_journal()

    def matched(**wanted):
        return sorted(addresses for _, addresses in site.journal.matches(9, **wanted))

    pats = [["pat+news@example.org"], ["sales@example.org"]]
    assert matched(text="pat@example.org") == matched(verdict="spam") == pats
    assert matched(text="sales@example.org", verdict="spam") == pats
    assert matched(text="kim@example.org", verdict="spam") == []
    assert matched(text="sender0@example.com", verdict="spam") == pats


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a\u00a0b\u3000c\u202fd", "a b c d"),
        ("\u200f\u202bשלום\u202c \u2067א\u2069", "שלום א"),
        ("👩\u200d💻", "👩💻"),
        ("pay\u200dpal\u202e\n", r"pay\u200dpal\u202e\n"),
    ],
)
def test_only_what_could_mislead_is_escaped(text, shown):
    assert printable(text) == shown


@pytest.mark.parametrize(
    ("charset", "words"),
    [
        ("GB2312", "会议通知"),
        ('"koi8-r"', "Счёт"),
        ("iso-2022-jp", "請求書"),
        ("us-ascii", "Änderung"),
        ("iso-8859-1", "Счёт 👩"),  # which it cannot hold
        ("utf-16", "Счёт"),
        ("ms949", "회의"),
        ("no-such-charset", "Счёт"),
    ],
)
def test_pasted_text_reads_as_it_looks(charset, words):
    text = (
        f"Subject: {words}\nContent-Type: multipart/mixed; boundary=b\n\n"
        f"--b\nContent-Type: text/plain;\n charset={charset}\n\n{words}\n"
        "--b\nContent-Type: text/plain; charset=windows-1253\n\nοδός\n"
        "--b\nContent-Type: text/plain; charset=gbk\nContent-Transfer-Encoding: base64\n"
        "\nu+HS6Q==\n--b--\n"
    )
    for read in (parse, parse_start):
        found = read(as_sent(text), Limits())
        assert found.subject == words
        assert [part.text().strip() for part in found.entities[1:]] == [words, "οδός", "会议"]


def test_a_day_on_which_the_clocks_change_keeps_its_own_mail():
    zone = ZoneInfo("Europe/Berlin")
    first, last = (hour_of(datetime(2026, 10, x, tzinfo=zone).timestamp()) for x in (24, 28))
    hourly = [(hour, "ham", 1) for hour in range(first, last + 1)]
    assert [x.ham for x in timeline_of(hourly, first, last, zone).intervals] == [24, 25, 24, 24, 1]
