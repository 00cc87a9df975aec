"""Reading the journal of scanned mail."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sa

from bayesmilter.addresses import domain_of, spellings
from bayesmilter.batches import batches
from bayesmilter.bayes.verdict import Clue, Verdict
from bayesmilter.errors import InputError
from bayesmilter.mail.authentication import header_addresses
from bayesmilter.proof.claims import Claims
from bayesmilter.proof.proof import UNCHECKED, Lack, Proof
from bayesmilter.records.imprint import UNPROVEN, Imprint
from bayesmilter.records.journal import Delivered, Delivery, Entry, id_prefix
from bayesmilter.records.lessons import Kind, Lesson
from bayesmilter.store.db.database import Database, Readable
from bayesmilter.store.db.schema import journal, journal_recipients, journal_tokens, lessons
from bayesmilter.store.db.values import among, mentions, unpack
from bayesmilter.store.journal.figures import Deliveries, Recipient, count_deliveries
from bayesmilter.store.journal.moves import read_moves
from bayesmilter.store.ledger.lessons import BATCH, histories
from bayesmilter.text import printable, searchable, without_old_escapes
from bayesmilter.tokenizer.tokens import Keys

_PAGE = 1000  # This many entries are read in one transaction.
_SHORTEST_ID = 6  # A shorter word would be found in ids by chance.


@dataclass(frozen=True, slots=True)
class SearchWord:
    """It matches part of the sender, the subject or an id, or else the recipient that it names."""

    text: str
    recipient: Recipient | None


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
    words: Sequence[SearchWord] = ()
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
            yield _their_verdict_fits(self) if self.named else _any_verdict_fits(self)
        if self.sender:
            yield _contains(self.sender, "sender", "author")
        if self.subject:
            yield _contains(self.subject, "subject")
        if self.recipient:
            yield _went_to(self.recipient)
        yield from map(_is_found_by, self.words)
        if self.since is not None:
            yield journal.c.id >= id_prefix(self.since)
        if self.before_id is not None:
            yield journal.c.id < printable(self.before_id)

    @property
    def named(self) -> list[Recipient]:
        return [word.recipient for word in self.words if word.recipient]

    def matched(self, entry: Entry) -> list[str]:
        """Returns the recipients whose copies were asked for, if the search singles any out."""
        asked = [self.received_by] if self.received_by else self.named
        theirs = [x for x in entry.deliveries if any(y.includes(x.address) for y in asked)]
        if not theirs and entry.verdict.decided_by == "recipients":
            theirs = list(entry.deliveries) if self.verdict or self.decided_by else []
        return [
            x.address
            for x in theirs
            if self.verdict in (None, x.verdict.label)
            and self.decided_by in (None, x.verdict.decided_by)
        ]

    def of_deliveries(self) -> Iterator[sa.ColumnElement[bool]]:
        """Yields what must hold for one recipient's copy."""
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


def find_entries(store: Readable, wanted: EntryFilter, limit: int) -> list[Entry]:
    """Returns the newest first."""
    query = sa.select(journal).where(*wanted.conditions()).order_by(journal.c.id.desc())
    with store.read() as connection:
        return _entries(connection, connection.execute(query.limit(limit)).all())


def find_delivered(database: Database, wanted: EntryFilter) -> Iterator[Delivered]:
    """Yields incoming mail, newest first and without its clues."""
    query = sa.select(journal).where(*wanted.conditions(), journal.c.login == "")
    page = query = query.order_by(journal.c.id.desc()).limit(_PAGE)
    while True:
        with database.read() as connection:
            if not (rows := connection.execute(page).all()):
                return
            entries, imprints = _entries(connection, rows, False), _imprints(connection, rows)
            taught = histories(connection, (row.identity for row in rows))
            moves = read_moves(connection, [row.id for row in rows])
        for x in entries:
            yield Delivered(x, imprints.get(x.id), taught[x.identity], moves[x.id])
        page = query.where(journal.c.id < rows[-1].id)


def reported_misses(database: Database, since: float, limit: int) -> list[str]:
    """Returns the entries that were let through and then junked by a user, latest report first."""
    query = sa.select(sa.func.max(journal.c.id)).where(
        lessons.c.identity == journal.c.identity,
        lessons.c.kind == Kind.OPINION,
        lessons.c.time >= since,
        lessons.c.label == "spam",
        lessons.c.is_counted,
        journal.c.verdict != "spam",
    )
    query = query.group_by(lessons.c.id).order_by(lessons.c.id.desc()).limit(limit)
    with database.read() as connection:
        return list(connection.scalars(query))


def imprints_of(store: Readable, entry_ids: Sequence[str]) -> Iterator[tuple[str, Imprint]]:
    """Yields them in the order given, without the entries whose tokens have expired."""
    for ids in batches(entry_ids, BATCH):
        with store.read() as connection:
            query = sa.select(journal).where(among(connection, journal.c.id, ids))
            found = _imprints(connection, connection.execute(query).all())
        yield from ((x, found[x]) for x in ids if x in found)


def lessons_about(database: Database, entry_ids: Sequence[str]) -> dict[str, list[Lesson]]:
    """Returns the lessons about each of these entries that is still there."""
    with database.read() as connection:
        is_wanted = among(connection, journal.c.id, entry_ids)
        rows = connection.execute(sa.select(*journal.c["id", "identity"]).where(is_wanted)).all()
        taught = histories(connection, (row.identity for row in rows))
    return {row.id: taught[row.identity] for row in rows}


def deliveries_of(database: Database, wanted: EntryFilter) -> list[Deliveries]:
    """Counts the mail that matches, by address."""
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
    raise InputError(
        f"no message with id {printable(entry_id, 64)} is in the journal; check the id, or use the"
        " message itself if it is older than journal.days"
    )


