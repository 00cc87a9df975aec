"""Those who report, and the reports that are held."""

from dataclasses import asdict

from bayesmilter.admin import answers, parameters
from bayesmilter.admin.call import Call, looking_up
from bayesmilter.admin.operations.teaching import as_answer
from bayesmilter.feedback.desk import FeedbackDesk
from bayesmilter.feedback.report import Unusable
from bayesmilter.records.journal import Entry
from bayesmilter.records.lessons import HeldReport
from bayesmilter.text import printable
from bayesmilter.tokenizer.view import views_of

_SHOWN_BYTES = 32_768  # of a held report's source
_SHOWN_CHARACTERS = 3000  # of the text of each message in it


def reporters(call: Call, query: parameters.Parameters) -> answers.Reporters:
    """Everyone who has reported or has a standing, the busiest first."""
    return answers.Reporters(items=call.filter.reporters())


def set_standing(call: Call, query: parameters.StandingQuery) -> answers.Reconsidered:
    """Mute or trust a reporter, or make them ordinary again. It applies to past reports too."""
    return answers.Reconsidered(messages=call.filter.set_standing(query.reporter, query.standing))


def held_reports(call: Call, query: parameters.HeldQuery) -> answers.HeldReports:
    """The reports that taught nothing, newest first."""
    return answers.HeldReports(items=call.filter.held.find(query.reason, query.reporter))


def show_held(call: Call, query: parameters.HeldId) -> answers.ShownReport:
    """A held report, with the messages that it would teach and the start of its source."""
    report, raw = _held(call, query.id)
    try:
        originals, problem = FeedbackDesk(call.filter).held_messages(report.id), ""
    except Unusable as error:
        originals, problem = [], str(error)
    return answers.ShownReport(
        **asdict(report),
        messages=[_reported(call, *numbered) for numbered in enumerate(originals, 1)],
        problem=problem,
        text=_in_lines(raw[:_SHOWN_BYTES].decode(errors="replace")),
        is_cut=len(raw) > _SHOWN_BYTES,
    )


def accept_held(call: Call, query: parameters.Accepting) -> answers.Accepted:
    """Learn from a held report after all, and delete it."""
    report, _ = _held(call, query.id)
    numbers = None if query.messages is None else set(map(int, query.messages.split(",")))
    done = FeedbackDesk(call.filter).accept(report.id, query.label, numbers)
    return answers.Accepted(items=[as_answer(correction) for correction in done])


def discard_held(call: Call, query: parameters.HeldId) -> HeldReport:
    """Delete a held report."""
    report, _ = _held(call, query.id)
    call.filter.held.release([report.id])
    return report


def _held(call: Call, report_id: str) -> tuple[HeldReport, bytes]:
    with looking_up():
        return call.filter.held.open(report_id)


def _reported(call: Call, number: int, original: bytes | Entry) -> answers.ReportedMessage:
    if isinstance(original, Entry):  # It was quoted inline, and the journal keeps no text.
        author, subject, text, verdict = original.author, original.subject, "", original.verdict
    else:
        reading = call.filter.read(original)
        author, subject = reading.message.header(b"from"), reading.message.subject
        view = views_of(reading.message, call.filter.settings.limits)[0]
        text, verdict = "\n".join(view.body).strip(), call.filter.judge(reading, ()).verdict
    return answers.ReportedMessage(
        number=number,
        author=printable(author),
        subject=printable(subject),
        text=_in_lines(text[:_SHOWN_CHARACTERS]) + ("…" if text[_SHOWN_CHARACTERS:] else ""),
        verdict=verdict.label,
    )


def _in_lines(text: str) -> str:
    return "\n".join(printable(line, len(line)) for line in text.expandtabs().splitlines())
