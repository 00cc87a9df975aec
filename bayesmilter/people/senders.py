"""What is known of a message's sender, and when that comes before its tokens.

For each user, the first of these decides: being unfiltered, a rule, a sender whom they junked
twice, a reply to their own mail, a sender whom they rescued, one to whom they wrote.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from bayesmilter.addresses import domain_of
from bayesmilter.config.settings import Settings
from bayesmilter.mail import authentication
from bayesmilter.mail.message import parse
from bayesmilter.mail.mime import Entity
from bayesmilter.mail.threads import thread_keys
from bayesmilter.people.rules import matching_rules
from bayesmilter.store.acquaintances import Acquaintances, RuleBook
from bayesmilter.store.contacts import correspondent_key, sent_key
from bayesmilter.store.rules import SITE

# From a user and a sender's name: junkings since the latest rescue, and rescues.
SenderReports = Callable[[str, str], tuple[int, int]]

JUNKINGS_TO_BLOCK = 2


@dataclass(frozen=True, slots=True)
class Ruling:
    label: Literal["spam", "ham"] | None  # None: the tokens decide, and `detail` says why
    decided_by: str
    detail: str


class Sender:
    """Of one message. Its proofs are read only if something depends on them."""

    def __init__(
        self, top: Entity, settings: Settings, known: Acquaintances, reports: SenderReports
    ) -> None:
        self._top, self._settings, self._known, self._reports = top, settings, known, reports

    @classmethod
    def from_name(
        cls, name: str, settings: Settings, known: Acquaintances, reports: SenderReports
    ) -> "Sender":
        """Of a journalled message, of which only `authentication.sender_name` is left."""
        header = f"From: <{name.removeprefix(authentication.UNPROVEN)}>\n\n".encode()
        sender = cls(parse(header, settings.limits).entities[0], settings, known, reports)
        sender._is_vouched = bool(name) and not name.startswith(authentication.UNPROVEN)
        return sender

    def ruling_for(self, user: str, recipient: str) -> Ruling | None:
        """`recipient` is the name by which the mail reached `user`; both are empty for the site."""
        return self._by_rule(user, recipient) or (self._by_history(user) if user else None)

    def _by_rule(self, user: str, recipient: str) -> Ruling | None:
        if not self._book:
            return None
        domains = ["@" + domain_of(name) for name in (recipient, user)]
        owners = [owner for owner in (recipient, user, *domains) if owner not in ("", "@")]
        claimed = authentication.header_addresses(self._top.field(b"from"))
        for address in claimed[:3]:  # a second address does not get round a block
            for rule in matching_rules(self._book, [*owners, SITE], address):
                if rule.action == "block":
                    return Ruling("spam", "rule", str(rule))
                if self._is_proven:
                    return Ruling("ham", "rule", str(rule))
                if self._address and not authentication.disown(self._results):
                    # It still lifts a wider block, which gives a forger no more than any From.
                    doubt = Ruling(None, "tokens", f"{rule}, but the sender is not authenticated")
                    return (self._by_history(user) if user else None) or doubt
        return None

    def _by_history(self, user: str) -> Ruling | None:
        junked, rescued = self._reports_by(user)
        if junked >= JUNKINGS_TO_BLOCK:
            return Ruling(
                "spam", "known-sender", f"mail from this sender was junked {junked} times"
            )
        if self._knows([sent_key(user, key) for key in self._thread]):
            return Ruling("ham", "reply", "it answers the user's own mail")
        if rescued:
            ruling = Ruling("ham", "known-sender", "mail from this sender was rescued")
        elif self._address and self._knows([correspondent_key(user, self._address)]):
            ruling = Ruling("ham", "correspondent", "the user has written to this sender")
        else:
            return None
        if self._is_proven:
            return ruling
        return Ruling(None, "tokens", f"{ruling.detail}, but the sender is not authenticated")

    def _reports_by(self, user: str) -> tuple[int, int]:
        if not self._address:
            return 0, 0
        proven = self._reports(user, self._address)
        unproven = self._reports(user, authentication.UNPROVEN + self._address)
        return combined_reports(proven, unproven, is_vouched=any(unproven) and self._is_vouched)

    def _knows(self, keys: list[int]) -> bool:
        days = self._settings.users.correspondent_days
        return bool(keys and days) and self._known.has_contact(keys, days)

    @cached_property
    def _address(self) -> str:
        return authentication.author_address(self._top)

    @cached_property
    def _book(self) -> RuleBook:
        return self._known.rules()

    @cached_property
    def _thread(self) -> list[int]:
        return thread_keys(self._top)

    @cached_property
    def _results(self) -> list[authentication.Result]:
        return authentication.trusted_results(self._top, self._settings.tokenizer.authserv_ids)

    @cached_property
    def _is_vouched(self) -> bool:
        return authentication.vouch_for(self._address, self._results)

    @property
    def _is_proven(self) -> bool:
        if self._settings.users.allow_unauthenticated:
            return bool(self._address) and not authentication.disown(self._results)
        return self._is_vouched


def combined_reports(
    proven: tuple[int, int], unproven: tuple[int, int], *, is_vouched: bool
) -> tuple[int, int]:
    """Junkings and rescues. Junked forgeries do not count against mail that is vouched for."""
    junked = proven[0] if is_vouched else proven[0] + unproven[0]
    return junked, proven[1] + unproven[1]
