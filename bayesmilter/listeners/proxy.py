"""One client's mail transactions, in lockstep with one connection to the next hop.

A 250 for a message is the next hop's own, or follows the commit of a report.
"""

import logging
import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from bayesmilter.errors import StoreError
from bayesmilter.feedback.desk import FeedbackDesk
from bayesmilter.filter import Filter
from bayesmilter.judging.decision import Decision
from bayesmilter.listeners import replies
from bayesmilter.listeners.checking import checked, committed
from bayesmilter.listeners.relay import NextHop, RelayHungUp, RelayUnavailable, our_hostname
from bayesmilter.listeners.single_reply import SingleReplies
from bayesmilter.listeners.smtp_wire import (
    CRLF,
    PathCommand,
    Reply,
    bare_address,
    xforward_lines,
    xforward_value,
)
from bayesmilter.listeners.spool import Spool
from bayesmilter.mail.envelope import Envelope
from bayesmilter.text import printable

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Transaction:
    xforward: Mapping[str, bytes]
    sender: PathCommand
    relayed: list[PathCommand] = field(default_factory=list)
    feedback: list[str] = field(default_factory=list)
    is_feedback: list[bool] = field(default_factory=list)  # of each accepted recipient, in order

    def envelope(self, route: str) -> Envelope:
        return Envelope(
            route,
            self.sender.address,
            tuple(recipient.address for recipient in self.relayed),
            queue_id=xforward_value(self.xforward, "IDENT"),
            client_address=bare_address(xforward_value(self.xforward, "ADDR")),
        )


