"""Moving copies between the inbox and Junk, and back again. Nothing is deleted or taught.

A copy is known by the id in our header, which is random and of which incoming copies are removed.
Its Message-ID plays no part, as a stranger chooses that. The daemon can write the store, so the
two folders are always those that Dovecot names, and never those of a stored move.
"""

import re
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from bayesmilter.doveadm import DoveadmError, NoSuchUser
from bayesmilter.filter import Filter
from bayesmilter.recheck.listing import Difference, has_reported
from bayesmilter.recheck.mailboxes import INBOX, Copy, Mailboxes, UserMailbox
from bayesmilter.records.journal import Move, id_prefix, new_id, time_of_id
from bayesmilter.records.tending import REPORTED, Errand, MoveOutcome, Order

_ID = re.compile("[0-9a-f]{11,}")
_BEGUN = (MoveOutcome.MOVING, MoveOutcome.FAILED)

Copies = dict[str, list[Copy]]  # By id. A user who was named twice may have two.


class Mover:
    """Each method yields its orders with their outcomes, and may raise StoreError.

    One user's trouble does not hold up the others.
    """

    def __init__(self, spam_filter: Filter, mailboxes: Mailboxes) -> None:
        self._filter, self._journal, self._mailboxes = spam_filter, spam_filter.journal, mailboxes

    def move(self, found: Sequence[Difference], errand: Errand = Errand.CLEAN) -> Iterator[Order]:
        run = new_id(time.time())
        return self.carry_out(Order(x.id, x.user, run, x.label, errand) for x in found)

    def undo(self, since: float | None = None) -> Iterator[Order]:
        """Takes back the moves made since then, or else those of the latest run."""
        return self.carry_out(
            Order(x.id, x.user, id_prefix(x.time + 0.0005), x.label, Errand.UNDO)
            for x in self._journal.undoable_moves(since)
        )

    def carry_out(self, orders: Iterable[Order]) -> Iterator[Order]:
        """It is safe to repeat orders that were cut short."""
        groups = defaultdict(list)
        for order in orders:
            if _ID.fullmatch(order.id) and _ID.fullmatch(order.run):
                groups[order.user, order.run, order.label, order.errand].append(order)
            else:
                yield replace(order, outcome=MoveOutcome.NOT_THERE)
        for alike in groups.values():
            try:
                done = self._carry_out(alike, self._mailboxes.open(alike[0].user))
            except DoveadmError as error:
                is_absent = isinstance(error, NoSuchUser)
                outcome = MoveOutcome.NO_MAILBOX if is_absent else MoveOutcome.FAILED
                done = [replace(order, outcome=outcome, detail=str(error)) for order in alike]
            yield from done

    def _carry_out(self, orders: list[Order], mailbox: UserMailbox) -> list[Order]:
        """The orders differ only in their ids."""
        first, ids = orders[0], [order.id for order in orders]
        is_undo = first.errand == Errand.UNDO
        to_junk = (first.label == "spam") != is_undo
        source, target = (INBOX, mailbox.junk) if to_junk else (mailbox.junk, INBOX)
        found = self._find(mailbox, source, ids)
        records = self._moves_of(first, ids)
        if is_undo:
            found = _only_moved_copies(found, records)
        # Good mail leaves Junk at an undo even if it was read there.
        only_unread = first.errand == Errand.CLEAN or (is_undo and to_junk)
        left = self._in_users_hands(first, found, only_unread)
        movable = {x: copies for x, copies in found.items() if x not in left}
        if source and movable:
            target = target or self._mailboxes.make_junk_folder(mailbox)
            stayed = self._move(first, mailbox, movable, source, target, only_unread)
            left |= dict.fromkeys(stayed, "read")
        arrived = {x: copies for x, copies in movable.items() if x not in left}
        cut_short = [x.id for x in orders if x.outcome in _BEGUN and x.id not in found]
        arrived |= self._find(mailbox, target, cut_short)
        if is_undo:
            self._strike_out(records.values(), arrived)
            # The others stay on record, so that no later run takes them out of the user's hands.
            kept = [replace(move, guid="") for move in records.values() if move.id not in arrived]
            self._journal.save_moves(kept)

        def finished(order: Order) -> Order:
            if order.id in arrived:
                return replace(order, outcome=MoveOutcome.MOVED, detail=target or "")
            outcome = MoveOutcome.TOUCHED if order.id in left else MoveOutcome.NOT_THERE
            return replace(order, outcome=outcome, detail=left.get(order.id, ""))

        return [finished(order) for order in orders]

    def _move(
        self,
        order: Order,
        mailbox: UserMailbox,
        movable: Copies,
        source: str,
        target: str,
        only_unread: bool,
    ) -> Copies:
        """Returns those that stayed. The record comes first, so that a crash loses no undo."""
        moves = []
        if order.errand in (Errand.CLEAN, Errand.CLEAN_OPENED):
            about = order.user, time_of_id(order.run), order.label, source, target
            moves = [Move(x, *about, _guids(copies)) for x, copies in movable.items()]
        self._journal.save_moves(moves)
        try:
            copies = [copy for each in movable.values() for copy in each]
            self._mailboxes.move(mailbox, copies, source, target, only_unread)
        finally:  # The user may have read one meanwhile, or the move have failed half way.
            stayed = self._find(mailbox, source, list(movable))
            self._strike_out(moves, stayed)
        return stayed

    def _in_users_hands(self, order: Order, found: Copies, only_unread: bool) -> dict[str, str]:
        """Returns what the user has done with each copy that must stay."""
        if order.errand == Errand.RESCUE:
            return {}
        touches = {x: copy.touch for x in found for copy in found[x] if copy.touch and only_unread}
        lessons = self._journal.lessons_about(list(found))
        reported = (x for x in lessons if has_reported(order.user, lessons[x], self._filter))
        return touches | dict.fromkeys(reported, REPORTED)

    def _moves_of(self, order: Order, ids: Sequence[str]) -> dict[str, Move]:
        """Returns the moves of this order's run that no later one has replaced."""
        return {
            move.id: move
            for move in self._journal.moves_of(order.user, ids)
            if abs(move.time - time_of_id(order.run)) < 0.001
        }

    def _strike_out(self, moves: Iterable[Move], back: Copies) -> None:
        """Takes off the record those moves whose copies are `back` at their source."""
        for move in (x for x in moves if x.id in back):
            if back[move.id][0].is_tagged_spam != (move.label == "spam"):
                self._journal.drop_moves(move.user, [move.id])
            else:  # It reversed an earlier move, which now holds again.
                label = "ham" if move.label == "spam" else "spam"
                earlier = replace(move, label=label, source=move.target, target=move.source)
                self._journal.save_moves([earlier])

    def _find(self, mailbox: UserMailbox, folder: str | None, ids: Sequence[str]) -> Copies:
        found: Copies = {}
        wanted = set(ids)
        for copy in self._mailboxes.copies(mailbox, folder, time_of_id(min(ids))) if ids else ():
            if copy.id in wanted:
                found.setdefault(copy.id, []).append(copy)
        return found


def _guids(copies: list[Copy]) -> str:
    return "\n".join(copy.guid for copy in copies)


def _only_moved_copies(found: Copies, moves: Mapping[str, Move]) -> Copies:
    ours = {
        x: [copy for copy in found[x] if copy.guid in moves[x].guid.splitlines()]
        for x in found
        if x in moves
    }
    return {x: copies for x, copies in ours.items() if copies}
