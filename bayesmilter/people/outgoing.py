"""Mail that our own users send: who sent it, whom it makes a correspondent, and stolen accounts."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from bayesmilter.addresses import canonical, domain_of, without_extension
from bayesmilter.bayes.threshold import site_threshold
from bayesmilter.bayes.verdict import log_odds_of
from bayesmilter.config.settings import Settings
from bayesmilter.mail.authentication import author_address, header_addresses
from bayesmilter.mail.envelope import ROUTES_WITH_ENVELOPE, Envelope
from bayesmilter.mail.message import parse
from bayesmilter.mail.mime import Entity
from bayesmilter.mail.parties import is_bounce_or_automatic_reply
from bayesmilter.mail.received import Hop
from bayesmilter.mail.threads import message_key
from bayesmilter.people.directory import Directory
from bayesmilter.proof.proof import organisation
from bayesmilter.records.journal import id_prefix
from bayesmilter.records.people import Contact, User
from bayesmilter.store.db.database import Database
from bayesmilter.store.models.counts import read_totals
from bayesmilter.store.people.blocks import lift_blocks
from bayesmilter.store.people.contacts import (
    add_old_contacts,
    addressee_key,
    correspondent_key,
    outgoing_by_login,
    own_key,
)
from bayesmilter.text import printable
from bayesmilter.times import DAY

_MOST_CORRESPONDENTS = 100  # of one message; more make it a mailing, not a letter
_MAILING_PRECEDENCE = (b"bulk", b"junk", b"list")
# An account looks stolen if, in a day, this many and this share of its messages score as spam.
_SUSPECT_MESSAGES, _SUSPECT_SHARE = 10, 0.2


@dataclass(frozen=True, slots=True)
class SuspectAccount:
    login: str
    sent: int  # in the last 24 hours
    spam: int


def login_of(envelope: Envelope, top: Entity, settings: Settings) -> str:
    """Returns who was logged in when our MTA took the message, if anyone was."""
    is_named_there = settings.feedback.trust_received_login and envelope.shows_own_received
    if envelope.login or not is_named_there:
        return envelope.login
    hop = Hop.parse(top.field(b"received"))
    if hop.login or not hop.has_logged_in:
        return hop.login
    return envelope.sender or author_address(top) or "unknown"


def sending_user(login: str, envelope: Envelope, directory: Directory) -> User:
    """A login without a domain takes its own address's, if the settings give it none."""
    user, sender = directory.user_of(login), directory.user_of(envelope.sender)
    return sender if "@" not in user and sender.rpartition("@")[0] == user else user


def is_automatic(top: Entity, envelope: Envelope | None = None) -> bool:
    """No person chose the recipient of a vacation reply, bounce or mailing (RFC 3834)."""
    return (
        is_bounce_or_automatic_reply(top)
        or top.field(b"precedence").strip().lower() in _MAILING_PRECEDENCE
        or bool(envelope and envelope.route in ROUTES_WITH_ENVELOPE and not envelope.sender)
    )


def written_to(
    user: str, top: Entity, envelope: Envelope | None, directory: Directory
) -> list[str]:
    """Returns those whom the user chose to write to. Spam likes to pose as its own recipient."""
    recipients = _recipients(top, envelope)
    if len(recipients) > _MOST_CORRESPONDENTS:
        return []
    return [address for address in recipients if directory.user_of(address) != user]


def contacts_of(user: str, top: Entity, recipients: Sequence[str], when: float) -> list[Contact]:
    """Returns what lets the answers to this message through."""
    keys = [correspondent_key(user, address) for address in recipients]
    if (key := message_key(top)) is not None:
        addressees = {name for address in recipients for name in addressee_names(address)}
        keys += [own_key(user, key), *(addressee_key(user, key, name) for name in addressees)]
    return [Contact(key, printable(user), when) for key in keys]


def addressee_names(address: str) -> tuple[str, str]:
    """Returns the address without its extension, and its organisation as "@domain"."""
    return without_extension(address), "@" + organisation(domain_of(address))


def record_sent_mail(
    database: Database, settings: Settings, user: User, sent: Iterable[tuple[bytes, float]]
) -> int:
    """Notes the contacts of a Sent folder, given each message's header and when it was sent.

    It is safe to repeat. Returns the number of contacts noted.
    """
    directory, now = Directory(settings), time.time()
    last_written: dict[str, float] = {}

    def contacts() -> Iterator[Contact]:
        for raw, when in sent:
            if when <= now - settings.users.correspondent_days * DAY:
                continue
            if not is_automatic(top := parse(raw, settings.limits).entities[0]):
                recipients, when = written_to(user, top, None, directory), min(when, now)
                last_written.update({x: max(when, last_written.get(x, 0)) for x in recipients})
                yield from contacts_of(user, top, recipients, when)

    count = add_old_contacts(database, contacts())
    lift_blocks(database, user, last_written)
    return count


def suspect_accounts(database: Database, settings: Settings, now: float) -> list[SuspectAccount]:
    """Returns those that have probably been stolen, the worst first. It needs the journal."""
    spam_from = log_odds_of(site_threshold(read_totals(database), settings.policy))
    suspects = [
        SuspectAccount(login, sent, spam)
        for login, sent, spam in outgoing_by_login(database, spam_from, id_prefix(now - DAY))
        if spam >= max(_SUSPECT_MESSAGES, _SUSPECT_SHARE * sent)
    ]
    return sorted(suspects, key=lambda account: -account.spam)


def _recipients(top: Entity, envelope: Envelope | None) -> Sequence[str]:
    if envelope and envelope.route in ROUTES_WITH_ENVELOPE:
        return [canonical(recipient) for recipient in envelope.recipients]
    fields = map(top.field, (b"to", b"cc", b"bcc"))
    return [address for value in fields for address in header_addresses(value)]
