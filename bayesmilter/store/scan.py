"""What is noted about one scanned message, on its way to the journal."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from bayesmilter.bayes.verdict import Verdict
from bayesmilter.mail.envelope import Envelope
from bayesmilter.store.contacts import Contact
from bayesmilter.store.imprint import Imprint
from bayesmilter.tokenizer.tokens import Keys


@dataclass(frozen=True, slots=True)
class Delivery:
    address: str
    user: str
    verdict: Verdict


@dataclass(slots=True)
class Scan:
    id: str
    time: float
    envelope: Envelope
    verdict: Verdict
    seconds: float = 0.0
    identity: str = ""  # this and the rest stay empty if the message could not be read
    author: str = ""  # the From header
    subject: str = ""
    message_id_text: str = ""
    imprint: Imprint | None = None
    is_automatic: bool = False  # a bounce or an automatic reply
    message_key: int | None = None  # the hash of its Message-ID
    deliveries: tuple[Delivery, ...] = ()  # one for each recipient, if it was judged for them
    login: str = ""  # this and the rest are of outgoing mail
    contacts: Sequence[Contact] = ()
    answered_key: int | None = None

    @property
    def keys(self) -> Keys | None:
        """Under the token version in use."""
        return next(iter(self.imprint.keys.values())) if self.imprint else None


def id_prefix(time: float) -> str:
    """Ids sort by time, so this is a lower bound for the ids made from then on."""
    return f"{max(int(time * 1000), 0):011x}"


def new_id(time: float) -> str:
    return id_prefix(time) + secrets.token_hex(5)
