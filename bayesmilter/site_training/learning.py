"""Carrying a plan out. Safe to repeat, and a person's report is never overturned."""

from collections import Counter

from bayesmilter.filter import Filter
from bayesmilter.records.lessons import Outcome
from bayesmilter.site_training.plan import Planner

REPORTER = "train-site"  # so that `lessons undo --reporter` can take all of it back


def take_back_set_aside(planner: Planner, spam_filter: Filter) -> int:
    """What an earlier run learned may be contradicted by the mail that has come since."""
    earlier = spam_filter.lessons(None, reporter=REPORTER)
    doomed = [lesson for lesson in earlier if lesson.identity in planner.plan.set_aside]
    return spam_filter.undo_lessons(doomed).undone


def learn(planner: Planner, spam_filter: Filter) -> Counter[Outcome]:
    lessons = planner.plan.lessons
    mail = ((candidate.label, raw) for candidate, raw in planner.mail(lessons))
    shown = planner.progress(mail, "Learning", len(lessons))
    return spam_filter.train(shown, reporter=REPORTER, bulk=True)


def note_correspondents(planner: Planner, spam_filter: Filter) -> int:
    """Returns the number of sent messages that were read."""
    folders = planner.plan.sent
    for folder, times in planner.progress(folders, "Reading sent mail", len(folders)):
        sent = ((raw, times[key]) for key, raw in folder.read(times) if isinstance(raw, bytes))
        if folder.user:
            spam_filter.users.note_sent_mail(spam_filter.user_of(folder.user), sent)
    return sum(len(times) for _, times in folders)
