"""From a typed user or domain to the recipient whose mail is meant."""

from bayesmilter.addresses import ascii_domain
from bayesmilter.config.settings import Settings
from bayesmilter.errors import InputError
from bayesmilter.people.directory import Directory
from bayesmilter.store.database import Database
from bayesmilter.store.recipients import Recipient, aliases_of
from bayesmilter.text import printable


def recipient_of(
    database: Database, settings: Settings, user: str | None, domain: str | None
) -> Recipient | None:
    """None, for the whole site, if neither is given. Raises InputError."""
    if user is not None and domain is not None:
        raise InputError("give a user or a domain, not both")
    if (given := domain if user is None else user) is None:
        return None
    typed = printable(given.strip().strip("<>"), 254).lower().removeprefix("@")
    if not typed or (user is None and "@" in typed):
        raise InputError(
            "expected a user such as user@example.org, or a domain such as example.org"
        )
    if user is None:
        return Recipient(ascii_domain(typed), True, (ascii_domain(typed), typed))
    name = Directory(settings).user_of(typed)
    return Recipient(name, False, (name, typed, *aliases_of(database, name)))
