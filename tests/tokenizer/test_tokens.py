import base64
import binascii

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bayesmilter.config.settings import Settings
from bayesmilter.judging.reading import Reading
from bayesmilter.tokenizer.typed import typed_token

SETTINGS = Settings()


def tokens(raw, settings=SETTINGS):
    found = Reading(raw, settings).tokens
    return set(found.spell(found.keys))


def words(raw):
    return {token for token in tokens(raw) if ":" not in token}


def mail(body, media_type="text/plain", charset="utf-8", encoding="8bit"):
    data = body.encode(charset)
    data = {"base64": base64.encodebytes, "quoted-printable": binascii.b2a_qp}.get(encoding, bytes)(
        data
    )
    head = (
        f"Content-Type: {media_type}; charset={charset}\nContent-Transfer-Encoding: {encoding}\n\n"
    )
    return head.encode() + data


def test_words_and_adjacent_pairs():
    assert words(mail("Free money, now")) == {"free", "money", "now", "free money", "money now"}


@pytest.mark.parametrize(
    ("text", "pair"),
    [("免费发票", "发票"), ("無料です", "無料"), ("무료상담", "상담"), ("ฟรีเงิน", "ฟร")],
)
def test_scripts_without_spaces_become_character_pairs(text, pair):
    assert pair in words(mail(text))


@pytest.mark.parametrize("encoding", ["8bit", "base64", "quoted-printable"])
@pytest.mark.parametrize(
    ("text", "charset"),
    [
        ("Große Preise für Sie", "iso-8859-1"),
        ("Скидки сегодня", "koi8-r"),
        ("代开发票 优惠", "gb2312"),
        ("無料です", "shift_jis"),
        ("無料です", "iso-2022-jp"),
        ("무료 상담", "euc-kr"),
        ("免費發票", "big5"),
        ("무료 상담 casino", "iso-2022-kr"),
        ("똠 무료", "cp949"),
        ("똠 무료", "ms949"),
        ("無料です①", "cp932"),
        ("代开发票 casino", "hz-gb-2312"),
        ("Große Preise", "utf-7"),
    ],
)
def test_one_text_gives_the_same_tokens_in_any_charset_and_encoding(text, charset, encoding):
    assert tokens(mail(text, charset=charset, encoding=encoding)) == tokens(mail(text))


@pytest.mark.parametrize(
    "disguised",
    [
        "che<!-- x -->ap pills",
        "ch<b>ea</b><span title='a'>p</span> pills",
        "&#99;h&#x65;ap&nbsp;pills",
        "ch\u200bea\u2060p pills",
        "che&shy;ap pil\xadls",
        "ｃｈｅａｐ　ｐｉｌｌｓ",
        "𝐜𝐡𝐞𝐚𝐩 𝓹𝓲𝓵𝓵𝓼",
        "cheap<br>pills",
        "сhеар рills",
        "СНЕАР ΡILLS",
        "ᴄʜᴇᴀᴘ ᴘɪʟʟs",
        "🅲🅷🅴🅰🅿 pills",
        "c\u0336h\u0336eap\u2800pills",
        "<bdo dir=RTL>paehc</bdo> pills",
        "\u202epaehc\u202c pills",
        "<style>.k{display:none}</style>che<b class=k>wiki</b>ap pills",
        "che<font color=white>wiki</font>ap pills",
        "che<div style=display:inline>ap</div><b style=display:block>pills</b>",
        "<style>p {color: red}</style><script>var x</script>cheap pills",
        'cheap <div style="DISPLAY: none">meeting <b>agenda</b></div>pills',
        'che<span style="font-size:0">meeting</span>ap pills',
        "cheap <p hidden>meeting</p>pills",
        'cheap <a title="a > b">pills',
    ],
)
def test_disguises_change_no_word(disguised):
    assert words(mail(disguised, "text/html")) == {"cheap", "pills", "cheap pills"}


def test_text_inside_a_layout_with_zero_font_size_is_read():
    html = '<td style="font-size:0"><div style="font-size:14px">newsletter</div></td>'
    assert words(mail(html, "text/html")) == {"newsletter"}


def test_headers_are_decoded():
    found = tokens(
        b"Subject: =?utf-8?B?R3LD?=\n =?utf-8?Q?=BC=C3=9Fe?=\n"
        b"From: =?iso-8859-1?Q?Caf=E9?= <News@Shop.example.com>\n\nx"
    )
    assert {
        "subject:grüsse",
        "from:café",
        "from:news@shop.example.com",
        "from:@example.com",
    } <= found


