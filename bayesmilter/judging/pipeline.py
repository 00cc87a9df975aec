"""The one path that all passing mail takes: an envelope and bytes in, a Decision out.

It never raises and, in the daemon, never waits for the store.
"""

import logging
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from bayesmilter.bayes.verdict import PersonalClue, Verdict
from bayesmilter.config.settings import Settings
from bayesmilter.errors import StoreError
from bayesmilter.judging.decision import Decision, decision_on
from bayesmilter.judging.judge import Judge, unjudged
from bayesmilter.judging.reading import Reading
from bayesmilter.mail.envelope import Envelope
from bayesmilter.mail.other_filter import other_verdict
from bayesmilter.mail.parties import is_bounce_or_automatic_reply
from bayesmilter.mail.threads import answered_key, message_key
from bayesmilter.people import outgoing
from bayesmilter.people.directory import Directory
from bayesmilter.records.journal import DecidedBy, Delivery, Scan, new_id
from bayesmilter.text import printable

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Pipeline:
    judge: Judge
    record: Callable[[Scan], None]
    clock: Callable[[], float]

    @property
    def settings(self) -> Settings:
        return self.judge.settings

    def check(self, envelope: Envelope, raw: bytes | bytearray) -> Decision:
        """Decides on one copy that serves all the recipients."""
        return self._check(envelope, raw)[0]

    def check_each(self, envelope: Envelope, raw: bytes | bytearray) -> list[Decision]:
        """Decides for each recipient. Those who can share a copy get the same object."""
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

    def _check(self, envelope: Envelope, raw: bytes | bytearray) -> tuple[Decision, Scan]:
        started, now, settings = time.perf_counter(), self.clock(), self.settings
        scan = Scan(new_id(now), now, envelope, Verdict("unsure", reason="error"))
        try:
            reading = self.judge.read(raw)
            self._describe(scan, reading)
            judgement = self.judge.judge(
                reading,
                envelope.recipients,
                is_outgoing=self._is_outgoing(scan),
                most_clues=settings.scoring.clues,
            )
        except StoreError:
            judgement = unjudged("store-unavailable", self._is_outgoing(scan))
        except Exception:
            log.exception("id=%s could not be scored", scan.id)
            judgement = unjudged("error", self._is_outgoing(scan))
        scan.verdict, scan.deliveries = judgement.verdict, judgement.deliveries
        scan.seconds = time.perf_counter() - started
        if not self._was_noted_by_the_milter(scan):
            self.record(scan)
        user = _named_user(scan.deliveries[0]) if len(scan.deliveries) == 1 else ""
        decision = decision_on(scan.id, judgement.shown, settings, user)
        _log(scan, decision, user)
        return decision, scan

    def _describe(self, scan: Scan, reading: Reading) -> None:
        settings, envelope, top = self.settings, scan.envelope, reading.message.entities[0]
        scan.imprint = reading.imprint(self.judge.token_versions())
        scan.author, scan.message_key = reading.message.header(b"from"), message_key(top)
        scan.message_id = top.field(b"message-id").decode("latin-1")
        scan.is_automatic = is_bounce_or_automatic_reply(top)
        scan.other_verdict = other_verdict(top, settings.policy)
        if login := outgoing.login_of(envelope, top, settings):
            directory = Directory(settings)
            scan.login = outgoing.sending_user(login, envelope, directory)
            if settings.users.correspondent_days and not outgoing.is_automatic(top, envelope):
                scan.contacts = outgoing.contacts_of(
                    scan.login, top, envelope, directory, scan.time
                )
                scan.answered_key = answered_key(top)

    def _is_outgoing(self, scan: Scan) -> bool:
        milter = self.settings.milter
        wants_tags = scan.envelope.route == "milter" and milter.score_authenticated
        return bool(scan.login or scan.envelope.login) and not wants_tags

    def _was_noted_by_the_milter(self, scan: Scan) -> bool:
        """Mail from one user to another passes both the milter and the proxy before delivery."""
        milter = self.settings.milter
        is_second = scan.envelope.route == "lmtp" and milter.listen and not milter.score_incoming
        return bool(scan.login and is_second)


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
