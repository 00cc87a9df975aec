"""The one path that every listener takes: an envelope and bytes in, a Decision out.

`check` never raises and, in the daemon, never waits for the store.
"""

import logging
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from bayesmilter.bayes.verdict import PersonalClue, Verdict
from bayesmilter.classifier import Classifier, Reading
from bayesmilter.config.settings import Settings
from bayesmilter.decider import OUTGOING, RECIPIENTS, Decider
from bayesmilter.decision import REQUIRED_POINTS, Action, Decision, decision_on, unscored_edits
from bayesmilter.errors import StoreError
from bayesmilter.mail.envelope import Envelope
from bayesmilter.mail.parties import is_bounce_or_automatic_reply
from bayesmilter.mail.splice import HeaderEdits
from bayesmilter.mail.threads import answered_key, message_key
from bayesmilter.people import outgoing
from bayesmilter.store.acquaintances import Acquaintances, CachedAcquaintances
from bayesmilter.store.scan import Delivery, Scan, new_id
from bayesmilter.text import printable

__all__ = ["REQUIRED_POINTS", "Action", "Decision", "Pipeline"]

log = logging.getLogger(__name__)


class Pipeline:
    def __init__(
        self,
        classifier: Classifier,
        record: Callable[[Scan], None] = lambda scan: None,
        known: Acquaintances | None = None,
    ) -> None:
        """Without `known`, there are no rules and no correspondents."""
        self.classifier = classifier
        self._record, self._known = record, known or CachedAcquaintances()

    @property
    def settings(self) -> Settings:
        """Read afresh for each message: a reload replaces them."""
        return self.classifier.settings

    def check(self, envelope: Envelope, raw: bytes | bytearray) -> Decision:
        """For one copy that serves all the recipients."""
        return self._check(envelope, raw)[0]

    def check_each(self, envelope: Envelope, raw: bytes | bytearray) -> list[Decision]:
        """One for each recipient. Those who can share a copy get the same object."""
        for_all, scan = self._check(envelope, raw)
        if len(scan.deliveries) < 2:
            return [for_all] * len(envelope.recipients)
        sharing = Counter(delivery.verdict for delivery in scan.deliveries)
        decisions: dict[Verdict, Decision] = {}
        for x in scan.deliveries:
            if x.verdict not in decisions:
                user = _named_user(x) if sharing[x.verdict] == 1 else ""
                decisions[x.verdict] = decision_on(scan.id, x.verdict, self.settings, user)
        return [decisions[delivery.verdict] for delivery in scan.deliveries]

    def decide(self, reading: Reading, user: str = "", most_clues: int | None = None) -> Verdict:
        """The verdict that delivery to this user would give. Raises StoreError; records nothing."""
        decider = Decider(self.classifier, self._known, reading, most_clues)
        if outgoing.login_of(_NO_ENVELOPE, reading.message.entities[0], self.settings):
            return decider.for_outgoing()
        return decider.for_recipient(user)

    def pass_unscored(self) -> HeaderEdits:
        return unscored_edits(self.settings)

    def _check(self, envelope: Envelope, raw: bytes | bytearray) -> tuple[Decision, Scan]:
        started, now = time.perf_counter(), time.time()
        scan = Scan(new_id(now), now, envelope, Verdict("unsure", reason="error"))
        shown = scan.verdict
        try:
            reading = self.classifier.read(raw)
            decider = Decider(self.classifier, self._known, reading)
            self._describe(scan, reading, decider)
            shown = self._judge(scan, decider)
        except StoreError:
            shown = scan.verdict = Verdict("unsure", reason="store-unavailable")
        except Exception:
            log.exception("id=%s could not be scored", scan.id)
        if shown.decided_by != OUTGOING and self._is_outgoing(scan):  # even without a score
            shown = scan.verdict = replace(shown, label="ham", decided_by=OUTGOING)
        scan.seconds = time.perf_counter() - started
        if not self._was_noted_by_the_milter(scan):
            self._record(scan)
        user = _named_user(scan.deliveries[0]) if len(scan.deliveries) == 1 else ""
        decision = decision_on(scan.id, shown, self.settings, user)
        _log(scan, decision, user)
        return decision, scan

    def _describe(self, scan: Scan, reading: Reading, decider: Decider) -> None:
        message, top, envelope = reading.message, reading.message.entities[0], scan.envelope
        scan.imprint = self.classifier.imprint(reading)
        scan.identity, scan.subject = scan.imprint.identity, message.subject
        scan.author, scan.message_key = message.header(b"from"), message_key(top)
        scan.message_id_text = top.field(b"message-id").decode("latin-1")
        scan.is_automatic = is_bounce_or_automatic_reply(top)
        if login := outgoing.login_of(envelope, top, self.settings):
            scan.login = outgoing.sending_user(login, envelope, decider.directory)
            if self.settings.users.correspondent_days and not outgoing.is_automatic(top, envelope):
                who = scan.login, top, envelope, decider.directory
                scan.contacts = outgoing.contacts_of(*who, scan.time)
                scan.answered_key = answered_key(top)

    def _judge(self, scan: Scan, decider: Decider) -> Verdict:
        """Fills in the scan's verdicts. Returns the one that a copy for all may show."""
        if self._is_outgoing(scan):
            scan.verdict = decider.for_outgoing()
            return scan.verdict
        scan.deliveries = tuple(
            Delivery(name, decider.directory.user_of(name), decider.for_recipient(name))
            for name in scan.envelope.recipients
        )
        verdicts = [delivery.verdict for delivery in scan.deliveries]
        scan.verdict = decider.for_one_copy(verdicts or [decider.for_recipient("")])
        if scan.verdict.decided_by == RECIPIENTS and decider.is_the_sites(scan.verdict):
            return replace(scan.verdict, decided_by="tokens")  # that they differ is their business
        return scan.verdict

    def _is_outgoing(self, scan: Scan) -> bool:
        wants_tags = scan.envelope.route == "milter" and self.settings.milter.score_authenticated
        return bool(scan.login or scan.envelope.login) and not wants_tags

    def _was_noted_by_the_milter(self, scan: Scan) -> bool:
        """Mail from one user to another passes both the milter and the proxy before delivery."""
        milter = self.settings.milter
        is_second = scan.envelope.route == "lmtp" and milter.listen and not milter.score_incoming
        return bool(scan.login and is_second)


_NO_ENVELOPE = Envelope("")


def _named_user(delivery: Delivery) -> str:
    """The user, if their verdict is not simply the site's."""
    verdict = delivery.verdict
    if verdict.decided_by == RECIPIENTS:  # an alias for several users
        return ""
    has_own_counts = bool(verdict.clues) and isinstance(verdict.clues[0], PersonalClue)
    return delivery.user if has_own_counts or verdict.decided_by != "tokens" else ""


def _log(scan: Scan, decision: Decision, user: str) -> None:
    verdict, user = scan.verdict, scan.login or user
    more = f" reason={verdict.reason}" if verdict.reason else ""
    if verdict.decided_by != "tokens" or user:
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
