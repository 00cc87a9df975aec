"""What is kept of a message in order to judge it again or learn from it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from xxhash import xxh3_64_digest

from bayesmilter.proof.claims import Claims
from bayesmilter.proof.proof import UNCHECKED, Proof
from bayesmilter.tokenizer.tokens import Keys

UNPROVEN = "?"  # It stands before an address that cannot be held to a message.

_HASH_BYTES = 8


@dataclass(frozen=True, slots=True)
class Imprint:
    identity: str
    subject: str
    claims: Claims = field(default_factory=Claims)
    addresses: bytes = b""  # of everyone whom it names, by `hash_addresses`
    keys: Mapping[int, Keys] = field(default_factory=dict)  # Both are by token version.
    passages: Mapping[int, Keys] = field(default_factory=dict)
    proof: Proof = UNCHECKED

    @property
    def sender_name(self) -> str:
        """Returns whom junking it counts against. Forgeries and shared addresses are marked."""
        author, is_theirs = self.claims.author, self.proof.of_author and not self.claims.is_shared
        return author if is_theirs or not author else UNPROVEN + author


def hash_addresses(addresses: Iterable[str]) -> bytes:
    return b"".join({xxh3_64_digest(x.encode(errors="replace")): None for x in addresses})


def without_addresses(hashes: bytes, unwanted: bytes) -> bytes:
    """Both arguments come from `hash_addresses`."""
    gone = set(_each_hash(unwanted))
    return b"".join(each for each in _each_hash(hashes) if each not in gone)


def _each_hash(hashes: bytes) -> list[bytes]:
    return [hashes[at : at + _HASH_BYTES] for at in range(0, len(hashes), _HASH_BYTES)]
