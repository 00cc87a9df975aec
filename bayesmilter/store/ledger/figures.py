"""Figures about the ledger. Each message counts once, by its current lesson."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import sqlalchemy as sa

from bayesmilter.batches import batches
from bayesmilter.records.lessons import Kind, Lesson
from bayesmilter.records.people import Standing
from bayesmilter.store.db.database import Database
from bayesmilter.store.db.schema import journal, journal_recipients, lessons, reporters, weights
from bayesmilter.store.db.values import among
from bayesmilter.store.journal.figures import Recipient
from bayesmilter.store.ledger.lessons import (
    BATCH,
    IS_CORRECTION,
    USER_OR_REPORTER,
    keys_by_lesson,
    select_lessons,
)
from bayesmilter.tokenizer.tokens import Keys

_MOST_ORIGINALS = 2000  # Comparing this many with one message takes a fraction of a second.
_IS_COUNTED = lessons.c.is_current & lessons.c.label.is_not(None)
_MUTED = sa.select(reporters.c.name).where(reporters.c.standing == Standing.MUTED.value)
# What a muted reporter corrects is no mistake of the filter's.
_IS_HEARD = IS_CORRECTION & lessons.c.user.not_in(_MUTED) & lessons.c.reporter.not_in(_MUTED)
_IS_OPINION = (lessons.c.user != "") & lessons.c.label.is_not(None)


class LessonGroup(NamedTuple):
    route: str
    reporter: str
    label: str
    lessons: int


class ReportedDelivery(NamedTuple):
    """One recipient's copy of a message that has been corrected."""

    identity: str
    address: str
    user: str
    label: str
    verdict: str


def lesson_groups(
    database: Database, since: float = 0, taught_by: Recipient | None = None
) -> list[LessonGroup]:
    """Counts the site's lessons, or all of a recipient's, even those that are outvoted."""
    columns = lessons.c["route", "reporter", "label"]
    query = sa.select(*columns, sa.func.count()).group_by(*columns)
    names = lessons.c.reporter, lessons.c.user
    if not taught_by:
        query = query.where(_counted_since(since))
    else:
        is_theirs = (
            x.endswith(f"@{taught_by.name}", autoescape=True)
            if taught_by.is_domain
            else x == taught_by.name
            for x in names
        )
        query = query.where(sa.or_(*is_theirs), _IS_COUNTED | _IS_OPINION, lessons.c.time >= since)
    with database.read() as connection:
        return list(map(LessonGroup._make, connection.execute(query).all()))


def count_corrections(
    database: Database, since: float = 0, of_mail_to: Recipient | None = None
) -> Counter[tuple[str, str]]:
    """Counts them by label and by what the filter had said, if it scanned the message."""
    if of_mail_to:
        found = reported_deliveries(database, since, of_mail_to)
        return Counter(x[1:] for x in {(x.identity, x.label, x.verdict) for x in found})
    said = sa.case((_IS_HEARD, lessons.c.verdict), else_="").label("said")
    query = sa.select(lessons.c.label, said, sa.func.count()).group_by(lessons.c.label, "said")
    query = query.where(_counted_since(since), IS_CORRECTION)
    with database.read() as connection:
        return Counter({(row[0], row[1]): row[2] for row in connection.execute(query)})


def timed_corrections(database: Database, since: float) -> list[tuple[float, str, str]]:
    """Returns the time, label and earlier verdict of each."""
    query = sa.select(*lessons.c["time", "label", "verdict"])
    with database.read() as connection:
        rows = connection.execute(query.where(_counted_since(since), _IS_HEARD))
        return [(time, label, verdict) for time, label, verdict in rows]


def reported_deliveries(
    database: Database, since: float, recipient: Recipient | None
) -> list[ReportedDelivery]:
    """A user's own last word gives the label of their copy, and otherwise the site's does.

    In steps, as a planner that is given one join may read all of a large domain's mail.
    """
    to = journal_recipients.c
    reports = sa.select(*lessons.c["identity", "user", "label", "is_last_word", "is_counted"])
    reports = reports.where(_IS_HEARD, lessons.c.verdict != "", lessons.c.time >= since)
    labels: dict[tuple[str, str | None], str | None] = {}  # by identity and user; None: the site
    with database.read() as connection:
        for identity, user, label, is_last_word, is_counted in connection.execute(reports):
            if is_last_word:
                labels[identity, user] = label
            if is_counted:
                labels[identity, None] = label
        identities = _scans_of(connection, {identity for identity, _ in labels}, recipient)
        copies = sa.select(*to["id", "address", "user", "verdict"])
        rows = connection.execute(copies.where(among(connection, to.id, [*identities]))).all()
    found = {}
    for entry_id, address, user, verdict in rows:
        identity, user = identities[entry_id], user or address
        label = labels.get((identity, user)) or labels.get((identity, None))
        if label and (not recipient or recipient.includes(address)):
            found[identity, user] = ReportedDelivery(identity, address, user, label, verdict)
    return list(found.values())


