"""An evaluation in words, tables and JSON. The terminal and the HTML page show the same."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from bayesmilter.bayes.threshold import spell_threshold
from bayesmilter.bayes.verdict import Label
from bayesmilter.evaluation.figures import Rate
from bayesmilter.evaluation.results import Question, Result
from bayesmilter.evaluation.samples import Collection

_FEWEST_TO_SAY = 300  # scored messages of each class
_RATES = {
    "ham_lost": "Ham lost",
    "spam_missed": "Spam missed",
    "unsure": "Unsure",
    "precision": "Precision",
    "recall": "Recall",
}


@dataclass(frozen=True, slots=True)
class Chapter:
    title: str
    note: str
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()


@dataclass(frozen=True, slots=True)
class Evaluation:
    collection: Collection
    skipped: Mapping[str, int]  # by reason
    question: Question
    results: Sequence[Result]

    def as_json(self) -> dict[str, Any]:
        return {
            "mode": self.question.plan.mode,
            "messages": self._messages(),
            "skipped": dict(self.skipped),
            "max_ham_lost": self.question.most_ham_lost,
            "methods": [
                {
                    "name": result.method.name,
                    **asdict(result.figures),
                    "folders": [asdict(folder) for folder in result.folders],
                    "mistakes": [asdict(mistake) for mistake in result.mistakes],
                    "recommendation": result.recommendation and asdict(result.recommendation),
                    "periods": [asdict(period) for period in result.periods],
                    "digests": result.digests and asdict(result.digests),
                }
                for result in self.results
            ],
        }

    def answer(self) -> list[str]:
        """Answers in plain words, for the current settings."""
        result = self.results[0]
        if not result.has_both_classes:
            return ["It takes labelled spam and ham among the scored mail to say how good it is."]
        lost, missed = result.figures.ham_lost, result.figures.spam_missed
        caught = 1 - (missed.rate or 0)
        lines = [
            f"Of 1,000 good messages, about {_in_a_thousand(lost.rate)} would go to Junk (at worst"
            f" {_in_a_thousand(lost.high)}). It would catch {caught:.0%} of the spam."
        ]
        if min(lost.total, missed.total) < _FEWEST_TO_SAY:
            return [
                *lines,
                f"That is only a guess: {lost.total:,} ham and {missed.total:,} spam are too little"
                f" mail to say. Try again with {_FEWEST_TO_SAY} of each.",
            ]
        return [*lines, self._which_threshold(result)]

    def _which_threshold(self, result: Result) -> str:
        advice, policy = result.recommendation, result.method.settings.policy
        most = self.question.most_ham_lost
        aim = f"{100 * (most or 0):g}% of ham"
        if not advice:
            return (
                f"No threshold loses as little as {aim}. Look for wrong labels among the mistakes."
            )
        if not advice.is_auto:
            caught = 1 - (advice.spam_missed.rate or 0)
            doubt = "" if advice.is_enough_ham else " There is too little ham to be sure of it."
            return (
                f"To lose at most {aim}, set policy.spam_threshold to {advice.spam_threshold}."
                f" That would catch {caught:.0%} of the spam.{doubt}"
            )
        fitted, current = spell_threshold(advice.spam_threshold), policy.spam_threshold
        if current == "auto":
            return f"Keep policy.spam_threshold at auto. On this mail it comes to {fitted}."
        lost, missed = advice.ham_lost.count, advice.spam_missed.count
        gain = policy.lost_ham_cost * (result.figures.ham_lost.count - lost)
        gain += result.figures.spam_missed.count - missed
        advised = f"Keep policy.spam_threshold at {current}"
        if gain > 0 or (most is not None and (result.figures.ham_lost.rate or 0) > most):
            advised = "Set policy.spam_threshold to auto"
        return (
            f"{advised}. On this mail auto comes to"
            f" {fitted}, which would lose {lost:,} ham and miss {missed:,} spam."
        )

    def introduction(self) -> list[str]:
        held = self._messages()
        text = f"{held['spam']:,} spam and {held['ham']:,} ham"
        if held["unlabelled"]:
            text += f", and {held['unlabelled']:,} without a label"
        if held["duplicates"]:
            text += f"; duplicates left out: {held['duplicates']:,}"
        if held["conflicts"]:
            text += f" ({held['conflicts']:,} under the other label)"
        text += "".join(f"; {count:,} skipped: {why}" for why, count in self.skipped.items())
        return [f"{text}.", f"{self.question.plan.description}."]

    def summary(self) -> Iterator[Chapter]:
        names = [result.method.name for result in self.results]
        if self.results[0].figures.unsure.total:
            rows = [
                [title, *(_rate(getattr(result.figures, name)) for result in self.results)]
                for name, title in _RATES.items()
            ]
            rows += [["1-ROCA", *(_percent(x.figures.one_minus_roca, 3) for x in self.results)]]
            note = "Brackets hold 95% confidence intervals. Unsure spam counts as missed."
            yield Chapter("Accuracy", note, ["", *names], rows)
        if self.results[0].periods:
            rows = [
                [
                    f"{same[0].first_day}-{same[0].last_day}",
                    *(f"{_out_of(x.ham_lost)}, {_out_of(x.spam_missed)}" for x in same),
                ]
                for same in zip(*(result.periods for result in self.results), strict=True)
            ]
            yield Chapter("Day by day", "Ham lost, and spam missed.", ["Days", *names], rows)
        if digests := [result.digests for result in self.results if result.digests]:
            rows = [
                ["Lost ham shown", *(_out_of(x.lost_ham_shown) for x in digests)],
                ["Junk listed", *(_out_of(x.junk_listed) for x in digests)],
                ["Digests", *(f"{x.sent:,}, of up to {x.longest} lines" for x in digests)],
            ]
            yield Chapter("The digest", "What it would have listed.", ["", *names], rows)
        if self.question.folders:
            rows = [
                [
                    same[0].path,
                    f"{same[0].called_spam.total:,}",
                    *(_rate(folder.called_spam) for folder in same),
                ]
                for same in zip(*(result.folders for result in self.results), strict=True)
            ]
            note = "The share of each that was called spam."
            yield Chapter("Test folders", note, ["Folder", "Messages", *names], rows)

    def details(self) -> Iterator[Chapter]:
        for result in self.results:
            which = f" of {result.method.name}" if len(self.results) > 1 else ""
            if result.mistakes:
                rows = [
                    [x.label, x.verdict, f"{x.log_odds:+.1f}", x.subject[:50], x.source]
                    for x in result.mistakes
                ]
                note = "Look at these first: they are often filed under the wrong label."
                columns = ["Label", "Verdict", "Log odds", "Subject", "Source"]
                yield Chapter(f"Worst mistakes{which}", note, columns, rows)

    def _messages(self) -> dict[str, int]:
        labels = Counter(sample.label for sample in self.collection.samples)
        return {
            "spam": labels[Label.SPAM],
            "ham": labels[Label.HAM],
            "unlabelled": labels[None],
            "scored": sum(len(trial.scored) for trial in self.question.plan.trials),
            "duplicates": self.collection.duplicates,
            "conflicts": self.collection.conflicts,
        }


def _percent(share: float | None, decimals: int = 2) -> str:
    return "-" if share is None else f"{share:.{decimals}%}"


def _in_a_thousand(share: float | None) -> str:
    count = 1000 * (share or 0)
    return f"{count:.1f}" if 0 < count < 10 else f"{count:.0f}"


def _out_of(rate: Rate) -> str:
    return f"{rate.count:,}/{rate.total:,}"


def _share(rate: Rate) -> str:
    return f"{_percent(rate.rate)} [{_percent(rate.low)[:-1]}-{_percent(rate.high)[:-1]}]"


def _rate(rate: Rate) -> str:
    return f"{rate.count:,}/{rate.total:,} = {_share(rate)}" if rate.total else "-"
