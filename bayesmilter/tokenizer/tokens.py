"""A message's tokens as 64-bit keys, whose text is spelled out only on request.

A word is `free`, a pair is `free money`, and every other token is `prefix:value`. The low bits of
a key name its family, so the ledger's keys are enough to score a lesson again.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_digest

Keys = NDArray[np.int64]

FAMILY_MASK = 0b1111
OPENING_MARGIN = 10  # log odds past the threshold at which the opening alone makes a message spam
_MIXER = 0x2545F4914F6CDD1D  # odd, so that "a b" and "b a" get unrelated keys


class Family(IntEnum):
    WORD = 0
    PAIR = 1
    SUBJECT = 2
    HEADER = 3
    LINK = 4
    STRUCTURE = 5
    SHOUTED = 6
    MARKS = 7
    EDGE = 8  # the opening and closing words
    SIGN = 9  # of disguise or deceit, whatever the wording
    DIVIDER = 13  # no token: it starts a passage in `Tokens.passages`
    SENDER = 14  # this and the next are not read from a message; reports add them
    FINGERPRINT = 15


Prefixed = dict[Family, Collection[bytes]]

_VIEW_FOLLOWS, _OPENING_FOLLOWS = Family.DIVIDER.value, FAMILY_MASK + 1 + Family.DIVIDER


class Passage(NamedTuple):
    """Keys that are scored by themselves. They can convict a message, and are never learned."""

    keys: Keys  # sorted and distinct
    is_opening: bool
    is_of_other_view: bool


@dataclass(frozen=True, slots=True)
class Tokens:
    keys: Keys  # sorted and distinct
    _texts: list[bytes]  # the words in reading order, then the prefixed tokens
    _all_keys: Keys  # of _texts, then of each word with the next
    # These are packed for the journal; see `passages_in`. First come those of `keys` that a
    # reader meets first, unless no more text follows them. Then, after dividers, come each other
    # view's opening and the keys in which that view differs from `keys`.
    passages: Keys = field(default_factory=lambda: np.empty(0, np.int64))
    _other_views: tuple["Tokens", ...] = ()

    @classmethod
    def of(
        cls,
        words: list[bytes],
        prefixed: Prefixed,
        pairs: bool,
        opening: tuple[int, Prefixed] | None = None,
    ) -> "Tokens":
        """`opening` is the number of words in the opening, and further tokens that belong to it."""
        opening_words, opening_prefixed = opening or (0, {})
        texts, families = words.copy(), bytes(len(words))
        for family, tokens in (*prefixed.items(), *opening_prefixed.items()):
            texts += tokens
            families += bytes((family,)) * len(tokens)
        keys = np.frombuffer(b"".join(map(xxh3_64_digest, texts)), ">i8").astype(np.int64)
        if pairs and len(words) > 1:
            keys = np.concatenate((keys, keys[: len(words) - 1] * _MIXER + keys[1 : len(words)]))
            families += bytes((Family.PAIR,)) * (len(words) - 1)
        keys &= ~FAMILY_MASK
        keys |= np.frombuffer(families, np.uint8)
        if not 0 < opening_words < len(words):
            return cls(distinct(keys), texts, keys)
        # The opening's prefixed tokens end the texts, and its pairs come straight after them.
        start = len(texts) - sum(map(len, opening_prefixed.values()))
        own = np.concatenate((keys[:opening_words], keys[start : len(texts) + opening_words - 1]))
        return cls(distinct(keys), texts, keys, distinct(own))

    def with_other_views(self, others: list["Tokens"]) -> "Tokens":
        """`others` are the same message's tokens as other mail programs show it."""
        packed = {b"": self.passages}  # each passage once
        for other in others:
            if len(difference := np.setxor1d(self.keys, other.keys, assume_unique=True)):
                packed[difference.tobytes()] = np.append(_VIEW_FOLLOWS, difference)
            if len(other.passages) and not np.array_equal(other.passages, self.passages):
                packed[other.passages.tobytes()] = np.append(_OPENING_FOLLOWS, other.passages)
        return replace(self, passages=np.concatenate([*packed.values()]), _other_views=(*others,))

    def spell(self, keys: Keys) -> list[str]:
        """Spells each of `keys`, which must be of one view of it, or its fingerprints."""
        if not len(keys):
            return []
        wanted, all_keys = np.sort(keys), self._all_keys
        (places,) = (wanted.take(wanted.searchsorted(all_keys), mode="clip") == all_keys).nonzero()
        place_of = dict(zip(all_keys.take(places).tolist(), places.tolist(), strict=True))
        return [self._text(key, place_of.get(key)) for key in keys.tolist()]

    def _text(self, key: int, at: int | None) -> str:
        if key & FAMILY_MASK == Family.FINGERPRINT:  # the next four bits hold its number
            return f"copy:{(key >> 4 & 0b1111) + 1}"
        if at is None:
            view = next(view for view in self._other_views if key in view.keys)
            return view.spell(np.array([key]))[0]
        if at < len(self._texts):
            return self._texts[at].decode(errors="replace")
        first = at - len(self._texts)
        return b" ".join(self._texts[first : first + 2]).decode(errors="replace")


def passages_in(packed: Keys, keys: Keys) -> Iterator[Passage]:
    """`packed` is the `passages` of the Tokens that have these `keys`."""
    starts = (packed & FAMILY_MASK == Family.DIVIDER.value).nonzero()[0].tolist()
    if len(opening := packed[: starts[0]] if starts else packed):
        yield Passage(opening, is_opening=True, is_of_other_view=False)
    for start, end in zip(starts, [*starts[1:], len(packed)], strict=False):
        own, is_opening = packed[start + 1 : end], bool(packed[start] == _OPENING_FOLLOWS)
        whole = own if is_opening else np.setxor1d(keys, own, assume_unique=True)
        yield Passage(whole, is_opening, is_of_other_view=True)


def distinct(keys: Keys) -> Keys:
    """Sorts them and drops repeats, several times quicker than np.unique does."""
    ordered = keys.copy()
    ordered.sort()
    is_first = np.empty(len(ordered), bool)
    is_first[:1] = True
    np.not_equal(ordered[1:], ordered[:-1], out=is_first[1:])
    return ordered[is_first]
