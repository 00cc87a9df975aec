"""Carrying a plan out. It is safe to repeat, and never overturns a person's report."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bayesmilter.bayes.verdict import Label
from bayesmilter.filter import Filter
from bayesmilter.records.lessons import SITE_TRAINER, Outcome, Route
from bayesmilter.site_training.choice import Candidate
from bayesmilter.site_training.plan import Planner


@dataclass(slots=True)
class Done:
    learned: int = 0
    moved: int = 0
    known: int = 0
    left_alone: int = 0
    not_needed: int = 0
    reported: int = 0
    taken_back: int = 0
    sent: int = 0

    def summary(self) -> str:
        notes = (
            (self.not_needed, "were not needed"),
            (self.reported, "were filed against our verdict, and count as their users' reports"),
            (self.left_alone, "were left alone, because a person reported otherwise"),
            (self.taken_back, "of earlier runs were taken back"),
            (self.sent, "sent messages gave their senders' correspondents"),
        )
        first = f"{self.learned:,} learned, {self.moved:,} moved, {self.known:,} already known."
        return first + "".join(f" {count:,} {note}." for count, note in notes if count)


def carry_out(planner: Planner, spam_filter: Filter) -> Done:
    plan, done = planner.plan, Done()

    def mail(candidates: Sequence[Candidate], title: str) -> Iterator[tuple[Label, bytes]]:
        for candidate, raw in planner.progress(planner.mail(candidates), title, len(candidates)):
            yield candidate.label, raw

    if plan.taken_back:
        done.taken_back = spam_filter.undo_lessons(plan.taken_back).undone
    for candidate, raw in planner.mail(plan.reports):
        user = candidate.folder.user
        spam_filter.learn(raw, candidate.label, user, reporter=SITE_TRAINER, route=Route.FILED)
        done.reported += 1
    guesses = ((label, spam_filter.read(raw)) for label, raw in mail(plan.guesses, "Choosing"))
    done.learned = spam_filter.mailboxes.learn_guesses(guesses)
    done.not_needed = len(plan.guesses) - done.learned
    # This comes last of the three, as it weighs them all.
    outcomes = spam_filter.train(mail(plan.lessons, "Learning"), reporter=SITE_TRAINER, bulk=True)
    done.learned += outcomes[Outcome.LEARNED]
    done.moved, done.known = outcomes[Outcome.MOVED], outcomes[Outcome.KNOWN]
    done.left_alone = outcomes[Outcome.LEFT_ALONE]
    done.sent = _note_correspondents(planner, spam_filter)
    planner.memory.save()
    return done


def _note_correspondents(planner: Planner, spam_filter: Filter) -> int:
    """Returns the number of sent messages that were read."""
    folders = planner.plan.sent
    for folder, times in planner.progress(folders, "Reading sent mail", len(folders)):
        sent = ((raw, times[key]) for key, raw in folder.read(times) if isinstance(raw, bytes))
        if folder.user:
            spam_filter.users.note_sent_mail(spam_filter.user_of(folder.user), sent)
    return sum(len(times) for _, times in folders)
