"""The one path that all passing mail takes: an envelope and bytes in, a Decision out.

It never raises and, in the daemon, never waits for the store.
"""

import logging
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from bayesmilter.addresses import canonical, domain_of
from bayesmilter.bayes.verdict import PersonalClue, Verdict
from bayesmilter.config.settings import Settings
from bayesmilter.errors import StoreError
from bayesmilter.judging.decision import Action, Decision, decision_on
from bayesmilter.judging.judge import Judge, Judgement, unjudged
from bayesmilter.judging.reading import Reading
from bayesmilter.mail.envelope import Envelope
from bayesmilter.mail.other_filter import other_verdict
from bayesmilter.mail.parties import is_bounce_or_automatic_reply
from bayesmilter.mail.threads import answered_key, message_key
from bayesmilter.people import outgoing
from bayesmilter.people.directory import Directory
from bayesmilter.proof.proof import Proof
from bayesmilter.proof.prover import Inquiry, Prover
from bayesmilter.proof.seal import SEAL_HEADER, has_seal, is_sealed, seal_for
from bayesmilter.records.journal import DecidedBy, Delivery, Scan, new_id
from bayesmilter.text import printable

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Checked:
    for_all: Decision  # on one copy that serves all the recipients
    scan: Scan
    settings: Settings

    def for_each(self) -> list[Decision]:
        """Decides for each recipient. Those who can share a copy get the same object."""
        scan = self.scan
        if len(scan.deliveries) < 2:
            return [self.for_all] * len(scan.envelope.recipients)
        sharing = Counter(delivery.verdict for delivery in scan.deliveries)
        decisions: dict[Verdict, Decision] = {}
        for x in scan.deliveries:
            if x.verdict not in decisions:
                user = _named_user(x) if sharing[x.verdict] == 1 else ""
                decisions[x.verdict] = decision_on(scan.id, x.verdict, self.settings, user)
        return [decisions[delivery.verdict] for delivery in scan.deliveries]


@dataclass(frozen=True, slots=True)
class Pipeline:
    judge: Judge
    record: Callable[[Scan], None]
    clock: Callable[[], float]
    prover: Prover = field(default_factory=Prover)

    @property
    def settings(self) -> Settings:
        return self.judge.settings

    def check(self, envelope: Envelope, raw: bytes | bytearray) -> Decision:
        """Decides on one copy that serves all the recipients. It waits for any look-up."""
        proof = None
        while isinstance(found := self.try_check(envelope, raw, proof), Inquiry):
            (proof,) = self.prover.wait_for([found], self.settings)
        return found.for_all

    def try_check(
        self, envelope: Envelope, raw: bytes | bytearray, proof: Proof | None = None
    ) -> Checked | Inquiry:
        """Returns an Inquiry if a look-up could change a verdict. Then call it with the proof."""
        started, now, settings = time.perf_counter(), self.clock(), self.settings
        scan = Scan(new_id(now), now, envelope, Verdict("unsure", reason="error"))
        seal = ""
        try:
            reading = self._read(envelope, raw)
            self._describe(scan, reading)
            seal = self._seal(scan, reading)
            found = self._judgement(reading, scan, proof)
            if isinstance(found, Inquiry):
                return found
            judgement = found
        except StoreError:
            judgement = unjudged("store-unavailable", self._is_outgoing(scan))
        except Exception:
            log.exception("id=%s could not be scored", scan.id)
            judgement = unjudged("error", self._is_outgoing(scan))
        scan.verdict, scan.deliveries = judgement.verdict, judgement.deliveries
        scan.seconds = time.perf_counter() - started
        user = _named_user(scan.deliveries[0]) if len(scan.deliveries) == 1 else ""
        decision = decision_on(scan.id, judgement.shown, settings, user)
        if seal:
            decision = replace(decision, edits=replace(decision.edits, add=((SEAL_HEADER, seal),)))
        if tags_ahead_of_delivery(envelope, settings):
            headers_only = replace(decision.edits, subject_tag="")
            decision = replace(decision, action=Action.DELIVER, edits=headers_only)
            if not _reaches_only_outsiders(envelope, settings):  # The proxy will count it.
                return Checked(decision, scan, settings)
        if not self._was_noted_by_the_milter(scan):
            self.record(scan)
        _log(scan, decision, user)
        return Checked(decision, scan, settings)

    def _read(self, envelope: Envelope, raw: bytes | bytearray) -> Reading:
        """Before the queue, Postfix has not yet removed forged Authentication-Results."""
        settings = self.settings
        if not (settings.tokenizer.authserv_ids and envelope.is_before_queue):
            return self.judge.read(raw)
        tokenizer = settings.tokenizer.model_copy(update={"authserv_ids": ()})
        distrusting = settings.model_copy(update={"tokenizer": tokenizer})
        return replace(self.judge, settings=distrusting).read(raw)

    def _judgement(self, reading: Reading, scan: Scan, proof: Proof | None) -> Judgement | Inquiry:
        if proof:
            reading.proof = proof
        scan.imprint = reading.imprint(self.judge.token_versions())
        judgement = self.judge.judge(
            reading,
            scan.envelope.recipients,
            is_outgoing=self._is_outgoing(scan),
            most_clues=self.settings.scoring.clues,
        )
        if proof or not judgement.wanting_proof:
            return judgement
        inquiry = reading.inquiry(judgement.wants_list_proof)
        return inquiry if inquiry.signatures else self._judgement(reading, scan, inquiry.proof)

    def _describe(self, scan: Scan, reading: Reading) -> None:
        settings, envelope, top = self.settings, scan.envelope, reading.message.entities[0]
        scan.author, scan.message_key = reading.message.header(b"from"), message_key(top)
        scan.message_id = top.field(b"message-id").decode("latin-1")
        scan.is_automatic = is_bounce_or_automatic_reply(top)
        scan.other_verdict = other_verdict(top, settings.policy)
        if envelope.route in ("smtp", "lmtp") and has_seal(reading.message):
            secret = self.judge.known.secret()
            scan.is_sealed = is_sealed(reading.message, secret, scan.time, settings.limits)
        if login := outgoing.login_of(envelope, top, settings):
            directory = Directory(settings)
            scan.login = outgoing.sending_user(login, envelope, directory)
            if not outgoing.is_automatic(top, envelope):
                scan.written_to = outgoing.written_to(scan.login, top, envelope, directory)
                if settings.users.correspondent_days:
                    scan.contacts = outgoing.contacts_of(
                        scan.login, top, scan.written_to, scan.time
                    )
                    scan.answered_key = answered_key(top)
        elif reading.claims.list_id:
            scan.listed_keys = [key for key in (scan.message_key, answered_key(top)) if key]

    def _is_outgoing(self, scan: Scan) -> bool:
        milter = self.settings.milter
        wants_tags = scan.envelope.route == "milter" and milter.score_authenticated
        return bool(scan.login or scan.envelope.login or scan.is_sealed) and not wants_tags

    def _seal(self, scan: Scan, reading: Reading) -> str:
        """Returns one if the milter saw a login, and the proxy will see the message at delivery."""
        settings, envelope = self.settings, scan.envelope
        is_scored_later = settings.smtp.listen and not settings.milter.score_incoming
        if not (envelope.route == "milter" and is_scored_later and self._is_outgoing(scan)):
            return ""
        directory, home = Directory(settings), domain_of(canonical(envelope.sender))
        recipients = map(canonical, envelope.recipients)
        if not any(directory.is_local(x) or domain_of(x) == home for x in recipients):
            return ""
        secret = self.judge.known.secret()
        return seal_for(reading.message, secret, scan.time, settings.limits) if secret else ""

    def _was_noted_by_the_milter(self, scan: Scan) -> bool:
        """Mail from one user to another passes both the milter and the proxy before delivery."""
        milter = self.settings.milter
        is_second = scan.envelope.route == "lmtp" and milter.listen and not milter.score_incoming
        return scan.is_sealed or bool(scan.login and is_second)


