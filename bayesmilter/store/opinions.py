"""From all the lessons about one message to the site's label for it. Pure.

A lesson is either taught to the site (by the admin, or by the filter itself), or is one user's
opinion. Opinions are votes, so the order in which they came does not matter.
"""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from bayesmilter.bayes.verdict import Label
from bayesmilter.store.lessons import StoredLesson

USERS_TO_AGREE = 3  # then they teach the site what none of them could alone
_TRUSTED_VOTES = 3  # of a trusted reporter, and of the admin's own correction


class Standing(StrEnum):
    ORDINARY = "ordinary"
    MUTED = "muted"  # teaches nobody but themselves
    TRUSTED = "trusted"  # is never kept personal


class KeptPersonal(StrEnum):
    """Why a report, by itself, teaches only its reporter's model."""

    CLEAR_HAM = "clear-ham"  # it junks what the site clearly holds to be ham
    CONTRARY = "contrary"  # most of the reporter's recent reports did
    OVER_SHARE = "over-share"  # the reporter has taught the site enough for now


class Ruling(NamedTuple):
    current: StoredLesson
    is_counted: bool  # in the site's models


def rule_on(history: Sequence[StoredLesson], standings: Mapping[str, Standing]) -> Ruling:
    """`history` is oldest first, and not empty."""
    heard = [x for x in history if standing_of(x, standings) != Standing.MUTED]
    order = next((x for x in reversed(heard) if not x.user), None)
    since = max((x.id for x in heard if _ends_opinions(x)), default=0)
    opinions = standing_opinions([x for x in heard if x.id > since])
    if winner := _winner(order, opinions, standings):
        return Ruling(winner, True)
    if opinions and (not order or not order.label or order.is_automatic):
        return Ruling(opinions[-1], False)  # a guess of ours never outranks a person
    if order:
        return Ruling(order, bool(order.label) and not order.kept_personal)
    return Ruling(history[-1], False)


def standing_opinions(history: Sequence[StoredLesson]) -> list[StoredLesson]:
    """Each user's last word, oldest first, unless they withdrew it."""
    last_word = {x.user: x for x in history if x.user}
    return sorted((x for x in last_word.values() if x.label), key=lambda x: x.id)


def standing_of(lesson: StoredLesson, standings: Mapping[str, Standing]) -> Standing:
    return standings.get(lesson.user) or standings.get(lesson.reporter, Standing.ORDINARY)


def _ends_opinions(lesson: StoredLesson) -> bool:
    """The admin's word about this very message settles what users said before it."""
    return not lesson.user and (lesson.is_correction or not lesson.label)


def _winner(
    order: StoredLesson | None, opinions: list[StoredLesson], standings: Mapping[str, Standing]
) -> StoredLesson | None:
    """The latest lesson of the label with the most votes. A tie goes to ham."""
    best: tuple[int, StoredLesson | None] = 0, None
    for label in (Label.HAM, Label.SPAM):
        voters = [x for x in opinions if x.label == label]
        trusted = [x for x in voters if standing_of(x, standings) == Standing.TRUSTED]
        if order and order.is_correction and order.label == label:
            trusted.append(order)
        ordinary = [x for x in voters if x not in trusted and x.kept_personal in _MAY_VOTE]
        is_heard = len(ordinary) >= USERS_TO_AGREE or any(not x.kept_personal for x in ordinary)
        votes = len(ordinary) + _votes_of_the_trusted(trusted)
        if (trusted or is_heard) and votes > best[0]:
            best = votes, max(trusted + ordinary, key=lambda x: x.id)
    return best[1]


def _votes_of_the_trusted(lessons: list[StoredLesson]) -> int:
    # Release 1.0.0 kept users' reports as lessons to the site. Each is still one user's vote.
    return sum(_TRUSTED_VOTES if x.user or x.route in _ADMIN_ROUTES else 1 for x in lessons)


_MAY_VOTE = ("", KeptPersonal.CLEAR_HAM)
_ADMIN_ROUTES = ("train", "api", "python")
