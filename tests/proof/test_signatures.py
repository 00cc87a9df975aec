"""With a real name server, and OpenDKIM as the signer."""

import asyncio
import base64
import hashlib
import time

import pytest
from dkim.canonicalization import Relaxed, Simple
from hypothesis import given
from hypothesis import strategies as st

from bayesmilter.config.dkim import Dkim
from bayesmilter.config.settings import Settings
from bayesmilter.judging.reading import Reading
from bayesmilter.proof import keys
from bayesmilter.proof.proof import Lack, Proof
from bayesmilter.proof.prover import Prover
from bayesmilter.proof.signatures import _body_hash
from tests.support.name_server import silent_name_server

RELAXED = {"canonicalize": (b"relaxed", b"relaxed")}


def letter(author="notices@bank.example", more=""):
    head = f"From: Bank <{author}>\r\nTo: ann@example.org\r\nSubject: Your statement\r\n{more}"
    return f"{head}\r\nIt is  ready. \r\n\r\n".encode()


def inquiry_into(raw, settings):
    return Reading(raw, settings).inquiry(with_list=True)


@pytest.fixture
def prove(signers):
    prover = Prover()

    def prove(raw, **sections):
        settings = Settings(**{"dkim": signers.settings, **sections})
        return prover.wait_for([inquiry_into(raw, settings)], settings)[0]

    return prove


@pytest.mark.parametrize(
    ("author", "signer", "is_proven"),
    [
        ("a@bank.example", "bank.example", True),
        ("a@BANK.example", "bank.example", True),
        ("a@bank.example", "mail.bank.example", True),
        ("a@news.bank.example", "mail.bank.example", True),
        ("a@bank.example", "stranger.example", False),
        ("a@eu.org", "eu.org", True),
        ("a@eu.org", "tenant.eu.org", False),
        ("a@tenant.eu.org", "eu.org", False),
        ("a@bank.co.uk", "other.co.uk", False),
    ],
)
def test_only_an_aligned_signature_proves_the_from(prove, signers, author, signer, is_proven):
    expected = Proof(f"dkim:{signer}") if is_proven else Proof(lack=Lack.UNALIGNED)
    assert prove(signers.signed(letter(author), signer)) == expected


def test_it_holds_as_mail_is_stored_and_however_it_was_signed(prove, signers):
    signed = signers.signed(letter(), "bank.example")
    for raw in (
        signed.replace(b"\r\n", b"\n"),
        b"From notices@bank.example Mon Jan  4 10:00:00 2027\nReceived: by us\n" + signed,
        signers.signed(signed, "stranger.example"),
        signers.signed(signed, "bank.example", "revoked"),
        signers.signed(signers.signed(letter(), "bank.example", "revoked"), "bank.example"),
        signers.signed_with(letter(), "bank.example", "ed"),
        signers.signed_with(letter(), "Bank.Example"),
        signers.signed_with(letter(), "bank.example", **RELAXED).replace(b"is  ", b"is\t"),
    ):
        assert prove(raw) == Proof("dkim:bank.example")


def test_what_could_not_prove_it_costs_no_look_up(prove, signers):
    signed, asked = signers.signed(letter(), "bank.example"), signers.questions()
    sha1 = signers.signed_with(letter(), "bank.example", signature_algorithm=b"rsa-sha1")
    cases = [
        (letter(), Lack.UNSIGNED),
        (signers.signed(letter(), "stranger.example"), Lack.UNALIGNED),
        (signed + b"more\r\n", Lack.ALTERED),
        (b"Subject: Cheap pills\r\n" + signed, Lack.ALTERED),
        (b"From: boss@bank.example\r\n" + signed, Lack.NO_AUTHOR),
        (b"From : boss@bank.example\r\n" + signed, Lack.NO_AUTHOR),
        (
            signers.signed_with(letter("a@bank.example>, <b@b.example"), "bank.example"),
            Lack.NO_AUTHOR,
        ),
        (signers.signed_with(letter(), "bank.example", length=True), Lack.WEAK),
        (sha1, Lack.WEAK),
        (signed.replace(b"h=From:", b"h="), Lack.WEAK),
        (signed.replace(b"s=mail", b"s=../mail"), Lack.WEAK),
        (b"X: y\r\n" + b" y\r\n" * 3000 + signed, Lack.TOO_LARGE),
    ]
    assert [prove(raw).lack for raw, _ in cases] == [lack for _, lack in cases]
    assert prove(signed, dkim={"resolver": "off"}).lack == Lack.OFF
    assert signers.questions() == asked


