"""The weights from before each recent bulk training, so that taking it back is exact.

Weighing the remaining lessons again would not do: their weights may have been older than the
latest reports, or have come from an earlier release.
"""

import hashlib
import json
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import sqlalchemy as sa

from bayesmilter.records.lessons import Kind, Weight
from bayesmilter.store.db.database import Database
from bayesmilter.store.db.schema import lessons, models, trainings, weights
from bayesmilter.store.ledger.change import changing
from bayesmilter.store.ledger.lessons import histories, select_lessons
from bayesmilter.store.ledger.writing import reweigh
from bayesmilter.store.models.counts import State

_KEPT = 3

_WEIGHTS = sa.select(*weights.c["token_version", "id", "weight", "is_fingerprinted"])


@dataclass(frozen=True, slots=True)
class PastTraining:
    first_lesson: int
    last_lesson: int
    mail: str  # a digest of the messages that it was given

    def taught(self) -> sa.ColumnElement[bool]:
        """Reports may have come in between its lessons."""
        is_within = lessons.c.id.between(self.first_lesson, self.last_lesson)
        return is_within & (lessons.c.kind == Kind.TRAINING) & lessons.c.label.is_not(None)


def digest_of(identities: Collection[str]) -> str:
    return hashlib.sha256(" ".join(sorted(identities)).encode()).hexdigest()[:32]


def note_training(database: Database, before: State, mail: str) -> None:
    """Call when its lessons are recorded, and before they are weighed."""
    saved = {
        "token_version": before.token_version,
        "models": [
            {
                "token_version": version,
                "weighed_lessons": model.totals.weighed_lessons,
                "weighed_at": model.weighed_at,
                "weighed_with": model.weighed_with,
                "unweighed": model.unweighed,
                "threshold": model.totals.threshold,
            }
            for version, model in before.models.items()
        ],
    }
    with changing(database) as change:
        if change.last_lesson == before.last_lesson:
            return
        execute = change.connection.execute
        rows = execute(_WEIGHTS.where((weights.c.weight > 0) | weights.c.is_fingerprinted))
        row = {
            "first_lesson": before.last_lesson + 1,
            "last_lesson": change.last_lesson,
            "mail": mail,
            "models": json.dumps(saved),
            "weights": np.array([tuple(row) for row in rows], "<i8").tobytes(),
        }
        execute(sa.insert(trainings), row)
        kept = sa.select(trainings.c.first_lesson).order_by(trainings.c.first_lesson.desc())
        execute(sa.delete(trainings).where(trainings.c.first_lesson.not_in(kept.limit(_KEPT))))


def recent_trainings(database: Database) -> list[PastTraining]:
    """Returns the newest first."""
    query = sa.select(*trainings.c["first_lesson", "last_lesson", "mail"])
    with database.read() as connection:
        rows = connection.execute(query.order_by(trainings.c.first_lesson.desc()))
        return [PastTraining(*row) for row in rows]


def standing_trainings(database: Database) -> list[PastTraining]:
    """Returns those of which some lesson still counts, newest first."""
    recent = recent_trainings(database)
    with database.read() as connection:
        return [
            x
            for x in recent
            if select_lessons(connection, x.taught(), lessons.c.is_counted, limit=1)
        ]


def lessons_of(database: Database, training: PastTraining) -> tuple[set[str], list[int]]:
    """Returns the messages that only this training taught, and the ids of its other lessons."""
    with database.read() as connection:
        taught = select_lessons(connection, training.taught())
        history_of = histories(connection, [lesson.identity for lesson in taught])
    ids = {lesson.id for lesson in taught}
    alone = {
        identity
        for identity, history in history_of.items()
        if all(x.id in ids or not x.label for x in history)
    }
    return alone, [lesson.id for lesson in taught if lesson.identity not in alone]


def restore_weights(database: Database, gone: PastTraining, most_later: int) -> bool:
    """Go back to the weights from before it, unless many lessons have come since."""
    with database.read() as connection:
        is_gone = trainings.c.first_lesson == gone.first_lesson
        row = connection.execute(sa.select(trainings).where(is_gone)).one()
        now = connection.execute(_WEIGHTS.where(weights.c.id < gone.first_lesson)).all()
        is_later = (lessons.c.id >= gone.first_lesson) & lessons.c.is_counted
        later = connection.execute(sa.select(sa.func.count()).where(is_later)).scalar_one()
    if later > most_later:
        return False
    rows = np.frombuffer(row.weights, "<i8").reshape(-1, 4).tolist()
    before = {(version, x): Weight(times, bool(flag)) for version, x, times, flag in rows}
    saved = json.loads(row.models)
    for version in {model["token_version"] for model in saved["models"]}:
        wanted = {
            x: weight
            for its_version, x, *present in now
            if its_version == version
            and (weight := before.get((version, x), Weight())) != tuple(present)
        }
        reweigh(database, version, wanted)
    with changing(database) as change:
        for model in saved["models"]:
            is_this = models.c.token_version == model["token_version"]
            values = {"threshold": None} | model | {"unweighed": model["unweighed"] + later}
            change.connection.execute(sa.update(models).where(is_this).values(values))
        if saved["token_version"] in change.models:
            change.token_version = saved["token_version"]
        is_gone = trainings.c.first_lesson >= gone.first_lesson
        change.connection.execute(sa.delete(trainings).where(is_gone))
    return True
