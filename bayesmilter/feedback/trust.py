"""Who sent a report. Only what our own MTA saw counts: a SASL login, or its client's address."""

from ipaddress import ip_address

from bayesmilter.config.feedback import Feedback, Mailbox
from bayesmilter.config.section import Networks
from bayesmilter.feedback.report import Report, Untrusted, addresses_in
from bayesmilter.feedback.unwrap import is_resent
from bayesmilter.mail.envelope import Envelope
from bayesmilter.mail.message import Message
from bayesmilter.mail.received import Hop
from bayesmilter.records.lessons import Route


def addressed_report(
    envelope: Envelope, raw: bytes, message: Message, feedback: Feedback
) -> Report:
    """Makes the report of mail that came to a feedback address."""
    login = envelope.login
    if feedback.trust_received_login and envelope.shows_own_received:
        login = Hop.parse(message.entities[0].field(b"received")).login
    requests = {feedback.addresses.get(address.lower()) for address in envelope.recipients}
    request = requests.pop() if len(requests) == 1 else None
    sender, client = envelope.sender, envelope.client_address
    reporter = login or (sender if _is_within(client, feedback.trusted_networks) else "")
    return Report(raw, request, Route.ADDRESS, sender, reporter, client, bool(login))


def polled_report(mailbox: Mailbox, raw: bytes, message: Message, feedback: Feedback) -> Report:
    """Makes the report of polled mail. Who may drag mail there is the server's business."""
    if mailbox.holds == "messages":
        return Report(raw, mailbox.label, Route.FOLDER, reporter=mailbox.user or mailbox.name)
    sender = next(iter(addresses_in(message.header(b"return-path"))), "")
    hop = _submission(message, mailbox.relays)
    login = hop.login if feedback.trust_received_login else ""
    is_trusted = mailbox.trust == "all" or _is_within(hop.client, feedback.trusted_networks)
    reporter = login or (sender if is_trusted else "")
    return Report(raw, mailbox.label, Route.MAILBOX, sender, reporter, hop.client, bool(login))


def require_trusted(report: Report, message: Message) -> None:
    if not report.reporter:
        if not report.sender:
            raise Untrusted("no login and no envelope sender, like a bounce")
        if not report.client:
            raise Untrusted("no login, and the MTA did not name its client")
        raise Untrusted(f"no login, and {report.client} is not in feedback.trusted_networks")
    # A stranger who forges a feedback address as the sender gets a trusted host to answer to it.
    is_reply = message.header(b"auto-submitted").lower().startswith("auto-replied")
    if is_reply and not is_resent(message):
        raise Untrusted("an automatic reply, not a person's report")


def _submission(message: Message, relays: Networks) -> Hop:
    """Returns the hop by which the message entered our own servers.

    Those below it may be forged.
    """
    hops = [Hop.parse(value) for value in message.entities[0].fields.get(b"received", [])]
    if hops and hops[0].protocol.upper().startswith("LMTP"):  # the delivery into the mailbox
        del hops[0]
    for hop in hops:
        if hop.login or not _is_within(hop.client, relays):
            return hop
    return hops[-1] if hops else Hop()


def _is_within(client: str, networks: Networks) -> bool:
    try:
        address = ip_address(client)
    except ValueError:
        return False
    address = getattr(address, "ipv4_mapped", None) or address
    return any(address in network for network in networks)
