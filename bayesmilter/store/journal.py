"""Reading the journal of scanned mail."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sa

from bayesmilter.bayes.verdict import Clue, Verdict
from bayesmilter.errors import InputError
from bayesmilter.store.counts import read_state
from bayesmilter.store.database import Database, among
from bayesmilter.store.imprint import unpack
from bayesmilter.store.matching import mentions
from bayesmilter.store.recipients import Recipient
from bayesmilter.store.scan import Delivery, id_prefix
from bayesmilter.store.schema import journal, journal_recipients, journal_tokens
from bayesmilter.store.stats_mail import Deliveries, count_deliveries
from bayesmilter.text import printable, searchable, with_plain_spaces
from bayesmilter.tokenizer.tokens import Keys


@dataclass(frozen=True, slots=True)
class Entry:
    id: str
    time: float
    identity: str
    route: str
    queue_id: str
    sender: str  # of the envelope
    author: str  # the From header
    subject: str
    recipients: tuple[str, ...]
    verdict: Verdict  # with the clues that decided it then
    deliveries: tuple[Delivery, ...] = ()  # one for each recipient, without clues
    login: str = ""  # of outgoing mail
    sender_name: str = ""  # see mail.authentication.sender_name
    message_id: str = ""

    def verdict_for(self, user: str) -> Verdict:
        return next((x.verdict for x in self.deliveries if user and x.user == user), self.verdict)


@dataclass(frozen=True, slots=True)
class EntryFilter:
    """Every field that is set must match. Text matches in part, in any letter case."""

    id: str | None = None
    identity: str | None = None
    queue_id: str | None = None
    verdict: str | None = None
    sender: str | None = None  # of the envelope or the From header
    subject: str | None = None
    recipient: str | None = None  # a whole address, or a whole domain
    text: str | None = None  # any of sender, subject, recipient, queue id and id
    since: float | None = None
    before_id: str | None = None  # for paging
    received_by: Recipient | None = None
    decided_by: str | None = None

    def conditions(self) -> Iterator[sa.ColumnElement[bool]]:
        for name in ("id", "identity", "queue_id"):
            if (value := getattr(self, name)) is not None:
                yield journal.c[name] == printable(value)
        if self.received_by:
            yield _has_delivery(*self.of_deliveries())
        elif self.verdict or self.decided_by:
            yield _any_verdict_fits(self)
        if self.sender:
            yield _contains(self.sender, "sender", "author")
        if self.subject:
            yield _contains(self.subject, "subject")
        if self.recipient:
            yield _went_to(self.recipient)
        if self.text:
            yield _is_found_by(self.text)
        if self.since is not None:
            yield journal.c.id >= id_prefix(self.since)
        if self.before_id is not None:
            yield journal.c.id < printable(self.before_id)

    def of_deliveries(self) -> Iterator[sa.ColumnElement[bool]]:
        """What must hold for one recipient's copy."""
        if self.received_by:
            yield self.received_by.received()
        yield from self.of_verdict(journal_recipients)

    def of_verdict(self, table: sa.Table) -> Iterator[sa.ColumnElement[bool]]:
        if self.verdict:
            yield table.c.verdict == printable(self.verdict)
        if self.decided_by == "tokens":
            yield table.c.decided_by.in_(["", "tokens"])
        elif self.decided_by:
            yield table.c.decided_by == printable(self.decided_by)


def find_entries(database: Database, wanted: EntryFilter, limit: int) -> list[Entry]:
    """Newest first."""
    query = sa.select(journal).where(*wanted.conditions()).order_by(journal.c.id.desc())
    with database.read() as connection:
        rows = connection.execute(query.limit(limit)).all()
        recipients: dict[str, list[sa.Row[Any]]] = {row.id: [] for row in rows}
        is_found = among(connection, journal_recipients.c.id, list(recipients))
        for row in connection.execute(sa.select(journal_recipients).where(is_found)):
            recipients[row.id].append(row)
    return [_entry(row, recipients[row.id]) for row in rows]


