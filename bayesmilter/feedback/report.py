"""A report, and the ways in which it can fail to teach."""

import hashlib
import re
from dataclasses import dataclass

from bayesmilter.config.feedback import Feedback, Request
from bayesmilter.errors import InputError
from bayesmilter.records.lessons import HeldReason, Route

_ADDRESS = re.compile(r"(?<![\w.+='#$%&-])[\w.+='#$%&-]++@[\w-]++(?:\.[\w-]++)*+")


class Refused(InputError):
    """The text says why, to the admin and to a trusted reporter."""

    reason: HeldReason


class Untrusted(Refused):
    reason = HeldReason.UNTRUSTED


class Unusable(Refused):
    reason = HeldReason.UNUSABLE


class OverCap(Refused):
    reason = HeldReason.OVER_CAP


@dataclass(frozen=True, slots=True)
class Report:
    raw: bytes
    request: Request | None  # None: it went to more than one feedback address
    route: Route
    sender: str = ""  # of the envelope
    reporter: str = ""  # a login or an address; empty unless something trustworthy vouches for it
    client: str = ""  # the MTA's client, where known
    has_login: bool = False  # The MTA saw the reporter log in.

    def id(self) -> str:
        """It is the same when an MTA retries the report or two daemons poll it."""
        digest = hashlib.sha256(ascii((self.request, self.sender, self.reporter)).encode())
        digest.update(self.raw)
        return digest.hexdigest()[:12]


def address_of(login: str, feedback: Feedback) -> str:
    """Where this user's mail goes. Empty if the settings do not say."""
    if "@" in login:
        return login.lower()
    return f"{login}@{feedback.domain}".lower() if login and feedback.domain else ""


def addresses_in(text: str) -> list[str]:
    """Returns them in lower case, from headers or the looser forms that programs quote."""
    return [address.lstrip("'") for address in _ADDRESS.findall(text.lower())]
