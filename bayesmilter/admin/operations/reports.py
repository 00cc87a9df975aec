"""Those who report, and the reports that are held."""

from bayesmilter.admin import answers, parameters
from bayesmilter.admin.call import Call, looking_up
from bayesmilter.admin.operations.teaching import as_answer
from bayesmilter.admin.rows import held_json, reporter_json
from bayesmilter.feedback.desk import FeedbackDesk
from bayesmilter.store.held_reports import HeldReport, find_held, release, require_held
from bayesmilter.text import printable

_SHOWN_BYTES = 32_768  # of a held report


def reporters(call: Call, query: parameters.Parameters) -> answers.Reporters:
    """Everyone who has reported or has a standing, the busiest first."""
    rows = map(reporter_json, call.filter.reporters())
    return answers.Reporters(items=[answers.Reporter(**row) for row in rows])


def set_standing(call: Call, query: parameters.StandingQuery) -> answers.Reconsidered:
    """Mute or trust a reporter, or make them ordinary again. It applies to past reports too."""
    return answers.Reconsidered(messages=call.filter.set_standing(query.reporter, query.standing))


def held_reports(call: Call, query: parameters.HeldQuery) -> answers.HeldReports:
    """The reports that taught nothing, newest first."""
    found = find_held(call.database, query.reason, query.reporter)
    return answers.HeldReports(items=[answers.HeldReport(**held_json(x)) for x in found])


def show_held(call: Call, query: parameters.HeldId) -> answers.ShownReport:
    """A held report, with the start of its source."""
    report, raw = _held(call, query.id)
    lines = (line.decode(errors="replace").expandtabs() for line in raw[:_SHOWN_BYTES].splitlines())
    text = "\n".join(printable(line, len(line)) for line in lines)
    return answers.ShownReport(**held_json(report), text=text, is_cut=len(raw) > _SHOWN_BYTES)


def accept_held(call: Call, query: parameters.Accepting) -> answers.Accepted:
    """Learn from a held report after all."""
    report, _ = _held(call, query.id)
    done = FeedbackDesk(call.database, lambda: call.settings).accept(report.id, query.label)
    return answers.Accepted(items=[as_answer(correction) for correction in done])


def discard_held(call: Call, query: parameters.HeldId) -> answers.HeldReport:
    """Delete a held report."""
    report, _ = _held(call, query.id)
    release(call.database, [report.id])
    return answers.HeldReport(**held_json(report))


def _held(call: Call, report_id: str) -> tuple[HeldReport, bytes]:
    with looking_up():
        return require_held(call.database, report_id)
