"""Writing lessons, and keeping the models equal to the weighted sum of those that count."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import sqlalchemy as sa

from bayesmilter.batches import batches
from bayesmilter.bayes.counts import LESSONS_AT_ONCE, NO_KEYS, CountTable, counts_of
from bayesmilter.bayes.fingerprints import fingerprints
from bayesmilter.bayes.verdict import Label
from bayesmilter.records.imprint import Imprint
from bayesmilter.records.lessons import Admission, KeptPersonal, Lesson, NewLesson, Weight
from bayesmilter.store.db.database import Database
from bayesmilter.store.db.schema import lesson_tokens, lessons, token_names, tokens, weights
from bayesmilter.store.db.values import among, insert, pack, stored_name
from bayesmilter.store.ledger.change import Change, changing
from bayesmilter.store.ledger.lessons import (
    keys_by_lesson,
    select_lessons,
    weights_by_lesson,
)
from bayesmilter.store.models.counts import current_state
from bayesmilter.text import printable
from bayesmilter.tokenizer.tokens import Keys

_REWEIGHED_AT_ONCE = 200  # lessons in one transaction: a report waits for no more
_FIRST_WEIGHED_AT_ONCE = 25_000  # A report may have to be sent again meanwhile.


def count_lesson(
    table: CountTable, keys: Keys, label: Label, weight: Weight, sign: int = 1
) -> None:
    """Adds what one lesson teaches or, with a sign of -1, takes it off."""
    table.count(keys, label, sign * weight.times, sign)
    if weight.is_fingerprinted:
        table.add(np.sort(fingerprints(keys)), counts_of(label, sign))


def add_lessons(change: Change, new: Sequence[tuple[NewLesson, Admission]]) -> None:
    """Stores them under the next ids. They count for nothing until their flags are set."""
    rows, keys = [], []
    for lesson, admission in new:
        change.last_lesson += 1
        change.users.add(stored_name(lesson.origin.user or ""))
        rows.append(_lesson_row(change.last_lesson, lesson, admission))
        if lesson.label:
            keys.append((change.last_lesson, lesson.imprint.keys, admission.weights))
    change.connection.execute(sa.insert(lessons), rows)
    _add_keys(change, keys)


def add_missing_keys(change: Change, earlier: Sequence[tuple[Lesson, Imprint]]) -> None:
    """Gives earlier lessons the keys of any token version that they were not read under."""
    for version, model in change.models.items() if earlier else ():
        known = weights_by_lesson(change.connection, version, [x.id for x, _ in earlier])
        lacking = [(x, read) for x, read in earlier if x.id not in known and version in read.keys]
        _add_keys(change, [(x.id, {version: read.keys[version]}, {}) for x, read in lacking])
        for lesson, read in lacking:
            change.users.add(lesson.user)
            if lesson.label and lesson.is_counted:
                model.added.count(read.keys[version], lesson.label, 0)
                model.unweighed += 1
        if rows := [{"lesson": x.id, "hashes": r.addresses} for x, r in lacking if r.addresses]:
            statement = sa.update(lessons).where(lessons.c.id == sa.bindparam("lesson"))
            change.connection.execute(statement.values(addresses=sa.bindparam("hashes")), rows)


def delete_lessons(change: Change, doomed: Sequence[Lesson]) -> None:
    connection, ids = change.connection, [lesson.id for lesson in doomed]
    set_current(change, [lesson for lesson in doomed if lesson.is_current], False, False)
    for table in (lessons, weights, *lesson_tokens.values()):
        connection.execute(sa.delete(table).where(among(connection, table.c.id, ids)))
    change.users.update(lesson.user for lesson in doomed)


def set_last_word(change: Change, chosen: Sequence[Lesson], is_last_word: bool) -> None:
    if chosen:
        is_chosen = among(change.connection, lessons.c.id, [lesson.id for lesson in chosen])
        change.connection.execute(
            sa.update(lessons).where(is_chosen).values(is_last_word=is_last_word)
        )
        change.users.update(lesson.user for lesson in chosen)


def keep_personal(change: Change, ids: Sequence[int], why: KeptPersonal) -> None:
    """Their messages must be settled afterwards."""
    is_chosen = among(change.connection, lessons.c.id, ids)
    change.connection.execute(sa.update(lessons).where(is_chosen).values(kept_personal=why.value))


def set_current(
    change: Change, chosen: Sequence[Lesson], is_current: bool, is_counted: bool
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
            count_lesson(
                model.added, keys.get(lesson_id, NO_KEYS), flipped[lesson_id], weight, sign
            )
        model.unweighed += len(weight_of)
    is_chosen = among(connection, lessons.c.id, [lesson.id for lesson in chosen])
    flags = {"is_current": is_current, "is_counted": is_counted}
    connection.execute(sa.update(lessons).where(is_chosen).values(flags))


def reweigh(database: Database, token_version: int, wanted: Mapping[int, Weight]) -> None:
    """Sets these weights in small transactions. A lesson that is gone is passed over.

    Each rewrites the rows of all common tokens, so a model that has no counts yet takes larger.
    """
    model = current_state(database).models.get(token_version)
    is_first = model is not None and not (model.totals.spam or model.totals.ham)
    for ids in batches(wanted, _FIRST_WEIGHED_AT_ONCE if is_first else _REWEIGHED_AT_ONCE):
        with changing(database) as change:
            if token_version in change.models:
                _reweigh(change, token_version, {x: wanted[x] for x in ids})
                change.needs_reload |= len(ids) > _REWEIGHED_AT_ONCE


def add_token_names(change: Change, names: Mapping[int, str]) -> None:
    if rows := [{"key": key, "text": printable(text, 100)} for key, text in names.items()]:
        connection = change.connection
        connection.execute(insert(connection, token_names).on_conflict_do_nothing(), rows)


def drop_unused_names(database: Database) -> None:
    with changing(database) as change:
        tables = (tokens[version] for version in change.models)
        is_unused = (~sa.exists().where(table.c.key == token_names.c.key) for table in tables)
        change.connection.execute(sa.delete(token_names).where(*is_unused))


def _add_keys(
    change: Change, new: Sequence[tuple[int, Mapping[int, Keys], Mapping[int, Weight]]]
) -> None:
    """Stores each lesson's keys and weights, which are by token version."""
    for version in change.models:
        key_rows, weight_rows = [], []
        for lesson_id, keys, given in new:
            if version in keys:
                key_rows.append({"id": lesson_id, "token_keys": pack(keys[version])})
                weight_rows.append(_weight_row(lesson_id, version, given.get(version, Weight())))
        if key_rows:
            change.connection.execute(sa.insert(lesson_tokens[version]), key_rows)
            change.connection.execute(sa.insert(weights), weight_rows)


