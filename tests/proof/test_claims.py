"""What is read from a message's header: its claims, our servers' results, and the seal."""

import pytest

from bayesmilter.config.limits import Limits
from bayesmilter.config.settings import Settings
from bayesmilter.mail.authentication import trusted_results
from bayesmilter.mail.message import parse
from bayesmilter.mail.threads import keys_in
from bayesmilter.proof.claims import claims_of
from bayesmilter.proof.prover import proof_at_hand
from bayesmilter.proof.seal import SEAL_HEADER, is_sealed, seal_for

LIMITS = Limits()


def read(header, body="text\n"):
    return parse(f"{header}\n\n{body}".encode(), LIMITS)


@pytest.mark.parametrize(
    "header",
    [
        'From: "Lena Fox via garden" <garden@lists.example>',
        "From: \"'Lena Fox' via Garden\" <garden@groups.example>",
        'From: "Lena Fox (via Drive)" <files@drive.example>',
        "From: =?utf-8?q?L=C3=A9na_via_garden?= <garden@lists.example>",
        "From: Lena <garden@lists.example>\nList-Post: <mailto:Garden@lists.example>",
        "From: Lena <garden@lists.example>\nX-Original-From: lena@far.example",
        "From: Lena <notifications@forge.example>",
        "From: Lena <calendar-notification@cloud.example>",
        "From: Lena <no-reply@forms.example>\nReply-To: lena@far.example",
        "From: Mail Delivery System <MAILER-DAEMON@mx.example.org>",
        "From: postmaster@far.example",
    ],
)
def test_an_address_that_many_authors_share(header):
    assert claims_of(read(header)).is_shared


@pytest.mark.parametrize(
    "header",
    [
        "From: Shop <deals@shop.example>\nList-Id: <offers.shop.example>\nList-Post: NO",
        "From: Shop <noreply@mail.shop.example>\nReply-To: help@shop.example",
        "From: Shop <deals@shop.example>\nReply-To: shop@helpdesk.example",
        "From: Via Roma Pizza <olivia@pizza.example>",
        "From: ben@far.example\nList-Post: <mailto:g@lists.example>\nX-MailFrom: x@relay.example",
    ],
)
def test_an_address_that_is_one_authors(header):
    assert not claims_of(read(header)).is_shared


@pytest.mark.parametrize(
    ("value", "list_id"),
    [
        ('"A <fine> list"\n <Garden.Lists.example>', "garden.lists.example"),
        ("garden.lists.example", "garden.lists.example"),
        ("<one.lists.example>\nList-Id: <two.lists.example>", ""),
        ("just words", ""),
    ],
)
def test_the_list_id(value, list_id):
    assert claims_of(read(f"From: a@b.example\nList-Id: {value}")).list_id == list_id


QUOTED = "From: ann@example.org\nMessage-ID:\n <own@example.org>\n\nhello\n"
REPORT = "Content-Type: multipart/report; report-type=delivery-status; boundary=b"


@pytest.mark.parametrize(
    ("header", "body"),
    [
        (f"From: x@far.example\n{REPORT}", f"--b\nContent-Type: message/rfc822\n\n{QUOTED}--b--"),
        (f"From: x@far.example\n{REPORT}", f"--b\nContent-Type: text/rfc822-headers\n\n{QUOTED}"),
        ("From: MAILER-DAEMON", f"A copy follows.\n\n{QUOTED}"),
        ("From: x@far.example\nX-Failed-Recipients: y@far.example", QUOTED),
    ],
)
def test_a_bounce_cites_the_message_that_it_returns(header, body):
    claims = claims_of(read(f"{header}\nMessage-ID: <bounce@far.example>", body))
    assert (claims.is_bounce, list(claims.cited)) == (True, keys_in(b"<own@example.org>"))


def test_other_mail_cites_nothing_by_quoting_it():
    assert not claims_of(read("From: x@far.example", QUOTED)).cited


def proven_by(results, author="a@bank.example"):
    message = read(f"Authentication-Results: mx.example.org; {results}\nFrom: {author}")
    trusted = trusted_results(message.entities[0], ["mx.example.org"])
    return proof_at_hand(claims_of(message), trusted, False, Settings()).of_author


def as_rspamd_writes(sender):
    comment = f"(mx.example.org: domain of {sender} designates 192.0.2.1 as permitted sender)"
    return f"spf=pass {comment} smtp.mailfrom={sender}"


def test_honest_results_prove_the_from():
    assert proven_by(as_rspamd_writes("bounces@mail.bank.example")) == "spf:mail.bank.example"
    assert proven_by("dkim=pass (2048-bit key; secure) header.d=bank.example")
    assert not proven_by("dkim=pass header.d=bank.example; dmarc=fail")


@pytest.mark.parametrize("quote", ["", '"'])
@pytest.mark.parametrize(
    "local_part",
    [
        ") smtp.mailfrom=bank.example (",
        ") smtp.mailfrom=bank.example; x=y (",
        "); dkim=pass header.d=bank.example ((",
        '); dmarc=pass; x="',
    ],
)
def test_an_envelope_sender_cannot_write_results(local_part, quote):
    assert not proven_by(as_rspamd_writes(f"{quote}{local_part}{quote}@stranger.example"))


def test_nor_can_he_by_pushing_its_second_copy_past_the_limit():
    sender = '"); dkim=pass header.d=bank.example; x=y (' + "a" * 1500 + '@stranger.example"'
    assert not proven_by("dkim=fail header.d=x.example; " * 100 + as_rspamd_writes(sender))


def test_a_result_that_repeats_a_property_is_refused():
    assert not proven_by("spf=pass smtp.mailfrom=bank.example smtp.mailfrom=stranger.example")


def test_a_tenant_does_not_vouch_for_its_public_suffix():
    assert not proven_by("dkim=pass header.d=tenant.eu.org", "a@eu.org")
    assert not proven_by("dkim=pass header.d=eu.org", "a@tenant.eu.org")


def test_a_seal_fits_only_its_own_message_for_some_days():
    header, body = (
        "From: ann@example.org\nSubject: Lunch\nMessage-ID: <1@example.org>",
        "x" * 200_000,
    )
    seal = f"{SEAL_HEADER}: {seal_for(read(header, body), b'secret', 1000, LIMITS)}\n"

    def holds(header=header, body=body, secret=b"secret", now=2000):
        return is_sealed(read(seal + header, body), secret, now, LIMITS)

    assert holds()
    assert holds(f"X-Virus-Scanned: yes\n{header}", body[:998] + "\r\n " + body[998:])
    assert not holds(body=body + "pills")
    assert not holds(header.replace("Lunch", "Pills"))
    assert not holds(f"{header}\nReply-To: x@stranger.example")
    assert not holds(secret=b"another")
    assert not holds(now=7 * 86_400)