def mostly_kept_personal(
    database: Database, since: float, fewest: int
) -> list[tuple[str, int, int]]:
    """Returns each such user without a standing, with their personal and their total reports."""
    personal = sa.func.count().filter(lessons.c.kept_personal != "", ~lessons.c.is_counted)
    query = sa.select(lessons.c.user, personal, sa.func.count()).where(
        IS_CORRECTION,
        lessons.c.time >= since,
        lessons.c.label.is_not(None),
        lessons.c.user != "",
        lessons.c.user.not_in(sa.select(reporters.c.name)),
        lessons.c.reporter.not_in(sa.select(reporters.c.name)),
    )
    query = query.group_by(lessons.c.user)
    query = query.having(personal >= fewest, personal * 2 > sa.func.count())
    with database.read() as connection:
        return [
            (row[0], row[1], row[2]) for row in connection.execute(query.order_by(personal.desc()))
        ]


def reports_by_user(database: Database, since: float) -> Counter[str]:
    """Counts an old report, which names no user, under its reporter. The admin is no user."""
    name = USER_OR_REPORTER.label("name")
    is_a_users = (lessons.c.user != "") | (lessons.c.kind == Kind.OLD_REPORT)
    query = sa.select(name, sa.func.count()).where(
        IS_CORRECTION, is_a_users, lessons.c.label.is_not(None), lessons.c.time >= since
    )
    with database.read() as connection:
        return Counter({row[0]: row[1] for row in connection.execute(query.group_by("name"))})


def corrections_by_reporter(database: Database, since: float) -> Counter[str]:
    reporter = lessons.c.reporter
    query = sa.select(reporter, sa.func.count()).group_by(reporter)
    query = query.where(_counted_since(since), IS_CORRECTION)
    with database.read() as connection:
        return Counter({row[0]: row[1] for row in connection.execute(query)})


def last_lesson_time(
    database: Database, corrections_only: bool = False, label: str | None = None
) -> float | None:
    query = sa.select(lessons.c.time).order_by(lessons.c.time.desc()).limit(1)
    if label:
        query = query.where(lessons.c.is_counted, lessons.c.label == label)
    if corrections_only:
        query = query.where(IS_CORRECTION)
    with database.read() as connection:
        time: float | None = connection.scalar(query)
    return time


def _counted_since(since: float) -> sa.ColumnElement[bool]:
    return _IS_COUNTED & (lessons.c.time >= since) if since else _IS_COUNTED


def _scans_of(
    connection: sa.Connection, identities: set[str], recipient: Recipient | None
) -> dict[str, str]:
    """Returns each one's identity by its id, searching from whichever side is smaller."""
    is_wanted = among(connection, journal.c.identity, sorted(identities))
    if recipient:
        theirs = sa.select(journal_recipients.c.id).where(recipient.received())
        if len(ids := connection.scalars(theirs.limit(len(identities))).all()) < len(identities):
            is_wanted = among(connection, journal.c.id, ids)
    rows = connection.execute(sa.select(journal.c.id, journal.c.identity).where(is_wanted))
    return {entry_id: identity for entry_id, identity in rows if identity in identities}


def fingerprinted_lessons(
    database: Database, token_version: int, label: str, until: float
) -> Iterator[tuple[Lesson, Keys]]:
    """Yields the latest lessons whose near copies follow them, for the site or for their user."""
    is_fingerprinted = weights.c.is_fingerprinted | lessons.c.is_last_word
    wanted = is_fingerprinted, lessons.c.label == label, lessons.c.time <= until
    with database.read() as connection:
        found = select_lessons(connection, *wanted, limit=_MOST_ORIGINALS)
    for batch in batches(found, BATCH):
        with database.read() as connection:
            keys = keys_by_lesson(connection, token_version, [lesson.id for lesson in batch])
        yield from ((lesson, keys[lesson.id]) for lesson in batch if lesson.id in keys)