@pytest.mark.parametrize(
    "header",
    [
        b"Date: Mon, 1 Jan 2024 10:00:00 +0000",
        b"Delivered-To: junk@example.org",
        b"Received: from a by mx.example.org",
        b"Status: RO",
        b"X-Spam-Flag: YES",
        b"X-Bayesmilter: spam",
        b"Authentication-Results: mx.example.org; dkim=pass",
    ],
)
def test_headers_of_delivery_and_other_filters_give_no_token(header):
    raw = b"Subject: hello\n\nbody"
    assert tokens(header + b"\n" + raw) == tokens(raw)


def test_authentication_results_count_only_from_a_trusted_host():
    raw = (
        b"Authentication-Results: MX.example.org; spf=fail (x; dkim=pass) smtp.mailfrom=a\n"
        b"Authentication-Results: other.example.net; dmarc=pass\nSubject: s\n\nx"
    )
    found = tokens(raw, Settings(tokenizer={"authserv_ids": ["mx.example.org"]}))
    assert {token for token in found if token.startswith("auth:")} == {"auth:spf=fail"}


def test_one_link_and_one_image_give_tokens():
    html = '<a href="https://Win.example.net/big/prize?x=1"><img src="cid:1"></a>'
    expected = {"url:win.example.net", "url:example.net", "path:prize", "tag:img", "type:text/html"}
    assert expected <= tokens(mail(html, "text/html"))


def test_attachments_and_attached_messages():
    found = tokens(
        b"Content-Type: multipart/mixed; boundary=b\n\n"
        b"--b\nContent-Type: application/zip\n"
        b"Content-Disposition: attachment; filename*=utf-8''in%76oice.zip\n\nPK\n"
        b"--b\nContent-Type: message/rfc822\n\nSubject: inner\n\nnested\n--b--\n"
    )
    assert {"type:application/zip", "file:invoice", "file:.zip", "inner", "nested"} <= found
    assert "pk" not in found


@pytest.mark.parametrize(
    "raw",
    [
        b"Subject: \nContent-Transfer-Encoding: base64\n\nY2hlYXAgcGlsbHM",
        b"Subject: \nContent-Transfer-Encoding: base64\n\nY2hlYXA=\nIHBpbGxz\n",
        b"Subject: \nContent-Transfer-Encoding: base64\n\ncheap pills, in plain text",
        b"Subject: \nContent-Transfer-Encoding: base64\n\nY2hlYXAgcGlsbHMgIQ== and junk",
        b"Content-Type: multipart/mixed; boundary=never\n\ncheap pills",
        b"Content-Type: multipart/mixed\n\ncheap pills",
        b"Content-Type: multipart/mixed; boundary=b\n\n--b\n\ncheap pills",
        b"Content-Type: text/plain; charset=no-such\n\ncheap pills",
        b"Subject: no blank line\ncheap pills\n",
        b"cheap pills",
    ],
)
def test_a_sloppy_part_still_yields_its_text(raw):
    assert "cheap pills" in tokens(raw)


def test_the_textbook_list_is_body_words_less_short_and_stop_words():
    found = tokens(b"Subject: hello\n\nThe Prize is in your bank", Settings(preset="textbook"))
    assert found == {"prize", "bank"}


def test_the_classic_preset_has_no_pairs():
    assert "a b" not in tokens(b"Subject: s\n\na b", Settings(preset="classic"))


def test_every_token_can_be_looked_up_as_it_is_spelled():
    raw = b"From: A <a@example.net>\nSubject: Big deal!!\n" + mail(
        '<a href="http://example.net/x">FREE café</a>', "text/html"
    )
    found = Reading(raw, SETTINGS).tokens
    assert [typed_token(text)[1][0] for text in found.spell(found.keys)] == found.keys.tolist()


@given(st.text("ab \n<>=é", max_size=40))
def test_line_ends_and_a_bom_change_nothing(body):
    raw = b"Subject: s\n" + mail(body)
    assert tokens(raw.replace(b"\n", b"\r")) == tokens(raw)
    assert tokens(b"\xef\xbb\xbf" + raw.replace(b"\n", b"\r\n")) == tokens(raw)
