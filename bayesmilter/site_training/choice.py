"""Choosing among more mail than is needed: the newest, from each user in turn."""

import heapq
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from bayesmilter.bayes.verdict import Label
from bayesmilter.site_training.folders import Folder, Listed
from bayesmilter.site_training.labels import CARED_FOR

MOST_OF_A_CLASS = 10_000
ENOUGH_OF_A_CLASS = 3000  # old mail only fills a class up to this
NEVER_TOO_MANY = 1000  # a user or a class may always give this many
MOST_TIMES_THE_OTHER_CLASS = 4
_RECENT_SECONDS = 365 * 86_400


@dataclass(frozen=True, slots=True)
class Candidate:
    folder: Folder
    listed: Listed
    label: Label

    @property
    def is_cared_for(self) -> bool:
        return bool(self.listed.marks & CARED_FOR)

    @property
    def is_filed(self) -> bool:
        return self.folder.name.upper() not in ("", "INBOX")


@dataclass(frozen=True, slots=True)
class _Ranked:
    is_old: bool
    turn: int  # among its user's mail of that class and age
    candidate: Candidate

    def order(self) -> tuple[bool, int, float]:
        return self.is_old, self.turn, -self.candidate.listed.time


class Choice:
    """Its memory does not grow with the number of users."""

    def __init__(self, now: float) -> None:
        self._old_before = now - _RECENT_SECONDS
        self._pools: dict[Label, list[_Ranked]] = {label: [] for label in Label}

    def offer(self, of_one_user: Iterable[Candidate]) -> None:
        turns: Counter[tuple[Label, bool]] = Counter()
        for candidate in sorted(of_one_user, key=_age_order, reverse=True):
            label, is_old = candidate.label, candidate.listed.time < self._old_before
            self._pools[label].append(_Ranked(is_old, turns[label, is_old], candidate))
            turns[label, is_old] += 1
        for label, pool in self._pools.items():
            if len(pool) > 2 * MOST_OF_A_CLASS:
                self._pools[label] = _best(pool)

    def chosen(self) -> list[Candidate]:
        classes = [_recent_first(_without_swamping(_best(pool))) for pool in self._pools.values()]
        most = max(NEVER_TOO_MANY, MOST_TIMES_THE_OTHER_CLASS * min(map(len, classes)))
        return [ranked.candidate for of_class in classes for ranked in of_class[:most]]


def _age_order(candidate: Candidate) -> tuple[float, str]:
    return candidate.listed.time, candidate.listed.key


def _best(pool: list[_Ranked]) -> list[_Ranked]:
    return heapq.nsmallest(MOST_OF_A_CLASS, pool, key=_Ranked.order)


def _recent_first(pool: list[_Ranked]) -> list[_Ranked]:
    return [x for place, x in enumerate(pool) if not x.is_old or place < ENOUGH_OF_A_CLASS]


def _without_swamping(pool: list[_Ranked]) -> list[_Ranked]:
    """No user gives more than all the others together."""
    shares = Counter(x.candidate.folder.user for x in pool)
    if len(shares) < 2:
        return pool
    ((largest, share),) = shares.most_common(1)
    most = max(NEVER_TOO_MANY, len(pool) - share)
    surplus = {id(x) for x in [x for x in pool if x.candidate.folder.user == largest][most:]}
    return [x for x in pool if id(x) not in surplus]
