"""What users' outgoing mail leaves behind: hashes of its Message-IDs and of its recipients."""

import secrets
import time
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import sqlalchemy as sa

from bayesmilter.batches import batches
from bayesmilter.mail.threads import signed_hash
from bayesmilter.records.people import Contact
from bayesmilter.store.db.database import Database
from bayesmilter.store.db.marks import write_mark
from bayesmilter.store.db.schema import answers, contacts, journal, marks
from bayesmilter.store.db.values import among, insert
from bayesmilter.text import printable
from bayesmilter.times import DAY
from bayesmilter.tokenizer.tokens import Keys

MOST_CONTACTS = 2_000_000  # every worker holds their keys, in 16 MB

_BATCH = 5000
_RELOAD_MARK = "contacts"  # changes whenever reading the newest rows would not be enough


def correspondent_key(user: str, address: str) -> int:
    return _key("to", user, address)


def own_key(user: str, message_key: int) -> int:
    """The user sent a message with this Message-ID."""
    return _key("own", user, message_key)


def addressee_key(user: str, message_key: int, addressee: str) -> int:
    """They sent it to this address, or to someone at this "@domain"."""
    return _key("addressee", user, message_key, addressee)


def spent_key(user: str, message_key: int) -> int:
    """Strangers know that Message-ID, so citing it shows nothing."""
    return _key("spent", user, message_key)


def old_own_key(user: str, message_key: int) -> int:
    """Release 1.1.0 noted a Message-ID without its addressees."""
    return _key("sent", user, message_key)


def spend_message_ids(
    connection: sa.Connection, cited: Iterable[tuple[str, int]], now: float
) -> None:
    """Takes each user with a message's key, and passes over those that are not of their mail."""
    by_key = {key(*each): each for each in cited for key in (own_key, old_own_key)}
    own = (by_key[key] for key in contacts_among(connection, list(by_key), 0))
    add_contacts(connection, (Contact(spent_key(*x), printable(x[0]), now) for x in own))


def add_contacts(connection: sa.Connection, found: Iterable[Contact]) -> int:
    """One that is there already keeps the later time. Returns how many were distinct."""
    latest = {contact.key: contact for contact in sorted(found, key=lambda contact: contact.time)}
    statement = insert(connection, contacts)
    statement = statement.on_conflict_do_update(
        index_elements=["key"],
        set_={"time": statement.excluded.time},
        where=contacts.c.time < statement.excluded.time,
    )
    rows = [  # in one order, so no deadlock
        {"key": key, "user": latest[key].user, "time": latest[key].time} for key in sorted(latest)
    ]
    if rows:
        connection.execute(statement, rows)
    return len(rows)


def add_old_contacts(database: Database, found: Iterable[Contact]) -> int:
    """Adds those of mail that was sent some time ago."""
    count = 0
    for batch in batches(found, _BATCH):
        with database.write() as connection:
            count += add_contacts(connection, batch)
    if count:
        with database.write() as connection:
            write_mark(connection, _RELOAD_MARK, time.time(), secrets.token_hex(8))
    return count


def add_answers(connection: sa.Connection, times: Mapping[int, float]) -> None:
    """`times` has the key of each message that a user answered, and when."""
    if rows := [{"message_key": key, "time": times[key]} for key in sorted(times)]:
        connection.execute(insert(connection, answers).on_conflict_do_nothing(), rows)


def contacts_among(connection: sa.Connection, keys: Sequence[int], since: float) -> set[int]:
    is_wanted = among(connection, contacts.c.key, keys) & (contacts.c.time >= since)
    return set(connection.scalars(sa.select(contacts.c.key).where(is_wanted))) if keys else set()


def read_contact_keys(connection: sa.Connection, since: float) -> Keys:
    """Returns them sorted."""
    query = sa.select(contacts.c.key).where(contacts.c.time >= since)
    query = query.order_by(contacts.c.time.desc()).limit(MOST_CONTACTS)
    rows = connection.scalars(query.execution_options(yield_per=_BATCH))
    return np.sort(np.fromiter(rows, np.int64))


def contacts_version(connection: sa.Connection) -> str:
    return connection.scalar(sa.select(marks.c.note).where(marks.c.name == _RELOAD_MARK)) or ""


def count_contacts(database: Database, user: str) -> int:
    with database.read() as connection:
        return connection.scalar(sa.select(sa.func.count()).where(contacts.c.user == user)) or 0


def expire_contacts(database: Database, days: float, now: float) -> None:
    """Drops those older than `days` or beyond MOST_CONTACTS. Answers go with them."""
    for table in (contacts, answers):
        (key,) = table.primary_key
        with database.read() as connection:
            newest_first = sa.select(table.c.time).order_by(table.c.time.desc())
            overflow = connection.scalar(newest_first.offset(MOST_CONTACTS).limit(1)) or 0.0
        is_old = table.c.time <= max(now - days * DAY, overflow)
        oldest = sa.delete(table).where(key.in_(sa.select(key).where(is_old).limit(_BATCH)))
        deleted = _BATCH
        while deleted == _BATCH:
            with database.write() as connection:
                deleted = connection.execute(oldest).rowcount


def erase_contacts(connection: sa.Connection, names: Sequence[str]) -> int:
    """Drops those of a user with these names, and of others' mail to these addresses."""
    users = connection.scalars(sa.select(contacts.c.user).distinct())
    keys = [correspondent_key(user, name) for user in users for name in names]
    is_theirs = among(connection, contacts.c.user, names) | among(connection, contacts.c.key, keys)
    if erased := connection.execute(sa.delete(contacts).where(is_theirs)).rowcount:
        write_mark(connection, _RELOAD_MARK, time.time(), secrets.token_hex(8))
    return erased


def outgoing_by_login(
    database: Database, spam_log_odds: float, since_id: str
) -> list[tuple[str, int, int]]:
    """Returns each login that sent spam since that id, with its messages and its spam."""
    is_spam = (journal.c.log_odds >= spam_log_odds) & journal.c.reason.in_(("", "gtube"))
    spam = sa.func.sum(sa.case((is_spam, 1), else_=0))
    query = sa.select(journal.c.login, sa.func.count(), spam).group_by(journal.c.login)
    query = query.where(journal.c.id >= since_id, journal.c.login != "").having(spam > 0)
    with database.read() as connection:
        return [(login, sent, spam) for login, sent, spam in connection.execute(query)]


def _key(*parts: str | int) -> int:
    return signed_hash("\0".join(map(str, parts)).encode(errors="replace"))
