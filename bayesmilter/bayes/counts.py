"""Weighted token counts, held in memory for a look-up that costs microseconds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from bayesmilter.bayes.verdict import Label
from bayesmilter.tokenizer.tokens import Keys

Counts = NDArray[np.int32]  # one row a token: spam, ham

NO_KEYS: Keys = np.empty(0, np.int64)

LESSONS_AT_ONCE = 250

_MOST_KEYS_SPREAD_OUT = 1 << 20  # A run of more has fuller buckets, which take less memory.


@dataclass(frozen=True, slots=True)
class Totals:
    spam: int = 0  # weighted, like the counts
    ham: int = 0
    spam_lessons: int = 0  # messages taught, whatever their weight
    ham_lessons: int = 0
    # How many lessons the smaller class had when all were last weighed. None: they all are.
    weighed_lessons: int | None = None
    has_first_weights: bool = False  # as release 1.0.0 left them
    token_version: int = 0  # of a stored model
    threshold: float | None = None  # This probability was fitted when they were last weighed.

    def why_unready(self, min_lessons: int) -> str:
        """The reason why this model may give no verdict, or else empty."""
        if min(self.spam_lessons, self.ham_lessons) < min_lessons:
            return "untrained"
        is_weighed = self.weighed_lessons is None or self.weighed_lessons >= min_lessons
        return "" if is_weighed else "unweighed"

    def plus(self, label: Label, weight: int, lessons: int) -> "Totals":
        if label == Label.SPAM:
            return replace(self, spam=self.spam + weight, spam_lessons=self.spam_lessons + lessons)
        return replace(self, ham=self.ham + weight, ham_lessons=self.ham_lessons + lessons)


def counts_of(label: Label, weight: int) -> Counts:
    """Returns what a lesson adds to each of its tokens."""
    return np.array([(weight, 0) if label == Label.SPAM else (0, weight)], np.int32)


def column_of(label: Label) -> int:
    return 0 if label == Label.SPAM else 1


class Model(Protocol):
    def look_up(self, keys: Keys) -> tuple[Counts, Totals]:
        """`keys` are distinct. The counts are the caller's to change. Raises StoreError."""


def is_unseen(counts: Counts) -> NDArray[np.bool_]:
    unseen: NDArray[np.bool_] = (counts[:, 0] | counts[:, 1]) == 0
    return unseen


def numbered(many: Sequence[Keys]) -> tuple[Keys, list[NDArray[np.intp]]]:
    """Returns all their keys, sorted and distinct, and the places of each one's keys among those.

    Messages share most of their tokens, so a batch of them is counted much quicker by places.
    """
    keys, places = np.unique(np.concatenate([NO_KEYS, *many]), return_inverse=True)
    ends = list(accumulate(map(len, many), initial=0))
    return keys, [places[start:end] for start, end in pairwise(ends)]


class _Run:
    """Sorted keys, and the two counts of each as one 64-bit word."""

    def __init__(self, keys: Keys | None = None, pairs: Keys | None = None) -> None:
        self.keys = np.empty(0, np.int64) if keys is None else keys
        self.pairs = np.empty(0, np.int64) if pairs is None else pairs

    @property
    def counts(self) -> Counts:
        return _as_counts(self.pairs)

    def places(self, keys: Keys) -> NDArray[np.intp]:
        return self.keys.searchsorted(keys)

    def find(self, keys: Keys) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """The run must not be empty."""
        places = self.places(keys)
        return places, self.keys.take(places, mode="clip") == keys

    def pairs_of(self, keys: Keys) -> Keys:
        """Zero for the keys that are not here."""
        if not len(self.keys):
            return np.zeros(len(keys), np.int64)
        places, found = self.find(keys)
        pairs: Keys = self.pairs.take(places, mode="clip") * found
        return pairs

    def look_up(self, keys: Keys) -> Counts:
        return _as_counts(self.pairs_of(keys))

    def add_to_known(self, keys: Keys, pairs: Keys) -> tuple[Keys, Keys]:
        """Returns the keys that are not here, and their pairs."""
        if not len(self.keys):
            return keys, pairs
        places, found = self.find(keys)
        known = places[found]
        sums = self.pairs.take(known)
        sums.view(np.int32)[:] += pairs[found].view(np.int32)  # by halves, so that nothing carries
        self.pairs[known] = sums
        return keys[~found], pairs[~found]

    def joined(self, keys: Keys, pairs: Keys) -> tuple[Keys, Keys]:
        places = self.keys.searchsorted(keys)
        return np.insert(self.keys, places, keys), np.insert(self.pairs, places, pairs)


