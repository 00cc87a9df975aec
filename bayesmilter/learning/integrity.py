"""Checking the models against the ledger, and making them from it: to mend them, or on import."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from bayesmilter.batches import batches
from bayesmilter.bayes.counts import Totals
from bayesmilter.bayes.verdict import Label
from bayesmilter.learning import ledger
from bayesmilter.learning.opinions import Standings
from bayesmilter.records.lessons import Lesson
from bayesmilter.store.backup.transfer import (
    end_import,
    load_lines,
    note_imported,
    require_no_import,
)
from bayesmilter.store.db.database import Database
from bayesmilter.store.db.turns import upkeep_turn
from bayesmilter.store.ledger.change import Change, changing
from bayesmilter.store.ledger.lessons import BATCH, histories, taught_messages
from bayesmilter.store.ledger.reporters import read_standings
from bayesmilter.store.ledger.sums import compare_counts, count_taught, require_sound_file
from bayesmilter.store.models.counts import State, current_state, read_state
from bayesmilter.store.models.personal import wrong_users


@dataclass(frozen=True, slots=True)
class Verification:
    tokens: int  # this and the totals are of the model in use, unless only another's are wrong
    wrong_tokens: int
    stored: Totals
    recounted: Totals
    wrong_labels: int = 0  # messages whose current lesson is not the one that their history gives
    wrong_users: int = 0  # whose personal model is not the one that their lessons give

    @property
    def agrees(self) -> bool:
        is_any_wrong = self.wrong_tokens or self.wrong_labels or self.wrong_users
        return not is_any_wrong and self.stored == self.recounted


def verify(database: Database) -> Verification:
    require_no_import(database)
    with database.read() as connection:
        require_sound_file(database, connection)
        now = read_state(connection)
        found = {}
        for version in sorted(now.models, key=lambda version: version != now.token_version):
            stored, difference = compare_counts(connection, version)
            sizes = len(stored.rows()[0]), len(difference.rows()[0])
            found[version] = Verification(*sizes, stored.totals, difference.totals)
        taught, standings = count_taught(connection), read_standings(connection)
        wrong_labels = abs(taught[Label.SPAM] - now.spam_lessons)
        wrong_labels += abs(taught[Label.HAM] - now.ham_lessons)
        for batch in batches(taught_messages(connection), 4 * BATCH):
            wrong_labels += sum(
                not _is_settled(x, standings) for x in histories(connection, batch).values()
            )
        return replace(
            next((x for x in found.values() if not x.agrees), found[now.token_version]),
            wrong_labels=wrong_labels,
            wrong_users=len(wrong_users(connection, list(now.models))),
        )


def recount(database: Database) -> None:
    """Makes all agree with the ledger again. It holds the ledger's lock while it reads it all."""
    with changing(database) as change:
        connection = change.connection
        for version, model in change.models.items():
            model.added = compare_counts(connection, version)[1]
        change.taught = count_taught(connection)
        change.users.update(wrong_users(connection, list(change.models)))
        _count_all(change)


def import_lines(database: Database, lines: Iterable[bytes]) -> State:
    """No lesson counts until the last is in, so there is no verdict from half a ledger."""
    header = load_lines(database, lines)
    with upkeep_turn(database), changing(database) as change:
        _count_all(change)
        note_imported(change, header)
    return current_state(database)


def _count_all(change: Change) -> None:
    ledger.settle(change, taught_messages(change.connection))
    end_import(change)
    change.needs_reload = True


def _is_settled(history: Sequence[Lesson], standings: Standings) -> bool:
    due = ledger.due_flags(history, standings)
    return all((x.is_current, x.is_counted, x.is_last_word) == flags for x, flags in due)