def tags_ahead_of_delivery(envelope: Envelope, settings: Settings) -> bool:
    """Where the LMTP proxy gives the verdicts, the milter still tags all incoming mail.

    Any address may forward outside, in ways that we cannot see, and that copy skips the proxy.
    """
    has_proxy = settings.smtp.listen and settings.smtp.protocol == "lmtp"
    is_incoming = envelope.route == "milter" and not envelope.login
    if settings.milter.score_incoming or not (has_proxy and is_incoming):
        return False
    return any(map(Directory(settings).is_local, map(canonical, envelope.recipients)))


def _reaches_only_outsiders(envelope: Envelope, settings: Settings) -> bool:
    directory = Directory(settings)
    readers = (reader for name in envelope.recipients for reader in directory.readers_of(name))
    return not any(map(directory.is_local, readers))


def _named_user(delivery: Delivery) -> str:
    """Returns the user, if their verdict is not simply the site's."""
    verdict = delivery.verdict
    if verdict.decided_by == DecidedBy.RECIPIENTS:  # an alias for several users
        return ""
    has_own_counts = bool(verdict.clues) and isinstance(verdict.clues[0], PersonalClue)
    return delivery.user if has_own_counts or verdict.decided_by != DecidedBy.TOKENS else ""


def _log(scan: Scan, decision: Decision, user: str) -> None:
    verdict, user = scan.verdict, scan.login or user
    more = f" reason={verdict.reason}" if verdict.reason else ""
    if verdict.decided_by != DecidedBy.TOKENS or user:
        more += f" decided_by={verdict.decided_by}"
    if user:
        more += f" user={printable(user, 254).replace(' ', '_')}"
    log.info(
        "id=%s queue_id=%s route=%s verdict=%s probability=%.4f score=%.1f action=%s ms=%.1f%s",
        scan.id,
        printable(scan.envelope.queue_id, 64).replace(" ", "_") or "-",
        scan.envelope.route,
        verdict.label,
        verdict.probability,
        decision.points,
        decision.action.name.lower(),
        1000 * scan.seconds,
        more,
    )
