"""Tokenizer 2 reads what a reader sees, however the source is padded or disguised."""

import base64
from urllib.parse import quote

import pytest

from bayesmilter.config.settings import Settings
from bayesmilter.mail.envelope import Envelope
from bayesmilter.tokenizer.page.render import render
from bayesmilter.tokenizer.tokenize import read_message
from tests.support.mail import VOCABULARY, message
from tests.support.model import trained_pipeline
from tests.tokenizer.pages import ILLEGIBLE, SEEN, UNSEEN

HTML, PLAIN = b"Content-Type: text/html; charset=utf-8\n\n", b"Content-Type: text/plain\n\n"
PITCH = b'<p>cheap pills <a href="https://shop.example.net/buy">here</a></p>'
PROSE = b"meeting agenda minutes " * 40
PICTURE = b"Content-Type: image/png\nContent-Transfer-Encoding: base64\n\n"


def tokens(raw):
    found = read_message(raw.replace(b"\n\n", b"\nSubject: offer\n\n", 1), Settings())[1]
    return set(found.spell(found.keys))


def signs(raw):
    return {token.removeprefix("sign:") for token in tokens(raw) if token.startswith("sign:")}


def parts(kind, *entities):
    boundary = b"%b%d" % (kind, sum(map(len, entities)))
    body = b"".join(b"--%b\n%b\n" % (boundary, entity) for entity in entities)
    return b"Content-Type: multipart/%b; boundary=%b\n\n%b--%b--" % (kind, boundary, body, boundary)


def attached(name, content, media_type=b"application/octet-stream"):
    fields = b"Content-Type: %b; name=%b\nContent-Disposition: attachment\n" % (media_type, name)
    return fields + b"Content-Transfer-Encoding: base64\n\n" + base64.encodebytes(content)


@pytest.mark.parametrize("page", SEEN)
def test_visible_text_is_never_dropped(page):
    assert "WORD" in render(page).text.upper()


@pytest.mark.parametrize("page", UNSEEN + ILLEGIBLE)
def test_unseen_text_is_not_read(page):
    assert "WORD" not in render(page).text.upper()


UNSEEN_FILLER = {
    "a plain alternative": lambda: parts(b"alternative", PLAIN + PROSE, HTML + PITCH),
    "a later plain alternative": lambda: parts(b"alternative", HTML + PITCH, PLAIN + PROSE),
    "an earlier page": lambda: parts(b"alternative", HTML + PROSE, HTML + PITCH),
    "a last alternative that nothing shows": lambda: parts(
        b"alternative", HTML + PITCH, b"Content-Type: text/x-other\n\n" + PROSE
    ),
    "alternatives at depth": lambda: parts(
        b"mixed",
        parts(b"alternative", parts(b"mixed", PLAIN + PROSE), parts(b"related", HTML + PITCH)),
    ),
    "a related part": lambda: parts(b"related", HTML + PITCH, PLAIN + PROSE),
    "a large picture": lambda: parts(b"mixed", PICTURE + b"AAAA\n" * 2_000_000, HTML + PITCH),
    "a picture in the page": lambda: HTML + b'<img src="data:,%b">' % (b"A" * 10**6) + PITCH,
    "many pictures": lambda: parts(b"mixed", *[PICTURE + b"AAAA"] * 1000, HTML + PITCH),
    "many empty parts": lambda: parts(b"mixed", *[PLAIN] * 1000, HTML + PITCH),
    "many blank pages": lambda: parts(b"mixed", *[HTML + b"&nbsp;" * 9000] * 20, HTML + PITCH),
    "many headers": lambda: b"X-Filler: a\n" * 2000 + HTML + PITCH,
    "blanks on both sides": lambda: HTML + b" \n" * 400_000 + PITCH + b" \n" * 400_000,
    "invisible characters": lambda: HTML + "\u200b\u2800".encode() * 200_000 + PITCH,
    "empty tags on both sides": lambda: HTML + b"<i></i>" * 99_000 + PITCH + b"<i></i>" * 99_000,
    "a long comment": lambda: HTML + b"<!--" + PROSE * 1000 + b"-->" + PITCH,
    "much hidden text": lambda: HTML + b"<div hidden>" + PROSE * 1000 + b"</div>" + PITCH,
    "many hidden elements": lambda: HTML + b"<p class=x hidden>%b</p>" % PROSE * 1000 + PITCH,
    "many rules": lambda: (
        HTML
        + b"<style>%b.a{display:none}</style>" % b"".join(b".x%d{top:0}" % n for n in range(5000))
        + b"<p class=a>%b</p>%b" % (PROSE, PITCH)
    ),
    "a frameset": lambda: HTML + b"<frameset>" + PITCH,
    "a page named .eml": lambda: b"Content-Type: text/html; name=a.eml\n\n" + PITCH,
}


