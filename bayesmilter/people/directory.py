"""From a login, an address or an alias to the user that it stands for. Never raises.

No list of users exists: every name stands for someone, and looking it up creates nothing.
Who a person is (`user_of`) and whose mailboxes an address reaches (`readers_of`) are two
questions. A catch-all answers only the second, or a typing error would name its owner.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from bayesmilter.addresses import ascii_domain, canonical, domain_of
from bayesmilter.config.settings import Settings
from bayesmilter.people.alias_table import current_domains, current_table
from bayesmilter.records.people import User

_MOST_EXPANSIONS = 1000  # as Postfix's virtual_alias_expansion_limit
_LONGEST_NAME = 320


@dataclass(frozen=True, slots=True)
class Treatment:
    spam_threshold: float | None  # None means the site's.
    is_filtered: bool


class Directory:
    """It is cheap to make one for each message, which then follows reloads and edited files."""

    def __init__(self, settings: Settings) -> None:
        self._users = users = settings.users
        self._login_domain = ascii_domain(settings.feedback.domain)
        tables = (users.aliases, *map(current_table, users.alias_files))
        self._tables = [table for table in tables if table]

    def user_of(self, name: str) -> User:
        """Returns who this person is. An alias for several people is a user of its own."""
        users = self._expanded(name, with_catch_all=False)
        return users[0] if len(users) == 1 else User(self.address_of(name))

    def readers_of(self, name: str) -> tuple[User, ...]:
        """Returns everyone here who gets the mail that is sent to this name."""
        return self._expanded(name, with_catch_all=True)

    def reader_of(self, name: str) -> User:
        """Returns the one reader of mail to this name, or else the name itself."""
        readers = self.readers_of(name)
        return readers[0] if len(readers) == 1 else User(self.address_of(name))

    def is_local(self, address: str) -> bool:
        domain, files = domain_of(address), self._users.alias_files
        return domain in self._named_domains or any(domain in current_domains(x) for x in files)

    def address_of(self, name: str) -> str:
        """Returns it canonical and without its extension, but still an alias if it is one."""
        return self._without_extension(self._qualified(name))

    def treatment_of(self, name: str, user: str | None = None) -> Treatment:
        """Says how mail to `name` is treated for `user`. An address beats its domain."""
        thresholds, unfiltered = self._users.spam_thresholds, self._users.unfiltered
        if name and (thresholds or unfiltered):
            addresses = self._qualified(name), user or self.reader_of(name)
            keys = [key for address in addresses for key in self._spellings(address)]
            for key in keys + ["@" + domain_of(address) for address in addresses]:
                if key in unfiltered:
                    return Treatment(None, is_filtered=False)
                if key in thresholds:
                    return Treatment(thresholds[key], is_filtered=True)
        return Treatment(None, is_filtered=True)

    @cached_property
    def _named_domains(self) -> set[str]:
        named = (domain_of("@" + name) for name in self._users.domains)
        aliased = map(domain_of, self._users.aliases)
        return {"", self._login_domain, *map(ascii_domain, named), *aliased}

    def _expanded(self, name: str, *, with_catch_all: bool) -> tuple[User, ...]:
        address = self._qualified(name)
        if not self._tables or not address:
            return (self._without_extension(address),)
        users: list[User] = []
        pending, seen = [address], {address}
        while pending:
            current = pending.pop()
            targets = self._targets(current, with_catch_all) if len(seen) < _MOST_EXPANSIONS else []
            if not targets or current in targets:
                users.append(self._without_extension(current))
            pending += [target for target in reversed(targets) if target not in seen]
            seen.update(targets)
        if not users:  # The aliases form a loop.
            return (self._without_extension(min(seen)),)
        if len(users) > 1:  # A copy that is forwarded outside has no reader here.
            here = domain_of(address)
            users = [x for x in users if domain_of(x) == here or self.is_local(x)] or users
        return tuple(dict.fromkeys(users))

    def _qualified(self, name: str) -> str:
        name = name[:_LONGEST_NAME].strip()
        name = canonical(name.rpartition("<")[2] if name.endswith(">") else name)  # Name <address>
        if name and "@" not in name and self._login_domain:
            return f"{name}@{self._login_domain}"
        return name

    def _without_extension(self, address: str) -> User:
        local, at, domain = address.rpartition("@") if "@" in address else (address, "", "")
        for delimiter in self._users.recipient_delimiter:
            local = local.partition(delimiter)[0] or local
        return User(local + at + domain)

    def _spellings(self, address: str) -> Iterator[str]:
        """Yields the keys under which a table may list this address, in the order of virtual(5)."""
        addresses = address, self._without_extension(address)
        yield from addresses
        if domain_of(address) == self._login_domain:
            yield from (each.rpartition("@")[0] for each in addresses if "@" in each)

    def _targets(self, address: str, with_catch_all: bool) -> list[str]:
        local = address.rpartition("@")[0]
        for key in (*self._spellings(address), "@" + domain_of(address)):
            for table in self._tables:
                if targets := table.get(key):
                    if key[0] == "@" and targets[0][:1] != "@" and not with_catch_all:
                        return []
                    # A target of "@domain" is the same local part at that domain.
                    return [self._qualified(local + t if t[:1] == "@" else t) for t in targets]
        return []
