"""`Filter.journal`: the record of scanned mail, and of the copies that were moved."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from bayesmilter.config.settings import Settings
from bayesmilter.filter import arguments
from bayesmilter.records.imprint import Imprint
from bayesmilter.records.journal import Delivered, Entry, Move
from bayesmilter.records.lessons import Lesson
from bayesmilter.reporting.groups import By, MailGroup, group_entries, recipient_of, search_words
from bayesmilter.store.db.database import Database
from bayesmilter.store.journal import entries, moves
from bayesmilter.store.journal.entries import EntryFilter
from bayesmilter.store.models.counts import current_state


@dataclass(frozen=True, slots=True)
class JournalPart:
    database: Database
    settings: Settings

    def entry(self, entry_id: str) -> Entry:
        """Raises InputError if the journal does not have it."""
        return entries.require_entry(self.database, arguments.text(entry_id, "id"))

    def search(
        self, limit: int, user: str | None = None, domain: str | None = None, **wanted: Any
    ) -> list[Entry]:
        """Returns the newest first. `wanted` are `text`, and the fields of `EntryFilter`."""
        return [entry for entry, _ in self.matches(limit, user, domain, **wanted)]

    def matches(
        self, limit: int, user: str | None = None, domain: str | None = None, **wanted: Any
    ) -> list[tuple[Entry, list[str]]]:
        """Does the same, and gives with each entry the recipients that the search singles out."""
        chosen = self._filter(user, domain, wanted)
        return [(x, chosen.matched(x)) for x in entries.find_entries(self.database, chosen, limit)]

    def groups(
        self, by: By, user: str | None = None, domain: str | None = None, **wanted: Any
    ) -> list[MailGroup]:
        """Says which users or domains got the mail that matches, those with the most first."""
        return group_entries(self.database, self._filter(user, domain, wanted), by)

    def imprint(self, entry: Entry) -> Imprint | None:
        """Returns None once its tokens have expired: it can then not be learned or judged again."""
        found = dict(entries.imprints_of(self.database, [entry.id])).get(entry.id)
        return found if found and current_state(self.database).token_version in found.keys else None

    def delivered_since(self, since: float, **wanted: Any) -> Iterator[Delivered]:
        """Yields incoming mail, newest first. Tokens of a version not in use count as expired."""
        version = current_state(self.database).token_version
        chosen = self._filter(None, None, wanted | {"since": since})
        for mail in entries.find_delivered(self.database, chosen):
            if named := chosen.matched(mail.entry):  # A search for a user finds only their copy.
                theirs = tuple(x for x in mail.entry.deliveries if x.address in named)
                mail = replace(mail, entry=replace(mail.entry, deliveries=theirs))
            is_usable = not mail.imprint or version in mail.imprint.keys
            yield mail if is_usable else replace(mail, imprint=None)

    def imprints(self, entry_ids: Sequence[str]) -> dict[str, Imprint]:
        """Leaves out the entries whose tokens have expired."""
        return dict(entries.imprints_of(self.database, entry_ids))

    def reported_misses(self, since: float, limit: int) -> list[str]:
        return entries.reported_misses(self.database, since, limit)

    def lessons_about(self, entry_ids: Sequence[str]) -> dict[str, list[Lesson]]:
        return entries.lessons_about(self.database, entry_ids)

    def moves_of(self, user: str, entry_ids: Sequence[str]) -> list[Move]:
        return moves.moves_of(self.database, user, entry_ids)

    def save_moves(self, made: Sequence[Move]) -> None:
        moves.save_moves(self.database, made)

    def drop_moves(self, user: str, entry_ids: Sequence[str]) -> None:
        moves.drop_moves(self.database, user, entry_ids)

    def undoable_moves(self, since: float | None) -> list[Move]:
        return moves.undoable_moves(self.database, since)

    def _filter(self, user: str | None, domain: str | None, wanted: dict[str, Any]) -> EntryFilter:
        recipient = recipient_of(self.database, self.settings, user, domain)
        words = search_words(self.database, self.settings, wanted.pop("text", None) or "")
        return EntryFilter(received_by=recipient, words=words, **wanted)
