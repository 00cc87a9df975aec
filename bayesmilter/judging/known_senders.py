"""What the steps would now do to the senders whom a user has reported, for people to look at."""

import math
from collections.abc import Iterator

from bayesmilter.addresses import domain_of
from bayesmilter.config.settings import Settings
from bayesmilter.judging.steps import JUNKINGS_TO_BLOCK, Case, ruling_on
from bayesmilter.proof.claims import Claims
from bayesmilter.proof.proof import Proof
from bayesmilter.records.imprint import UNPROVEN
from bayesmilter.records.people import KnownSender, SenderBlock, User
from bayesmilter.store.db.database import Database
from bayesmilter.store.models.personal import reported_senders
from bayesmilter.store.people.acquaintances import Acquaintances, QueriedAcquaintances
from bayesmilter.store.people.blocks import junkings_since

_Reports = dict[str, tuple[int, int]]  # By sender's name, these are the junkings and the rescues.


def known_senders(database: Database, settings: Settings, user: User) -> list[KnownSender]:
    """Returns the latest first."""
    known = QueriedAcquaintances(database, math.inf)
    return list(_described(reported_senders(database, user), user, known, settings))


def blocks_since(database: Database, settings: Settings, since: float) -> list[SenderBlock]:
    known, blocks = QueriedAcquaintances(database, math.inf), []
    for (name, sender), times in junkings_since(database, since).items():
        if len(times) >= JUNKINGS_TO_BLOCK and (began := times[JUNKINGS_TO_BLOCK - 1]) > since:
            (now,) = _described({sender: (len(times), 0)}, User(name), known, settings)
            blocks += [SenderBlock(User(name), sender, began)] if now.effect == "block" else []
    return blocks


def _described(
    reports: _Reports, user: User, known: Acquaintances, settings: Settings
) -> Iterator[KnownSender]:
    def reports_on(name: str) -> tuple[int, int]:
        return reports.get(name, (0, 0))

    for address in dict.fromkeys(name.removeprefix(UNPROVEN) for name in reports):
        claims, proof = Claims((address,), True), Proof(f"dkim:{domain_of(address)}")
        case = Case(claims, proof, user, user, reports_on, known, settings)
        ruling, (junked, rescued) = ruling_on(case), case.junked_and_rescued()
        if ruling and ruling.label == "spam":
            effect, why = "block", ruling.detail
        elif ruling:
            effect, why = (
                "allow",
                ruling.detail.rpartition(" (")[0] + "; only its proven mail passes",
            )
        elif junked:
            effect, why = "", "junking it once more will block it"
        else:
            effect, why = (
                "",
                "the junked mail was not proven to be this sender's own, or was forgiven",
            )
        yield KnownSender(address, junked + reports_on(UNPROVEN + address)[0], rescued, effect, why)
