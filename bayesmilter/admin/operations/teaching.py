"""Scoring and teaching messages, and the ledger of what was taught."""

from typing import Any

from bayesmilter.admin import answers, parameters
from bayesmilter.admin.call import Call, NotFound, looking_up, time_of
from bayesmilter.bayes.verdict import verdict_json
from bayesmilter.judging.clues import TokenFigures
from bayesmilter.records.lessons import Correction, Route
from bayesmilter.text import printable


def token(call: Call, query: parameters.TokenQuery) -> TokenFigures:
    """A token's weighted counts, P(W|S), P(W|H) and P(S|W)."""
    return call.filter.token(query.token, query.user)


def classify(call: Call, query: parameters.MessageQuery) -> answers.Classification:
    """Score a message. Nothing is stored or counted."""
    raw = call.message(query.pasted)
    verdict = call.filter.explain(raw, query.user)
    return answers.Classification(
        **verdict_json(verdict),
        why=call.filter.figures.why(verdict, call.filter.read(raw)),
        subject=printable(verdict.subject),
        user=verdict.user,
        clues=list(verdict.clues),
    )


def learn(call: Call, query: parameters.MessageTeaching) -> answers.Taught:
    """Learn a message, as a correction. Safe to repeat."""
    taught = call.message(query.pasted), query.label, query.user
    return as_answer(call.filter.learn(*taught, reporter=query.teacher(), route=Route.API))


def learn_scanned(call: Call, query: parameters.EntryTeaching) -> answers.Taught:
    """Correct the verdict of a scanned message."""
    with looking_up():
        taught = call.filter.journal.entry(query.id).id, query.label, query.user
    return as_answer(call.filter.learn_scanned(*taught, reporter=query.teacher(), route=Route.API))


def forget(call: Call, query: parameters.Forgetting) -> answers.Taught:
    """Take back what a message taught."""
    raw = call.message(query.pasted)
    return as_answer(call.filter.forget(raw, query.user, reporter=query.teacher(), route=Route.API))


def lessons(call: Call, query: parameters.LessonsQuery) -> answers.LessonPage:
    """List the ledger, newest first."""
    found = call.filter.lessons(query.limit + 1, before_id=query.before, **_chosen(query))
    items = [answers.LessonAnswer(**lesson.as_json()) for lesson in found[: query.limit]]
    return answers.LessonPage(items=items, next=items[-1].id if len(found) > len(items) else None)


def undo(call: Call, query: parameters.UndoQuery) -> answers.UndoAnswer:
    """Remove the lessons that match every filter given. A label that one replaced comes back."""
    done = call.filter.undo(dry_run=query.dry_run, before_id=query.before, **_chosen(query))
    if query.id and not done.lessons:
        raise NotFound(f"there is no lesson {query.id} to undo; it may have been undone already")
    return answers.UndoAnswer(matched=len(done.lessons), undone=done.undone)


def as_answer(correction: Correction) -> answers.Taught:
    return answers.Taught(
        outcome=correction.outcome,
        subject=printable(correction.subject),
        before=verdict_json(correction.before),
        after=verdict_json(correction.after),
        kept_personal=correction.kept_personal,
        lesson_id=correction.lesson_id,
    )


def _chosen(choice: parameters.LessonChoice) -> dict[str, Any]:
    return choice.model_dump(include={"id", "reporter", "user", "route", "label", "text"}) | {
        "since": time_of(choice.since),
        "until": time_of(choice.until),
    }
