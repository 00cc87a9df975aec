"""The steps that come before the tokens. For each user, the first that gives a label decides.

A name lets mail in only where it is proven, a user's latest act outranks their earlier ones, and
in doubt the tokens decide. A step never looks anything up: where a proof is missing it says so,
and the caller may fetch one and judge again.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from bayesmilter.addresses import domain_of, without_extension
from bayesmilter.config.settings import Settings
from bayesmilter.people.outgoing import addressee_names
from bayesmilter.people.rules import LIST, matching_rules
from bayesmilter.proof.claims import Claims
from bayesmilter.proof.proof import Lack, Proof, explanation_of
from bayesmilter.records.imprint import UNPROVEN
from bayesmilter.records.journal import DecidedBy
from bayesmilter.records.people import User
from bayesmilter.store.people import contacts
from bayesmilter.store.people.acquaintances import Acquaintances
from bayesmilter.store.people.rules import SITE

JUNKINGS_TO_BLOCK = 2


@dataclass(frozen=True, slots=True)
class Ruling:
    label: Literal["spam", "ham"] | None  # None leaves it to the tokens, and `detail` says why.
    decided_by: DecidedBy
    detail: str
    proof: str = ""
    rule_id: int | None = None


@dataclass(slots=True)
class Case:
    """One message, as it reaches one user."""

    claims: Claims
    proof: Proof
    recipient: str  # the address by which it reached the user
    user: User | None
    reports: Callable[[str], tuple[int, int]]  # as `PersonalModel.sender_reports`
    known: Acquaintances
    settings: Settings
    # The steps set the rest.
    wants_proof: bool = False  # One that has not been sought could let the message in.
    wants_list_proof: bool = False
    is_allowed: bool = False  # A rule allows its From, so no wider block applies.

    @property
    def is_disowned(self) -> bool:
        return self.proof.lack == Lack.DISOWNED

    def junked_and_rescued(self) -> tuple[int, int]:
        """Counts the user's latest run of reports on this sender, less junked forgeries."""
        junked, rescued = self.reports(self.claims.author)
        doubtful, rescued_earlier = self.reports(UNPROVEN + self.claims.author)  # by release 1.1.0
        if self.claims.is_shared:  # Junking it never blocks, but does end a rescue.
            junked += doubtful
        return junked, 0 if junked else rescued + rescued_earlier

    def contacts_among(self, keys: list[int]) -> set[int]:
        days = self.settings.users.correspondent_days
        return self.known.contacts_among(keys, days) if keys and days else set()


def ruling_on(case: Case) -> Ruling | None:
    doubt = None
    for step in (_rule, _junked_sender, _reply, _rescued_sender, _correspondent):
        ruling = step(case)
        if ruling and ruling.label:
            return ruling
        doubt = doubt or ruling
    return doubt


def _rule(case: Case) -> Ruling | None:
    if not (book := case.known.rules()):
        return None
    names, doubt = (case.recipient, case.user or ""), None
    owners = [x for x in (*names, *("@" + domain_of(x) for x in names)) if x not in ("", "@")]
    for rule in matching_rules(book, [*owners, SITE], case.claims):
        if rule.action == "block":
            if not case.is_allowed:
                return Ruling("spam", DecidedBy.RULE, str(rule), rule_id=rule.id)
            break
        if rule.sender.startswith(LIST):
            ruling = _ham_if_list_is_proven(case, str(rule))
        else:
            ruling = _ham_if_proven(case, DecidedBy.RULE, str(rule))
            # A forger gains nothing by this that any other From would not give him.
            case.is_allowed = bool(case.claims.author) and not case.is_disowned
        if ruling.label:
            return replace(ruling, rule_id=rule.id)
        doubt = doubt or ruling
    return doubt


def _junked_sender(case: Case) -> Ruling | None:
    junked, _ = case.junked_and_rescued()
    if junked < JUNKINGS_TO_BLOCK or case.claims.is_shared or case.is_allowed:
        return None
    detail = f"mail from this sender was junked {junked} times"
    return Ruling("spam", DecidedBy.KNOWN_SENDER, detail)


def _reply(case: Case) -> Ruling | None:
    """Whoever can post to a list could answer through it, so list mail is never a reply."""
    claims, user = case.claims, case.user
    if not (user and claims.cited) or claims.list_id or case.is_disowned:
        return None
    own, old = _cited_letters(case, contacts.own_key), _cited_letters(case, contacts.old_own_key)
    if not (own or old):
        return None
    if claims.is_bounce:
        return Ruling("ham", DecidedBy.REPLY, "it returns the user's own mail")
    address, domain = addressee_names(claims.author)
    from_addressee = [contacts.addressee_key(user, key, address) for key in own]
    from_addressee += [contacts.correspondent_key(user, claims.author)] if old else []
    if case.contacts_among(from_addressee):
        return Ruling("ham", DecidedBy.REPLY, "it answers the user's own mail")
    if case.contacts_among([contacts.addressee_key(user, key, domain) for key in own]):
        return _ham_if_proven(case, DecidedBy.REPLY, "it answers the user's mail to its domain")
    return None


def _cited_letters(case: Case, key_of: Callable[[str, int], int]) -> list[int]:
    """Returns the keys of the user's own messages that it cites, less those that are spent."""
    user = case.user or ""
    cited = {key_of(user, key): key for key in case.claims.cited}
    own = [cited[found] for found in case.contacts_among(list(cited))]
    spent = case.contacts_among([contacts.spent_key(user, key) for key in own])
    return [key for key in own if contacts.spent_key(user, key) not in spent]


def _rescued_sender(case: Case) -> Ruling | None:
    _, rescued = case.junked_and_rescued()
    if not rescued:
        return None
    return _ham_if_proven(case, DecidedBy.KNOWN_SENDER, "mail from this sender was rescued")


def _correspondent(case: Case) -> Ruling | None:
    """Writing to a sender lifts the junkings before it, so any that count came later."""
    author, (junked, _) = case.claims.author, case.junked_and_rescued()
    if not (case.user and author) or junked or case.claims.is_shared:
        return None
    addresses = {author, without_extension(author)}
    if not case.contacts_among([contacts.correspondent_key(case.user, x) for x in addresses]):
        return None
    return _ham_if_proven(case, DecidedBy.CORRESPONDENT, "the user has written to this sender")


def _ham_if_proven(case: Case, decided_by: DecidedBy, detail: str) -> Ruling:
    proof = case.proof
    if proof.of_author:
        return _proven(decided_by, detail, proof.of_author)
    if case.settings.users.allow_unauthenticated and case.claims.author and not case.is_disowned:
        return Ruling("ham", decided_by, detail)
    case.wants_proof |= proof.lack == Lack.UNCHECKED
    lack = str(proof.lack)
    detail = f"{detail}, but the sender is not authenticated: {explanation_of(lack)}"
    return Ruling(None, DecidedBy.TOKENS, detail, lack)


def _ham_if_list_is_proven(case: Case, detail: str) -> Ruling:
    if case.proof.of_list:
        return _proven(DecidedBy.RULE, detail, case.proof.of_list)
    if case.proof.lack not in (Lack.UNSIGNED, Lack.OFF):  # The From alone may have been examined.
        case.wants_proof = case.wants_list_proof = True
    detail = f"{detail}, but no signature of the list's own domain proves it"
    return Ruling(None, DecidedBy.TOKENS, detail, case.proof.lack or Lack.UNALIGNED)


def _proven(decided_by: DecidedBy, detail: str, proof: str) -> Ruling:
    return Ruling("ham", decided_by, f"{detail} ({explanation_of(proof)})", proof)
