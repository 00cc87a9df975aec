"""Forgetting messages and undoing lessons, so that scores become what they were without them."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from bayesmilter.batches import batches
from bayesmilter.config.settings import Settings
from bayesmilter.learning.changeover import look_after_old_model
from bayesmilter.learning.estimate import renew_estimate
from bayesmilter.learning.weighing import weigh
from bayesmilter.store import ledger, trainings
from bayesmilter.store.audit import count_bulk_lessons
from bayesmilter.store.counts import current_state
from bayesmilter.store.database import Database
from bayesmilter.store.expiry import drop_unused_names
from bayesmilter.store.ledger import Lesson, Outcome
from bayesmilter.store.lessons import BATCH
from bayesmilter.store.turns import upkeep_turn

_FEW = 10  # lessons, whose going hardly changes what the others should weigh


def undo(database: Database, settings: Settings, ids: Sequence[int]) -> int:
    if count_bulk_lessons(database, ids) <= _FEW:
        return ledger.undo(database, ids)
    with _weighed_afterwards(database, settings):
        return ledger.undo(database, ids)


def forget(database: Database, settings: Settings, orders: list[Lesson]) -> Counter[Outcome]:
    """`orders` have no label, and are all of one user or all for the site."""
    if len(orders) <= _FEW or orders[0].user:
        return _record(database, settings, orders)
    digest = trainings.digest_of({order.imprint.identity for order in orders})
    with _weighed_afterwards(database, settings):
        training = next((x for x in trainings.recent_trainings(database) if x.mail == digest), None)
        if not training:
            return _record(database, settings, orders)
        # What was known of a message apart from that training is not the mistake, and stays.
        alone, beside_others = trainings.lessons_of(database, training)
        ledger.undo(database, beside_others)
        outcomes = _record(database, settings, [x for x in orders if x.imprint.identity in alone])
        return outcomes + Counter({Outcome.RESTORED: len(orders) - outcomes.total()})


def _record(database: Database, settings: Settings, orders: list[Lesson]) -> Counter[Outcome]:
    outcomes: Counter[Outcome] = Counter()
    for batch in batches(orders, BATCH):
        outcomes.update(ledger.record(database, settings.tokenizer.features, batch))
    return outcomes


@contextmanager
def _weighed_afterwards(database: Database, settings: Settings) -> Iterator[None]:
    """The other lessons' weights allowed for those that went, so they must change too."""
    with upkeep_turn(database):
        standing, before = trainings.standing_trainings(database), current_state(database)
        yield
        if current_state(database).models == before.models:
            return
        left = trainings.standing_trainings(database)
        gone = [x for x in standing if x not in left]
        is_latest = bool(gone) and all(x.first_lesson < gone[-1].first_lesson for x in left)
        is_restored = is_latest and trainings.restore_weights(database, gone[-1], _FEW)
        look_after_old_model(database, settings, time.time())
        if is_restored:
            renew_estimate(database, settings)
        else:
            weigh(database, settings, current_state(database).token_version)
        drop_unused_names(database)