class Proxy:
    def __init__(
        self,
        spam_filter: Filter,
        desk: FeedbackDesk,
        tls: ssl.SSLContext | None,
        own_address: object,
        single_replies: SingleReplies,
    ) -> None:
        self._filter, self._desk, self._single_replies = spam_filter, desk, single_replies
        self._tls, self._own_address = tls, own_address
        self._next_hop = NextHop(spam_filter.settings.relay)
        self._unfinished = False  # the next hop may still hold an earlier envelope or XFORWARD

    async def mail(self, transaction: Transaction) -> Reply:
        settings = self._filter.settings
        if transaction.sender.declared_size > settings.limits.message_bytes:
            return replies.TOO_LARGE
        if self._next_hop.relay is not settings.relay:  # reloaded
            self._next_hop.quit()
            self._next_hop = NextHop(settings.relay)
        try:
            if self._next_hop.connected:
                try:
                    return await self._begin(transaction)
                except RelayHungUp as error:
                    log.debug("reconnecting: %s", error)
            await self._connect()
            return await self._begin(transaction)
        except RelayUnavailable as error:
            log.warning("mail deferred: %s", error)
            return replies.NEXT_HOP_UNAVAILABLE

    async def rcpt(self, transaction: Transaction, recipient: PathCommand) -> Reply:
        if len(transaction.is_feedback) >= self._filter.settings.limits.recipients:
            return replies.TOO_MANY_RECIPIENTS
        if self._desk.is_feedback_address(recipient.address):
            transaction.feedback.append(recipient.address)
            transaction.is_feedback.append(True)
            return replies.OK
        if not self._next_hop.connected:  # lost at an earlier recipient, and logged then
            return replies.NEXT_HOP_UNAVAILABLE
        if self._lacks_smtputf8_for(transaction, recipient):
            return replies.RECIPIENT_NOT_ASCII
        if not self._single_replies.may_share(recipient, transaction.relayed):
            return replies.SEND_SEPARATELY
        try:
            reply = await self._ask(recipient)
        except RelayUnavailable as error:
            log.warning("recipient deferred: %s", error)
            return replies.NEXT_HOP_UNAVAILABLE
        if reply.ok:
            transaction.relayed.append(recipient)
            transaction.is_feedback.append(False)
        return reply

    async def data(self, transaction: Transaction, message: Spool, route: str) -> list[Reply]:
        """Returns one reply for each accepted recipient in LMTP, and one for all in SMTP."""
        outcomes = await self._outcomes(transaction, message, route)
        if route == "lmtp":
            return outcomes
        relayed = [
            reply
            for reply, is_feedback in zip(outcomes, transaction.is_feedback, strict=True)
            if not is_feedback
        ]
        return [
            self._single_replies.for_all(transaction.relayed, relayed) if relayed else outcomes[0]
        ]

    def close(self) -> None:
        self._next_hop.quit()

    async def _outcomes(self, transaction: Transaction, message: Spool, route: str) -> list[Reply]:
        everyone = len(transaction.is_feedback)
        if message.excess:
            log.warning("refused a message of %d bytes (limits.message_bytes)", message.size)
            return [replies.TOO_LARGE] * everyone
        envelope = transaction.envelope(route)
        if transaction.feedback:
            report = replace(envelope, recipients=tuple(transaction.feedback))
            try:
                await committed(lambda: self._desk.receive(report, message.whole()))
            except StoreError as error:
                log.warning("report deferred: %s", error)
                return [replies.LOCAL_PROBLEM] * everyone
        if not transaction.relayed:
            return [replies.REPORT_RECEIVED] * everyone
        found = await checked(self._filter, envelope, message)
        decisions = (
            found.for_each() if route == "lmtp" else [found.for_all] * len(transaction.relayed)
        )
        outcomes = iter(await self._deliver(transaction, message, decisions))
        return [
            replies.REPORT_RECEIVED if is_feedback else next(outcomes)
            for is_feedback in transaction.is_feedback
        ]

    def _lacks_smtputf8_for(self, transaction: Transaction, command: PathCommand) -> bool:
        """RFC 6531 3.2. A header in UTF-8 is passed on all the same: refusing would lose mail."""
        is_international = not command.address.isascii() and transaction.sender.asks_for_smtputf8
        return is_international and "SMTPUTF8" not in self._next_hop.extensions

    async def _connect(self) -> None:
        hostname = our_hostname(self._filter.settings)
        await self._next_hop.connect(hostname, self._tls, avoid=self._own_address)
        self._unfinished = False

    async def _begin(self, transaction: Transaction) -> Reply:
        if self._lacks_smtputf8_for(transaction, transaction.sender):
            return replies.SENDER_NOT_ASCII
        if self._unfinished and not (await self._next_hop.ask(b"RSET")).ok:
            self._next_hop.quit()
            await self._connect()
        self._unfinished = True
        offered = self._next_hop.extensions.get("XFORWARD", "")
        for line in xforward_lines(transaction.xforward, offered):
            if not (reply := await self._next_hop.ask(line)).ok:  # it only affects their log
                log.warning("the next hop refused XFORWARD: %s", printable(str(reply)))
        return await self._ask(transaction.sender)

    async def _ask(self, command: PathCommand) -> Reply:
        return await self._next_hop.ask(command.line(self._next_hop.extensions))

    async def _deliver(
        self, transaction: Transaction, message: Spool, decisions: list[Decision]
    ) -> list[Reply]:
        """Sends one copy for each decision. Returns a reply for each relayed recipient."""
        places: dict[int, list[int]] = {}
        for place, decision in enumerate(decisions):
            places.setdefault(id(decision), []).append(place)
        outcomes: dict[int, Reply] = {}
        for sharing in places.values():
            decision = decisions[sharing[0]]
            if refusal := replies.refusal(decision):
                answers = [refusal] * len(sharing)
            elif len(places) == 1:
                answers = await self._relay(transaction, message, decision)
            else:
                some = replace(transaction, relayed=[transaction.relayed[x] for x in sharing])
                answers = await self._relay_apart(some, message, decision)
            outcomes.update(zip(sharing, answers, strict=True))
        for place, reply in outcomes.items():
            if not reply.ok:
                address = transaction.relayed[place].address
                self._filter.note_fate(decisions[place], address, replies.fate_of(reply))
        return [outcomes[place] for place in range(len(decisions))]

    async def _relay_apart(
        self, transaction: Transaction, message: Spool, decision: Decision
    ) -> list[Reply]:
        """Uses a transaction of their own. The next hop accepted them before, so this defers."""
        deferred = [replies.NEXT_HOP_UNAVAILABLE] * len(transaction.relayed)
        if not (await self.mail(transaction)).ok:
            return deferred
        try:
            await self._name_recipients(transaction)
        except RelayUnavailable as error:
            log.warning("id=%s not relayed: %s", decision.id, error)
            return deferred
        return await self._relay(transaction, message, decision)

    async def _name_recipients(self, transaction: Transaction) -> None:
        for recipient in transaction.relayed:
            if not (reply := await self._ask(recipient)).ok:
                raise RelayUnavailable(printable(f"when asked again, the next hop said {reply}"))

    async def _relay(
        self, transaction: Transaction, message: Spool, decision: Decision
    ) -> list[Reply]:
        count, outcomes = len(transaction.relayed), []
        try:
            if refusal := await self._start_data(transaction):
                outcomes = [refusal] * count
            else:
                await self._next_hop.send(message.edited(decision.edits, CRLF))
                while len(outcomes) < count:
                    copies = 1 if self._next_hop.relay.protocol == "lmtp" else count
                    outcomes += [await self._next_hop.outcome()] * copies
                self._unfinished = False
        except RelayUnavailable as error:
            log.warning("id=%s not relayed: %s", decision.id, error)
        for reply in dict.fromkeys(reply for reply in outcomes if not reply.ok):
            log.warning("id=%s refused by the next hop: %s", decision.id, printable(str(reply)))
        return outcomes + [replies.NEXT_HOP_UNAVAILABLE] * (count - len(outcomes))

    async def _start_data(self, transaction: Transaction) -> Reply | None:
        try:
            return await self._next_hop.start_data()
        except RelayHungUp as error:
            # It may have tired of waiting for a slow message. None of that has been sent yet.
            log.debug("reconnecting: %s", error)
        await self._connect()
        if not (reply := await self._begin(transaction)).ok:
            raise RelayUnavailable(printable(f"after reconnecting, the next hop said {reply}"))
        await self._name_recipients(transaction)
        return await self._next_hop.start_data()
