"""A trial's answer: where this filter and the other disagreed, and which was right."""

from dataclasses import dataclass

from bayesmilter.store.db.database import Database
from bayesmilter.store.journal.trial import count_disputed, count_other_verdicts, latest_disputed
from bayesmilter.times import iso_time

_LATEST = 10


@dataclass(frozen=True, slots=True)
class Disagreements:
    """A report or an answer shows which filter was right. About the rest, nobody has spoken."""

    messages: int
    we_were_right: int
    other_was_right: int


@dataclass(frozen=True, slots=True)
class Disagreement:
    id: str
    time: str
    subject: str
    called_spam_by: str  # Both are "us" or "other", and this next one may be empty.
    right: str


@dataclass(frozen=True, slots=True)
class TrialAnswer:
    """It is the whole site's, as far back as the journal goes."""

    compared: int
    only_we_tagged: Disagreements
    only_other_tagged: Disagreements
    latest: list[Disagreement]
    answer: str


def trial_of(database: Database, since: float) -> TrialAnswer:
    verdicts = count_other_verdicts(database, since)
    if not verdicts["spam"] + verdicts["ham"]:
        nothing = Disagreements(0, 0, 0)
        answer = (
            "No message has had another filter's verdict in its headers yet. That filter must add"
            " them, and run before this one."
        )
        return TrialAnswer(0, nothing, nothing, [], answer)
    counts = count_disputed(database, since)

    def disagreements(we_tagged: bool) -> Disagreements:
        spam, ham, unknown = (counts[we_tagged, truth] for truth in ("spam", "ham", ""))
        return Disagreements(spam + ham + unknown, *((spam, ham) if we_tagged else (ham, spam)))

    ours, others = disagreements(True), disagreements(False)
    latest = [
        Disagreement(
            x.id,
            iso_time(x.time),
            x.subject,
            called_spam_by="us" if x.verdict == "spam" else "other",
            right=x.truth and ("us" if (x.truth == "spam") == (x.verdict == "spam") else "other"),
        )
        for x in latest_disputed(database, since, _LATEST)
    ]
    return TrialAnswer(
        verdicts.total(), ours, others, latest, _answer(verdicts.total(), ours, others)
    )


def _answer(compared: int, ours: Disagreements, others: Disagreements) -> str:
    differing = ours.messages + others.messages
    we = ours.we_were_right + others.we_were_right
    other = ours.other_was_right + others.other_was_right
    text = f"The two filters disagreed on {differing:,} of {compared:,} messages."
    if not we + other:
        return text + (" No user has yet shown which was right." if differing else "")
    return (
        f"{text} By what users did, bayesmilter was right on {we:,} and the other on {other:,}."
        f" Of good mail, bayesmilter would have lost {ours.other_was_right:,} and the other lost"
        f" {others.we_were_right:,}."
    )
