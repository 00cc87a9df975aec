"""What we answer of our own accord. A 5xx is for mail that cannot pass, never for a fault."""

from bayesmilter.judging.decision import Action, Decision
from bayesmilter.listeners.smtp_wire import Reply
from bayesmilter.records.journal import Fate

OK = Reply(b"250 2.0.0 Ok")
REPORT_RECEIVED = Reply(b"250 2.0.0 Report received")
LOCAL_PROBLEM = Reply(b"451 4.3.0 Local problem, try again later")
NEXT_HOP_UNAVAILABLE = Reply(b"451 4.4.1 Next hop unavailable, try again later")
TOO_MANY_RECIPIENTS = Reply(b"452 4.5.3 Too many recipients")
SEND_SEPARATELY = Reply(b"452 4.5.3 Send to this recipient in another transaction")
PARTLY_REFUSED = Reply(b"451 4.3.0 Some recipients were refused, try again later")
# RFC 6531 3.5
SENDER_NOT_ASCII = Reply(b"550 5.6.7 The next hop takes only ASCII addresses")
RECIPIENT_NOT_ASCII = Reply(b"553 5.6.7 The next hop takes only ASCII addresses")
TOO_LARGE = Reply(b"552 5.3.4 Message too large")


def refusal(decision: Decision) -> Reply | None:
    if decision.action is Action.REJECT:
        return Reply(b"550 5.7.1 Message refused as spam, id=%b" % decision.id.encode())
    return LOCAL_PROBLEM if decision.action is Action.DEFER else None


def fate_of(failure: Reply) -> Fate:
    return Fate.REFUSED if failure.code >= 500 else Fate.DEFERRED
