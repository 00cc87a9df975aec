"""Mail that tells a trusted reporter what came of a report.

It cannot loop (RFC 3834): it has the null sender, is marked Auto-Submitted, and answers no
automatic mail. Text from a message goes only into its body.
"""

import logging
import re
import smtplib
import socket
import ssl
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate, make_msgid

from bayesmilter.bayes.verdict import Verdict
from bayesmilter.config.feedback import Feedback
from bayesmilter.config.listeners import Relay
from bayesmilter.config.settings import Settings
from bayesmilter.feedback.report import Refused, Report, Unusable, address_of
from bayesmilter.mail.message import Message
from bayesmilter.records.lessons import Correction, Outcome
from bayesmilter.text import printable

log = logging.getLogger(__name__)

_SECONDS = 10  # for each step; the report's own reply is waiting
_ATOMS = r"[A-Za-z0-9_+'$-]+(?:[.=][A-Za-z0-9_+'$-]+)*@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*"
_HOW_TO_ATTACH = """\
Please send the message again, as an attachment:

  Gmail        More (the three dots), then "Forward as attachment"
  Outlook      More actions, then "Forward as attachment"
  Thunderbird  Message > Forward As > Attachment
  Apple Mail   Message > Forward as Attachment
  Foxmail      Right-click the message, then "作为附件转发"

Or save the message as an .eml file, and attach that."""
_OUTCOMES = {
    Outcome.LEARNED: "Learned as {}",
    Outcome.MOVED: "Relearned as {}",
    Outcome.KNOWN: "Already known as {}",
    Outcome.FORGOTTEN: "Forgotten",
    Outcome.UNKNOWN: "Never learned, so not forgotten",
}


def compose(
    report: Report,
    message: Message,
    corrections: Sequence[Correction],
    refusal: Refused | None,
    feedback: Feedback,
) -> tuple[str, bytes] | None:
    """Returns the recipient and the receipt, or None if none is due. `message` is the report."""
    recipient = address_of(report.reporter, feedback)
    is_wanted = feedback.receipts == "always" or (refusal and feedback.receipts == "failures")
    is_automatic = not report.sender or message.header(b"auto-submitted").lower() not in ("", "no")
    if not is_wanted or is_automatic or not _is_plain(recipient) or recipient in feedback.addresses:
        return None
    domain = recipient.rpartition("@")[2]
    receipt = EmailMessage(SMTP.clone(cte_type="7bit"))
    receipt["From"] = feedback.receipt_from or f"postmaster@{domain}"
    receipt["To"] = recipient
    receipt["Subject"] = "Your report " + ("could not be used" if refusal else "was learned")
    receipt["Date"] = formatdate(localtime=True)
    receipt["Message-ID"] = make_msgid(domain=domain)
    if _is_plain(answered := message.header(b"message-id").strip("<>")):
        receipt["In-Reply-To"] = f"<{answered}>"
    receipt["Auto-Submitted"] = "auto-replied"
    receipt["X-Auto-Response-Suppress"] = "All"  # Exchange heeds only this one
    receipt.set_content("\n\n".join(_paragraphs(report, message, corrections, refusal)))
    return recipient, receipt.as_bytes()


def send(recipient: str, receipt: bytes, settings: Settings) -> None:
    """A failure is only logged: the report itself has been dealt with."""
    server = settings.feedback.receipt_server
    relay = Relay(address=server) if server else settings.relay
    try:
        _submit(recipient, receipt, relay, settings.smtp.hostname or socket.gethostname())
    except (OSError, ValueError) as error:
        cause = printable(str(error))
        log.warning("no receipt for %s through %s: %s", recipient, relay.address, cause)


def _is_plain(address: str) -> bool:
    """Nothing in it needs quoting, routes mail, or can decode to something else."""
    return len(address) <= 254 and bool(re.fullmatch(_ATOMS, address))


def _paragraphs(
    report: Report, message: Message, corrections: Sequence[Correction], refusal: Refused | None
) -> Iterator[str]:
    yield f'This is the spam filter, about your report "{printable(message.subject, 100)}".'
    for done in corrections:
        yield (
            f'{_OUTCOMES[done.outcome].format(report.request)}: "{printable(done.subject, 100)}"\n'
            f"  before: {_score(done.before)}\n  now:    {_score(done.after)}"
        )
    if refusal:
        yield f"Nothing {'more ' if corrections else ''}was learned: {printable(str(refusal))}."
        if isinstance(refusal, Unusable) and report.request:
            yield _HOW_TO_ATTACH
        yield f"The report is kept for your postmaster as {report.id()}."


def _score(verdict: Verdict) -> str:
    return f"{verdict.label}, spam probability {verdict.probability:.4f}"


def _submit(recipient: str, receipt: bytes, relay: Relay, hostname: str) -> None:
    address = relay.address
    # Of smtplib's clients only this one knows Unix sockets; its greeting makes it speak SMTP.
    client = smtplib.LMTP(address.path or address.host, address.port, hostname, timeout=_SECONDS)
    with closing(client):
        client.ehlo_msg = "lhlo" if relay.protocol == "lmtp" else "ehlo"
        if relay.starttls:
            client._host = relay.tls_name or address.host  # type: ignore[attr-defined]
            client.starttls(context=ssl.create_default_context(cafile=relay.tls_ca))
        client.sendmail("", [recipient], receipt)
        with suppress(OSError):
            client.quit()
