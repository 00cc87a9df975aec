"""Every change to the ledger: read the message's lessons, decide by `opinions`, and write."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from bayesmilter.batches import batches
from bayesmilter.learning import senders
from bayesmilter.learning.opinions import Standings, effect_of, last_words, settlement_of
from bayesmilter.records.lessons import Admission, Lesson, NewLesson, Outcome
from bayesmilter.records.people import Standing
from bayesmilter.store.db.database import Database
from bayesmilter.store.ledger import writing
from bayesmilter.store.ledger.change import Change, changing
from bayesmilter.store.ledger.lessons import (
    BATCH,
    LessonFilter,
    find_lessons,
    histories,
    lessons_by_id,
)
from bayesmilter.store.ledger.reporters import read_standings, save_standing

# This is called under the ledger's lock, while the models lack all that the message taught before.
Admit = Callable[[NewLesson, Change], Admission]


def record(change: Change, batch: Sequence[NewLesson], admit: Admit | None = None) -> list[Outcome]:
    """With `admit`, each lesson counts at once, and so is judged after the one before it."""
    runs = [[lesson] for lesson in batch] if admit else _without_repeats(batch)
    return [outcome for run in runs for outcome in _record(change, run, admit)]


def record_all(
    database: Database, features: str, lessons: Iterable[NewLesson], admit: Admit | None = None
) -> Counter[Outcome]:
    """Records any number, in transactions that are too short to hold up a report."""
    outcomes: Counter[Outcome] = Counter()
    for batch in batches(lessons, BATCH // 10 if admit else BATCH):
        with changing(database, features) as change:
            outcomes.update(record(change, batch, admit))
    return outcomes


def remove(change: Change, doomed: Sequence[Lesson]) -> None:
    """The lessons that remain about each message then give it its label."""
    writing.delete_lessons(change, doomed)
    settle(change, [lesson.identity for lesson in doomed])


def remove_all(database: Database, ids: Iterable[int]) -> int:
    """Returns how many were there."""
    removed = 0
    for batch in batches(sorted(ids), BATCH):  # The oldest go first, so none comes back only to go.
        with changing(database) as change:
            remove(change, doomed := lessons_by_id(change.connection, batch))
        removed += len(doomed)
    return removed


def settle(change: Change, identities: Iterable[str]) -> None:
    """Brings the flags of these messages' lessons, and so the models, in line with the rules."""
    standings = read_standings(change.connection)
    for batch in batches(dict.fromkeys(identities), BATCH):
        current: defaultdict[tuple[bool, bool], list[Lesson]] = defaultdict(list)
        last_word: defaultdict[bool, list[Lesson]] = defaultdict(list)
        for history in histories(change.connection, batch).values():
            for lesson, (is_current, is_counted, is_last_word) in due_flags(history, standings):
                if (is_current, is_counted) != (lesson.is_current, lesson.is_counted):
                    current[is_current, is_counted].append(lesson)
                if is_last_word != lesson.is_last_word:
                    last_word[is_last_word].append(lesson)
        for flags, lessons in sorted(current.items()):
            writing.set_current(change, lessons, *flags)
        for flag, lessons in last_word.items():
            writing.set_last_word(change, lessons, flag)


def due_flags(
    history: Sequence[Lesson], standings: Standings
) -> Iterator[tuple[Lesson, tuple[bool, bool, bool]]]:
    """Yields each lesson with whether it should be current, counted, and its user's last word."""
    if history:
        current, is_counted = settlement_of(history, standings)
        last = {lesson.id for lesson in last_words(history)}
        for x in history:
            yield x, (x is current, x is current and is_counted, x.id in last)


def set_standing(database: Database, names: Sequence[str], standing: Standing) -> int:
    """It also applies to their past reports. Returns how many messages those are about."""
    with changing(database) as change:
        for name in names:
            save_standing(change, name, standing)
    return settle_reporters(database, names)


def settle_reporters(database: Database, names: Sequence[str]) -> int:
    """Settles all that they taught. Returns how many of those messages they have corrected."""
    lessons = find_lessons(database, LessonFilter(reporters=names))
    for batch in batches({lesson.identity for lesson in lessons}, BATCH):
        with changing(database) as change:
            settle(change, batch)
    return len({lesson.identity for lesson in lessons if lesson.is_correction})


def restored_by_removing(database: Database, doomed: Sequence[Lesson]) -> dict[int, Lesson]:
    """Returns, by a doomed lesson's id, the other lesson that would be current in its place."""
    current = {lesson.identity: lesson.id for lesson in doomed if lesson.is_current}
    gone = {lesson.id for lesson in doomed}
    with database.read() as connection:
        history_of, standings = histories(connection, current), read_standings(connection)
    return {
        current[identity]: settlement_of(left, standings).current
        for identity, history in history_of.items()
        if (left := [lesson for lesson in history if lesson.id not in gone])
    }


def _without_repeats(batch: Sequence[NewLesson]) -> list[list[NewLesson]]:
    """Splits a batch into runs in which no message comes twice."""
    runs: list[dict[str, NewLesson]] = [{}]
    for lesson in batch:
        if lesson.imprint.identity in runs[-1]:
            runs.append({})
        runs[-1][lesson.imprint.identity] = lesson
    return [list(run.values()) for run in runs]


def _record(change: Change, run: list[NewLesson], admit: Admit | None) -> list[Outcome]:
    history_of = histories(change.connection, (lesson.imprint.identity for lesson in run))
    earlier = [(x, new.imprint) for new in run for x in history_of[new.imprint.identity] if x.label]
    writing.add_missing_keys(change, earlier)
    outcomes, admitted = [], []
    for lesson in run:
        history = history_of[lesson.imprint.identity]
        outcome, is_recorded = effect_of(lesson, history)
        outcomes.append(outcome)
        senders.note(change, lesson)
        if is_recorded and admit and lesson.label:
            writing.set_current(change, [x for x in history if x.is_current], False, False)
            admitted.append((lesson, admit(lesson, change)))
        elif is_recorded:
            admitted.append((lesson, Admission()))
    if admitted:
        writing.add_lessons(change, admitted)
        settle(change, (lesson.imprint.identity for lesson, _ in admitted))
    return outcomes
