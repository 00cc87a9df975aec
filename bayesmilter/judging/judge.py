"""The one judge: delivery, `classify`, reports, `recheck` and `evaluate` all ask it.

Every label is set here or by a step that is called from here. A verdict's probability is always
that of the tokens, whatever decided it.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from bayesmilter.bayes.assessment import assess
from bayesmilter.bayes.counts import NO_KEYS, Counts, Model, Totals
from bayesmilter.bayes.personal import PersonalModel
from bayesmilter.bayes.verdict import Verdict
from bayesmilter.config.settings import Settings
from bayesmilter.errors import StoreError
from bayesmilter.judging.clues import spell_clues
from bayesmilter.judging.reading import Reading
from bayesmilter.judging.steps import Case, ruling_on
from bayesmilter.people.directory import Directory
from bayesmilter.proof.proof import Lack
from bayesmilter.records.imprint import Imprint
from bayesmilter.records.journal import DecidedBy, Delivery
from bayesmilter.records.people import User
from bayesmilter.store.models.copies import Models
from bayesmilter.store.people.acquaintances import Acquaintances, CachedAcquaintances
from bayesmilter.tokenizer.tokenize import VERSION
from bayesmilter.tokenizer.tokens import Keys

_GTUBE = Verdict("spam", 100.0, reason="gtube")  # No threshold can be set beyond these log odds.


@dataclass(frozen=True, slots=True)
class Judgement:
    verdict: Verdict  # for one copy that serves all the recipients
    shown: Verdict  # This is the same, but does not tell one recipient that the others differ.
    deliveries: tuple[Delivery, ...] = ()  # one for each recipient
    copies: tuple[Delivery, ...] = ()  # one for each user whom each recipient stands for
    wanting_proof: frozenset[User | None] = frozenset()  # For these, one could make it ham.
    wants_list_proof: bool = False

    def verdict_for(self, user: User | None) -> Verdict:
        return next((copy.verdict for copy in self.copies if copy.user == user), self.verdict)


@dataclass(frozen=True, slots=True)
class FixedModel:
    """Counts that were trained in memory, with no store and no users behind them."""

    counts: Model

    def look_up(self, keys: Keys) -> tuple[Counts, Totals]:
        return self.counts.look_up(keys)

    def token_versions(self) -> Sequence[int]:
        return (VERSION,)

    def personal(self, user: User) -> PersonalModel | None:
        return None


@dataclass(frozen=True, slots=True)
class Judge:
    settings: Settings
    models: Models
    known: Acquaintances = field(default_factory=CachedAcquaintances)  # By default it knows nobody.

    def judge(
        self,
        message: Reading | Imprint,
        recipients: Sequence[str] = (),
        *,
        is_outgoing: bool = False,
        most_clues: int = 0,
    ) -> Judgement:
        """Without recipients, the verdict is the site's. Raises StoreError."""
        hearing = _Hearing(self, message, most_clues)
        if is_outgoing:  # It is scored all the same, as that is how a stolen account shows.
            verdict = replace(
                hearing.for_site(), label="ham", decided_by=DecidedBy.OUTGOING, detail=""
            )
            return Judgement(verdict, verdict)
        deliveries, copies = [], []
        for name in recipients:
            readers = hearing.directory.readers_of(name)
            theirs = [Delivery(name, user, hearing.for_user(user, name)) for user in readers]
            user = readers[0] if len(readers) == 1 else User(hearing.directory.address_of(name))
            deliveries.append(Delivery(name, user, hearing.for_one_copy(theirs)))
            copies += theirs
        verdict = hearing.for_one_copy(deliveries) if deliveries else hearing.for_user(None, "")
        shown = verdict
        if verdict.decided_by == DecidedBy.RECIPIENTS and verdict.label == hearing.for_site().label:
            shown = replace(verdict, decided_by=DecidedBy.TOKENS)
        wanted = frozenset(hearing.wanting_proof), hearing.wants_list_proof
        return Judgement(verdict, shown, tuple(deliveries), tuple(copies), *wanted)

    def read(self, raw: bytes | bytearray) -> Reading:
        return Reading(raw, self.settings, self.token_versions()[0])

    def token_versions(self) -> Sequence[int]:
        with suppress(StoreError):  # `judge` will meet it again, and raise it.
            return self.models.token_versions()
        return (VERSION,)