@pytest.mark.parametrize("make", UNSEEN_FILLER.values(), ids=list(UNSEEN_FILLER))
def test_what_is_not_seen_neither_votes_nor_pushes_the_pitch_out(make):
    found = tokens(make())
    assert {"cheap pills", "first:cheap", "url:shop.example.net"} <= found
    assert "meeting" not in found


def test_the_plain_alternative_is_read_if_the_page_is_empty():
    assert "meeting" in tokens(parts(b"alternative", PLAIN + PROSE, HTML))


def test_links_that_show_nothing_do_not_vote():
    hidden = b'<a href="//a.example.org"></a><p hidden><a href="//b.example.org">b</a></p>'
    assert "url:example.org" not in tokens(HTML + hidden + PITCH)


def test_a_page_too_costly_to_style_is_read_without_its_styles():
    page = b"<style>%b</style>" % b"".join(b"p:has(~a%d){color:red}" % n for n in range(100))
    page += b"<p>" * 3000 + PITCH
    assert {"cheap pills", "sign:too-complex"} <= tokens(HTML + page)


def test_a_page_of_too_many_tags_keeps_its_styles_and_its_ends():
    rows = b"<tr><td>row</td></tr>" * 4000
    found = tokens(HTML + b"<p hidden>%b</p>%b<table>%b</table>" % (PROSE, PITCH, rows))
    assert {"cheap pills", "sign:too-complex"} <= found
    assert "meeting" not in found


SIGNS = {
    "none": (HTML + PROSE, set()),
    "a preheader": (HTML + b"<p hidden>our news</p>" + PROSE, {"hidden-words-1+"}),
    "hidden blanks": (HTML + b"<p hidden>&zwnj; &nbsp;</p>" + PROSE, set()),
    "hidden prose": (
        HTML + b"<p hidden>%b</p>%b" % (PROSE * 2, PROSE),
        {"hidden-words-100+", "mostly-hidden"},
    ),
    "like alternatives": (parts(b"alternative", PLAIN + PROSE, HTML + b"<p>" + PROSE), set()),
    "unlike alternatives": (
        parts(b"alternative", PLAIN + b"other words", HTML + PROSE),
        {"alternative-differs"},
    ),
    "a false link": (
        HTML + PROSE + b'<a href="//bank.example.com@example.net/">https://bank.example.com</a>',
        {"link-names-another-site"},
    ),
    "a true link": (HTML + PROSE + b'<a href="//www.example.co.uk/a">example.co.uk</a>', set()),
    "a protected link": (
        HTML + PROSE + b'<a href="//p.example.net/?u=https://example.com">example.com</a>',
        set(),
    ),
    "a false name": (
        b'From: "help@example.com" <a@example.net>\n\n' + PROSE,
        {"name-holds-another-site"},
    ),
    "a true name": (b"From: Example.net <a@mail.example.net>\n\n" + PROSE, set()),
    "replies go elsewhere": (
        b"From: a@example.net\nReply-To: b@example.com\n\n" + PROSE,
        {"reply-to-elsewhere"},
    ),
    "a shouted subject": (
        "Subject: GRÜSSE\n\n".encode() + PROSE,
        {"subject-in-capitals", "subject-beyond-ascii"},
    ),
    "a false reply": (b"Subject: Re: it\n\n" + PROSE, {"re-without-a-thread"}),
    "a true reply": (b"Subject: Re: it\nIn-Reply-To: <a@b>\n\n" + PROSE, set()),
    "only a picture": (HTML + b"<img src=cid:1>", {"only-a-picture"}),
    "only a file": (parts(b"mixed", PLAIN + b"see", attached(b"a.pdf", b"%")), {"only-a-file"}),
}


@pytest.mark.parametrize(("raw", "expected"), SIGNS.values(), ids=list(SIGNS))
def test_signs(raw, expected):
    assert signs(raw) == expected


