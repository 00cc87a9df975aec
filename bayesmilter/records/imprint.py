"""What is kept of a message in order to judge it again or learn from it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from xxhash import xxh3_64_digest

from bayesmilter.mail.authentication import UNPROVEN
from bayesmilter.tokenizer.tokens import Keys

_HASH_BYTES = 8


@dataclass(frozen=True, slots=True)
class Sender:
    """Who a message says that it is from, and what our own servers found of that."""

    address: str = ""  # This is empty unless the From is beyond doubt one address.
    is_vouched: bool = False
    is_disowned: bool = False  # Its domain's DMARC policy says that it is forged.
    claimed: Sequence[str] = ()  # all the addresses in its From
    thread: Sequence[int] = ()  # the keys of the messages that it says it answers

    @property
    def name(self) -> str:
        """Marks an unproven address, so that reports of forgeries are counted apart."""
        return self.address if self.is_vouched or not self.address else UNPROVEN + self.address

    @classmethod
    def from_name(cls, name: str) -> "Sender":
        address = name.removeprefix(UNPROVEN)
        return cls(address, name == address, claimed=(address,)) if address else cls()


@dataclass(frozen=True, slots=True)
class Imprint:
    identity: str
    subject: str
    sender: Sender = Sender()
    addresses: bytes = b""  # of everyone whom it names, by `hash_addresses`
    keys: Mapping[int, Keys] = field(default_factory=dict)  # Both are by token version.
    openings: Mapping[int, Keys] = field(default_factory=dict)


def hash_addresses(addresses: Iterable[str]) -> bytes:
    return b"".join({xxh3_64_digest(x.encode(errors="replace")): None for x in addresses})


def without_addresses(hashes: bytes, unwanted: bytes) -> bytes:
    """Both arguments come from `hash_addresses`."""
    gone = set(_each_hash(unwanted))
    return b"".join(each for each in _each_hash(hashes) if each not in gone)


def _each_hash(hashes: bytes) -> list[bytes]:
    return [hashes[at : at + _HASH_BYTES] for at in range(0, len(hashes), _HASH_BYTES)]
