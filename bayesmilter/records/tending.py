"""What `tend` is asked to do, and what it has done."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from bayesmilter.records.journal import Entry

REPORTED = "reported"  # the detail of a touched copy about which its user has spoken


class Errand(StrEnum):
    """Why a copy is to move, which decides when it is left where it is."""

    CLEAN = "clean"  # It stays if its user has touched it.
    CLEAN_OPENED = "clean-opened"  # It stays only if its user has reported it.
    RESCUE = "rescue"  # Its user asked for it.
    UNDO = "undo"  # It goes back to where it was before its run.


class MoveOutcome(StrEnum):
    WAITING = "waiting"
    MOVING = "moving"
    MOVED = "moved"
    TOUCHED = "touched"  # The user has read, flagged or reported it.
    NOT_THERE = "not-there"  # The user or their own filter has moved or deleted it.
    NO_MAILBOX = "no-mailbox"
    FAILED = "failed"
    CANCELLED = "cancelled"  # Its run was undone before its turn.


@dataclass(frozen=True, slots=True)
class Order:
    """One user's copy of a message is to move between their inbox and Junk. It names no folder."""

    id: str  # in the journal
    user: str
    run: str  # The orders of one clean-up share this id, which holds its time.
    label: str  # Spam goes to Junk, and ham to the inbox.
    errand: str
    outcome: str = MoveOutcome.WAITING
    detail: str = ""  # the folder that it went to, what its user did, or what failed


@dataclass(frozen=True, slots=True)
class Run:
    """One clean-up."""

    id: str
    label: str
    subject: str  # of its newest message
    outcomes: Counter[str]
    opened: int  # These copies were left, and could be moved too.
    is_undone: bool
    put_back: int


@dataclass(frozen=True, slots=True)
class SentDigest:
    """The lines are numbered from 1: first the entries, and then the senders."""

    id: str
    user: str
    time: float
    entry_ids: Sequence[str]
    senders: Sequence[str]


@dataclass(frozen=True, slots=True)
class DigestDraft:
    """What a user's digest would hold if all their Junk were still there, and unread."""

    user: str
    since: float  # Mail from before this has been counted in an earlier digest.
    entries: Sequence[Entry]  # The most likely to be good come first.
    blocked: Sequence[str]


@dataclass(frozen=True, slots=True)
class TendHost:
    name: str
    last_ran: float
    is_running: bool  # It would carry out an order within a minute.
    has_stopped: bool  # It should have run since.
    failures: Mapping[str, str]  # the cause, by job
