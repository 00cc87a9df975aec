"""From one version of the tokenizer to the next, without a dip in accuracy.

Keys are hashes and cannot be converted. So the old model goes on giving the verdicts, new lessons
feed both, and the new model takes over when it has earned that.
"""

from dataclasses import dataclass

from bayesmilter.bayes.assessment import assess
from bayesmilter.bayes.counts import CountTable
from bayesmilter.bayes.verdict import Label
from bayesmilter.config.settings import Settings
from bayesmilter.learning.estimate import count_mistakes, renew_estimate
from bayesmilter.learning.weighing import is_out_of_date, weigh
from bayesmilter.records.lessons import Route
from bayesmilter.store.db.database import Database
from bayesmilter.store.db.marks import read_marks, set_mark
from bayesmilter.store.journal.entries import imprints_of
from bayesmilter.store.journal.ordinary_mail import judged_by_tokens
from bayesmilter.store.ledger.lessons import Weighed
from bayesmilter.store.models import weighing
from bayesmilter.store.models.counts import State, current_state, read_all_counts

FEWEST_TO_COMPARE = 200  # lessons of each class under the new version

_MARK = "changeover"  # when the new model took over
_RETRAINED = 0.8  # of the trained lessons: then the archive has been trained again
_LEAST_SHARE = 0.5  # of all the lessons, reports included
_MOST_COMPARED = 1000  # lessons of each class, and journalled messages
_MOST_DISPUTED_HAM, _MOST_DISPUTED_SPAM = 0.002, 0.05
_SURE = 10.0  # log odds beyond which the old model's verdict is taken to be right
_OLD_MODEL_KEPT = 30 * 86_400  # so that the training that caused a switch can be taken back


@dataclass(frozen=True, slots=True)
class Changeover:
    token_version: int  # in use
    next_version: int | None  # None: it is the newest
    spam_lessons: int  # under the newest version
    ham_lessons: int
    explanation: str


def changeover_of(now: State) -> Changeover:
    newest = max(now.models)
    new = now.models[newest].totals
    if newest == now.token_version:
        text = f"Tokenizer {newest} is in use."
        return Changeover(newest, None, new.spam_lessons, new.ham_lessons, text)
    text = (
        f"Tokenizer {now.token_version} is in use, and tokenizer {newest} has learned"
        f" {new.spam_lessons:,} spam and {new.ham_lessons:,} ham. It takes over when it has"
        f" {FEWEST_TO_COMPARE} of each and does at least as well, or at once if you run"
        " `bayesmilter train` over your mail again."
    )
    return Changeover(now.token_version, newest, new.spam_lessons, new.ham_lessons, text)


def consider_switch(database: Database, settings: Settings, now: float) -> bool:
    """Weighs the new model, and puts it in use if it has earned that. Needs the upkeep turn."""
    state = current_state(database)
    old, new = state.token_version, max(state.models)
    if old == new:
        return False
    lessons = {version: weighing.read_model(database, version)[1] for version in (old, new)}
    is_retrained = _is_retrained(lessons[old], lessons[new])
    totals = state.models[new].totals
    if not is_retrained and min(totals.spam_lessons, totals.ham_lessons) < FEWEST_TO_COMPARE:
        return False
    if is_out_of_date(state.models[new], settings):
        weigh(database, settings, new)
    is_ready = {
        version: not model.totals.why_unready(settings.scoring.min_lessons)
        for version, model in current_state(database).models.items()
    }
    if is_ready[old] and not (
        is_ready[new] and (is_retrained or _is_as_good(database, settings, old, new))
    ):
        return False
    weighing.switch_to(database, new)
    set_mark(database, _MARK, now)
    renew_estimate(database, settings)
    return True


def look_after_old_model(database: Database, settings: Settings, now: float) -> None:
    """Go back to it if the new one has lost its lessons, and drop it when its time is up."""
    state = current_state(database)
    old, needed = min(state.models), settings.scoring.min_lessons
    if old == state.token_version:
        return
    switched_at = read_marks(database).get(_MARK, (0.0, ""))[0]
    new_is_untrained = state.totals.why_unready(needed) == "untrained"
    old_is_untrained = state.models[old].totals.why_unready(needed) == "untrained"
    if new_is_untrained and not old_is_untrained:
        weighing.switch_to(database, old)
    elif now - switched_at > _OLD_MODEL_KEPT:
        weighing.retire(database, old)


def _is_retrained(old: list[Weighed], new: list[Weighed]) -> bool:
    """It goes by the lessons that only the old model had: new mail alone is no sign."""
    known = {lesson.id for lesson in new}
    for label in Label:
        of_class = [x for x in old if x.label == label]
        trained = [x for x in of_class if x.route == Route.TRAIN]
        for lessons, share in ((trained, _RETRAINED), (of_class, _LEAST_SHARE)):
            if sum(x.id in known for x in lessons) < share * len(lessons):
                return False
    return any(lesson.route == Route.TRAIN for lesson in new) or not old


def _is_as_good(database: Database, settings: Settings, old: int, new: int) -> bool:
    with database.read() as connection:
        tables = {version: read_all_counts(connection, version) for version in (old, new)}
    lessons = {v: {x.id: x for x in weighing.read_model(database, v)[1]} for v in tables}
    for label in Label:
        shared = [x for x in lessons[new] if x in lessons[old] and lessons[new][x].label == label]
        before, after = (
            count_mistakes(
                database, settings, [lessons[v][x] for x in shared[-_MOST_COMPARED:]], table, {}
            )
            for v, table in tables.items()
        )
        if after > before:
            return False
    return _agrees_on_ordinary_mail(database, settings, new, tables[new])


def _agrees_on_ordinary_mail(
    database: Database, settings: Settings, version: int, table: CountTable
) -> bool:
    """Lessons are mostly the old model's mistakes, so they alone would flatter any other."""
    entries = judged_by_tokens(database, _MOST_COMPARED)
    sure = {entry.id: entry.log_odds > 0 for entry in entries if abs(entry.log_odds) > _SURE}
    disputed: dict[bool, list[bool]] = {True: [], False: []}
    for entry_id, imprint in imprints_of(database, list(sure)):
        if version in imprint.keys:
            found = assess(imprint.keys[version], table, settings, imprint.passages[version])
            disputed[sure[entry_id]].append((found.verdict.label == "spam") != sure[entry_id])
    limits = ((disputed[False], _MOST_DISPUTED_HAM), (disputed[True], _MOST_DISPUTED_SPAM))
    return all(sum(mail) <= share * len(mail) for mail, share in limits)
