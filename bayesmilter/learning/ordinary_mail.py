"""Lessons that the filter takes by itself, from the journal.

Reports are only ever about mistakes, so a filter that learns nothing else knows less and less of
its site's mail. But a filter that believes itself can run away. Hence the guards here.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

from bayesmilter.addresses import canonical
from bayesmilter.bayes.assessment import assess
from bayesmilter.bayes.fingerprints import fingerprints
from bayesmilter.bayes.verdict import Label, log_odds_of
from bayesmilter.bayes.weights import margin_for
from bayesmilter.config.settings import Settings
from bayesmilter.learning import ledger
from bayesmilter.learning.admission import CLEAR_HAM, admit
from bayesmilter.learning.ledger import Admit
from bayesmilter.records.imprint import Imprint
from bayesmilter.records.journal import id_prefix
from bayesmilter.records.lessons import Kind, NewLesson, Origin, Outcome, Route
from bayesmilter.store.db.database import Database
from bayesmilter.store.db.marks import read_marks, set_mark
from bayesmilter.store.journal import ordinary_mail as store
from bayesmilter.store.journal.entries import imprints_of
from bayesmilter.store.ledger.reporters import junked_clear_ham
from bayesmilter.store.models.copies import BatchModel
from bayesmilter.store.models.counts import read_totals
from bayesmilter.times import DAY

WAITING_DAYS = 3  # for people to dispute a verdict: a weekend and a day
REPORTER = "bayesmilter"

_BEYOND_THE_MARGIN = 10.0  # log odds; such mail has nothing to teach, even after some drift
_PAST_THE_THRESHOLD = 5.0  # lost ham lies just past it, and few people look in Junk
_DOUBTFUL_FROM = -10.0  # from here to the threshold, most mistakes are made
_HEARD_DAYS = 14
_FEWEST_REPORTS, _LEAST_SHARE_REPORTED = 3, 0.1
_CONTRADICTED_DAYS = 30
_FEWEST_CONTRADICTED, _MOST_SHARE_CONTRADICTED = 3, 0.02
# Silence makes ham only below the first of these bands of log odds that users seldom junk from.
_HAM_BANDS = ((-30.0, CLEAR_HAM), (-40.0, -30.0), (-50.0, -40.0))
_MOST_SHARE_JUNKED = 0.03  # slips alone stay below it
_MOST_CONSIDERED = 20_000  # in one round
_MOST_LEARNED = 1000  # in one round, by each route
_MOST_TRAPPED = 200  # in a day


@dataclass(frozen=True, slots=True)
class SelfLearning:
    """Whether the filter learns from undisputed mail, and why."""

    is_on: bool
    reason: str  # users-report, turned-off, no-journal, untrained, few-reports or contradicted
    explanation: str


def self_learning(database: Database, settings: Settings, now: float) -> SelfLearning:
    off = partial(SelfLearning, False)
    journal = settings.journal
    if not settings.training.ordinary_mail:
        return off("turned-off", "training.ordinary_mail is false.")
    if not (journal.enabled and journal.max_token_entries and journal.token_days > WAITING_DAYS):
        return off("no-journal", f"The journal must keep tokens for over {WAITING_DAYS} days.")
    if read_totals(database).why_unready(settings.scoring.min_lessons):
        return off("untrained", "The filter gives no verdicts yet.")
    learned, contradicted = store.contradictions(database, now - _CONTRADICTED_DAYS * DAY)
    if contradicted >= max(_FEWEST_CONTRADICTED, _MOST_SHARE_CONTRADICTED * learned):
        return off(
            "contradicted",
            f"People contradicted {contradicted:,} of the {learned:,} lessons that it took in"
            f" {_CONTRADICTED_DAYS} days. `bayesmilter lessons undo --route {Route.UNDISPUTED}`"
            " takes them all back.",
        )
    doubtful_range = _DOUBTFUL_FROM, log_odds_of(settings.policy.spam_threshold)
    reports, doubtful = store.mistakes_heard_of(database, now - _HEARD_DAYS * DAY, doubtful_range)
    mistakes = "1 mistake was" if reports == 1 else f"{reports:,} mistakes were"
    figures = f"{mistakes} reported lately, against {doubtful:,} doubtful verdicts"
    if reports < max(_FEWEST_REPORTS, _LEAST_SHARE_REPORTED * doubtful):
        return off("few-reports", f"Only {figures}, so silence says little.")
    return SelfLearning(True, "users-report", f"{figures}, so silence means consent.")


def learn_undisputed(database: Database, settings: Settings, now: float, wait: bool) -> int:
    """Each journalled message is considered once, so an undone lesson does not come back."""
    after = _considered_until(database, Route.UNDISPUTED, now)
    until = id_prefix(now - WAITING_DAYS * DAY if wait else now + 0.001)
    if until <= after:
        return 0
    learned = 0
    if self_learning(database, settings, now).is_on:
        entries = store.judged_by_tokens(database, after, until, _MOST_CONSIDERED)
        learned = _record(database, settings, _undisputed(database, settings, entries, now))
    set_mark(database, Route.UNDISPUTED, now, until)
    return learned


def learn_answered(database: Database, settings: Settings, now: float) -> int:
    """People answer ham. What was tagged as spam may have been answered only to complain."""
    if not settings.training.ordinary_mail:
        return 0
    since = min(read_marks(database).get(Route.ANSWERED, (0.0, ""))[0], now)
    entries, latest = store.answered_between(database, since, now, _MOST_LEARNED)
    lessons = (
        _lesson(x, Label.HAM, Route.ANSWERED, now) for _, x in imprints_of(database, entries)
    )
    learned = _record(database, settings, lessons)
    set_mark(database, Route.ANSWERED, latest)
    return learned


def learn_trapped(database: Database, settings: Settings, now: float, wait: bool) -> int:
    if not settings.training.spam_traps:
        return 0
    traps = {canonical(address) for address in settings.training.spam_traps}
    after = _considered_until(database, Route.TRAP, now)
    until = id_prefix(now - store.JOURNAL_LAG_SECONDS if wait else now + 0.001)
    room = max(_MOST_TRAPPED - store.count_lessons(database, Route.TRAP, now - DAY), 0)
    entries = store.trapped(database, traps, after, until, room)
    lessons = (_lesson(x, Label.SPAM, Route.TRAP, now) for _, x in imprints_of(database, entries))
    learned = _record(database, settings, lessons, partial(admit, settings=settings))
    set_mark(database, Route.TRAP, now, max(after, until))
    return learned


def _undisputed(
    database: Database, settings: Settings, entries: list[store.Judged], now: float
) -> Iterator[NewLesson]:
    """Those that the filter was sure of, and still is, but that have something left to teach."""
    spam_from, totals = log_odds_of(settings.policy.spam_threshold), read_totals(database)
    margin = margin_for(totals.spam_lessons + totals.ham_lessons, settings.training)
    ham_below = _ham_below(database, now)

    def sure_label(log_odds: float) -> Label | None:
        if log_odds >= spam_from + _PAST_THE_THRESHOLD:
            return Label.SPAM
        return Label.HAM if log_odds < ham_below else None

    # In order of identity, so that a cap takes a fair sample, and each message once.
    by_identity = {x.identity: x for x in entries if sure_label(x.log_odds)}
    labels = {x.id: sure_label(x.log_odds) for _, x in sorted(by_identity.items())}
    model = BatchModel(database, settings.tokenizer.features)
    version = model.token_versions()[0]
    junked = _junked_fingerprints(database, version, now)
    spam_surplus = totals.spam_lessons - totals.ham_lessons
    for entry_id, imprint in imprints_of(database, list(labels)):
        keys, label = imprint.keys.get(version), labels[entry_id]
        if keys is None or (
            label == Label.HAM and junked.intersection(fingerprints(keys).tolist())
        ):
            continue
        log_odds = assess(keys, model, settings).score.log_odds
        # Easy ham weighs nothing, but without it the store would count as lopsided.
        is_scarce = label == Label.HAM and spam_surplus > 0
        is_needed = is_scarce or abs(log_odds) < margin + _BEYOND_THE_MARGIN
        if is_needed and sure_label(log_odds) == label:
            spam_surplus += 1 if label == Label.SPAM else -1
            yield _lesson(imprint, label, Route.UNDISPUTED, now)


def _ham_below(database: Database, now: float) -> float:
    """For each missed spam that is reported, others with the same score go undisputed."""
    for band in _HAM_BANDS:
        delivered, junked = store.junked_among(database, now - _HEARD_DAYS * DAY, band)
        if junked <= _MOST_SHARE_JUNKED * delivered:
            return max(band)
    return -math.inf


def _junked_fingerprints(database: Database, token_version: int, now: float) -> set[int]:
    """Of reports that stayed personal. Each may be of a campaign, whose copies are not ham."""
    with database.read() as connection:
        junked = junked_clear_ham(connection, token_version, now - _HEARD_DAYS * DAY)
        return {key for _, keys in junked for key in fingerprints(keys).tolist()}


def _lesson(imprint: Imprint, label: Label | None, route: Route, now: float) -> NewLesson:
    return NewLesson(imprint, label, Origin(Kind.AUTOMATIC, REPORTER, route), now)


def _record(
    database: Database, settings: Settings, lessons: Iterable[NewLesson], terms: Admit | None = None
) -> int:
    taken = islice(lessons, _MOST_LEARNED)
    return ledger.record_all(database, settings.tokenizer.features, taken, terms)[Outcome.LEARNED]


def _considered_until(database: Database, route: Route, now: float) -> str:
    """A mark that was set while the clock was far ahead does not hold learning up until then."""
    marked_at, until = read_marks(database).get(route, (0.0, ""))
    return until if marked_at < now + DAY else id_prefix(now - WAITING_DAYS * DAY)
