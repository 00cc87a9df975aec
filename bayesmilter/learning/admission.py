"""The terms on which a person's correction enters the ledger."""

from bayesmilter.bayes.assessment import assess
from bayesmilter.bayes.fingerprints import are_near_copies, fingerprints
from bayesmilter.bayes.verdict import Label
from bayesmilter.bayes.weights import correction_weight
from bayesmilter.config.settings import Settings
from bayesmilter.store.change import Change
from bayesmilter.store.database import Database
from bayesmilter.store.ledger import Admission, Lesson
from bayesmilter.store.lessons import LessonFilter, Weight, find_lessons
from bayesmilter.store.opinions import USERS_TO_AGREE, KeptPersonal
from bayesmilter.store.reporters import junked_by_others, recent_reports
from bayesmilter.times import DAY

# Log odds below which the site clearly holds a message to be ham. Few missed spams score so low,
# and most of the good mail that a user junks by a slip does.
CLEAR_HAM = -20.0

# How many of one user's reports teach the site. The rest teach only that user.
_SHARE_OF_A_DAY, _SHARE_OF_A_MONTH = 50, 300
_FEWEST_CONTRARY = 5

_MONTH = 30 * DAY


def admit(lesson: Lesson, change: Change, settings: Settings) -> Admission:
    assert lesson.label
    weights = {}
    for version, model in change.models.items():
        if (keys := lesson.imprint.keys.get(version)) is not None:
            times = correction_weight(keys, lesson.label, model, settings)
            weights[version] = Weight(times, settings.scoring.uses_fingerprints)
    is_trap = not lesson.is_correction
    if is_trap and _is_clear_ham(lesson, change, settings):  # anyone can sign a trap up to a list
        return Admission(weights, KeptPersonal.CLEAR_HAM)
    return Admission(weights, _why_personal(lesson, change, settings) if lesson.user else "")


def may_forget_for_the_site(database: Database, lesson: Lesson) -> bool:
    """A user withdraws their own opinion. Where no user has one, they may withdraw the site's."""
    history = find_lessons(database, LessonFilter(identity=lesson.imprint.identity))
    if any(x.user for x in history):
        return False
    wanted = LessonFilter(reporter=lesson.reporter, label="forget", since=lesson.time - DAY)
    return len(find_lessons(database, wanted, _SHARE_OF_A_DAY)) < _SHARE_OF_A_DAY


def _is_over_share(change: Change, user: str, now: float) -> bool:
    shares = ((DAY, _SHARE_OF_A_DAY), (_MONTH, _SHARE_OF_A_MONTH))
    return any(recent_reports(change, user, now - span)[""] >= most for span, most in shares)


def _why_personal(lesson: Lesson, change: Change, settings: Settings) -> str:
    if _is_over_share(change, lesson.user, lesson.time):
        return KeptPersonal.OVER_SHARE
    if lesson.label == Label.HAM:
        return ""
    today = recent_reports(change, lesson.user, lesson.time - DAY)
    if today[KeptPersonal.CLEAR_HAM] >= max(_FEWEST_CONTRARY, today[""] + 1):
        return KeptPersonal.CONTRARY  # as when a whole inbox is dragged to Junk
    if _is_clear_ham(lesson, change, settings) and not _others_agree(lesson, change):
        return KeptPersonal.CLEAR_HAM
    return ""


def _is_clear_ham(lesson: Lesson, change: Change, settings: Settings) -> bool:
    version, imprint = change.token_version, lesson.imprint
    if version not in imprint.keys:
        return False
    verdict = assess(imprint.keys[version], change.models[version], settings).verdict
    return not verdict.reason and verdict.log_odds < CLEAR_HAM


def _others_agree(lesson: Lesson, change: Change) -> bool:
    """Each copy of a campaign is another message, so near copies count too."""
    ours = fingerprints(lesson.imprint.keys[change.token_version])
    junked = junked_by_others(
        change.connection, change.token_version, lesson.user, lesson.time - _MONTH
    )
    others = {user for user, keys in junked if are_near_copies(ours, fingerprints(keys))}
    return 1 + len(others) >= USERS_TO_AGREE
