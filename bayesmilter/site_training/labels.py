"""What a stored message shows about its owner's opinion: spam, ham, or nothing sure."""

import re
from collections.abc import Collection
from enum import StrEnum
from functools import cache

from bayesmilter.bayes.verdict import Label
from bayesmilter.mail.folder_names import Role, levels, role_of, role_of_level
from bayesmilter.mail.marks import Mark
from bayesmilter.site_training.folders import Folder

CARED_FOR = Mark.ANSWERED | Mark.FLAGGED

# "Missed spam" holds spam and "Not spam" holds ham, in more spellings than can be listed.
_ABOUT_SPAM = re.compile(r"(?i)spam|спам|junk(?![a-z])|quarant|phish|virus|unusable")


class Left(StrEnum):
    """Why a message teaches nothing."""

    TRASH = "in Trash"
    SENT = "sent"
    DRAFT = "drafts"
    DELETED = "deleted"
    UNREAD = "unread"
    NOT_JUNK = "marked as not junk"
    CARED_FOR = "answered or flagged"
    UNCLEAR_FOLDER = "unclear folder name"
    REPORTS = "users' reports"
    MUTED = "of muted users"
    DIGEST = "our digests"
    UNCHANGED = "unchanged since the last run"
    REPORTED = "already reported"
    OUR_VERDICT = "only our own verdict"
    TAGGED = "tagged and only opened"
    SUSPECT = "suspect and only opened"
    SURPLUS = "more than needed"
    COPY = "copies"
    DISPUTED = "filed both ways"
    CONTRADICTED = "contradicted"
    UNREADABLE = "unreadable"
    GONE = "moved meanwhile"


_LEFT_BY_ROLE = {Role.TRASH: Left.TRASH, Role.SENT: Left.SENT, Role.DRAFTS: Left.DRAFT}


def place_of(folder: Folder, junk_names: Collection[str]) -> Role | Left | None:
    """Returns None for the inbox, and for any ordinary folder. `junk_names` are the admin's."""
    if folder.name.casefold() in ("/".join(levels(name)).casefold() for name in junk_names):
        return Role.JUNK
    if flagged := role_of("", folder.flags):
        return flagged
    named = [level for level in levels(folder.name) if not level.isdigit()]  # Junk/2024 is Junk
    roles = [role_of_level(level) for level in named]
    if left := next((role for role in roles if role in _LEFT_BY_ROLE), None):
        return left
    if roles[-1:] == [Role.JUNK] and set(roles) <= {Role.JUNK, Role.ARCHIVE}:
        return Role.JUNK
    if Role.JUNK in roles or _ABOUT_SPAM.search(folder.name):
        return Left.UNCLEAR_FOLDER
    return Role.ARCHIVE if roles[:1] == [Role.ARCHIVE] else None


@cache
def label_of(place: Role | Left | None, marks: Mark) -> Label | Left:
    if isinstance(place, Left):
        return place
    if place in _LEFT_BY_ROLE:
        return _LEFT_BY_ROLE[place]
    if Mark.DELETED in marks:  # in Junk too: some programs move mail by copying and deleting it
        return Left.DELETED
    if Mark.DRAFT in marks:
        return Left.DRAFT
    if Mark.NOT_JUNK in marks and (place == Role.JUNK or Mark.JUNK in marks):
        return Left.NOT_JUNK
    if place == Role.JUNK or Mark.JUNK in marks:
        return Left.CARED_FOR if marks & CARED_FOR else Label.SPAM
    is_kept = place == Role.ARCHIVE or marks & (Mark.READ | CARED_FOR)
    return Label.HAM if is_kept else Left.UNREAD
