"""Made-up mail in two vocabularies, which any working filter tells apart."""

import random
import re
from collections import namedtuple

Tag = namedtuple("Tag", "label probability id")

VOCABULARY = {
    "spam": "winner prize casino bonus cheap pills discount claim urgent lottery jackpot offer"  # noqa: SIM905
    " guaranteed investment crypto wallet unlock exclusive voucher bargain rolex loan".split(),
    "ham": "meeting agenda minutes patch review release schedule budget draft kernel report"  # noqa: SIM905
    " colleague seminar invoice quarter deadline lunch thesis compile backlog roadmap".split(),
}
SHARED = "the and for with your this that from have will today please about next week".split()  # noqa: SIM905


def message(label, number=0, *, subject=None, body=None, headers=""):
    """The same arguments give the same bytes, with CRLF line ends."""
    chance = random.Random(f"{label}{number}")
    words = VOCABULARY[label] * 2 + SHARED
    subject = subject or " ".join(chance.choices(VOCABULARY[label], k=3))
    body = body or "\n".join(" ".join(chance.choices(words, k=9)) for _ in range(6))
    domain = "example.net" if label == "spam" else "example.com"
    text = (
        f"{headers}From: sender{number % 7}@{domain}\nTo: user@example.org\nSubject: {subject}\n"
        f"Message-ID: <{label}.{number}@{domain}>\nContent-Type: text/plain; charset=utf-8\n"
        f"\n{body}\n"
    )
    return text.replace("\n", "\r\n").encode()


def write_folder(folder, label, count=60, start=0):
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(start, start + count):
        (folder / f"{number:05}.eml").write_bytes(message(label, number))
    return folder


def without_our_headers(raw):
    """Only those at the very top go, and there must be some."""
    ours = re.match(rb"X-Bayesmilter: .*\n(X-Spam-Flag: YES\r?\n)?X-Spam-Status: .*\n", raw)
    return raw[ours.end() :]


def verdict_of(raw):
    """The label, probability and id in our header, of which there must be just one."""
    header = re.split(rb"\n\r?\n", raw)[0].decode("latin-1")
    (found,) = re.findall(r"(?m)^X-Bayesmilter: (\w+); probability=([\d.]+); id=(\w+)", header)
    return Tag(*found)


def forward(*originals, sender="user@example.org", part="Content-Type: message/rfc822", pack=bytes):
    """A report with the originals attached."""
    head = (
        f"From: {sender}\r\nTo: spam@example.org\r\nSubject: Fwd: wrapperword\r\n"
        "Content-Type: multipart/mixed; boundary=report\r\n\r\n--report\r\n\r\nwrapperword\r\n"
    )
    parts = (f"--report\r\n{part}\r\n\r\n".encode() + pack(raw) + b"\r\n" for raw in originals)
    return head.encode() + b"".join(parts) + b"--report--\r\n"


def mixed_message(number, spam_share=0.5, headers=""):
    """From a stranger, in both vocabularies and some words of its own: no filter can be sure."""
    chance = random.Random(f"mixed{number}")
    spammy = round(4 * spam_share)
    known = chance.sample(VOCABULARY["spam"], spammy) + chance.sample(VOCABULARY["ham"], 4 - spammy)
    words = [*known, *(f"word{chance.randrange(10**6)}" for _ in range(60))]
    chance.shuffle(words)
    return (
        f"{headers}From: stranger@host{number}.example\r\nSubject: note {number}\r\n"
        f"Message-ID: <mixed{number}@host{number}.example>\r\n\r\n{' '.join(words)}\r\n"
    ).encode()


def near_copy(raw, number=1):
    """Another copy of the same campaign."""
    return raw.replace(b"Message-ID: <", b"Message-ID: <%d." % number) + b"ref %d\r\n" % number


def sent_by(sender, label, number=900, *, proof="pass", headers=""):
    """As our MTA hands it over. `proof` is pass, fail, none, untrusted or unaligned."""
    domain = sender.partition("@")[2]
    results = {
        "pass": f"mx.example.org; dkim=pass header.d={domain}",
        "fail": f"mx.example.org; dmarc=fail header.from={domain}",
        "none": "mx.example.org; none",
        "untrusted": f"mx.forger.example; dmarc=pass header.from={domain}",
        "unaligned": "mx.example.org; dkim=pass header.d=forger.example",
    }
    raw = message(label, number, headers=f"{headers}Authentication-Results: {results[proof]}\n")
    raw = re.sub(rb"(?m)^From: .*\r", f"From: Someone <{sender}>\r".encode(), raw, count=1)
    return re.sub(rb"(?m)^(Message-ID: <.*@).*>", rb"\g<1>%b>" % domain.encode(), raw, count=1)


def newsletter(number, headers=""):
    """Good mail that is junked for its strongest words, though most of its words are harmless."""
    harmless = " ".join(SHARED + VOCABULARY["ham"][:3])
    return (
        f"{headers}From: Club <news@club.example>\r\nSubject: Club news {number}\r\n"
        f"Message-ID: <news.{number}@club.example>\r\n\r\n"
        f"{harmless} {' '.join(VOCABULARY['spam'][:14])} issue{number}\r\n"
    ).encode()
