"""Why a message got its verdict, in words that need no manual."""

from collections.abc import Sequence
from datetime import datetime

from bayesmilter.bayes.fingerprints import fingerprints
from bayesmilter.bayes.verdict import Clue, Verdict
from bayesmilter.records.imprint import Imprint
from bayesmilter.records.journal import DecidedBy
from bayesmilter.store.db.database import Database
from bayesmilter.store.ledger.figures import fingerprinted_lessons
from bayesmilter.store.models.counts import current_state
from bayesmilter.text import printable

_NAMED_WORDS = 3

_WITHOUT_A_SCORE = {
    "untrained": "It was not judged, as the filter had too few lessons.",
    "unweighed": "It was not judged, as the first training had not finished.",
    "store-unavailable": "It was not judged, as the store was away.",
    "error": "It was not judged, as scoring failed. The daemon's log says why.",
    "gtube": "It holds the GTUBE test string, which is always spam.",
}
_BY_A_STEP: dict[str, str] = {
    DecidedBy.OUTGOING: "A user sent it, and outgoing mail is never tagged.",
    DecidedBy.UNFILTERED: "This recipient's mail is never filtered.",
    DecidedBy.RECIPIENTS: "It was judged for each of its recipients, with different outcomes.",
}
_LIKE = {
    "spam": "Its words, links and headers are like those of spam",
    "ham": "Its words, links and headers are like those of good mail",
    "unsure": "It looks somewhat like spam, but not enough to be tagged",
}


def why(database: Database, verdict: Verdict, message: Imprint | None, judged_at: float) -> str:
    """Without the `message`, it cannot say when the original of a near copy was reported."""
    detail = verdict.detail and f"{verdict.detail[0].upper()}{verdict.detail[1:]}."
    if verdict.decided_by != DecidedBy.TOKENS:
        return _BY_A_STEP.get(verdict.decided_by, detail)
    agreeing = [x for x in verdict.clues if (x.probability > 0.5) == (verdict.label != "ham")]
    copies = sum(map(is_fingerprint, agreeing))
    if verdict.reason:
        reason = _WITHOUT_A_SCORE.get(verdict.reason, "It was not judged.")
    elif copies and verdict.label != "unsure":
        reason = _as_a_copy(database, verdict.label, copies, message, judged_at)
    else:
        reason = _LIKE[verdict.label] + _telling_words(agreeing) + "."
    return f"{reason} {detail}".strip()


def is_fingerprint(clue: Clue) -> bool:
    prefix, _, number = clue.token.partition(":")
    return prefix == "copy" and number.isdigit()


def _as_a_copy(
    database: Database, label: str, shared: int, message: Imprint | None, judged_at: float
) -> str:
    what, when = "It is a near copy of a message that was", ""
    version = current_state(database).token_version
    if message and version in message.keys:
        ours = set(fingerprints(message.keys[version]).tolist())
        for lesson, keys in fingerprinted_lessons(database, version, label, judged_at):
            # Each of several reports may have given it some of the fingerprints that voted.
            if 2 * len(ours.intersection(fingerprints(keys).tolist())) >= shared:
                when = f" on {datetime.fromtimestamp(lesson.time).astimezone():%Y-%m-%d %H:%M %Z}"
                what = "This very message was" if lesson.identity == message.identity else what
                break
    return f"{what} reported as {label}{when}."


def _telling_words(clues: Sequence[Clue]) -> str:
    """A token with a prefix, such as one from a header, means nothing to most readers."""
    strongest = sorted(clues, key=lambda x: -abs(x.probability - 0.5))
    words = [x.token for x in strongest if x.token.replace(" ", "").isalpha()][:_NAMED_WORDS]
    return ", such as " + ", ".join(f"“{printable(word, 40)}”" for word in words) if words else ""
