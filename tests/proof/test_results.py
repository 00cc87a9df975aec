import pytest
from hypothesis import given
from hypothesis import strategies as st

from bayesmilter.config.limits import Limits
from bayesmilter.config.settings import Settings
from bayesmilter.mail.authentication import author_address, trusted_results
from bayesmilter.mail.message import parse
from bayesmilter.proof.claims import Claims
from bayesmilter.proof.prover import proof_at_hand

TRUSTED = ("MX.example.org",)


def authenticated_author(entity, authserv_ids):
    author = author_address(entity)
    proof = proof_at_hand(
        Claims((author,), True), trusted_results(entity, authserv_ids), False, Settings()
    )
    return author if proof.of_author else ""


def top(*results, author="Bank <Notices@bank.example>"):
    lines = [f"Authentication-Results: {result}" for result in results] + [f"From: {author}"]
    return parse("\r\n".join([*lines, "", "text"]).encode(), Limits()).entities[0]


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("mx.example.org; dkim=fail (bad (x); dmarc=pass )", "dkim=fail"),
        (r'mx.example.org; spf=fail smtp.mailfrom="a\"; dmarc=pass "@x.example', "spf=fail"),
        (r"mx.example.org; dkim=fail (a\); dmarc=pass )", "dkim=fail"),
        ('mx.example.org; dkim=fail (a"); spf=none', "dkim=fail spf=none"),
        ('mx.example.org; dkim=fail reason="("; spf=none', "dkim=fail spf=none"),
        ("mx.example.org; dkim=fail (never closed; dmarc=pass", "dkim=fail"),
        ('"mx.example.org"; dkim/1=pass', "dkim=pass"),
        ("(a) MX.example.org (b) 1;\r\n\tDKIM (c) / 1 = (d) Pass;spf=none;", "dkim=pass spf=none"),
        ("mx.example.org; none", ""),
        ("mx.example.org 2; dkim=pass", ""),
        ("mx.example.org.evil.example; dkim=pass", ""),
        ("evil.example (mx.example.org); dkim=pass", ""),
    ],
)
def test_results_are_read_by_the_grammar(header, expected):
    found = trusted_results(top(header), TRUSTED)
    assert " ".join(f"{result.method}={result.outcome}" for result in found) == expected


@pytest.mark.parametrize(
    ("results", "vouched"),
    [
        (["dmarc=pass (p=none) header.from=bank.example"], True),
        (["dkim=fail header.d=x.example; dkim=pass header . d = Bank.example header.b=a/+="], True),
        (["dmarc=none", 'dkim=pass reason="good; key" header.i=@mail.bank.example'], True),
        (["spf=pass smtp.mailfrom=bounce+a=b@bank.example"], True),
        (["spf=pass smtp.mailfrom=bank.example"], True),
        (["spf=pass smtp.helo=bank.example"], False),
        (['spf=pass smtp.mailfrom="a@bank.example"@evil.example'], False),
        (['dkim=pass reason="header.d=bank.example" header.d=evil.example'], False),
        (["dkim=pass header.d=evil.example header.i=@bank.example"], False),
        (["dkim=pass header.d=evilbank.example"], False),
        (["dkim=pass header.d=example"], False),
        (["dkim=pass"], False),
        (["dmarc=pass header.from=evil.example"], False),
        (["dmarc=fail header.from=bank.example", "dmarc=pass header.from=bank.example"], False),
        (["dkim=none", "dkim=pass header.d=bank.example"], False),
        ([], False),
    ],
)
def test_only_an_aligned_pass_vouches(results, vouched):
    message = top(*(f"mx.example.org; {result}" for result in results))
    assert authenticated_author(message, TRUSTED) == ("notices@bank.example" if vouched else "")
    assert authenticated_author(message, ()) == ""


def test_a_domain_that_a_limit_cuts_short_does_not_vouch():
    for cut in (4096, Limits().header_bytes):
        start, end = "mx.example.org; dkim=pass (", ") header.d=bank.example"
        header = start + "x" * (cut - len(start + end)) + end + ".evil.example"
        assert authenticated_author(top(header), TRUSTED) == ""


@pytest.mark.parametrize(
    ("author", "address"),
    [
        ("a@x.example", "a@x.example"),
        ("a@x.example (b@y.example)", "a@x.example"),
        ('"b@y.example" <A@x.example>', "a@x.example"),
        ('"<b@y.example>"<a@x.example>', "a@x.example"),
        ("=?utf-8?q?b=40y.example?= <a@x.example>", "a@x.example"),
        ("Doe, Jo <o'doe+x@x.example>", "o'doe+x@x.example"),
        ("a@x.example <a@x.example>", "a@x.example"),
        ("b@y.example <a@x.example>", ""),
        ("a@x.example, b@y.example", ""),
        ("a@x.example\r\nFrom: b@y.example", ""),
        ("<>", ""),
    ],
)
def test_the_author_is_one_address_or_none(author, address):
    assert author_address(top(author=author)) == address


@given(st.text('()"\\;=<>@./ aü\0', max_size=40))
def test_any_text_can_be_read(text):
    assert (
        authenticated_author(top(f"mx.example.org; dkim=fail {text}", author=text), TRUSTED) == ""
    )