def deliveries_of(database: Database, wanted: EntryFilter) -> list[Deliveries]:
    """Of the mail that matches, by address."""
    conditions = list(wanted.of_deliveries())
    if wanted.recipient:
        conditions.append(_is_to(wanted.recipient))
    rest = replace(wanted, received_by=None, verdict=None, decided_by=None, recipient=None)
    if of_entries := list(rest.conditions()):
        conditions.append(journal_recipients.c.id.in_(sa.select(journal.c.id).where(*of_entries)))
    with database.read() as connection:
        return count_deliveries(connection, *conditions)


def find_entry(database: Database, entry_id: str) -> Entry | None:
    return next(iter(find_entries(database, EntryFilter(id=entry_id.strip().lower()), 1)), None)


def require_entry(database: Database, entry_id: str) -> Entry:
    if entry := find_entry(database, entry_id):
        return entry
    raise InputError(f"no message with id {printable(entry_id, 64)} is in the journal")


def entry_keys(database: Database, entry_id: str) -> Keys | None:
    """None once they have expired."""
    with database.read() as connection:
        table = journal_tokens[read_state(connection).token_version]
        packed = connection.scalar(sa.select(table.c.token_keys).where(table.c.id == entry_id))
    return None if packed is None else unpack(packed)


def _entry(row: sa.Row[Any], recipients: list[sa.Row[Any]]) -> Entry:
    deliveries = sorted((_delivery(row, each) for each in recipients), key=lambda x: x.address)
    clues = tuple(Clue(*clue) for clue in json.loads(row.clues))
    return Entry(
        id=row.id,
        time=row.time,
        identity=row.identity,
        route=row.route,
        queue_id=row.queue_id,
        sender=row.sender,
        author=row.author if row.search else with_plain_spaces(row.author),
        subject=row.subject if row.search else with_plain_spaces(row.subject),
        recipients=tuple(delivery.address for delivery in deliveries),
        verdict=Verdict(row.verdict, row.log_odds, clues, row.reason, *_decider(row)),
        deliveries=tuple(deliveries),
        login=row.login,
        sender_name=row.sender_name,
        message_id=row.message_id_text,
    )


def _delivery(entry: sa.Row[Any], row: sa.Row[Any]) -> Delivery:
    """Release 1.0.0 had one score for all, and no users."""
    log_odds = entry.log_odds if row.log_odds is None else row.log_odds
    verdict = Verdict(row.verdict, log_odds, (), entry.reason, *_decider(row))
    return Delivery(row.address, row.user or row.address, verdict)


def _decider(row: sa.Row[Any]) -> tuple[str, str]:
    return row.decided_by or "tokens", row.detail


def _is_found_by(text: str) -> sa.ColumnElement[bool]:
    """Release 1.0.0's rows have no text to search, and are read the slow way until they expire."""
    is_in_old_row = (journal.c.search == "") & _contains(text, "sender", "author", "subject")
    is_in_ids = (
        journal.c[x].icontains(printable(text), autoescape=True) for x in ("queue_id", "id")
    )
    return sa.or_(
        journal.c.search.contains(searchable(text), autoescape=True),
        is_in_old_row,
        *is_in_ids,
        journal.c.message_id_text == f"<{printable(text).strip('<>')}>",
        _went_to(text),
    )


def _contains(text: str, *columns: str) -> sa.ColumnElement[bool]:
    return sa.or_(*(mentions(journal.c[name], text) for name in columns))


def _any_verdict_fits(wanted: EntryFilter) -> sa.ColumnElement[bool]:
    """The entry's own, or that of a recipient who differs from it."""
    is_theirs = journal_recipients.c.id == journal.c.id
    fitting = sa.select(sa.func.count()).where(is_theirs, *wanted.of_deliveries()).scalar_subquery()
    differ = journal.c.decided_by == "recipients"
    return sa.and_(*wanted.of_verdict(journal)) | (sa.case((differ, fitting), else_=0) > 0)


def _went_to(recipient: str) -> sa.ColumnElement[bool]:
    return _has_delivery(_is_to(recipient))


def _is_to(recipient: str) -> sa.ColumnElement[bool]:
    recipient, to = printable(recipient).lower().removeprefix("@"), journal_recipients.c
    return (to.address if "@" in recipient else to.domain) == recipient


def _has_delivery(*conditions: sa.ColumnElement[bool]) -> sa.ColumnElement[bool]:
    return journal.c.id.in_(sa.select(journal_recipients.c.id).where(*conditions))
