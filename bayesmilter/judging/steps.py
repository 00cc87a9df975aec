"""The steps that come before the tokens. For each user, the first that gives a label decides."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from bayesmilter.addresses import domain_of
from bayesmilter.bayes.personal import PersonalModel
from bayesmilter.config.settings import Settings
from bayesmilter.judging.reading import Reading
from bayesmilter.mail.authentication import UNPROVEN
from bayesmilter.people.rules import matching_rules
from bayesmilter.records.imprint import Imprint
from bayesmilter.records.journal import DecidedBy
from bayesmilter.records.people import KnownSender, User
from bayesmilter.store.people.acquaintances import Acquaintances
from bayesmilter.store.people.contacts import correspondent_key, sent_key
from bayesmilter.store.people.rules import SITE

JUNKINGS_TO_BLOCK = 2
_MOST_CLAIMED = 3  # A second address in the From does not get round a block.


@dataclass(frozen=True, slots=True)
class Ruling:
    label: Literal["spam", "ham"] | None  # None leaves it to the tokens, and `detail` says why.
    decided_by: DecidedBy
    detail: str


@dataclass(slots=True)
class Case:
    """One message, as it reaches one user. Its sender is read only if a step asks for it."""

    message: Reading | Imprint
    recipient: str  # the address by which it reached the user
    user: User | None
    personal: PersonalModel | None
    known: Acquaintances
    settings: Settings

    @property
    def is_proven(self) -> bool:
        sender = self.message.sender
        if self.settings.users.allow_unauthenticated:
            return bool(sender.address) and not sender.is_disowned
        return sender.is_vouched

    def reports(self) -> tuple[int, int]:
        """Returns how often the user has junked and rescued this sender."""
        if not (self.personal and (sender := self.message.sender).address):
            return 0, 0
        proven = self.personal.sender_reports(sender.address)
        unproven = self.personal.sender_reports(UNPROVEN + sender.address)
        return _combined(proven, unproven, is_vouched=sender.is_vouched)

    def knows(self, keys: list[int]) -> bool:
        days = self.settings.users.correspondent_days
        return bool(keys and days) and self.known.has_contact(keys, days)


def ruling_on(case: Case) -> Ruling | None:
    doubt = None
    for step in (_rule, _junked_sender, _reply, _rescued_sender, _correspondent):
        ruling = step(case)
        if ruling and ruling.label:
            return ruling
        doubt = doubt or ruling
    return doubt


def known_senders(reports: Mapping[str, tuple[int, int]]) -> list[KnownSender]:
    """Says what a user's reports, which are by `Sender.name`, do to each sender's mail."""
    found = []
    for address in dict.fromkeys(name.removeprefix(UNPROVEN) for name in reports):
        proven, unproven = (reports.get(prefix + address, (0, 0)) for prefix in ("", UNPROVEN))
        junked, rescued = _combined(proven, unproven, is_vouched=any(proven))
        effect = "block" if junked >= JUNKINGS_TO_BLOCK else "allow" if rescued else ""
        found.append(KnownSender(address, junked, rescued, effect))
    return found


def _rule(case: Case) -> Ruling | None:
    if not (book := case.known.rules()):
        return None
    sender, names = case.message.sender, (case.recipient, case.user or "")
    owners = [x for x in (*names, *("@" + domain_of(x) for x in names)) if x not in ("", "@")]
    for address in sender.claimed[:_MOST_CLAIMED]:
        for rule in matching_rules(book, [*owners, SITE], address):
            if rule.action == "block":
                return Ruling("spam", DecidedBy.RULE, str(rule))
            if sender.address and not sender.is_disowned:
                # Even without proof it lifts a wider block, which gives a forger nothing.
                return _ham_if_proven(case, DecidedBy.RULE, str(rule))
    return None


def _junked_sender(case: Case) -> Ruling | None:
    junked, _ = case.reports()
    if junked < JUNKINGS_TO_BLOCK:
        return None
    return Ruling(
        "spam", DecidedBy.KNOWN_SENDER, f"mail from this sender was junked {junked} times"
    )


def _reply(case: Case) -> Ruling | None:
    if case.user and case.knows([sent_key(case.user, x) for x in case.message.sender.thread]):
        return Ruling("ham", DecidedBy.REPLY, "it answers the user's own mail")
    return None


def _rescued_sender(case: Case) -> Ruling | None:
    _, rescued = case.reports()
    if not rescued:
        return None
    return _ham_if_proven(case, DecidedBy.KNOWN_SENDER, "mail from this sender was rescued")


def _correspondent(case: Case) -> Ruling | None:
    if not (case.user and (address := case.message.sender.address)):
        return None
    if not case.knows([correspondent_key(case.user, address)]):
        return None
    return _ham_if_proven(case, DecidedBy.CORRESPONDENT, "the user has written to this sender")


def _ham_if_proven(case: Case, decided_by: DecidedBy, detail: str) -> Ruling:
    if case.is_proven:
        return Ruling("ham", decided_by, detail)
    return Ruling(None, DecidedBy.TOKENS, f"{detail}, but the sender is not authenticated")


def _combined(
    proven: tuple[int, int], unproven: tuple[int, int], *, is_vouched: bool
) -> tuple[int, int]:
    """Junked forgeries do not count against mail that is vouched for."""
    junked = proven[0] if is_vouched else proven[0] + unproven[0]
    return junked, proven[1] + unproven[1]
