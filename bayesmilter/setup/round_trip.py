"""Sends a good message and a GTUBE message through Postfix, and finds them in the mailbox.

Both are removed again. Every failure is a SetupError.
"""

import json
import smtplib
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from email.message import EmailMessage
from email.utils import formatdate

from bayesmilter.doveadm import Doveadm
from bayesmilter.judging.reading import GTUBE
from bayesmilter.mail.folder_names import levels
from bayesmilter.programs import output_or_none
from bayesmilter.setup import SetupError
from bayesmilter.setup.plan import SetupPlan

_ARRIVAL_SECONDS = 60
_PAUSE_SECONDS = 0.5
_SUBJECT = "A test of the spam filter"
_GOOD_TEXT = "The mail server is checking its spam filter. You may delete this message."


class _Lost(SetupError):
    """The message was refused, or did not arrive."""


@dataclass(frozen=True)
class _Arrival:
    folder: str
    label: str  # empty if it has no header of ours
    subject: str


def prove(plan: SetupPlan) -> Iterator[str]:
    """Yields a line for each thing shown."""
    good = _round_trip(plan, _GOOD_TEXT)
    if not good.label:  # an smtpd from before the reload may have taken it
        good = _round_trip(plan, _GOOD_TEXT)
    if not good.label:
        raise SetupError(f"a test message reached {plan.test_user} without passing the filter")
    yield f"A good message reached {good.folder} of {plan.test_user}, tagged {good.label}."
    try:
        spam = _round_trip(plan, GTUBE.decode())
    except _Lost:
        if not plan.has_spam_filters:
            raise
        yield "Another of your filters stopped the GTUBE message, as most do."
        if plan.mode != "personal":
            return
        spam = _round_trip(plan, GTUBE.decode(), past_postfix=True)
    if spam.label != "spam":
        raise SetupError(
            f"the GTUBE message was tagged {spam.label or 'nothing'}, not spam; if"
            f" {plan.test_user} is unfiltered, name another --test-user"
        )
    is_spared = plan.spares_pop3_users and spam.subject != _SUBJECT
    if plan.files_spam and not (levels(spam.folder) or is_spared):
        raise SetupError(
            f"the GTUBE message was not filed, but is in {spam.folder}; see Dovecot's log or, if"
            f" a Sieve script of {plan.test_user} keeps it there, name another --test-user"
        )
    yield f"The GTUBE message reached {spam.folder}, tagged spam."


def _round_trip(plan: SetupPlan, text: str, past_postfix: bool = False) -> _Arrival:
    mark, start = uuid.uuid4().hex, time.time()
    _send(plan, _test_message(plan, mark, text), past_postfix)
    while not (arrival := _take_from_mailbox(plan, mark)):
        queue_id, delay = _find_in_queue(plan, mark, start)
        if delay or time.time() > start + _ARRIVAL_SECONDS:
            if queue_id:
                output_or_none("postsuper", "-c", plan.places.postfix_folder, "-d", queue_id)
            cause = delay or "see the mail log"
            raise _Lost(f"a test message did not reach {plan.test_user}: {cause}")
        time.sleep(_PAUSE_SECONDS)
    return arrival


def _take_from_mailbox(plan: SetupPlan, mark: str) -> _Arrival | None:
    doveadm, login = Doveadm(config=plan.places.dovecot_file), str(plan.test_user)
    # The date comes first, so that a large mailbox is not read through.
    query = ["savedsince", "1h", "header", "message-id", mark]
    header = f"hdr.{plan.settings.headers.verdict.lower()}"
    for row in doveadm.rows("fetch", f"mailbox {header} hdr.subject", *query, login=login):
        doveadm.run("expunge", "mailbox", row["mailbox"], *query, login=login)
        return _Arrival(row["mailbox"], row[header].partition(";")[0], row["hdr.subject"])
    return None


def _find_in_queue(plan: SetupPlan, mark: str, since: float) -> tuple[str, str]:
    """Returns its present queue id, and why it was put off. Either may be empty."""
    config = ["-c", str(plan.places.postfix_folder)]
    for line in (output_or_none("postqueue", *config, "-j") or "").split("\n")[:-1]:
        entry = json.loads(line)
        if entry["arrival_time"] >= int(since):
            header = output_or_none("postcat", *config, "-hq", entry["queue_id"]) or ""
            if mark in header:
                delays = (each.get("delay_reason", "") for each in entry["recipients"])
                return entry["queue_id"], " ".join(delays).strip()
    return "", ""


def _test_message(plan: SetupPlan, mark: str, text: str) -> bytes:
    domain = str(plan.test_address).rpartition("@")[2]
    message = EmailMessage()
    message["From"] = f"bayesmilter setup <setup-{mark[:8]}@{domain}>"
    message["To"] = plan.test_address
    message["Subject"] = _SUBJECT
    message["Date"] = formatdate(localtime=True)
    message["Message-ID"] = f"<{mark}@{domain}>"
    message["Auto-Submitted"] = "auto-generated"
    message.set_content(text)
    return message.as_bytes().replace(b"\n", b"\r\n")


def _send(plan: SetupPlan, message: bytes, past_postfix: bool) -> None:
    """The null sender keeps a failure from bouncing."""
    door = plan.settings.smtp.listen if past_postfix else plan.door
    assert door
    kind = smtplib.LMTP if past_postfix else smtplib.SMTP
    greeting = str(plan.test_address).rpartition("@")[2].encode("idna").decode()
    try:
        with kind(door.host, door.port, greeting, timeout=_ARRIVAL_SECONDS) as client:
            client.ehlo()
            if client.has_extn("starttls"):  # some sites take nothing without it
                client.starttls()
                client.ehlo()
            code, reply = client.mail("")
            if code == 250:
                code, reply = client.rcpt(str(plan.test_address))
            if code == 250:
                code, reply = client.data(message)
    except (OSError, UnicodeError) as error:
        raise SetupError(f"cannot send a test message through {door}: {error}") from None
    if code != 250:
        said = reply.decode(errors="replace")
        raise _Lost(f"a test message to {plan.test_address} was refused: {code} {said}")
