"""Text as people type and paste it."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from bayesmilter.admin.pasted import as_sent
from bayesmilter.config.limits import Limits
from bayesmilter.mail.message import parse
from bayesmilter.reporting.timeline import timeline_of
from bayesmilter.store.journal.entries import EntryFilter, find_entries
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
        return [entry.subject for entry in find_entries(database, EntryFilter(**wanted), 99)]

    for subject, spellings in FOUND_BY.items():
        shown = " ".join(subject.split())
        for typed in spellings:
            assert found(text=typed) == found(subject=typed) == [shown, shown], typed
            assert found(sender=typed) == []
    for typed in NOT_FOUND:
        assert found(text=typed) == (["Счёт (№5)"] * 2 if typed == "(" else []), typed


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a\u00a0b\u3000c\u202fd", "a b c d"),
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