def test_a_message_that_was_cut_short_is_not_proven_by_its_start(prove, signers):
    padded = signers.signed(letter(), "bank.example") + b"\r\n" * 5000
    small = {"reach_bytes": 8192, "scan_bytes": 4096}
    assert prove(padded).of_author
    assert prove(padded[:8192], limits=small).lack == Lack.TOO_LARGE


def test_an_altered_header_fails(prove, signers):
    signed = signers.signed(letter(), "bank.example")
    assert prove(signed.replace(b"notices@", b"boss@")).lack == Lack.ALTERED


@pytest.mark.parametrize("selector", ["missing", "testing", "revoked", "garbled"])
def test_it_needs_a_key_in_earnest(prove, signers, selector):
    assert prove(signers.signed(letter(), "bank.example", selector)).lack == Lack.NO_KEY


def test_a_list_is_proven_by_its_own_signature_over_its_id(prove, signers):
    list_id = "List-Id: Gardening <garden.lists.example>\r\n"
    post = letter("ben@far.example", list_id)
    proven = Proof("", "dkim:lists.example", Lack.UNALIGNED)
    assert prove(signers.signed(post, "lists.example")) == proven
    assert not prove(signers.signed(post, "stranger.example")).of_list
    assert not prove(list_id.encode() + signers.signed(letter(), "lists.example")).of_list


def test_few_keys_are_asked_for_and_few_are_kept(prove, signers, monkeypatch):
    monkeypatch.setattr(keys, "_MOST_KEYS", 3)
    signed = many = signers.signed(letter(), "bank.example")
    for number in range(8):
        many = signers.signed_with(many, "bank.example", f"made-up{number}")
    asked = []
    for raw in (signed, signed, many, signed):
        before = signers.questions()
        prove(raw)
        asked.append(signers.questions() - before)
    assert asked == [1, 0, 3, 1]


def test_a_dead_name_server_costs_one_wait_and_delays_nothing_else(signers, monkeypatch):
    monkeypatch.setattr(keys, "DEADLINE_SECONDS", 0.5)
    signed, prover, finished = signers.signed(letter(), "bank.example"), Prover(), []

    async def conclude(dkim):
        settings = Settings(dkim=dkim)
        finished.append((await prover.conclude(inquiry_into(signed, settings), settings)).lack)

    async def both(dead):
        await asyncio.gather(conclude(dead), conclude(signers.settings))

    with silent_name_server() as (dead, _):
        asyncio.run(both(dead))
        assert "did not answer within" in keys.resolver_fault(Dkim(**dead))
    assert finished == [None, Lack.NO_ANSWER]
    assert keys.resolver_fault(Dkim(**signers.settings)) == ""


@pytest.mark.parametrize("filler", [b" ", b" \t", b"a  ", b"\r\n"])
def test_no_body_takes_long(prove, signers, filler):
    raw = signers.signed_with(letter(), "bank.example", **RELAXED) + filler * 1_000_000 + b"x"
    started = time.process_time()
    assert prove(raw).lack == Lack.ALTERED
    assert time.process_time() - started < 5  # quadratic work would take hours


@given(st.lists(st.sampled_from([b"a", b" ", b"\t", b"\n", b" " * 70])).map(b"".join))
def test_the_body_is_hashed_as_dkimpy_would(body):
    for is_relaxed, form in ((True, Relaxed), (False, Simple)):
        canonical = form.canonicalize_body((body + b"\n").replace(b"\n", b"\r\n"))
        expected = base64.b64encode(hashlib.sha256(canonical).digest())
        assert _body_hash(body + b"\n", is_relaxed) == expected


@pytest.mark.slow
@given(st.integers(0, 700), st.integers(0, 12), st.binary(max_size=6))
def test_no_damage_to_a_signature_raises(signers, place, length, junk):
    signed, settings = signers.signed(letter(), "bank.example"), Settings(dkim=signers.settings)
    damaged = signed[:place] + junk + signed[place + length :]
    (proof,) = Prover().wait_for([inquiry_into(damaged, settings)], settings)
    assert bool(proof.lack) != bool(proof.of_author)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (False, "off"),
        ("192.0.2.1", "192.0.2.1:53"),
        ("localhost:5353", "127.0.0.1:5353"),
        ("::1", "[::1]:53"),
        ("[::1]:5353", "[::1]:5353"),
    ],
)
def test_the_resolver_as_people_type_it(typed, meant):
    assert Dkim(resolver=typed).resolver == meant


def test_a_resolver_needs_an_address():
    with pytest.raises(ValueError, match="an IP address"):
        Dkim(resolver="dns.example.org:53")
