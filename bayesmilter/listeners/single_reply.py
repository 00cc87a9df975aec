"""SMTP's one reply to a message, where an LMTP next hop has given one for each recipient.

SMTP has no partial failure (RFC 5321 4.1.1.4). If some recipients have the message and others
were refused, a 5xx would bounce it for all and a 250 would lose it for some. So it is deferred,
and on the retry the refused recipients get transactions of their own, and their own bounce.
"""

from collections.abc import Sequence

from bayesmilter.listeners import replies
from bayesmilter.listeners.smtp_wire import PathCommand, Reply

_MOST_REMEMBERED = 10_000


class SingleReplies:
    """One worker's memory. Another worker learns the same at the cost of one more copy."""

    def __init__(self) -> None:
        self._refused: dict[str, None] = {}  # oldest first

    def may_share(self, recipient: PathCommand, earlier: Sequence[PathCommand]) -> bool:
        """Says whether this recipient may join the transaction of the earlier ones."""
        if not (earlier and self._refused):
            return True
        return recipient.address not in self._refused and earlier[0].address not in self._refused

    def for_all(self, recipients: Sequence[PathCommand], outcomes: Sequence[Reply]) -> Reply:
        if all(reply.ok for reply in outcomes):
            for recipient in recipients:
                self._refused.pop(recipient.address, None)
            return outcomes[0]
        if all(reply.code >= 500 for reply in outcomes):
            return outcomes[0]
        for recipient, reply in zip(recipients, outcomes, strict=True):
            if reply.code >= 500:
                self._remember(recipient.address)
        deferrals = (reply for reply in outcomes if 400 <= reply.code < 500)
        return next(deferrals, replies.PARTLY_REFUSED)

    def _remember(self, address: str) -> None:
        self._refused[address] = None
        if len(self._refused) > _MOST_REMEMBERED:
            del self._refused[next(iter(self._refused))]
