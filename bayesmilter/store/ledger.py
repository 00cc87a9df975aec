"""Every change to the ledger, each in one transaction with its change to the models."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

import sqlalchemy as sa

from bayesmilter.batches import batches
from bayesmilter.bayes.verdict import Label
from bayesmilter.store import schema
from bayesmilter.store.change import Change, changing
from bayesmilter.store.counting import add_keys, set_current, settle
from bayesmilter.store.database import Database, among, insert
from bayesmilter.store.imprint import Imprint
from bayesmilter.store.lessons import (
    AUTOMATIC_ROUTES,
    BATCH,
    StoredLesson,
    Weight,
    histories,
    select_lessons,
    stored_name,
    weights_by_lesson,
)
from bayesmilter.store.opinions import standing_opinions
from bayesmilter.store.schema import lessons
from bayesmilter.text import printable


@dataclass(frozen=True, slots=True)
class Lesson:
    imprint: Imprint
    label: Label | None  # None: forget the message
    reporter: str
    route: str
    user: str = ""  # whose opinion it is; empty if it is taught to the site
    is_correction: bool = False
    verdict: str = ""  # of a correction: what the filter had said
    time: float = field(default_factory=time.time)


@dataclass(frozen=True, slots=True)
class Admission:
    """The terms on which a lesson enters. Without a weight, it waits for the next weighing."""

    weights: Mapping[int, Weight] = field(default_factory=dict)  # by token version
    kept_personal: str = ""


# Called under the ledger's lock, while the models lack all that the message taught before.
Admit = Callable[[Lesson, Change], Admission]


class Outcome(StrEnum):
    LEARNED = "learned"
    MOVED = "moved"  # from the other label
    KNOWN = "already known"
    FORGOTTEN = "forgotten"
    UNKNOWN = "never learned"
    LEFT_ALONE = "left alone"  # a person said otherwise
    RESTORED = "restored"  # to what it was before a training that was taken back


def record(
    database: Database,
    features: str,
    batch: Sequence[Lesson],
    names: Mapping[int, str] | None = None,
    admit: Admit | None = None,
) -> list[Outcome]:
    with changing(database, features) as change:
        outcomes = []
        for run in [[x] for x in batch] if admit else _without_repeats(batch):
            outcomes += _record(change, run, admit)
        if names:
            rows = [{"key": key, "text": printable(text, 100)} for key, text in names.items()]
            statement = insert(change.connection, schema.token_names).on_conflict_do_nothing()
            change.connection.execute(statement, rows)
    return outcomes


def undo(database: Database, ids: Sequence[int]) -> int:
    """Remove lessons; those that remain about each message settle its label. Returns how many."""
    removed = 0
    for batch in batches(sorted(ids), BATCH):  # oldest first, so none comes back only to go
        with changing(database) as change:
            removed += remove(change, among(change.connection, lessons.c.id, batch))
    return removed


def remove(change: Change, condition: sa.ColumnElement[bool]) -> int:
    connection = change.connection
    doomed = select_lessons(connection, condition)
    set_current(change, [lesson for lesson in doomed if lesson.is_current], False, False)
    ids = [lesson.id for lesson in doomed]
    for table in (lessons, schema.weights, *schema.lesson_tokens.values()):
        connection.execute(sa.delete(table).where(among(connection, table.c.id, ids)))
    change.users.update(lesson.user for lesson in doomed)
    left = settle(change, [lesson.identity for lesson in doomed])
    change.users.update(
        x.user for lesson in doomed if not lesson.label for x in left[lesson.identity]
    )
    return len(doomed)


def _without_repeats(batch: Sequence[Lesson]) -> list[list[Lesson]]:
    """Consecutive runs in which no message comes twice."""
    runs: list[dict[str, Lesson]] = [{}]
    for lesson in batch:
        if lesson.imprint.identity in runs[-1]:
            runs.append({})
        runs[-1][lesson.imprint.identity] = lesson
    return [list(run.values()) for run in runs]


def _record(change: Change, batch: list[Lesson], admit: Admit | None) -> list[Outcome]:
    history_of = histories(change.connection, [lesson.imprint.identity for lesson in batch])
    _read_under_new_versions(change, batch, history_of)
    outcomes, rows, new_keys = [], [], []
    for lesson in batch:
        history = history_of[lesson.imprint.identity]
        outcome, is_new = _outcome(lesson, history)
        outcomes.append(outcome)
        if not is_new:
            continue
        admission = Admission()
        if admit and lesson.label:
            set_current(change, [x for x in history if x.is_current], False, False)
            admission = admit(lesson, change)
        change.last_lesson += 1
        rows.append(_row(change.last_lesson, lesson, admission))
        change.users.add(stored_name(lesson.user))
        if lesson.label:
            new_keys.append((change.last_lesson, lesson.imprint.keys, admission.weights))
        else:
            change.users.update(x.user for x in history)
    if rows:
        change.connection.execute(sa.insert(lessons), rows)
        add_keys(change, new_keys)
        settle(change, [row["identity"] for row in rows])
    return outcomes


def _outcome(lesson: Lesson, history: list[StoredLesson]) -> tuple[Outcome, bool]:
    """What the lesson changes, and whether it is to be recorded."""
    current = next((x for x in history if x.is_current), None)
    earlier = current.label if current else None
    forgotten_at = max((x.id for x in history if not x.user and not x.label), default=0)
    opinions = standing_opinions([x for x in history if x.id > forgotten_at])
    if lesson.route in AUTOMATIC_ROUTES and not lesson.is_correction:
        return (Outcome.LEFT_ALONE, False) if history else (Outcome.LEARNED, True)
    if lesson.user:
        own = next((x.label for x in opinions if x.user == stored_name(lesson.user)), None)
        outcome = _change_of_label(lesson.label, own or (earlier if lesson.label else None))
        return outcome, lesson.label != own
    outcome = _change_of_label(lesson.label, earlier)
    if not current or outcome == Outcome.UNKNOWN:
        return outcome, outcome != Outcome.UNKNOWN
    if lesson.is_correction or not lesson.label:
        # A correction of a known message still has to count, and to outlive the undoing of others.
        is_repeat = current.is_correction and current.reporter == stored_name(lesson.reporter)
        return outcome, outcome != Outcome.KNOWN or not is_repeat or bool(current.user)
    if outcome == Outcome.MOVED and current.is_correction:
        return Outcome.LEFT_ALONE, False
    return outcome, outcome != Outcome.KNOWN or current.is_automatic or not current.is_counted


def _change_of_label(label: Label | None, earlier: Label | None) -> Outcome:
    if label is None:
        return Outcome.FORGOTTEN if earlier else Outcome.UNKNOWN
    if earlier is None:
        return Outcome.LEARNED
    return Outcome.KNOWN if earlier == label else Outcome.MOVED


def _row(lesson_id: int, lesson: Lesson, admission: Admission) -> dict[str, Any]:
    return {
        "id": lesson_id,
        "identity": lesson.imprint.identity,
        "label": lesson.label and lesson.label.value,
        "is_current": False,  # until it is settled
        "is_counted": False,
        "is_correction": lesson.is_correction,
        "verdict": lesson.verdict,
        "reporter": stored_name(lesson.reporter),
        "route": lesson.route,
        "time": lesson.time,
        "subject": printable(lesson.imprint.subject, 200),
        "user": stored_name(lesson.user),
        "kept_personal": str(admission.kept_personal),
        "sender": printable(lesson.imprint.sender, 330),
        "addresses": lesson.imprint.addresses or None,
    }


def _read_under_new_versions(
    change: Change, batch: list[Lesson], history_of: Mapping[str, list[StoredLesson]]
) -> None:
    """Earlier lessons about these messages get the keys of any token version that they lack."""
    earlier = [
        (x, new.imprint) for new in batch for x in history_of[new.imprint.identity] if x.label
    ]
    if not earlier:
        return
    for version, model in change.models.items():
        known = weights_by_lesson(change.connection, version, [x.id for x, _ in earlier])
        lacking = [(x, read) for x, read in earlier if x.id not in known and version in read.keys]
        add_keys(change, [(x.id, {version: read.keys[version]}, {}) for x, read in lacking])
        for lesson, read in lacking:
            change.users.add(lesson.user)
            if lesson.label and lesson.is_counted:
                model.added.count(read.keys[version], lesson.label, 0)
                model.unweighed += 1
        if rows := [{"lesson": x.id, "hashes": r.addresses} for x, r in lacking if r.addresses]:
            statement = sa.update(lessons).where(lessons.c.id == sa.bindparam("lesson"))
            change.connection.execute(statement.values(addresses=sa.bindparam("hashes")), rows)
