"""What an admin should look into. Warnings are about the whole site, as it is now."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass

from bayesmilter.bayes.counts import Totals
from bayesmilter.config.settings import Settings
from bayesmilter.learning.admission import with_harm
from bayesmilter.learning.changeover import changeover_of
from bayesmilter.learning.clock import clock_warning
from bayesmilter.learning.estimate import read_estimate
from bayesmilter.learning.upkeep import FULL_ROUND
from bayesmilter.people.outgoing import suspect_accounts
from bayesmilter.people.rules import authentication_warning
from bayesmilter.reporting import tending
from bayesmilter.reporting.figures import StatsWarning, corrections_of
from bayesmilter.store.backup.transfer import is_importing
from bayesmilter.store.db.database import Database
from bayesmilter.store.db.marks import read_marks
from bayesmilter.store.journal.figures import Sums, tally_sums
from bayesmilter.store.journal.tallies import hour_of
from bayesmilter.store.ledger.figures import (
    corrections_by_reporter,
    count_corrections,
    last_lesson_time,
    mostly_kept_personal,
)
from bayesmilter.store.ledger.reporters import find_reporters
from bayesmilter.store.models.counts import State, current_state
from bayesmilter.store.people.rules import find_rules
from bayesmilter.times import DAY, iso_time

_USUAL_DAYS = 14  # a rise is the last day against this many before it
_FEWEST_FOR_A_RISE = 10
_FEWEST_TO_DOMINATE = 50
_ENOUGH_LESSONS = 500  # of each class; below it, more lessons are the cure for a poor estimate
_POOR_HAM_LOST, _POOR_SPAM_MISSED = 0.01, 0.1
_STALE_DAYS = 90
_MOST_NAMED = 6
_UPKEEP_OVERDUE_DAYS = 1  # four rounds
_FEWEST_KEPT_PERSONAL, _KEPT_PERSONAL_DAYS = 10, 30
_POLL_FAILURE_DAYS = 2  # an older failure is of a mailbox that is no longer polled

# A command in a warning must run as it is printed.
_TRAIN = "`bayesmilter train --site doveadm` learns from Dovecot's mailboxes"
_LINKS = {
    "stolen-account": "mail?decided_by=outgoing",
    "no-feedback": "held",
    "corrections-rising": "lessons",
    "dominant-reporter": "reporters?order=reports",
    "kept-personal": "reporters",
    "no-authentication": "rules",
}


@dataclass(frozen=True, slots=True)
class _Site:
    database: Database
    settings: Settings
    now: float
    state: State
    last_day: Sums
    usual_days: Sums  # the last day included

    @property
    def totals(self) -> Totals:
        return self.state.totals

    @property
    def why_unready(self) -> str:
        return self.totals.why_unready(self.settings.scoring.min_lessons)


def find_warnings(database: Database, settings: Settings, now: float) -> list[StatsWarning]:
    periods = (tally_sums(database, hour_of(now - days * DAY)) for days in (1, 1 + _USUAL_DAYS))
    site = _Site(database, settings, now, current_state(database), *periods)
    found = ((code, check(site)) for code, check in CHECKS.items())
    links = _LINKS | {"campaign": f"recheck?like={tending.largest_campaign(database, now)[1]}"}
    return [StatsWarning(code, text, links.get(code, "")) for code, text in found if text]


def authentication_advice(settings: Settings) -> str:
    """`rules.authentication_warning` as a sentence."""
    text = authentication_warning(settings)
    return text and f"Beware: {text}."


def _stolen_account(site: _Site) -> str | None:
    has_outgoing = site.last_day["outgoing"] or site.settings.milter.score_authenticated
    if not has_outgoing or not (found := suspect_accounts(site.database, site.settings, site.now)):
        return None
    worst = found[0]
    others = (
        f" Also suspect: {', '.join(x.login for x in found[1:_MOST_NAMED])}." if found[1:] else ""
    )
    return (
        f"The account {worst.login} has probably been stolen: {worst.spam:,} of the {worst.sent:,}"
        f" messages that it sent in the last day look like spam.{others} See them with `bayesmilter"
        " history --decided-by outgoing`, change its password, and check the mail queue."
    )


def _no_authentication(site: _Site) -> str | None:
    advice = authentication_advice(site.settings)
    if site.settings.users.allow_unauthenticated or not advice:  # the first is the admin's choice
        return None
    return advice if any(x.action == "allow" for x in find_rules(site.database)) else None


def _import_unfinished(site: _Site) -> str | None:
    if not is_importing(site.database):
        return None
    return "All mail is unsure until `bayesmilter db import` ends. If it stopped, run it again."


def _untrained(site: _Site) -> str | None:
    spam, ham = site.totals.spam_lessons, site.totals.ham_lessons
    needed = site.settings.scoring.min_lessons
    if min(spam, ham) >= needed:
        return None
    return (
        f"All mail is unsure until each class has {needed:,} lessons; there are {spam:,} spam and"
        f" {ham:,} ham. {_TRAIN}, and `bayesmilter train --help` shows other ways."
    )


def _unweighed(site: _Site) -> str | None:
    if site.why_unready != "unweighed":
        return None
    return (
        "All mail is unsure until the lessons have been weighed. A running daemon does that by"
        " itself; `bayesmilter maintain` does it now."
    )


def _too_small(site: _Site) -> str | None:
    lessons = {"spam": site.totals.spam_lessons, "ham": site.totals.ham_lessons}
    lacking = [label for label, amount in lessons.items() if amount < _ENOUGH_LESSONS]
    if site.why_unready or not lacking or not (estimate := read_estimate(site.database)):
        return None
    lost, missed = estimate.ham_lost.rate, estimate.spam_missed.rate
    if lost <= _POOR_HAM_LOST and missed <= _POOR_SPAM_MISSED:
        return None
    return (
        f"With only {lessons['spam']:,} spam and {lessons['ham']:,} ham learned, the filter expects"
        f" to lose {lost:.1%} of ham and miss {missed:.1%} of spam. Teach it at least"
        f" {_ENOUGH_LESSONS} {' and '.join(lacking)}: {_TRAIN}."
    )


def _stale(site: _Site) -> str | None:
    if site.why_unready or not site.usual_days["verdict"]:
        return None
    newest = {x: last_lesson_time(site.database, label=x) or 0.0 for x in ("spam", "ham")}
    stale = [label for label, last in newest.items() if site.now - last > _STALE_DAYS * DAY]
    if not stale:
        return None
    days = (site.now - max(newest[label] for label in stale)) / DAY
    return (
        f"No {' or '.join(stale)} has been learned for {days:,.0f} days, and mail changes. Teach"
        f" recent mail: {_TRAIN}. Ask users to report mistakes."
    )


def _upkeep_overdue(site: _Site) -> str | None:
    last, _ = read_marks(site.database).get(FULL_ROUND, (site.now, ""))
    if not site.last_day["verdict"] or site.now - last < _UPKEEP_OVERDUE_DAYS * DAY:
        return None
    return (
        f"Mail flows, but no round of upkeep has finished since {iso_time(last)}. Run"
        " `bayesmilter maintain`, which says what stops it."
    )


def _changeover_waiting(site: _Site) -> str | None:
    changeover = changeover_of(site.state)
    return changeover.explanation if changeover.next_version else None


def _kept_personal(site: _Site) -> str | None:
    since = site.now - _KEPT_PERSONAL_DAYS * DAY
    reporters = with_harm(site.database, find_reporters(site.database), site.now)
    found = {x.name: f"{x.name} does harm. {x.harm}" for x in reporters if x.harm}
    for name, personal, reports in mostly_kept_personal(
        site.database, since, _FEWEST_KEPT_PERSONAL
    ):
        text = f"Of this month's {reports:,} reports by {name}, {personal:,} teach nobody else."
        found.setdefault(name, text)
    if not found:
        return None
    name, text = next(iter(found.items()))
    others = f" The same goes for {len(found) - 1:,} more." if len(found) > 1 else ""
    return (
        f"{text}{others} {_how_to_review(name)} If they are right, run `bayesmilter reporters"
        f" trust {_quoted(name)}`, and if not, `bayesmilter reporters mute {_quoted(name)}`."
    )


def _lopsided(site: _Site) -> str | None:
    ratio = site.settings.admin.warnings.class_ratio
    spam, ham = site.totals.spam_lessons, site.totals.ham_lessons
    if not ratio or _untrained(site) or max(spam, ham) <= ratio * min(spam, ham):
        return None
    lacking = "spam" if spam < ham else "ham"
    return (
        f"The lessons are lopsided: {spam:,} spam and {ham:,} ham. Teach more {lacking}: {_TRAIN}."
    )


def _no_feedback(site: _Site) -> str | None:
    days = site.settings.admin.warnings.feedback_days
    if not days or not site.usual_days["verdict"]:
        return None
    last = last_lesson_time(site.database, corrections_only=True) or last_lesson_time(site.database)
    if last is None or site.now - last < days * DAY:
        return None
    return (
        f"No message has been corrected for {(site.now - last) / DAY:,.0f} days. Check that"
        " reports still arrive, and that they are not being held."
    )


def _polling_failing(site: _Site) -> str | None:
    marks = read_marks(site.database)
    failed, cause = marks.get("poll-failed", (0.0, ""))
    worked, _ = marks.get("poll-ok", (0.0, ""))
    if failed <= max(worked, site.now - _POLL_FAILURE_DAYS * DAY):
        return None
    last_success = f"last worked at {iso_time(worked)}" if worked else "has never worked"
    return f"Polling the feedback mailbox fails, and {last_success}: {cause}"


def _corrections_rising(site: _Site) -> str | None:
    def mistakes(days: int, sums: Sums) -> int:
        reports = count_corrections(site.database, site.now - days * DAY)
        corrections = corrections_of(reports, sums["verdict"])
        return corrections.false_positives + corrections.misses

    recent = mistakes(1, site.last_day)
    is_first_day = site.usual_days["verdict"] == site.last_day["verdict"]
    if is_first_day or not _has_risen(site, recent, mistakes(1 + _USUAL_DAYS, site.usual_days)):
        return None
    return (
        f"{recent:,} mistakes were reported in the last day, far more than usual. See"
        " `bayesmilter lessons list --since 1d`."
    )


def _unjudged_rising(site: _Site) -> str | None:
    recent, usual = (sums["unjudged"].copy() for sums in (site.last_day, site.usual_days))
    del recent["untrained"], usual["untrained"]  # which has its own warning
    if not _has_risen(site, recent.total(), usual.total()):
        return None
    reasons = ", ".join(f"{reason}: {amount:,}" for reason, amount in recent.most_common())
    return (
        f"{recent.total():,} messages could not be judged in the last day ({reasons}). See the"
        " daemon's log."
    )


def _has_risen(site: _Site, recent: int, recent_and_earlier: int) -> bool:
    """It goes by the share of the mail, so that a busy day is no rise."""
    factor = site.settings.admin.warnings.rise_factor
    if not factor or recent < _FEWEST_FOR_A_RISE:
        return False
    mail = site.last_day["verdict"].total()
    earlier_mail = site.usual_days["verdict"].total() - mail
    return recent / max(mail, 1) > factor * (recent_and_earlier - recent) / max(earlier_mail, 1)


def _dominant_reporter(site: _Site) -> str | None:
    share = site.settings.admin.warnings.reporter_share
    reporters = corrections_by_reporter(site.database, site.now - 7 * DAY)
    if not share or reporters.total() < _FEWEST_TO_DOMINATE:
        return None
    [(reporter, amount)] = reporters.most_common(1)
    if amount <= share * reporters.total():
        return None
    return (
        f"{reporter} made {amount:,} of this week's {reporters.total():,} reports."
        f" {_how_to_review(reporter)}"
    )


def _how_to_review(reporter: str) -> str:
    return f"Review them with `bayesmilter lessons list --reporter={_quoted(reporter)}`."


def _quoted(name: str) -> str:
    """A backtick would end the command where the console shows it."""
    return shlex.quote(name).replace("`", "'$'\\x60''")


def _store_near_cap(site: _Site) -> str | None:
    share, cap = site.settings.admin.warnings.cap_share, site.settings.expiry.max_lessons
    lessons = site.totals.spam_lessons + site.totals.ham_lessons
    if not share or lessons < share * cap:
        return None
    return (
        f"The store holds {lessons:,} lessons, and drops the oldest beyond {cap:,}. Raise"
        " expiry.max_lessons to keep them."
    )


CHECKS: dict[str, Callable[[_Site], str | None]] = {
    "stolen-account": _stolen_account,
    "campaign": lambda site: tending.campaign_warning(site.database, site.now),
    "tend-stopped": lambda site: tending.stopped_warning(site.database, site.settings, site.now),
    "tend-failing": lambda site: tending.failure_warning(site.database, site.now),
    "clock-jumped": lambda site: clock_warning(site.database, site.now),
    "import-unfinished": _import_unfinished,
    "untrained": _untrained,
    "unweighed": _unweighed,
    "too-small": _too_small,
    "lopsided": _lopsided,
    "stale": _stale,
    "upkeep-overdue": _upkeep_overdue,
    "changeover-waiting": _changeover_waiting,
    "no-feedback": _no_feedback,
    "polling-failing": _polling_failing,
    "corrections-rising": _corrections_rising,
    "unjudged-rising": _unjudged_rising,
    "dominant-reporter": _dominant_reporter,
    "kept-personal": _kept_personal,
    "no-authentication": _no_authentication,
    "store-near-cap": _store_near_cap,
}
