"""All that the store keeps of a message in order to learn from it. None of its text but these."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
from xxhash import xxh3_64_digest

from bayesmilter.tokenizer.tokens import Keys

_HASH_BYTES = 8


@dataclass(frozen=True, slots=True)
class Imprint:
    identity: str
    subject: str
    sender: str  # see mail.authentication.sender_name
    addresses: bytes  # of everyone whom its header names, by `hash_addresses`
    keys: Mapping[int, Keys]  # by token version
    openings: Mapping[int, Keys] = field(default_factory=dict)


def hash_addresses(addresses: Iterable[str]) -> bytes:
    return b"".join({xxh3_64_digest(x.encode(errors="replace")): None for x in addresses})


def holds_any_address(hashes: bytes, wanted: bytes) -> bool:
    """Both come from `hash_addresses`."""
    return not _each_hash(hashes).isdisjoint(_each_hash(wanted))


def pack(keys: Keys) -> bytes:
    return keys.astype("<i8", copy=False).tobytes()


def unpack(packed: bytes) -> Keys:
    return np.frombuffer(packed, "<i8")


def _each_hash(hashes: bytes) -> set[bytes]:
    return {hashes[at : at + _HASH_BYTES] for at in range(0, len(hashes), _HASH_BYTES)}
