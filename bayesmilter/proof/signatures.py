"""A message's DKIM signatures (RFC 6376): which could prove a claim, and whether one holds.

Nothing here asks a name server, and nothing raises. dkimpy checks the header. The body is hashed
here, because dkimpy takes quadratic time over a run of spaces, and because a message that was
altered then costs no look-up.
"""

import base64
import hashlib
import re
from collections import Counter
from dataclasses import dataclass
from functools import cache, partial

import dkim

from bayesmilter.addresses import ascii_domain, domain_of
from bayesmilter.mail.authentication import header_addresses
from bayesmilter.mail.mime import with_lf
from bayesmilter.proof.claims import Claims
from bayesmilter.proof.proof import Lack, are_aligned

_MOST_TRIED = 3
# dkimpy's work grows faster than its input, so a stranger's input is kept small.
_MOST_HEADER_BYTES, _MOST_HEADER_LINES = 131_072, 2000
_MOST_SIGNATURES, _MOST_SIGNATURE_BYTES, _MOST_SIGNED_FIELDS = 10, 4096, 200
_LONG_SPACE = re.compile(rb"\s{40}")
_LARGEST_EXPONENT = 2**32 + 1

_ALGORITHMS = (b"rsa-sha256", b"ed25519-sha256")  # RFC 8301 forbids SHA-1
_FROM = re.compile(rb"(?im)(?:^|\r)from[ \t]*+:")  # in every form that some mail program reads
_KEY_NAME = re.compile(r"(?=.{1,253}\Z)[a-z0-9_-]{1,63}(?:\.[a-z0-9_-]{1,63})++")
# A second copy of one of these, put above the signed one, would change what the reader sees.
_SHOWN_FIELDS = b"from reply-to to subject list-id content-type content-transfer-encoding".split()
# dkimpy lets these through from a malformed message or key.
_MALFORMED = (dkim.DKIMException, ValueError, LookupError, TypeError, AssertionError)


@dataclass(frozen=True, slots=True)
class Signature:
    """One that fits the body, and proves a claim if the signer's key bears it out."""

    header: bytes  # the message's
    index: int
    domain: str
    key_name: str
    is_for_author: bool
    is_for_list: bool

    def fault_under(self, key_record: bytes) -> Lack | None:
        try:
            key = dkim.evaluate_pk(self.key_name, key_record)[0]
            flags = dkim.util.parse_tag_value(key_record).get(b"t", b"")
            if b"y" in flags or (
                isinstance(key, dict) and key["publicExponent"] > _LARGEST_EXPONENT
            ):
                return Lack.NO_KEY  # RFC 6376 3.6.1: a key under test proves nothing
        except (*_MALFORMED, dkim.asn1.ASN1FormatError):
            return Lack.NO_KEY
        try:
            verifier = dkim.DKIM(self.header)
            tags, signed, signatures = verifier.verify_headerprep(self.index)
            del tags[b"bh"]  # the body's hash was checked already
            holds = verifier.verify_sig(
                tags, signed, signatures[self.index], lambda name, timeout: key_record
            )
        except _MALFORMED:
            return Lack.WEAK
        return None if holds else Lack.ALTERED


def usable_signatures(raw: bytes, claims: Claims) -> tuple[list[Signature], Lack]:
    """Returns those worth a look-up, and why the From is unproven if none is its own."""
    header, _, body = with_lf(raw).partition(b"\n\n")
    if len(header) > _MOST_HEADER_BYTES or header.count(b"\n") > _MOST_HEADER_LINES:
        return [], Lack.TOO_LARGE
    try:
        verifier = dkim.DKIM(header)
    except _MALFORMED:
        return [], Lack.ALTERED
    fields = [(name.lower(), value) for name, value in verifier.headers]
    authors = [header_addresses(value) for name, value in fields if name == b"from"]
    if authors != [(claims.author,)] or len(_FROM.findall(header)) != 1:
        return [], Lack.NO_AUTHOR
    present = Counter(name for name, _ in fields)
    values = [value for name, value in fields if name == b"dkim-signature"][:_MOST_SIGNATURES]
    body_hash = cache(partial(_body_hash, body))
    usable, lack = [], Lack.UNALIGNED if values else Lack.UNSIGNED
    for index, value in enumerate(values):
        tags = _tags(value)
        domain = ascii_domain(tags.get(b"d", b"").decode(errors="replace").lower())
        signed = Counter(name.strip() for name in tags.get(b"h", b"").lower().split(b":"))
        is_for_author = are_aligned(domain, domain_of(claims.author))
        is_for_list = b"list-id" in signed and are_aligned(domain, claims.list_id)
        if not (is_for_author or is_for_list):
            continue
        key_name = f"{tags.get(b's', b'').decode('latin-1').lower()}._domainkey.{domain}"
        is_relaxed = tags.get(b"c", b"").endswith(b"/relaxed")
        if not (_KEY_NAME.fullmatch(key_name) and _is_strong(tags, signed)):
            fault = Lack.WEAK
        elif any(0 < signed[name] < present[name] for name in _SHOWN_FIELDS) or (
            b"".join(tags[b"bh"].split()) != body_hash(is_relaxed)
        ):
            fault = Lack.ALTERED
        else:
            usable.append(Signature(header, index, domain, key_name, is_for_author, is_for_list))
            continue
        lack = fault if is_for_author else lack
    return usable[:_MOST_TRIED], lack


def _tags(signature: bytes) -> dict[bytes, bytes]:
    if len(signature) > _MOST_SIGNATURE_BYTES or _LONG_SPACE.search(signature):
        return {}
    try:
        return dict(dkim.util.parse_tag_value(signature))
    except dkim.util.InvalidTagValueList:
        return {}


def _is_strong(tags: dict[bytes, bytes], signed: Counter[bytes]) -> bool:
    """With l=, anyone could add text below the signed part."""
    try:
        dkim.validate_signature_fields(tags)
    except _MALFORMED:
        return False
    covers_enough = b"from" in signed and b"l" not in tags
    return tags[b"a"] in _ALGORITHMS and covers_enough and signed.total() <= _MOST_SIGNED_FIELDS


def _body_hash(body: bytes, is_relaxed: bool) -> bytes:
    """RFC 6376 3.4.3 and 3.4.4, of a body whose line ends are LF."""
    if is_relaxed:
        body = body.replace(b"\t", b" ")
        while b"  " in body:
            body = body.replace(b" " * 64, b" ").replace(b"  ", b" ")
        body = body.replace(b" \n", b"\n").removesuffix(b" ")
    body = body.rstrip(b"\n")
    digest = hashlib.sha256(body.replace(b"\n", b"\r\n"))
    if body or not is_relaxed:
        digest.update(b"\r\n")
    return base64.b64encode(digest.digest())
