"""From a report to the messages that it is about. Any bytes give a result or Unusable."""

import time
from dataclasses import dataclass, field

from bayesmilter.config.limits import Limits
from bayesmilter.config.settings import Settings
from bayesmilter.feedback.quotes import Quote, is_forward_subject, read_quote, visible_text
from bayesmilter.feedback.report import Report, Unusable, address_of, addresses_in
from bayesmilter.mail.formats.allowance import Allowance
from bayesmilter.mail.message import Message, parse
from bayesmilter.mail.mime import Entity, walk, with_lf
from bayesmilter.mail.report_safe import without_wrapper
from bayesmilter.records.lessons import FORWARDED, Route

_RESENT = (b"resent-from", b"resent-to", b"x-sieve-redirected-from")
_MAIL_FIELDS = {b"from", b"subject", b"message-id", b"received"}
_MOST_SECONDS = 1  # of CPU, as each attached message has limits of its own
_MOST_TEXTS = 6  # Apple Mail splits its text at each picture, but the quoted fields come early


@dataclass(slots=True)
class _Contents:
    """What is kept of a report's parts. To keep the parts would keep each level's copy of it."""

    attached: list[bytes] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    fault: str = ""  # of the first attachment that cannot be used


def unwrap(report: Report, message: Message, settings: Settings) -> list[bytes] | Quote:
    """Returns the originals, or else what an inline forward quotes of one.

    `message` is the report.
    """
    found = _unwrap(report, message, settings)
    if isinstance(found, Quote):
        return found
    return [_as_scanned(raw, settings.limits) for raw in found]


def _unwrap(report: Report, message: Message, settings: Settings) -> list[bytes] | Quote:
    if report.route not in FORWARDED:
        return as_it_stands(report, message)
    if is_resent(message):
        return [report.raw]
    contents = _contents(report.raw, settings.limits)
    if contents.attached:
        return contents.attached
    if not _is_wrapper(report, message, settings):
        return [report.raw]
    if quote := read_quote(message.subject, contents.texts):
        return quote
    raise Unusable(contents.fault or "no message is attached to it or quoted in it")


def _contents(raw: bytes, limits: Limits) -> _Contents:
    contents, deadline = _Contents(), time.thread_time() + _MOST_SECONDS
    for count, part in enumerate(walk(with_lf(raw), limits, into_messages=False), 1):
        if count >= limits.parts:
            raise Unusable(f"it has {limits.parts} parts or more; send fewer messages at a time")
        if part.is_cut_short or time.thread_time() > deadline:
            raise Unusable("its parts are too many to read; send fewer messages at a time")
        if attached := _attached_message(part, limits):
            contents.attached.append(attached)
        elif part.filename.lower().endswith((".msg", "winmail.dat")):
            contents.fault = (
                contents.fault or "the attachment is in Outlook's format, and unreadable"
            )
        elif part.holds_message:
            contents.fault = contents.fault or "the attachment is not a mail message"
        elif part.media_type.startswith("text/") and len(contents.texts) < _MOST_TEXTS:
            contents.texts.append(visible_text(part))
    return contents


def _as_scanned(raw: bytes, limits: Limits) -> bytes:
    """Drops SpamAssassin's wrapper, unless that is what we scanned: it can be forged."""
    original = without_wrapper(raw, limits)
    if original is raw or b"x-bayesmilter" in parse(raw, limits).entities[0].fields:
        return raw
    return original


def as_it_stands(report: Report, message: Message) -> list[bytes]:
    if not _is_mail(message):
        raise Unusable("it is not a mail message")
    return [report.raw]


def is_resent(message: Message) -> bool:
    return any(name in message.entities[0].fields for name in _RESENT)


def _attached_message(part: Entity, limits: Limits) -> bytes:
    """Nothing if the part is no message."""
    if part.wrapper == "msg" and (content := part.unwrapped(Allowance())):
        return content
    if part.holds_message or part.media_type == "application/octet-stream":
        content = part.content()
        return content if _is_mail(parse(content, limits)) else b""
    return b""


def _is_mail(message: Message) -> bool:
    return not _MAIL_FIELDS.isdisjoint(message.entities[0].fields)


def _is_wrapper(report: Report, message: Message, settings: Settings) -> bool:
    """Not every redirect is marked, but it keeps another author and other addressees."""
    authors = addresses_in(message.header(b"from"))
    reporters = {report.sender.lower(), address_of(report.reporter, settings.feedback)}
    desks = set(settings.feedback.addresses)
    if report.route == Route.MAILBOX:
        desks.update(addresses_in(message.header(b"delivered-to")))
    return (
        not authors
        or not reporters.isdisjoint(authors)
        or not desks.isdisjoint(addresses_in(f"{message.header(b'to')} {message.header(b'cc')}"))
        or is_forward_subject(message.subject)
    )
