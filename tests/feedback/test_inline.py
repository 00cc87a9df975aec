import tracemalloc

import pytest

from tests.support.mail import forward, message
from tests.support.mailboxes import report_safe
from tests.support.store import corrections, held_reasons, record_scans

SUBJECT = "优惠 bargains that are long enough for a mail program to wrap"
ORIGINAL = message("spam", 700, subject=SUBJECT)  # from sender0@example.net
FORMS = {
    "gmail": "---------- Forwarded message ---------\nFrom: Shop <{sender}>\n"
    "Date: Mon, Jan 5, 2026 at 10:00 AM\nSubject: {subject}\nTo: <user@example.org>",
    "gmail, wrapped": "From: Shop <\n{sender}>\nDate: Mon\nSubject: {wrapped}\nTo: User",
    "gmail, chinese": "---------- 转发的邮件 ---------\n发件人： Shop <{sender}>\n"
    "日期：2026年1月5日\n主题：{subject}\n收件人： <user@example.org>",
    "outlook": "-----Original Message-----\nFrom: Shop [mailto:{sender}]\n"
    "Sent: Monday, January 5, 2026\nTo: User\nSubject: {subject}",
    "outlook, chinese": "________\n发件人: Shop <{sender}>\n发送时间: 2026年1月5日\n"
    "收件人: User\n主题: {subject}",
    "outlook, html": "<hr><div><b>From:</b> Shop &lt;{sender}&gt;<br><b>Sent:</b> Monday<br>"
    "<b>To:</b> User<br><b>Subject:</b> {subject}</div>",
    "thunderbird": "-------- Forwarded Message --------\nSubject: \t{subject}\n"
    "Date: \tMon, 5 Jan 2026\nFrom: \tShop <{sender}>\nTo: \tuser@example.org",
    "thunderbird, html": "<table><tr><th>Subject: </th>\n<td>{subject}</td></tr>"
    "<tr><th>From: </th><td>Shop <a href='mailto:x'>&lt;{sender}&gt;</a></td></tr></table>",
    "apple": "> Begin forwarded message:\n>\n> From: Shop <{sender}>\n> Subject: {subject}\n"
    "> Date: January 5, 2026\n> To: user@example.org",
    "apple, chinese": "> 下面是被转发的邮件：\n>\n> 寄件人: Shop <{sender}>\n> 主旨: {subject}",
    "foxmail": "发件人：\xa0{sender}\n发送时间：\xa02026-01-05 10:00\n"
    "收件人：\xa0user\n主\u3000题：\xa0{subject}",
    "outlook, german": "Von: Shop <{sender}>\nGesendet: Montag\nAn: User\nBetreff: {subject}",
    "outlook, french": "De\xa0: Shop <{sender}>\nÀ\xa0: User\nObjet\xa0: {subject}",
    "outlook, italian": "Da: {sender}\nA: user@example.org\nOggetto: {subject}",
    "outlook, korean": "보낸 사람: Shop <{sender}>\n받는 사람: User\n제목: {subject}",
    "thunderbird, swedish": "Ämne: \t{subject}\nDatum: \tMon\nFrån: \tShop <{sender}>",
    "gmail, russian": "От: Shop <{sender}>\nDate: пн\nSubject: {subject}",
    "gmail, hebrew": "\u202aמאת: Shop <\u202a{sender}\u202c\u200f>\n\u202aSubject: {subject}\u202c",
    "apple, japanese": "> 差出人: Shop <{sender}>\n> 件名: {subject}",
    "quoted id": "X-Bayesmilter: ham; probability=0.0001; id={id}",
}


def inline(form, entry_id="", subject=SUBJECT):
    wrapped = subject.replace(" for", "\nfor")
    text = FORMS[form].format(
        sender="sender0@example.net", subject=subject, wrapped=wrapped, id=entry_id
    )
    kind = "html" if "html" in form else "plain"
    head = f"From: user@example.org\nSubject: Fwd: x\nContent-Type: text/{kind}; charset=gb18030\n"
    return f"{head}\nPlease block this.\n\n{text}\n\nThe body.\n".encode("gb18030")


@pytest.mark.parametrize("form", FORMS)
def test_an_inline_forward_is_found_in_the_journal(report, database, form):
    entry_id, _ = record_scans(database, ORIGINAL, message("spam", 707))
    report(inline(form, entry_id))
    assert corrections(database) == [("user@example.org", "spam", SUBJECT)]


@pytest.mark.parametrize(
    ("scanned", "to"),
    [
        ([ORIGINAL], "other@example.org"),
        ([ORIGINAL, message("spam", 707, subject=SUBJECT)], "user@example.org"),
        ([], "user@example.org"),
    ],
    ids=["another user's mail", "two match", "none matches"],
)
def test_without_a_single_match_the_reporter_is_told_how_to_attach(
    report, database, hop, scanned, to
):
    record_scans(database, *scanned, to=(to,))
    report(inline("gmail"))
    assert (corrections(database), held_reasons(database)) == ([], ["unusable"])
    assert b"Forward as attachment" in hop.deliveries[0].data


def test_an_id_that_the_spammer_planted_teaches_nothing_about_other_mail(report, database):
    _, innocent = record_scans(database, ORIGINAL, message("ham", 700))
    report(inline("gmail") + innocent.encode())
    assert corrections(database) == [("user@example.org", "spam", SUBJECT)]


def test_a_language_that_is_not_listed_is_read_by_the_subject(report, database):
    record_scans(database, ORIGINAL)
    quoted = f"Oddi wrth: Shop <sender0@example.net>\nAt: user@example.org\nPwnc: {SUBJECT}"
    report(f"From: user@example.org\nSubject: YML: {SUBJECT}\n\n{quoted}\n".encode())
    assert corrections(database) == [("user@example.org", "spam", SUBJECT)]


@pytest.mark.parametrize("subject", ["VB: x", "[EXT] ENC: x", "TR\xa0: x", "転送：x", "x (fwd)"])
def test_a_wrapper_from_an_alias_is_never_learned(report, database, subject):
    report(f"From: alias@example.org\nTo: it@example.org\nSubject: {subject}\n\nLook.".encode())
    assert (corrections(database), held_reasons(database)) == ([], ["unusable"])


@pytest.mark.parametrize(
    ("header", "lesson"), [(b"", SUBJECT), (b"X-Bayesmilter: ham\r\n", "wrapper")]
)
def test_spamassassins_wrapper_is_removed_unless_we_scanned_it(report, database, header, lesson):
    report(forward(header + report_safe(ORIGINAL)))
    assert corrections(database) == [("user@example.org", "spam", lesson)]


def test_a_sender_of_any_length_is_only_unusable(report, database):
    report(inline("gmail").replace(b"sender0", b"x" * 100_000))
    assert held_reasons(database) == ["unusable"]


def test_a_deeply_nested_report_takes_a_small_multiple_of_its_size(report):
    raw = b"Content-Type: image/png\n\n" + (b"A" * 76 + b"\n") * 200_000
    for level in range(29):
        raw = b"Content-Type: multipart/mixed; boundary=b%02d\n\n--b%02d\n" % (level, level) + raw
    tracemalloc.start()
    report(b"From: user@example.org\n" + raw)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10 * len(raw)
