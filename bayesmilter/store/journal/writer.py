"""Scans on their way to the journal: noted in memory on the mail path, written in batches."""

import json
import threading
from collections import Counter
from dataclasses import fields
from typing import Any

import sqlalchemy as sa

from bayesmilter.config.storage import Journal
from bayesmilter.records.imprint import Imprint
from bayesmilter.records.journal import DecidedBy, Delivery, Fate, Scan
from bayesmilter.store.db.database import Database
from bayesmilter.store.db.schema import journal, journal_recipients, journal_tokens
from bayesmilter.store.db.values import insert, pack, stored_name
from bayesmilter.store.journal.tallies import Tally, add_tallies, hour_of, tallies_of
from bayesmilter.store.people.blocks import lift_blocks
from bayesmilter.store.people.contacts import add_answers, add_contacts, spend_message_ids
from bayesmilter.text import printable, searchable

_MOST_WAITING = 5000  # while the store is away; later scans are tallied but get no entry
_MOST_ADDRESSES_OF_A_USER = 10  # in one entry; plus-addresses and a catch-all have no end
_MOST_ADDRESS_BYTES = 1024  # of the hashes of the addresses in one message's header
_SET_FATE = sa.update(journal_recipients).where(
    journal_recipients.c.id == sa.bindparam("scan"),
    journal_recipients.c.address == sa.bindparam("to"),
)


class JournalWriter:
    def __init__(self, database: Database, settings: Journal) -> None:
        self._database, self.settings = database, settings
        self._scans: list[Scan] = []
        self._fates: list[dict[str, str]] = []
        self._tally: Tally = Counter()
        self._lock = threading.Lock()
        self._flushing = threading.Lock()

    def record(self, scan: Scan) -> None:
        hour = hour_of(scan.time)
        with self._lock:
            if (
                scan.verdict.decided_by == DecidedBy.OUTGOING
            ):  # it would flatter the verdicts' figures
                self._tally[hour, "outgoing", "messages"] += 1
            else:
                self._tally.update(tallies_of(scan))
                self._tally[hour, "spent", "microseconds"] += round(1e6 * scan.seconds)
            if not (self.settings.enabled or scan.contacts or scan.written_to or scan.listed_keys):
                return
            if len(self._scans) < _MOST_WAITING:
                self._scans.append(scan)
            else:
                self._tally[hour, "journal", "dropped"] += 1

    def note_fate(self, scan_id: str, address: str, fate: Fate) -> None:
        """The next hop answers after the scan is recorded, and perhaps after it is written."""
        with self._lock:
            if len(self._fates) < _MOST_WAITING:
                self._fates.append({"scan": scan_id, "to": stored_name(address), "fate": fate})

    def flush(self) -> None:
        """Raises StoreError, and then keeps everything for the next call."""
        with self._flushing:
            with self._lock:
                scans, fates, tally = self._scans.copy(), self._fates.copy(), self._tally.copy()
            if not (tally or fates):
                return
            for scan in scans:
                if scan.written_to:
                    lift_blocks(
                        self._database, scan.login, dict.fromkeys(scan.written_to, scan.time)
                    )
            with self._database.write() as connection:
                self._write(connection, scans)
                if fates:
                    connection.execute(_SET_FATE, fates)
                add_tallies(connection, tally)
            with self._lock:
                del self._scans[: len(scans)], self._fates[: len(fates)]
                self._tally -= tally

    def _write(self, connection: sa.Connection, scans: list[Scan]) -> None:
        add_contacts(connection, (contact for scan in scans for contact in scan.contacts))
        if listed := [scan for scan in scans if scan.listed_keys]:
            public = [(x.user, key) for y in listed for x in y.deliveries for key in y.listed_keys]
            spend_message_ids(connection, public, listed[-1].time)
        if not self.settings.enabled:
            return
        add_answers(connection, {x.answered_key: x.time for x in scans if x.answered_key})
        keeps_tokens = self.settings.token_days and self.settings.max_token_entries
        kept = [
            scan for scan in scans if keeps_tokens and scan.verdict.decided_by != DecidedBy.OUTGOING
        ]
        for table, rows in (
            (journal, [_entry(scan) for scan in scans]),
            (journal_recipients, [row for scan in scans for row in _recipients(scan)]),
            *((table, _token_rows(kept, version)) for version, table in journal_tokens.items()),
        ):
            if rows:  # a commit whose answer was lost comes round again
                connection.execute(insert(connection, table).on_conflict_do_nothing(), rows)


def _entry(scan: Scan) -> dict[str, Any]:
    verdict, imprint = scan.verdict, scan.imprint or Imprint("", "")
    clues = [(c.token[:100], c.spam, c.ham, round(c.probability, 6)) for c in verdict.clues]
    return {
        "id": scan.id,
        "time": scan.time,
        "identity": imprint.identity,
        "route": scan.envelope.route,
        "queue_id": printable(scan.envelope.queue_id, 64),
        "sender": printable(scan.envelope.sender, 254),
        "author": printable(scan.author, 254),
        "subject": printable(imprint.subject),
        "verdict": verdict.label,
        "reason": verdict.reason,
        "log_odds": verdict.log_odds,
        "seconds": scan.seconds,
        "clues": json.dumps(clues, separators=(",", ":")),
        "decided_by": verdict.decided_by,
        "detail": printable(verdict.detail),
        "proof": printable(verdict.proof),
        "login": printable(scan.login, 254),
        "message_id": scan.message_key,
        "message_id_text": printable(scan.message_id.strip(), 254),
        "search": searchable(f"{scan.envelope.sender[:254]} {scan.author[:254]} {imprint.subject}"),
        "sender_name": printable(imprint.sender_name, 330),
        "addresses": imprint.addresses[:_MOST_ADDRESS_BYTES],
        "is_automatic": scan.is_automatic,
        "other_verdict": scan.other_verdict,
    }


def _token_rows(scans: list[Scan], version: int) -> list[dict[str, Any]]:
    return [
        {
            "id": scan.id,
            "token_keys": pack(scan.imprint.keys[version]),
            "opening_keys": pack(scan.imprint.passages[version]),
            "claims": _claims(scan.imprint),
        }
        for scan in scans
        if scan.imprint and version in scan.imprint.keys
    ]


def _claims(imprint: Imprint) -> str:
    records = imprint.claims, imprint.proof  # `astuple` would copy them deeply.
    both = [[getattr(record, each.name) for each in fields(record)] for record in records]
    return json.dumps(both, separators=(",", ":"))


def _recipients(scan: Scan) -> list[dict[str, Any]]:
    unjudged = (Delivery(name, name.lower(), scan.verdict) for name in scan.envelope.recipients)
    by_address: dict[str, Delivery] = {}
    addresses: Counter[str] = Counter()
    for each in scan.deliveries or unjudged:
        addresses[each.user] += 1
        if addresses[each.user] <= _MOST_ADDRESSES_OF_A_USER:
            by_address[stored_name(each.address)[:254]] = each
    return [
        {
            "id": scan.id,
            "address": address,
            "domain": address.rpartition("@")[2],
            "hour": hour_of(scan.time),
            "verdict": delivery.verdict.label,
            "user": printable(delivery.user, 254)[:254],
            "decided_by": delivery.verdict.decided_by,
            "detail": printable(delivery.verdict.detail),
            "proof": printable(delivery.verdict.proof),
            "log_odds": delivery.verdict.log_odds,
        }
        for address, delivery in by_address.items()
    ]
