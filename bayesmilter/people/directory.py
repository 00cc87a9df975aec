"""From a login, an address or an alias to the user that it stands for. Never raises.

No list of users exists: every name stands for someone, and looking it up creates nothing.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from bayesmilter.addresses import ascii_domain, canonical, domain_of
from bayesmilter.config.settings import Settings
from bayesmilter.people.alias_table import current_table

_MOST_EXPANSIONS = 1000  # as Postfix's virtual_alias_expansion_limit
_LONGEST_NAME = 320


@dataclass(frozen=True, slots=True)
class Treatment:
    spam_threshold: float
    is_filtered: bool


class Directory:
    """Cheap to make: make one for each message, and it follows reloads and edited alias files."""

    def __init__(self, settings: Settings) -> None:
        self._users = users = settings.users
        self._site_threshold = settings.policy.spam_threshold
        self._login_domain = ascii_domain(settings.feedback.domain)
        tables = (users.aliases, *map(current_table, users.alias_files))
        self._tables = [table for table in tables if table]

    def user_of(self, name: str) -> str:
        """The one name under which a user's data is kept. Empty only for an empty name.

        An alias for several people is a user of its own.
        """
        users = self.users_of(name)
        return users[0] if len(users) == 1 else self.address_of(name)

    def users_of(self, name: str) -> tuple[str, ...]:
        """Everyone who gets the mail that is sent to this name."""
        address = self._qualified(name)
        if not self._tables or not address:
            return (self._without_extension(address),)
        users: list[str] = []
        pending, seen = [address], {address}
        while pending:
            current = pending.pop()
            targets = self._targets(current) if len(seen) < _MOST_EXPANSIONS else []
            if not targets or current in targets:
                users.append(self._without_extension(current))
            pending += [target for target in reversed(targets) if target not in seen]
            seen.update(targets)
        is_a_loop = not users
        return (self._without_extension(min(seen)),) if is_a_loop else tuple(dict.fromkeys(users))

    def address_of(self, name: str) -> str:
        """Canonical and without its extension, but still an alias if it is one."""
        return self._without_extension(self._qualified(name))

    def treatment_of(self, name: str, user: str | None = None) -> Treatment:
        """For mail to `name` that reaches `user`. An address's setting beats its domain's."""
        thresholds, unfiltered = self._users.spam_thresholds, self._users.unfiltered
        if name and (thresholds or unfiltered):
            addresses = self._qualified(name), self.user_of(name) if user is None else user
            keys = [key for address in addresses for key in self._spellings(address)]
            for key in keys + ["@" + domain_of(address) for address in addresses]:
                if key in unfiltered:
                    return Treatment(self._site_threshold, is_filtered=False)
                if key in thresholds:
                    return Treatment(thresholds[key], is_filtered=True)
        return Treatment(self._site_threshold, is_filtered=True)

    def _qualified(self, name: str) -> str:
        name = canonical(name[:_LONGEST_NAME])
        if name and "@" not in name and self._login_domain:
            return f"{name}@{self._login_domain}"
        return name

    def _without_extension(self, address: str) -> str:
        local, at, domain = address.rpartition("@") if "@" in address else (address, "", "")
        for delimiter in self._users.recipient_delimiter:
            local = local.partition(delimiter)[0] or local
        return local + at + domain

    def _spellings(self, address: str) -> Iterator[str]:
        """The keys under which a table may list this address, in the order of virtual(5)."""
        addresses = address, self._without_extension(address)
        yield from addresses
        if domain_of(address) == self._login_domain:
            yield from (each.rpartition("@")[0] for each in addresses if "@" in each)

    def _targets(self, address: str) -> list[str]:
        local = address.rpartition("@")[0]
        for key in (*self._spellings(address), "@" + domain_of(address)):
            for table in self._tables:
                if targets := table.get(key):
                    # A target of "@domain" is the same local part at that domain.
                    return [self._qualified(local + t if t[:1] == "@" else t) for t in targets]
        return []
