"""Forgetting messages and undoing lessons, so that scores become what they were without them."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from bayesmilter.config.settings import Settings
from bayesmilter.learning import ledger
from bayesmilter.learning.changeover import look_after_old_model
from bayesmilter.learning.estimate import renew_estimate
from bayesmilter.learning.weighing import weigh
from bayesmilter.records.imprint import Imprint
from bayesmilter.records.lessons import Kind, Lesson, NewLesson, Origin, Outcome, Undone
from bayesmilter.records.people import Standing
from bayesmilter.store.backup.transfer import require_no_import
from bayesmilter.store.db.database import Database
from bayesmilter.store.db.turns import upkeep_turn
from bayesmilter.store.ledger import trainings
from bayesmilter.store.ledger.lessons import LessonFilter, find_lessons
from bayesmilter.store.ledger.writing import drop_unused_names
from bayesmilter.store.models.counts import State, current_state
from bayesmilter.tokenizer.version1.tokenize import parse

_FEW = 10  # lessons, whose going hardly changes what the others should weigh


def undo(database: Database, settings: Settings, doomed: Sequence[Lesson], dry_run: bool) -> Undone:
    restored, ids = ledger.restored_by_removing(database, doomed), [x.id for x in doomed]
    if dry_run:
        return Undone(list(doomed), 0, restored)
    with _weighed_afterwards(database, settings, doomed):
        return Undone(list(doomed), ledger.remove_all(database, ids), restored)


def set_standing(
    database: Database, settings: Settings, names: Sequence[str], standing: Standing
) -> int:
    """It also applies to their past reports. Returns how many messages those are about."""
    require_no_import(database)
    before = current_state(database)
    messages = ledger.set_standing(database, names, standing)  # A mute must not wait for upkeep.
    if current_state(database).models != before.models:
        with upkeep_turn(database):
            now = current_state(database)
            if _were_weighed(find_lessons(database, LessonFilter(reporters=names)), now):
                weigh(database, settings, now.token_version, afresh=True)
    return messages


def forget(
    database: Database, settings: Settings, mail: Iterable[bytes], origin: Origin, now: float
) -> Counter[Outcome]:
    """Given just the mail of a recent training, this takes that training back."""
    messages = (parse(raw, settings.limits, settings.policy.subject_tag) for raw in mail)
    orders = [NewLesson(Imprint(x.identity(), x.subject), None, origin, now) for x in messages]
    record = partial(ledger.record_all, database, settings.tokenizer.features)
    if len(orders) <= _FEW or origin.kind == Kind.OPINION:
        return record(orders)
    digest = trainings.digest_of({order.imprint.identity for order in orders})
    with _weighed_afterwards(database, settings):
        training = next((x for x in trainings.recent_trainings(database) if x.mail == digest), None)
        if not training:
            return record(orders)
        # What was known of a message apart from that training is not the mistake, and stays.
        alone, beside_others = trainings.lessons_of(database, training)
        ledger.remove_all(database, beside_others)
        outcomes = record([x for x in orders if x.imprint.identity in alone])
        return outcomes + Counter({Outcome.RESTORED: len(orders) - outcomes.total()})


def _were_weighed(lessons: Sequence[Lesson], state: State) -> bool:
    """Says whether the other lessons' weights may allow for any of these."""
    weighed_at = state.models[state.token_version].weighed_at
    return any(not x.is_correction or x.time <= weighed_at for x in lessons)


@contextmanager
def _weighed_afterwards(
    database: Database, settings: Settings, changed: Sequence[Lesson] = ()
) -> Iterator[None]:
    """The other lessons' weights allowed for those that went, so they must change too."""
    with upkeep_turn(database):
        require_no_import(database)
        standing, before = trainings.standing_trainings(database), current_state(database)
        yield
        if current_state(database).models == before.models:
            return
        if changed and not _were_weighed(changed, before):
            return
        left = trainings.standing_trainings(database)
        gone = [x for x in standing if x not in left]
        is_latest = bool(gone) and all(x.first_lesson < gone[-1].first_lesson for x in left)
        is_restored = is_latest and trainings.restore_weights(database, gone[-1], _FEW)
        look_after_old_model(database, settings, time.time())
        if is_restored:
            renew_estimate(database, settings)
        else:
            weigh(database, settings, current_state(database).token_version, afresh=True)
        drop_unused_names(database)
