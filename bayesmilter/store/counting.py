"""Keeping the site's models equal to the weighted sum of the counted lessons."""

from collections.abc import Mapping, Sequence

import numpy as np
import sqlalchemy as sa

from bayesmilter.batches import batches
from bayesmilter.bayes.counts import NO_KEYS, CountTable, counts_of
from bayesmilter.bayes.fingerprints import fingerprints
from bayesmilter.bayes.verdict import Label
from bayesmilter.store.change import Change, changing
from bayesmilter.store.database import Database, among
from bayesmilter.store.imprint import pack
from bayesmilter.store.lessons import (
    StoredLesson,
    Weight,
    histories,
    keys_by_lesson,
    select_lessons,
    weights_by_lesson,
)
from bayesmilter.store.opinions import Standing, rule_on
from bayesmilter.store.schema import lesson_tokens, lessons, reporters, weights
from bayesmilter.tokenizer.tokens import Keys

_REWEIGHED_AT_ONCE = 200  # lessons in one transaction: a report waits for no more


def count(table: CountTable, keys: Keys, label: Label, weight: Weight, sign: int = 1) -> None:
    """Add what one lesson teaches or, with a sign of -1, take it off."""
    table.count(keys, label, sign * weight.times, sign)
    if weight.is_fingerprinted:
        table.add(np.sort(fingerprints(keys)), counts_of(label, sign))


def add_keys(
    change: Change, new: Sequence[tuple[int, Mapping[int, Keys], Mapping[int, Weight]]]
) -> None:
    """Store lessons' keys and weights, which are by token version. Counts nothing."""
    for version in change.models:
        key_rows, weight_rows = [], []
        for lesson_id, keys, given in new:
            if version in keys:
                key_rows.append({"id": lesson_id, "token_keys": pack(keys[version])})
                weight_rows.append(_weight_row(lesson_id, version, given.get(version, Weight())))
        if key_rows:
            change.connection.execute(sa.insert(lesson_tokens[version]), key_rows)
            change.connection.execute(sa.insert(weights), weight_rows)


def settle(change: Change, identities: Sequence[str]) -> dict[str, list[StoredLesson]]:
    """Rule afresh on each of these messages. Returns their lessons as they were."""
    history_of, standings = (
        histories(change.connection, identities),
        read_standings(change.connection),
    )
    replaced: list[StoredLesson] = []
    promoted: dict[bool, list[StoredLesson]] = {True: [], False: []}
    for history in filter(None, history_of.values()):
        current, is_counted = rule_on(history, standings)
        replaced += [x for x in history if x.is_current and x.id != current.id]
        if (current.is_current, current.is_counted) != (True, is_counted):
            promoted[is_counted].append(current)
    set_current(change, replaced, False, False)
    for is_counted, chosen in promoted.items():
        set_current(change, chosen, True, is_counted)
    return history_of


def set_current(
    change: Change, chosen: Sequence[StoredLesson], is_current: bool, is_counted: bool
) -> None:
    if not chosen:
        return
    connection = change.connection
    for lesson in chosen:
        if lesson.label:
            change.taught[lesson.label] += is_current - lesson.is_current
    flipped = {x.id: x.label for x in chosen if x.label and x.is_counted != is_counted}
    for version, model in change.models.items() if flipped else ():
        weight_of = weights_by_lesson(connection, version, list(flipped))
        keys = keys_by_lesson(connection, version, [x for x, w in weight_of.items() if any(w)])
        for lesson_id, weight in weight_of.items():
            sign = 1 if is_counted else -1
            count(model.added, keys.get(lesson_id, NO_KEYS), flipped[lesson_id], weight, sign)
        model.unweighed += len(weight_of)
    is_chosen = among(connection, lessons.c.id, [lesson.id for lesson in chosen])
    flags = {"is_current": is_current, "is_counted": is_counted}
    connection.execute(sa.update(lessons).where(is_chosen).values(flags))


def reweigh(database: Database, token_version: int, wanted: Mapping[int, Weight]) -> None:
    """Give these lessons these weights, in small transactions. One that is gone is passed over."""
    for ids in batches(wanted, _REWEIGHED_AT_ONCE):
        with changing(database) as change:
            if token_version in change.models:
                _reweigh(change, token_version, {x: wanted[x] for x in ids})


def read_standings(connection: sa.Connection) -> dict[str, Standing]:
    return {row.name: Standing(row.standing) for row in connection.execute(sa.select(reporters))}


def _reweigh(change: Change, version: int, wanted: Mapping[int, Weight]) -> None:
    connection, table = change.connection, change.models[version].added
    before = weights_by_lesson(connection, version, list(wanted))
    is_wanted = among(connection, lessons.c.id, list(before))
    counted = select_lessons(connection, is_wanted, lessons.c.is_counted)
    keys = keys_by_lesson(connection, version, [lesson.id for lesson in counted])
    for lesson in counted:
        assert lesson.label
        old, new = before[lesson.id], wanted[lesson.id]
        table.count(keys[lesson.id], lesson.label, new.times - old.times, 0)
        if more := new.is_fingerprinted - old.is_fingerprinted:
            table.add(np.sort(fingerprints(keys[lesson.id])), counts_of(lesson.label, more))
    for weight in {wanted[x] for x in before}:
        is_chosen = among(connection, weights.c.id, [x for x in before if wanted[x] == weight])
        statement = sa.update(weights).where(is_chosen, weights.c.token_version == version)
        values = {"weight": weight.times, "is_fingerprinted": weight.is_fingerprinted}
        connection.execute(statement.values(values))


def _weight_row(lesson_id: int, token_version: int, weight: Weight) -> dict[str, int]:
    return {
        "id": lesson_id,
        "token_version": token_version,
        "weight": weight.times,
        "is_fingerprinted": weight.is_fingerprinted,
    }
