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
    is_from_exim: bool = False  # by spamd's protocol

    @property
    def shows_own_received(self) -> bool:
        """Says whether the topmost Received header is our MTA's, and not the sender's.

        An MTA hides its own from milters, and so from spamd's clients that are milters, as rspamd.
        """
        return self.route in ("smtp", "lmtp", "filter") or self.is_from_exim

    @property
    def is_before_queue(self) -> bool:
        """Postfix names its client to a proxy, but has no queue id until it has taken the mail."""
        return self.route == "smtp" and bool(self.client_address) and not self.queue_id
