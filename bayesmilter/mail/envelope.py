"""What the MTA told us about a message, apart from its bytes."""

from dataclasses import dataclass

# The ways in that are told the sender and all the recipients.
ROUTES_WITH_ENVELOPE = ("smtp", "lmtp", "milter")


@dataclass(frozen=True, slots=True)
class Envelope:
    route: str  # the way in: smtp, lmtp, milter, spamd, filter, ...
    sender: str = ""  # without angle brackets; empty for the null sender
    recipients: tuple[str, ...] = ()
    queue_id: str = ""
    client_address: str = ""  # the MTA's client (XFORWARD or milter), never our own peer
    login: str = ""  # the SASL login, where the protocol itself carries it
