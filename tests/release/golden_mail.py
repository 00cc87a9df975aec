"""Made-up mail that reaches every rule of the tokenizers. Add to it; never change what is here."""

import base64
import binascii

HEADER = (
    b'From: "Caf\xc3\xa9 News" <News@Shop.example.com>\n'
    b"To: anna@example.org, Bo <bo@example.org>, c@example.org, d@example.org, e@example.org\n"
    b"Date: Mon, 02 Mar 2026 09:15:00 +0000\n"
    b"Message-ID: <20260302.a1$b2@mx.shop.example.com>\n"
)
_PROSE = b" ".join(b"word%d" % number for number in range(2500))
_PICTURE = b"Content-Type: image/png\nContent-Transfer-Encoding: base64\n\n" + base64.encodebytes(
    bytes(450_000)
)


def _mail(rest, subject=b"Big DEAL today!!"):
    return HEADER + b"Subject: " + subject + b"\n" + rest


def _text(data, charset=b"utf-8", kind=b"plain", encoding=b"8bit"):
    fields = b"Content-Type: text/%b; charset=%b\nContent-Transfer-Encoding: %b\n\n"
    return fields % (kind, charset, encoding) + data


def _page(source):
    return _text(source.encode(), kind=b"html")


def _parts(kind, *parts, boundary=b"cut"):
    body = b"".join(b"--%b\n%b\n" % (boundary, part) for part in parts)
    field = b'Content-Type: multipart/%b;\n boundary="%b"\n\n' % (kind, boundary)
    return field + b"preamble\n" + body + b"--%b--\nepilogue\n" % boundary


def _in_charset(text, label, codec):
    data = text.encode(codec)
    subject = b"=?%b?B?%b?=" % (label, base64.b64encode(data))
    return _mail(_text(data, label), subject)


EVERY_FAMILY = _mail(
    b"Reply-To: desk@other.example.net\nSender: list@example.net\nCc: o'brien@example.org\n"
    b"X-Mailer: Bulk Sender 3.1\nUser-Agent: Agent/2\nOrganization: The Shop\n"
    b"List-Id: Offers <offers.example.com>\nPrecedence: bulk\nX-Priority: 1 (Highest)\n"
    b"List-Unsubscribe: <mailto:off@example.com>\nReceived: from a by mx.example.org\n"
    b"Authentication-Results: mx.example.org; spf=fail (x; dkim=pass) smtp.mailfrom=a; dmarc=none\n"
    b"Authentication-Results: other.example.net; dkim=pass\n"
    + _page(
        "<p>Dear friend, FREE money ==> $100 or 50% off, it's a one-time offer!!!</p>"
        '<a href="https://user@Win.big.example.net:8080/big/prize.html?x=1">Collect</a> '
        "<font>or see http://192.0.2.7/now, and then unsubscribe</font>"
        '<div style="display:none">meeting agenda</div>'
    )
)

