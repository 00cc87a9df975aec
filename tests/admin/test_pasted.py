"""Pasted text is read as the message that was sent."""

import pytest

from bayesmilter.admin.pasted import as_sent
from bayesmilter.config.limits import Limits
from bayesmilter.mail.mbox import is_mbox
from bayesmilter.mail.message import parse

CHINESE = (
    "From: a@example.cn\nSubject: 会议通知\nContent-Type: text/plain; charset=GB2312\n\n明天开会\n"
)


@pytest.mark.parametrize(
    "above",
    ["", "\n\n", "  ", "\ufeff", "原始邮件\n", "Is this spam?\n\n", "Note: see below\n\n---\n"],
)
def test_what_was_copied_from_above_the_headers_is_dropped(above):
    assert as_sent(above + CHINESE) == CHINESE.encode("gb2312")


def test_a_content_type_that_the_body_quotes_changes_nothing():
    body = "It said:\nContent-Type: text/plain; charset=GB2312\n\n明天开会\n"
    assert parse(as_sent(f"Subject: Help\n\n{body}"), Limits()).entities[0].text() == body


def test_text_without_headers_is_kept():
    text = "Dear friend,\n明天开会\n\nFrom: The Bank\nSubject: Your funds\n"
    assert as_sent(text) == text.encode()


def test_an_mbox_stays_one():
    separator = "From a@example.cn Mon Jan  5 10:00:00 2026\n"
    assert is_mbox(sent := as_sent(separator + CHINESE))
    assert sent.endswith(CHINESE.encode("gb2312"))
