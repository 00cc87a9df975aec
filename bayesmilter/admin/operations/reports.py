"""Those who report, and the reports that are held."""

from bayesmilter.admin import answers, parameters
from bayesmilter.admin.call import Call, looking_up
from bayesmilter.admin.operations.teaching import as_answer
from bayesmilter.feedback.desk import FeedbackDesk
from bayesmilter.records.lessons import HeldReport
from bayesmilter.text import printable

_SHOWN_BYTES = 32_768  # of a held report


def reporters(call: Call, query: parameters.Parameters) -> answers.Reporters:
    """Everyone who has reported or has a standing, the busiest first."""
    rows = (reporter.as_json() for reporter in call.filter.reporters())
    return answers.Reporters(items=[answers.Reporter(**row) for row in rows])


def set_standing(call: Call, query: parameters.StandingQuery) -> answers.Reconsidered:
    """Mute or trust a reporter, or make them ordinary again. It applies to past reports too."""
    return answers.Reconsidered(messages=call.filter.set_standing(query.reporter, query.standing))


def held_reports(call: Call, query: parameters.HeldQuery) -> answers.HeldReports:
    """The reports that taught nothing, newest first."""
    found = call.filter.held.find(query.reason, query.reporter)
    return answers.HeldReports(items=[answers.HeldReport(**x.as_json()) for x in found])


def show_held(call: Call, query: parameters.HeldId) -> answers.ShownReport:
    """A held report, with the start of its source."""
    report, raw = _held(call, query.id)
    lines = (line.decode(errors="replace").expandtabs() for line in raw[:_SHOWN_BYTES].splitlines())
    text = "\n".join(printable(line, len(line)) for line in lines)
    return answers.ShownReport(**report.as_json(), text=text, is_cut=len(raw) > _SHOWN_BYTES)


def accept_held(call: Call, query: parameters.Accepting) -> answers.Accepted:
    """Learn from a held report after all."""
    report, _ = _held(call, query.id)
    done = FeedbackDesk(call.filter).accept(report.id, query.label)
    return answers.Accepted(items=[as_answer(correction) for correction in done])


def discard_held(call: Call, query: parameters.HeldId) -> answers.HeldReport:
    """Delete a held report."""
    report, _ = _held(call, query.id)
    call.filter.held.release([report.id])
    return answers.HeldReport(**report.as_json())


def _held(call: Call, report_id: str) -> tuple[HeldReport, bytes]:
    with looking_up():
        return call.filter.held.open(report_id)
