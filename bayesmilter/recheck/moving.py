"""Moving copies between the inbox and Junk, and back again. Nothing is deleted or taught.

A copy is known by the id in our header, which is random and of which incoming copies are removed.
Its Message-ID plays no part: a stranger chooses that.
"""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from bayesmilter.addresses import ascii_domain
from bayesmilter.filter import Filter
from bayesmilter.recheck.listing import Difference, has_reported
from bayesmilter.recheck.mailboxes import INBOX, Copy, MailboxError, Mailboxes, NoSuchUser
from bayesmilter.records.journal import Move, time_of_id

_CLOCK_SLACK_SECONDS = 86_400  # between our clock and Dovecot's


class MoveOutcome(StrEnum):
    MOVED = "moved"
    TOUCHED = "touched"  # the user has read, flagged or reported it
    NOT_THERE = "not-there"  # the user or their own filter has moved or deleted it
    NO_MAILBOX = "no-mailbox"
    FAILED = "failed"


@dataclass(frozen=True, slots=True)
class MoveResult:
    id: str  # in the journal
    user: str
    outcome: MoveOutcome
    detail: str = ""  # the folder that it went to, or what failed


class Mover:
    """One user's trouble does not hold up the others. Both methods may raise StoreError."""

    def __init__(self, spam_filter: Filter, mailboxes: Mailboxes) -> None:
        self._filter, self._journal, self._mailboxes = spam_filter, spam_filter.journal, mailboxes
        self._login_domain = ascii_domain(spam_filter.settings.feedback.domain)

    def move(self, differences: Sequence[Difference]) -> Iterator[MoveResult]:
        now, groups = time.time(), defaultdict(list)
        for difference in differences:
            groups[difference.user, difference.now.label].append(difference.id)
        for (user, label), ids in groups.items():
            try:
                yield from self._move(user, ids, label, now)
            except MailboxError as error:
                yield from _failures(user, ids, error)

    def undo(self, since: float | None = None) -> Iterator[MoveResult]:
        """The moves made since then, or else those of the latest run."""
        groups = defaultdict(list)
        for move in self._journal.undoable_moves(since):
            groups[move.user, move.source, move.target].append(move)
        for (user, source, target), moves in groups.items():
            try:
                yield from self._undo(user, moves, source, target)
            except MailboxError as error:
                yield from _failures(user, [move.id for move in moves], error)

    def _move(self, user: str, ids: list[str], label: str, now: float) -> list[MoveResult]:
        login, folders = self._open(user)
        junk = self._mailboxes.junk_folder(login, folders)
        source = INBOX if label == "spam" else junk
        found = self._find(login, source, ids) if source else {}
        reported = self._reported(user, ids)  # since they were listed
        movable = {
            entry_id: copies
            for entry_id, copies in found.items()
            if entry_id not in reported and not any(copy.is_touched for copy in copies)
        }
        moved, target = set(), INBOX
        if source and movable:
            if label == "spam":
                target = junk or self._mailboxes.make_junk_folder(login)
            moves = [
                Move(entry_id, user, now, label, source, target, _guids(copies))
                for entry_id, copies in movable.items()
            ]
            moved = self._carry_out(login, moves, [x for xs in movable.values() for x in xs])
        return [_result(x, user, x in found, x in moved, target) for x in ids]

    def _carry_out(self, login: str, moves: list[Move], copies: list[Copy]) -> set[str]:
        """Returns the ids of those that left. The record comes first, so a crash loses no undo."""
        first, ids = moves[0], [move.id for move in moves]
        self._journal.save_moves(moves)
        try:
            self._mailboxes.move(login, copies, first.source, first.target, only_unread=True)
        finally:  # the user may have read one meanwhile, or the move have failed half way
            stayed = self._find(login, first.source, ids)
            self._strike_out(moves, stayed)
        return set(ids).difference(stayed)

    def _undo(self, user: str, moves: list[Move], source: str, target: str) -> list[MoveResult]:
        login, folders = self._open(user)
        ids = [move.id for move in moves]
        found = self._find(login, target, ids) if target in folders else {}
        reported, to_junk = self._reported(user, ids), source != INBOX
        movable = {
            move.id: [copy for copy in found[move.id] if copy.guid in move.guid.splitlines()]
            for move in moves
            if move.id in found and move.id not in reported
            # Good mail leaves Junk even if it was read there.
            if not (to_junk and any(copy.is_touched for copy in found[move.id]))
        }
        movable = {entry_id: copies for entry_id, copies in movable.items() if copies}
        copies = [copy for each in movable.values() for copy in each]
        self._mailboxes.move(login, copies, target, source, only_unread=to_junk)
        self._strike_out(moves, movable)
        # The others stay on record, so that no later run takes them out of the user's hands.
        self._journal.save_moves([replace(x, guid="") for x in moves if x.id not in movable])
        return [_result(x, user, x in found, x in movable, source) for x in ids]

    def _strike_out(self, moves: list[Move], back: dict[str, list[Copy]]) -> None:
        """Of one user's moves, those whose copies are `back` at their source."""
        dropped, earlier = [], []
        for move in (x for x in moves if x.id in back):
            if back[move.id][0].is_tagged_spam != (move.label == "spam"):
                dropped.append(move.id)
            else:  # it reversed an earlier move, which now holds again
                label = "ham" if move.label == "spam" else "spam"
                earlier.append(replace(move, label=label, source=move.target, target=move.source))
        self._journal.drop_moves(moves[0].user, dropped)
        self._journal.save_moves(earlier)

    def _open(self, user: str) -> tuple[str, list[str]]:
        """The user's login, and their folders."""
        try:
            return user, self._mailboxes.folders(user)
        except NoSuchUser:
            login, _, domain = user.rpartition("@")
            if not login or domain != self._login_domain:
                raise
            return login, self._mailboxes.folders(login)

    def _find(self, login: str, folder: str, ids: list[str]) -> dict[str, list[Copy]]:
        """A user who was named twice may have two copies."""
        since, wanted = time_of_id(min(ids)) - _CLOCK_SLACK_SECONDS, set(ids)
        found: dict[str, list[Copy]] = {}
        for copy in self._mailboxes.copies(login, folder, since):
            if copy.entry_id in wanted:
                found.setdefault(copy.entry_id, []).append(copy)
        return found

    def _reported(self, user: str, ids: list[str]) -> set[str]:
        lessons = self._journal.lessons_about(ids)
        return {x for x in lessons if has_reported(user, lessons[x], self._filter)}


def _guids(copies: list[Copy]) -> str:
    return "\n".join(copy.guid for copy in copies)


def _result(entry_id: str, user: str, is_found: bool, is_moved: bool, folder: str) -> MoveResult:
    if is_moved:
        return MoveResult(entry_id, user, MoveOutcome.MOVED, folder)
    return MoveResult(entry_id, user, MoveOutcome.TOUCHED if is_found else MoveOutcome.NOT_THERE)


def _failures(user: str, ids: list[str], error: MailboxError) -> list[MoveResult]:
    outcome = MoveOutcome.NO_MAILBOX if isinstance(error, NoSuchUser) else MoveOutcome.FAILED
    return [MoveResult(entry_id, user, outcome, str(error)) for entry_id in ids]