GOLDEN_MAIL = {
    "every family": EVERY_FAMILY,
    "CRLF, a BOM and an mbox line": b"\xef\xbb\xbfFrom a Mon Mar  2 09:15:00 2026\r\n"
    + EVERY_FAMILY.replace(b"\n", b"\r\n"),
    "empty": b"",
    "no header": b"Note: cheap pills\n\nhere",
    "no blank line": b"Subject: no blank line\ncheap pills\n",
    "a stray CR": _mail(_text(b"one\rtwo\r\rthree\n>From here")),
    "a spam tag": _mail(_text(b"hello"), b"[SPAM] ***spam*** {Spam?} Hello"),
    "encoded words": _mail(
        _text(b"x"), b"=?utf-8?B?R3LD?=\n =?utf-8?Q?=BC=C3=9Fe_aus?= dem =?latin1*de?q?Caf=E9?="
    ),
    "a raw 8-bit subject": _mail(
        _parts(b"mixed", _text("发票".encode("gbk"), b"gb2312")), "代开发票".encode("gbk")
    ),
    "a charset that comes late": _mail(
        _parts(b"mixed", _PICTURE, _text(b"late text", b"koi8-r")), "Скидки".encode("koi8-r")
    ),
    "latin-1": _in_charset("Große Preise für 5 €", b"iso-8859-1", "cp1252"),
    "koi8-r": _in_charset("Скидки сегодня", b"KOI8-R", "koi8-r"),
    "gb2312": _in_charset("代开发票 優惠", b"gb2312", "gbk"),
    "big5": _in_charset("免費發票", b"big5", "big5"),
    "shift_jis": _in_charset("無料です①", b"shift_jis", "cp932"),
    "cp932": _in_charset("無料です①", b"cp932", "cp932"),
    "iso-2022-jp": _in_charset("無料です", b"iso-2022-jp", "iso-2022-jp"),
    "euc-kr": _in_charset("무료 상담 똠", b"ks_c_5601-1987", "cp949"),
    "cp949": _in_charset("무료 상담 똠", b"cp949", "cp949"),
    "iso-2022-kr": _in_charset("무료 casino", b"iso-2022-kr", "iso-2022-kr"),
    "hz": _in_charset("发票 casino", b"hz-gb-2312", "hz"),
    "utf-7": _in_charset("Grüße casino", b"utf-7", "utf-7"),
    "utf-16": _mail(_text(base64.b64encode("Grüße".encode("utf-16")), encoding=b"base64")),
    "an unknown charset": _in_charset("Grüße casino", b"no-such", "utf-8"),
    "thai": _in_charset("ฟรีเงิน", b"tis-620", "cp874"),
    "odd characters": _mail(
        _text("ｃｈｅａｐ 𝐩𝐢𝐥𝐥𝐬 ch\u200bea\xadp ★ it’s ΣΟΦΟΣ pаypаl ᴘᴀss e\u0301 ½ ﬁ".encode())
    ),
    "quoted-printable": _mail(
        _text(binascii.b2a_qp("Grüße ".encode() * 20) + b"=\n=zz", encoding=b"Quoted-Printable")
    ),
    "base64, padded in the middle": _mail(_text(b"Y2hlYXA=\nIHBpbGxz\nI", encoding=b"base64")),
    "base64 with a footer": _mail(_text(b"Y2hlYXAgcGlsbHM=\n-- \nThe list", encoding=b"base64")),
    "text labelled base64": _mail(_text(b"cheap pills, in plain text", encoding=b"base64")),
    "a boundary that never comes": _mail(b"Content-Type: multipart/mixed; boundary=b\n\ncheap"),
    "a boundary that starts like another": _mail(
        _parts(b"mixed", _parts(b"related", _text(b"inner"), boundary=b"cut2"), b"\nbare part")
    ),
    "no last delimiter": _mail(b"Content-Type: multipart/mixed; boundary=b\n\n--b \n\none\n--b"),
    "alternatives": _mail(_parts(b"alternative", _text(b"plain words"), _page("<b>rich</b> text"))),
    "a digest": _mail(_parts(b"digest", b"\nSubject: first\n\none", b"\nSubject: second\n\ntwo")),
    "attachments": _mail(
        _parts(
            b"mixed",
            b"Content-Type: application/zip\nContent-Disposition: attachment;\n"
            b" filename*1=oice.ZIP; filename*0*=utf-8''in%76\n\nPK",
            b'Content-Type: application/octet-stream; name="=?utf-8?q?p=C3=A4ge?=.html"\n\n<p>page',
            b"Content-Type: message/rfc822\n\nSubject: inner\n\nnested text",
            b"Content-Type: text/html; name=a.eml\nContent-Transfer-Encoding: base64\n\n"
            + base64.encodebytes(b"Subject: packed\r\n\r\n<i>packed</i> text"),
            b"Content-Type: text/calendar\n\nBEGIN:VEVENT\nSUMMARY:Your pri\n ze\\nnow\nEND:VEVENT",
        )
    ),
    "nested too deep": _mail(b"Content-Type: message/rfc822\n\nSubject: s\n" * 40 + b"\nbottom"),
    "too many parts": _mail(_parts(b"mixed", *(b"\npart%d" % number for number in range(600)))),
    "markup": _mail(
        _page(
            "<title>name</title><style>.k{display:none}</style><script>var x</script>"
            "che<!-- x -->ap<br>p<b>il</b>ls &#99;&#x61;f&eacute;&nbsp;&#000000000065; "
            '<a title="a > b" href="http://b&#252;cher.example/p">link</a><p class=k>by class</p>'
            '<p hidden>gone</p><td style="font-size:0">tiny<p style="font-size:9pt">read</p></td>'
            '<i style="opacity:0">clear</i><u style="visibility:hidden">veiled</u>'
            '<a href="https://r.example.com/?u=https%3A%2F%2Ft.example.net">on</a><title-x>after'
        )
    ),
    "more words than the limit": _mail(_text(_PROSE)),
    "text behind a large picture": _mail(_parts(b"mixed", _PICTURE, _text(b"out of reach"))),
    "a body longer than the identity reads": _mail(_text(b"long line\n" * 70_000)),
}
