"""What is proven of a message's origin, and whose word can prove it."""

import functools
from dataclasses import dataclass
from enum import StrEnum
from typing import Any


class Lack(StrEnum):
    """Why the From is not proven."""

    NO_AUTHOR = "no-author"
    DISOWNED = "dmarc-fail"
    OFF = "off"
    TOO_LARGE = "too-large"
    UNSIGNED = "unsigned"
    UNALIGNED = "unaligned"
    WEAK = "weak"
    ALTERED = "altered"
    NO_KEY = "no-key"
    NO_ANSWER = "no-answer"
    UNCHECKED = "unchecked"


_EXPLANATIONS = {
    Lack.NO_AUTHOR: "it does not have exactly one From address",
    Lack.DISOWNED: "it fails DMARC",
    Lack.OFF: "dkim.resolver is off",
    Lack.TOO_LARGE: "it is too large to verify",
    Lack.UNSIGNED: "it has no DKIM signature",
    Lack.UNALIGNED: "only another domain signed it",
    Lack.WEAK: "its signature is weak, malformed or expired, or covers too little",
    Lack.ALTERED: "its signature does not match it",
    Lack.NO_KEY: "the signer publishes no usable key",
    Lack.NO_ANSWER: "the name server did not answer in time",
    Lack.UNCHECKED: "its signature was not checked",
}


@dataclass(frozen=True, slots=True)
class Proof:
    """Each proof is a method and the domain that vouches, such as "dkim:bank.example"."""

    of_author: str = ""
    of_list: str = ""
    lack: Lack | None = None  # set exactly when there is no proof of the author


UNCHECKED = Proof(lack=Lack.UNCHECKED)


def explanation_of(outcome: str) -> str:
    """Puts a proof, or a Lack, into words."""
    method, is_proof, domain = outcome.partition(":")
    return f"proven by {method.upper()} for {domain}" if is_proof else _EXPLANATIONS[Lack(outcome)]


def organisation(domain: str) -> str:
    """Returns the domain that its owner registered (RFC 7489 3.2), or the public suffix."""
    return _public_suffixes().privatesuffix(domain) or domain


def are_aligned(one: str, other: str) -> bool:
    """Says whether two domains have one owner: RFC 7489's relaxed alignment."""
    if not (one and other):
        return False
    # Most pairs are settled without the list, which takes time and memory to load.
    if one == other or one.split(".")[-2:] != other.split(".")[-2:]:
        return one == other
    return organisation(one) == organisation(other)


def is_top_level_domain(label: str) -> bool:
    is_reserved = label in ("example", "test", "local", "internal")
    return is_reserved or bool(_public_suffixes().publicsuffix(f"a.{label}", accept_unknown=False))


@functools.cache
def _public_suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()