class IndexedRun(_Run):
    """Keys are hashes, so their top bits say nearly where they are; bisecting misses the cache."""

    def __init__(
        self,
        keys: Keys | None = None,
        pairs: Keys | None = None,
        starts: NDArray[np.int32] | None = None,
    ) -> None:
        """`starts` are those of another run of the same keys."""
        super().__init__(keys, pairs)
        is_small = len(self.keys) < _MOST_KEYS_SPREAD_OUT
        bits = len(self.keys).bit_length() + (1 if is_small else -1)
        self._steps = 1 if is_small else 3  # within a bucket; enough for nine keys in ten
        self._shift, self._middle = 64 - bits, 1 << (bits - 1)
        if starts is None:
            sizes = np.bincount(self._buckets(self.keys) + 1, minlength=1 << bits)
            starts = sizes.cumsum(dtype=np.int32)
        self.starts = starts  # the place of each bucket's first key

    def places(self, keys: Keys) -> NDArray[np.intp]:
        places = self.starts.take(self._buckets(keys)).astype(np.intp)
        for _ in range(self._steps):
            places += self.keys.take(places, mode="clip") < keys
        (behind,) = (self.keys.take(places, mode="clip") < keys).nonzero()
        places[behind] = self.keys.searchsorted(keys[behind])
        return places

    def _buckets(self, keys: Keys) -> Keys:
        return (keys >> self._shift) + self._middle


class CountTable:
    """Two sorted runs: new keys go to a short one, so that a lesson never moves the long one."""

    def __init__(
        self, keys: Keys | None = None, counts: Counts | None = None, totals: Totals | None = None
    ) -> None:
        self._main = IndexedRun(keys, None if counts is None else _as_pairs(counts))
        self._recent = _Run()
        self.totals = totals or Totals()

    def look_up(self, keys: Keys) -> tuple[Counts, Totals]:
        if not len(self._main.keys):
            return self._recent.look_up(keys), self.totals
        pairs = self._main.pairs_of(keys)
        if len(self._recent.keys):
            (missing,) = (pairs == 0).nonzero()  # a key is in one run at most
            pairs[missing] = self._recent.pairs_of(keys.take(missing))
        return _as_counts(pairs), self.totals

    @property
    def size(self) -> int:
        return len(self._main.keys) + len(self._recent.keys)

    def count(self, keys: Keys, label: Label, weight: int, lessons: int = 1) -> None:
        if weight:
            self.add(keys, counts_of(label, weight))
        if weight or lessons:
            self.totals = self.totals.plus(label, weight, lessons)

    def count_all(self, lessons: Sequence[tuple[Keys, Label, int]]) -> None:
        """Adds to the weights of a batch of lessons, which are among the totals already."""
        keys, places = numbered([own for own, _, _ in lessons])
        change = np.zeros((len(keys), 2), np.int32)
        for at, (_, label, weight) in zip(places, lessons, strict=True):
            change[:, column_of(label)][at] += weight
            self.totals = self.totals.plus(label, weight, 0)
        self.add(keys, change)

    def add(self, keys: Keys, change: Counts) -> None:
        """`keys` are sorted and distinct; `change` is one row for each, or one for all."""
        pairs = _as_pairs(change)
        if len(pairs) != len(keys):
            pairs = pairs.repeat(len(keys))
        for run in (self._main, self._recent):
            keys, pairs = run.add_to_known(keys, pairs)
        if len(keys):
            self._recent = _Run(*self._recent.joined(keys, pairs))
        if len(self._recent.keys) > _most_recent(len(self._main.keys)):
            self._merge()

    def rows(self) -> tuple[Keys, Counts]:
        """Every token with a count, in key order."""
        run = self.as_one_run()
        return run.keys, run.counts

    def as_one_run(self) -> IndexedRun:
        self._merge()
        return self._main

    def _merge(self) -> None:
        if not len(self._recent.keys) and self._main.pairs.all():
            return
        keys, pairs = self._main.joined(self._recent.keys, self._recent.pairs)
        if not pairs.all():
            keys, pairs = keys[pairs != 0], pairs[pairs != 0]
        self._main, self._recent = IndexedRun(keys, pairs), _Run()


def _most_recent(main_keys: int) -> int:
    """Each lesson copies the short run, and each merge the long one. This balances their costs."""
    return max(10_000, 30 * math.isqrt(main_keys))


def _as_counts(pairs: Keys) -> Counts:
    return pairs.view(np.int32).reshape(-1, 2)


def _as_pairs(counts: Counts) -> Keys:
    return np.require(counts, np.int32, ["C", "W"]).view(np.int64).ravel()