def _entries(
    connection: sa.Connection, rows: Sequence[sa.Row[Any]], with_clues: bool = True
) -> list[Entry]:
    recipients: dict[str, list[sa.Row[Any]]] = {row.id: [] for row in rows}
    if rows:
        is_found = among(connection, journal_recipients.c.id, list(recipients))
        for row in connection.execute(sa.select(journal_recipients).where(is_found)):
            recipients[row.id].append(row)
    return [_entry(row, recipients[row.id], with_clues) for row in rows]


def _imprints(connection: sa.Connection, rows: Sequence[sa.Row[Any]]) -> dict[str, Imprint]:
    keys: defaultdict[str, dict[int, Keys]] = defaultdict(dict)
    passages: defaultdict[str, dict[int, Keys]] = defaultdict(dict)
    noted: dict[str, str] = {}
    for version, table in journal_tokens.items():
        is_wanted = among(connection, table.c.id, [row.id for row in rows])
        for row in connection.execute(sa.select(table).where(is_wanted)):
            keys[row.id][version] = unpack(row.token_keys)
            passages[row.id][version] = unpack(row.opening_keys or b"")
            noted[row.id] = row.claims
    imprints = {}
    for x in rows:
        if x.id in keys:
            claims, proof = _claims(noted[x.id]) if noted[x.id] else _old_claims(x)
            imprints[x.id] = Imprint(
                x.identity, x.subject, claims, x.addresses or b"", keys[x.id], passages[x.id], proof
            )
    return imprints


def _claims(noted: str) -> tuple[Claims, Proof]:
    (authors, has_one_author, is_shared, list_id, is_bounce, cited), proof = json.loads(noted)
    claims = Claims(tuple(authors), has_one_author, is_shared, list_id, is_bounce, tuple(cited))
    return claims, Proof(proof[0], proof[1], proof[2] and Lack(proof[2]))


def _old_claims(row: sa.Row[Any]) -> tuple[Claims, Proof]:
    """Release 1.1.0 noted the From and whether a trusted header vouched for it; 1.0.0 the From."""
    if not (address := row.sender_name.removeprefix(UNPROVEN)):
        authors = header_addresses(row.author.encode(errors="replace"))
        return Claims(authors, len(authors) == 1), UNCHECKED
    proof = Proof(f"results:{domain_of(address)}") if address == row.sender_name else UNCHECKED
    return Claims((address,), True), proof


def _entry(row: sa.Row[Any], recipients: list[sa.Row[Any]], with_clues: bool) -> Entry:
    deliveries = sorted((_delivery(row, each) for each in recipients), key=lambda x: x.address)
    clues = tuple(Clue(*clue) for clue in json.loads(row.clues)) if with_clues else ()
    return Entry(
        id=row.id,
        time=row.time,
        identity=row.identity,
        route=row.route,
        queue_id=row.queue_id,
        sender=row.sender,
        author=without_old_escapes(row.author),
        subject=without_old_escapes(row.subject),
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
    return Delivery(row.address, row.user or row.address, verdict, row.fate)


def _decider(row: sa.Row[Any]) -> tuple[str, str, str]:
    return row.decided_by or "tokens", row.detail, row.proof


def _is_found_by(word: SearchWord) -> sa.ColumnElement[bool]:
    """Release 1.0.0's rows have no text to search, and are read the slow way until they expire."""
    text = printable(word.text)
    ways = [
        *(journal.c.search.contains(x, autoescape=True) for x in spellings(searchable(text))),
        (journal.c.search == "") & _contains(text, "sender", "author", "subject"),
        journal.c.message_id_text == f"<{text.strip('<>')}>",
    ]
    if len(text) >= _SHORTEST_ID and text.isascii():
        ways.append(_contains(text, "queue_id", "id"))
    if word.recipient:
        ways.append(_has_delivery(word.recipient.received()))
    return sa.or_(*ways)


def _contains(text: str, *columns: str) -> sa.ColumnElement[bool]:
    return mentions([journal.c[name] for name in columns], text)


def _their_verdict_fits(wanted: EntryFilter) -> sa.ColumnElement[bool]:
    """Where a word names one of its recipients, only that one's verdict counts."""
    is_theirs = sa.or_(*(recipient.received() for recipient in wanted.named))
    theirs = sa.exists().where(journal_recipients.c.id == journal.c.id, is_theirs)
    return theirs.where(*wanted.of_deliveries()) | (~theirs & _any_verdict_fits(wanted))


def _any_verdict_fits(wanted: EntryFilter) -> sa.ColumnElement[bool]:
    """The verdict may be the entry's own, or that of a recipient who differs from it."""
    is_theirs = journal_recipients.c.id == journal.c.id
    fitting = sa.select(sa.func.count()).where(is_theirs, *wanted.of_deliveries()).scalar_subquery()
    differ = journal.c.decided_by == "recipients"
    return sa.and_(*wanted.of_verdict(journal)) | (sa.case((differ, fitting), else_=0) > 0)


def _went_to(recipient: str) -> sa.ColumnElement[bool]:
    return _has_delivery(_is_to(recipient))


def _is_to(recipient: str) -> sa.ColumnElement[bool]:
    recipient, to = printable(recipient).lower().removeprefix("@"), journal_recipients.c
    return (to.address if "@" in recipient else to.domain).in_(spellings(recipient))


def _has_delivery(*conditions: sa.ColumnElement[bool]) -> sa.ColumnElement[bool]:
    return journal.c.id.in_(sa.select(journal_recipients.c.id).where(*conditions))
