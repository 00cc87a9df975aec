"""Whom the journal's mail went to: a user with all their addresses, or a domain."""

from dataclasses import dataclass

import sqlalchemy as sa

from bayesmilter.store.database import Database
from bayesmilter.store.schema import IS_ALIAS, journal_recipients

_TO = journal_recipients.c
_MOST_ALIASES = 10_000  # a catch-all has no end of them


@dataclass(frozen=True, slots=True)
class Recipient:
    """A user or a whole domain, in lower case."""

    name: str
    is_domain: bool
    spellings: tuple[str, ...]  # as the journal may have it: a user's addresses, or the domain

    def received(self) -> sa.ColumnElement[bool]:
        return (_TO.domain if self.is_domain else _TO.address).in_(self.spellings)

    def includes(self, address: str) -> bool:
        return (address.rpartition("@")[2] if self.is_domain else address) in self.spellings


def aliases_of(database: Database, user: str) -> list[str]:
    """The other addresses at which this user has had mail."""
    query = sa.select(_TO.address).where(IS_ALIAS, _TO.user == user).distinct()
    with database.read() as connection:
        return list(connection.scalars(query.limit(_MOST_ALIASES)))


def users_by_alias(connection: sa.Connection) -> dict[str, str]:
    """Any other address is its own user."""
    query = sa.select(_TO.user, _TO.address).where(IS_ALIAS).distinct()
    return {row.address: row.user for row in connection.execute(query.order_by("user", "address"))}