def unjudged(reason: str, is_outgoing: bool) -> Judgement:
    """Stands in for the judgement of a message that could not be scored."""
    verdict = Verdict("unsure", reason=reason)
    if is_outgoing:
        verdict = replace(verdict, label="ham", decided_by=DecidedBy.OUTGOING)
    return Judgement(verdict, verdict)


class _Hearing:
    """The judging of one message, which scores it once for all the users who have no model."""

    def __init__(self, judge: Judge, message: Reading | Imprint, most_clues: int) -> None:
        self.directory = Directory(judge.settings)
        self.wanting_proof: set[User | None] = set()
        self.wants_list_proof = False
        self._judge, self._message, self._most_clues = judge, message, most_clues
        self._scored: dict[tuple[User | None, float | None], Verdict] = {}

    def for_user(self, user: User | None, recipient: str) -> Verdict:
        judge, treatment = self._judge, self.directory.treatment_of(recipient, user)
        personal = judge.models.personal(user) if user else None
        verdict = self._by_tokens(treatment.spam_threshold, user, personal)
        if not treatment.is_filtered:
            return replace(
                verdict, label="ham", reason="", decided_by=DecidedBy.UNFILTERED, detail=""
            )
        if verdict is _GTUBE or not (user or judge.known.rules()):  # Then no step can apply.
            return verdict
        message, address = self._message, self.directory.address_of(recipient)
        reports = personal.sender_reports if personal else lambda sender: (0, 0)
        case = Case(
            message.claims, message.proof, address, user, reports, judge.known, judge.settings
        )
        ruling = ruling_on(case)
        if ruling and ruling.label:
            decided = ruling.decided_by, ruling.detail, ruling.proof, ruling.rule_id
            log_odds, clues = verdict.log_odds, verdict.clues
            verdict = Verdict(ruling.label, log_odds, clues, "", *decided, verdict.threshold)
        elif ruling and (verdict.label, ruling.proof) != ("ham", Lack.UNCHECKED):
            verdict = replace(verdict, detail=ruling.detail, proof=str(ruling.proof))
        if case.wants_proof and verdict.label != "ham":
            self.wanting_proof.add(user)
            self.wants_list_proof |= case.wants_list_proof
        return verdict

    def for_one_copy(self, readers: Sequence[Delivery]) -> Verdict:
        """It is spam only if it is spam for each, and shows nobody's own score or reason."""
        if len(readers) == 1:
            return readers[0].verdict
        site, verdicts = self.for_site(), [reader.verdict for reader in readers]
        if all((x.label, x.decided_by) == (site.label, DecidedBy.TOKENS) for x in verdicts):
            return site
        if all(verdict.label == "spam" for verdict in verdicts):
            site = replace(site, label="spam", reason="")
        elif site.label == "spam":
            site = replace(site, label="ham", reason="")
        return replace(site, decided_by=DecidedBy.RECIPIENTS, detail="")

    def for_site(self) -> Verdict:
        """Returns what the site's tokens alone say."""
        return self._by_tokens(None)

    def _by_tokens(
        self,
        threshold: float | None,
        user: User | None = None,
        personal: PersonalModel | None = None,
    ) -> Verdict:
        key = user if personal else None, threshold
        if key not in self._scored:
            version = self._judge.token_versions()[0]
            self._scored[key] = self._score(version, threshold, personal)
        return self._scored[key]

    def _score(
        self, version: int, threshold: float | None, personal: PersonalModel | None
    ) -> Verdict:
        message, judge, tokens = self._message, self._judge, None
        if isinstance(message, Imprint):
            keys, passages = (x.get(version, NO_KEYS) for x in (message.keys, message.passages))
        elif message.is_gtube:
            return _GTUBE
        else:
            tokens = message.tokens_under(version)
            keys, passages = tokens.keys, tokens.passages
        found = assess(keys, judge.models, judge.settings, passages, personal, threshold)
        if found.totals.token_version not in (0, version):  # A changeover came between.
            return self._score(found.totals.token_version, threshold, personal)
        if not (tokens and self._most_clues):
            return found.verdict
        return replace(found.verdict, clues=spell_clues(found, tokens, self._most_clues))