def _reweigh(change: Change, version: int, wanted: Mapping[int, Weight]) -> None:
    connection, table = change.connection, change.models[version].added
    before = weights_by_lesson(connection, version, list(wanted))
    is_wanted = among(connection, lessons.c.id, list(before))
    counted = select_lessons(connection, is_wanted, lessons.c.is_counted)
    for batch in batches(counted, LESSONS_AT_ONCE):
        keys, changes = keys_by_lesson(connection, version, [lesson.id for lesson in batch]), []
        for lesson in batch:
            assert lesson.label
            old, new = before[lesson.id], wanted[lesson.id]
            changes.append((keys[lesson.id], lesson.label, new.times - old.times))
            if more := new.is_fingerprinted - old.is_fingerprinted:
                table.add(np.sort(fingerprints(keys[lesson.id])), counts_of(lesson.label, more))
        table.count_all(changes)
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


def _lesson_row(lesson_id: int, lesson: NewLesson, admission: Admission) -> dict[str, Any]:
    imprint, origin = lesson.imprint, lesson.origin
    # A rescue needs no proof: it lets in only mail that has one.
    sender = imprint.claims.author if lesson.label == Label.HAM else imprint.sender_name
    return {
        "id": lesson_id,
        "identity": imprint.identity,
        "label": lesson.label and lesson.label.value,
        "kind": origin.kind.value,
        "is_current": False,
        "verdict": lesson.verdict,
        "reporter": stored_name(origin.reporter),
        "route": printable(str(origin.route), 64),
        "time": lesson.time,
        "subject": printable(imprint.subject),
        "user": stored_name(origin.user or ""),
        "log_odds": admission.log_odds,
        "kept_personal": str(admission.kept_personal),
        "sender": printable(sender, 330),
        "addresses": imprint.addresses or None,
    }
