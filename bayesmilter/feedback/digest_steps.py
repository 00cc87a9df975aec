"""Doing what a user's answer to their digest asks. Only their login gives the right to."""

from collections.abc import Iterator

from bayesmilter.bayes.verdict import Label
from bayesmilter.digest.steps import Step, read_step
from bayesmilter.errors import CapReached, InputError
from bayesmilter.feedback.quotes import visible_text
from bayesmilter.feedback.report import OverCap, Refused, Report
from bayesmilter.filter import Filter
from bayesmilter.mail.message import Message
from bayesmilter.records.lessons import FORWARDED, Correction, HeldReason, Origin
from bayesmilter.records.tending import Errand


class StepRefused(Refused):
    reason = HeldReason.UNUSABLE


def step_in(report: Report, message: Message) -> Step | None:
    if report.route not in FORWARDED:
        return None
    parts = (x for x in message.entities if x.media_type.startswith("text/"))
    return read_step(message, map(visible_text, parts))


def take_step(
    spam_filter: Filter, step: Step, report: Report, origin: Origin
) -> Iterator[Correction]:
    """Commits each rescue before it yields, and is safe to repeat. Raises Refused."""
    if report.request != "ham":
        raise StepRefused("a digest is answered only at the address that it came from")
    # On a trusted network, whoever was forwarded a digest could name its user as their sender.
    if not (report.has_login and origin.user):
        raise StepRefused("an answer to a digest must be sent with your login")
    user, digests = origin.user, spam_filter.digests
    digest = digests.sent_to(user, step.digest_id)
    if step.digest_id and not digest:
        raise StepRefused("that digest was not sent to you, or is too old")
    if step.switch:
        digests.set_stopped(user, step.switch == "stop")
        return
    if not (digest and step.numbers):
        raise StepRefused('reply to a digest with only the numbers of its lines, or with "stop"')
    lines = [*digest.entry_ids, *digest.senders]
    if wrong := [number for number in step.numbers if not 1 <= number <= len(lines)]:
        raise StepRefused(f"that digest has no line {wrong[0]}")
    for number in step.numbers:
        if number > len(digest.entry_ids):
            spam_filter.users.unblock(user, lines[number - 1])
        else:
            yield _rescue(spam_filter, lines[number - 1], user, origin)


def _rescue(spam_filter: Filter, entry_id: str, user: str, origin: Origin) -> Correction:
    spam_filter.tending.order([(entry_id, user)], Label.HAM, Errand.RESCUE)
    try:
        return spam_filter.correct(spam_filter.journal.entry(entry_id), Label.HAM, origin)
    except CapReached as error:
        raise OverCap(f"the message goes to your inbox, but {error}") from None
    except InputError:
        raise StepRefused("the message goes to your inbox, but is too old to learn") from None
