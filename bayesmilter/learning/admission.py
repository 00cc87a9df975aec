"""The terms on which a person's correction enters the ledger."""

from bayesmilter.bayes.assessment import assess
from bayesmilter.bayes.fingerprints import are_near_copies, fingerprints
from bayesmilter.bayes.verdict import Label
from bayesmilter.bayes.weights import correction_weight
from bayesmilter.config.settings import Settings
from bayesmilter.errors import CapReached
from bayesmilter.learning.opinions import USERS_TO_AGREE
from bayesmilter.records.lessons import FORWARDED, Admission, KeptPersonal, Kind, NewLesson, Weight
from bayesmilter.records.people import User
from bayesmilter.store.ledger.change import Change
from bayesmilter.store.ledger.reporters import count_forwarded, junked_clear_ham, recent_reports
from bayesmilter.times import DAY

# Log odds below which the site clearly holds a message to be ham. Few missed spams score so low,
# and most of the good mail that a user junks by a slip does.
CLEAR_HAM = -20.0

# How many of one user's reports teach the site. The rest teach only that user.
_SHARE_OF_A_DAY, _SHARE_OF_A_MONTH = 50, 300
_FEWEST_CONTRARY = 5

_MONTH = 30 * DAY


def admit(lesson: NewLesson, change: Change, settings: Settings) -> Admission:
    assert lesson.label
    weights = {}
    for version, model in change.models.items():
        if (keys := lesson.imprint.keys.get(version)) is not None:
            times = correction_weight(keys, lesson.label, model, settings)
            weights[version] = Weight(times, settings.scoring.uses_fingerprints)
    kind, user = lesson.origin.kind, lesson.origin.user
    if kind == Kind.AUTOMATIC and _is_clear_ham(lesson, change, settings):
        return Admission(weights, KeptPersonal.CLEAR_HAM)  # Anyone can sign a trap up to a list.
    if kind == Kind.OPINION and user:
        return Admission(weights, _why_personal(lesson, user, change, settings))
    return Admission(weights)


def require_room(lesson: NewLesson, change: Change, settings: Settings) -> None:
    """Raises CapReached. Under the ledger's lock, reports in parallel cannot all pass the cap."""
    origin, cap = lesson.origin, settings.feedback.daily_cap
    if origin.route in FORWARDED:
        since, identity = lesson.time - DAY, lesson.imprint.identity
        if count_forwarded(change, origin.reporter, since, identity) >= cap:
            raise CapReached(f"the limit of {cap} reported messages a day is reached")


def _is_over_share(change: Change, user: User, now: float) -> bool:
    shares = ((DAY, _SHARE_OF_A_DAY), (_MONTH, _SHARE_OF_A_MONTH))
    return any(recent_reports(change, user, now - span)[""] >= most for span, most in shares)


def _why_personal(lesson: NewLesson, user: User, change: Change, settings: Settings) -> str:
    if _is_over_share(change, user, lesson.time):
        return KeptPersonal.OVER_SHARE
    if lesson.label == Label.HAM:
        return ""
    today = recent_reports(change, user, lesson.time - DAY)
    if today[KeptPersonal.CLEAR_HAM] >= max(_FEWEST_CONTRARY, today[""] + 1):
        return KeptPersonal.CONTRARY  # as when a whole inbox is dragged to Junk
    if _is_clear_ham(lesson, change, settings) and not _others_agree(lesson, change):
        return KeptPersonal.CLEAR_HAM
    return ""


def _is_clear_ham(lesson: NewLesson, change: Change, settings: Settings) -> bool:
    version, imprint = change.token_version, lesson.imprint
    if version not in imprint.keys:
        return False
    verdict = assess(imprint.keys[version], change.models[version], settings).verdict
    return not verdict.reason and verdict.log_odds < CLEAR_HAM


def _others_agree(lesson: NewLesson, change: Change) -> bool:
    """Each copy of a campaign is another message, so near copies count too."""
    ours = fingerprints(lesson.imprint.keys[change.token_version])
    junked = junked_clear_ham(
        change.connection, change.token_version, lesson.time - _MONTH, lesson.origin.user
    )
    others = {user for user, keys in junked if are_near_copies(ours, fingerprints(keys))}
    return 1 + len(others) >= USERS_TO_AGREE
