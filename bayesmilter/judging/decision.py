"""From a verdict to what is done with the message: its points, its headers and its fate."""

import math
from dataclasses import dataclass
from enum import Enum, auto
from urllib.parse import quote

from bayesmilter.bayes.threshold import UNFITTED
from bayesmilter.bayes.verdict import Verdict, log_odds_of
from bayesmilter.config.policy import Policy
from bayesmilter.config.settings import Settings
from bayesmilter.mail.splice import HeaderEdits
from bayesmilter.proof.proof import Lack
from bayesmilter.proof.seal import SEAL_HEADER
from bayesmilter.records.journal import DecidedBy

REQUIRED_POINTS = 5.0
_LOG_ODDS_PER_POINT = 4.0  # spreads fifteen clues over SpamAssassin's usual range
_FAILURES = ("error", "store-unavailable")


class Action(Enum):
    DELIVER = auto()
    QUARANTINE = auto()  # listeners that cannot hold mail deliver it, tagged
    REJECT = auto()
    DEFER = auto()


@dataclass(frozen=True, slots=True)
class Decision:
    id: str
    verdict: Verdict
    points: float  # at least REQUIRED_POINTS exactly when the verdict is spam
    action: Action
    edits: HeaderEdits


def decision_on(scan_id: str, verdict: Verdict, settings: Settings, user: str = "") -> Decision:
    """`user` is named in the header, so give one only if the copy is theirs alone."""
    points = _points(verdict)
    if verdict.decided_by == DecidedBy.OUTGOING:
        return Decision(scan_id, verdict, points, Action.DELIVER, unscored_edits(settings))
    names, is_spam = settings.headers, verdict.label == "spam"
    add = [(names.verdict, summary_of(scan_id, verdict, user))]
    if names.spam_headers:
        if is_spam:
            add.append((names.flag, "YES"))
        answer = "Yes" if is_spam else "No"
        add.append((names.status, f"{answer}, score={points:.1f} required={REQUIRED_POINTS}"))
    tag = settings.policy.subject_tag if is_spam else None
    edits = HeaderEdits(tuple(add), _our_headers(settings), tag or "")
    return Decision(scan_id, verdict, points, _action(verdict, settings.policy), edits)


def unscored_edits(settings: Settings) -> HeaderEdits:
    """Mail that is not tagged must still lose forged copies of our headers."""
    return HeaderEdits(remove=_our_headers(settings))


def summary_of(scan_id: str, verdict: Verdict, user: str = "") -> str:
    """Returns the value of our verdict header."""
    text = f"{verdict.label}; probability={verdict.probability:.4f}; id={scan_id}"
    if verdict.reason:
        text += f"; reason={verdict.reason}"
    if verdict.decided_by != DecidedBy.TOKENS or user:
        text += f"; decided_by={verdict.decided_by}"
    if verdict.proof:
        text += f"; proof={quote(verdict.proof, safe=':', errors='replace')[:254]}"
    if user:
        text += f"; user={quote(user, safe='@', errors='replace')[:254]}"
    return text


def _points(verdict: Verdict) -> float:
    if verdict.label == "unsure" and verdict.reason:
        return 0.0
    above = verdict.log_odds - log_odds_of(verdict.threshold or UNFITTED)
    # Rounded down, so that mail just short of the threshold never reads 5.0.
    points = (10 * REQUIRED_POINTS + math.floor(10 * above / _LOG_ODDS_PER_POINT)) / 10
    # Others file mail by the points, so they follow a rule too.
    if verdict.label == "spam":
        return max(points, REQUIRED_POINTS)
    return min(points, REQUIRED_POINTS - 0.1 if verdict.decided_by == DecidedBy.TOKENS else 0.0)


def _action(verdict: Verdict, policy: Policy) -> Action:
    if verdict.reason in _FAILURES and policy.on_failure == "defer":
        return Action.DEFER
    # A name server's bad moment must not cost an allowed sender their mail.
    if verdict.label == "spam" and verdict.proof != Lack.NO_ANSWER:
        if policy.reject_above and verdict.probability >= policy.reject_above:
            return Action.REJECT
        if policy.quarantine_above and verdict.probability >= policy.quarantine_above:
            return Action.QUARANTINE
    return Action.DELIVER


def _our_headers(settings: Settings) -> tuple[str, ...]:
    names = settings.headers
    return names.verdict, SEAL_HEADER, *((names.flag, names.status) if names.spam_headers else ())