TARGET = "https://shop.example.net/buy"
SVG = b'<svg><a xlink:href="%b"><text><![CDATA[cheap pills]]></text></a></svg>' % TARGET.encode()
INVITATION = (
    b'BEGIN:VEVENT\r\nUID:meeting\r\nDESCRIPTION;ALTREP="cid:a":Hello\\ncheap pi\r\n lls\\, at'
    b" https://sho\r\n p.example.net/buy\\nBye\r\nEND:VEVENT"
)
ATTACHMENTS = {
    "a page": attached(b"a.HTM", PITCH),
    "a page in its own charset": attached(b"a.html", b"<meta charset=utf-7>+AGM-" + PITCH[4:]),
    "a page in UTF-16": attached(b"a.html", PITCH.decode().encode("utf-16")),
    "a page that leads on": attached(
        b"a.html", b"cheap pills<script>location=atob('%b')" % base64.b64encode(TARGET.encode())
    ),
    "a drawing": attached(b"a", SVG, b"image/svg+xml"),
    "an invitation": attached(b"a.ics", INVITATION),
    "an invitation as an alternative": parts(
        b"alternative", HTML + b"hello", b"Content-Type: text/calendar\n\n" + INVITATION
    ),
    "a message": attached(b"a.eml", UNSEEN_FILLER["a plain alternative"]()),
}


@pytest.mark.parametrize("part", ATTACHMENTS.values(), ids=list(ATTACHMENTS))
def test_a_pitch_in_an_attachment_is_read(part):
    found = tokens(parts(b"mixed", PLAIN + b"See attached.", part))
    assert {"cheap pills", "url:shop.example.net"} <= found
    assert "meeting" not in found


@pytest.mark.parametrize(
    "link",
    [
        f"https://r.example.com/url?sa=D&amp;q={TARGET}&amp;usg=1",
        f"https://r.example.com/?url={quote(TARGET, safe='')}",
        "https://r.example.com/?a=" + quote(f"http://b.example/?u={quote(TARGET, safe='')}", ""),
        f"https://r.example.com/L0/{quote(TARGET, safe=':')}/1/0100",
        "https://r.example.com/v2/url?u=https-3A__shop.example.net_buy&amp;d=Dw",
        f"https://r.example.com/v3/__{TARGET}__;!!a$",
        "https://r.example.com/ck?u=a1" + base64.urlsafe_b64encode(TARGET.encode()).decode(),
        "https://r.example.com/amp/s/shop.example.net/buy",
        "https://r.example.com/out?url=shop.example.net%2Fbuy",
    ],
)
def test_a_redirector_gives_its_target_too(link):
    expected = {"url:shop.example.net", "path:buy", "url:r.example.com", "url:(redirect)"}
    assert expected <= tokens(HTML + b'<a href="%b">go</a>' % link.encode())
    assert expected <= tokens(PLAIN + link.replace("&amp;", "&").encode())


@pytest.mark.parametrize(
    "link",
    [" HTTPS:\\\\shop.example.net\\buy", "ht&#9;tps://sh\nop.example.net", "//%73hop.example.net"],
)
def test_a_link_is_read_as_a_browser_reads_it(link):
    assert "url:shop.example.net" in tokens(HTML + b'<a href="%b">go</a>' % link.encode())


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("Сорока села на забор", "сорока"),
        ("Купите iPhone и сор, pаypаl", "сор"),
        ("Το νερό και το ψωμί", "και"),
        ("Бoльшие cкидки сегодня", "скидки"),  # with Latin o and c
        ("Рау now with pаypаl", "pay"),
        ("Çok güzel ağaç", "ağaç"),
        ("Cafe\u0301 bleu", "café"),
    ],
)
def test_words_are_folded_to_the_script_of_their_text_and_no_further(text, word):
    assert word in tokens(PLAIN + text.encode())


def test_half_a_surrogate_pair_in_utf_7_does_no_harm():
    assert "pills" in tokens(
        b"From: =?utf-7?q?+2AA-?=\nContent-Type: text/html; charset=utf-7\n\n+2AA- pills"
    )


@pytest.mark.parametrize("place", ["after", "attached"])
def test_visible_padding_does_not_drown_the_pitch(place):
    head, _, pitch = message("spam", 99).partition(b"Content-Type: text/plain; charset=utf-8")
    pitch = pitch * 2
    padding = b"\n".join(message("ham", n).partition(b"\r\n\r\n")[2] for n in range(20))
    in_one, in_two = (
        PLAIN + pitch + padding,
        parts(b"mixed", attached(b"a.txt", padding), PLAIN + pitch),
    )
    verdict = (
        trained_pipeline()
        .check(Envelope("smtp"), head + (in_one if place == "after" else in_two))
        .verdict
    )
    assert verdict.label == "spam"
    assert not {clue.token for clue in verdict.clues} & set(VOCABULARY["ham"])


def test_the_opening_is_part_of_the_tokens_and_empty_if_nothing_follows():
    long, short = (
        read_message(b"Subject: s\n\n" + text, Settings())[1] for text in (PROSE + b"end", b"hello")
    )
    opening = set(long.spell(long.passages))
    assert {"subject:s", "meeting agenda"} <= opening < set(long.spell(long.keys))
    assert "end" not in opening
    assert not len(short.passages)
