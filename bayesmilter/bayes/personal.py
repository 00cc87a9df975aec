"""One user's model: what their own reports add to the site's counts, in a bounded size."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from bayesmilter.bayes.counts import Counts, Totals
from bayesmilter.bayes.fingerprints import fingerprints
from bayesmilter.bayes.verdict import Label
from bayesmilter.mail.threads import signed_hash
from bayesmilter.tokenizer.tokens import FAMILY_MASK, Family, Keys

MOST_LESSONS = 100  # the latest give the token counts; senders come from all
_MOST_TOKENS = 1500  # those in the most lessons, and of equals the latest
_WEIGHT = 2  # what a user's lesson counts in their own mail, on top of its weight for the site
_MOST_IN_A_BYTE = 255
_HEADER_BYTES = 8
_BYTES_A_KEY = 10


@dataclass(frozen=True, slots=True)
class PersonalModel:
    spam: int  # weighted totals
    ham: int
    keys: Keys  # sorted
    counts: NDArray[np.uint8]  # one row a key: spam, ham

    @classmethod
    def of(
        cls, lessons: Sequence[tuple[Label, Keys]], senders: Iterable[tuple[Label, str]]
    ) -> "PersonalModel":
        """Both are newest first."""
        parts = [
            _sender_counts(senders),
            _summed([(label, fingerprints(keys)) for label, keys in lessons], 1, None),
            _summed(lessons, _WEIGHT, _MOST_TOKENS),
        ]
        keys, counts = (np.concatenate(column) for column in zip(*parts, strict=True))
        order = keys.argsort()
        spam = sum(label == Label.SPAM for label, _ in lessons)
        in_bytes = counts[order].clip(max=_MOST_IN_A_BYTE).astype(np.uint8)
        return cls(_WEIGHT * spam, _WEIGHT * (len(lessons) - spam), keys[order], in_bytes)

    @classmethod
    def unpack(cls, packed: bytes | memoryview) -> "PersonalModel":
        """Copies nothing."""
        size = (len(packed) - _HEADER_BYTES) // _BYTES_A_KEY
        spam, ham = np.frombuffer(packed, "<i4", 2).tolist()
        keys = np.frombuffer(packed, "<i8", size, _HEADER_BYTES)
        counts = np.frombuffer(packed, np.uint8, 2 * size, _HEADER_BYTES + keys.nbytes)
        return cls(spam, ham, keys, counts.reshape(-1, 2))

    def pack(self) -> bytes:
        totals = np.array([self.spam, self.ham], "<i4")
        return totals.tobytes() + self.keys.astype("<i8").tobytes() + self.counts.tobytes()

    def added_to(self, totals: Totals) -> Totals:
        return replace(totals, spam=totals.spam + self.spam, ham=totals.ham + self.ham)

    def look_up(self, keys: Keys) -> Counts:
        counts = np.zeros((len(keys), 2), np.int32)
        if len(self.keys):
            places = self.keys.searchsorted(keys)
            (found,) = (self.keys.take(places, mode="clip") == keys).nonzero()
            counts[found] = self.counts.take(places.take(found), axis=0)
        return counts

    def sender_reports(self, sender: str) -> tuple[int, int]:
        """Says how often the user junked and rescued this sender's mail. One of the two is 0."""
        key = _sender_key(sender)
        place = int(self.keys.searchsorted(key))
        if place == len(self.keys) or self.keys[place] != key:
            return 0, 0
        junked, rescued = self.counts[place].tolist()
        return junked, rescued


def sender_runs(senders: Iterable[tuple[Label, str]]) -> dict[str, tuple[int, int]]:
    """Returns each sender's junkings and rescues since the user last changed their mind."""
    runs: dict[str, tuple[int, int]] = {}
    ended = set()
    for label, sender in senders:
        junked, rescued = runs.get(sender, (0, 0))
        if rescued if label == Label.SPAM else junked:
            ended.add(sender)
        if sender not in ended:
            runs[sender] = (junked + 1, 0) if label == Label.SPAM else (0, rescued + 1)
    return runs


def _sender_key(sender: str) -> int:
    return signed_hash(sender.encode(errors="replace")) & ~FAMILY_MASK | Family.SENDER.value


def _sender_counts(senders: Iterable[tuple[Label, str]]) -> tuple[Keys, Keys]:
    runs = sender_runs(senders)
    keys = np.array([_sender_key(sender) for sender in runs], np.int64)
    return keys, np.array(list(runs.values()), np.int64).reshape(-1, 2)


def _summed(
    lessons: Sequence[tuple[Label, Keys]], weight: int, most: int | None
) -> tuple[Keys, Keys]:
    every = np.concatenate([np.empty(0, np.int64), *(keys for _, keys in lessons)])
    is_spam = np.repeat([x == Label.SPAM for x, _ in lessons], [len(k) for _, k in lessons] or 0)
    keys, first, places, both = np.unique(every, True, True, True)
    spam = np.bincount(places, is_spam, len(keys)).astype(np.int64)
    kept = np.lexsort((first, -both))[:most]
    return keys[kept], weight * np.column_stack((spam, both - spam))[kept]
