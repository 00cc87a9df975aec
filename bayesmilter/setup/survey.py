"""What kind of site this is, read from its Postfix and Dovecot. Nothing is changed."""

import re
import socket
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from bayesmilter.batches import batches
from bayesmilter.config.section import Endpoint
from bayesmilter.config.users import FILE_TABLES
from bayesmilter.doveadm import Doveadm, DoveadmError
from bayesmilter.setup import SetupError
from bayesmilter.setup.doveconf import DovecotConfig
from bayesmilter.setup.other_filters import is_spam_filter
from bayesmilter.setup.postconf import (
    DELIVERY_SETTINGS,
    FILTER_SETTINGS,
    PostfixConfig,
    Service,
    items,
)

_DOMAIN = re.compile(r"[\w-]+(\.[\w-]+)+")
_DOMAIN_LISTS = ("virtual_mailbox_domains", "virtual_alias_domains", "mydestination")
_ADDRESS_TABLES = ("virtual_alias_maps", "virtual_mailbox_maps")
_NOBODY = "no-such-user-0"


@dataclass
class Site:
    postfix: PostfixConfig
    dovecot: DovecotConfig
    named_domain: str | None = None

    @cached_property
    def logins(self) -> list[str]:
        """This is empty if Dovecot cannot list its users."""
        with suppress(DoveadmError):
            return Doveadm(config=self.dovecot.file).logins()
        return []

    @cached_property
    def domain(self) -> str:
        """This is the main domain, which logins without one are given."""
        candidates = [
            self.named_domain,
            *self._login_domains,
            *filter(_DOMAIN.fullmatch, self.postfix.keys_in("virtual_mailbox_domains")),
            *sorted(self._listed_domains("mydestination"), key=len),
            self.postfix.value("myhostname"),
        ]
        return next(name for name in candidates if name).lower()

    @cached_property
    def domains(self) -> list[str]:
        """Lists the domains whose mail ends here. SQL tables can only confirm those of logins."""
        keys = self.postfix.keys_in(*_DOMAIN_LISTS)
        listed = {key.lower() for key in keys if _DOMAIN.fullmatch(key)}
        addresses = (*self.logins, *self.postfix.keys_in(*_ADDRESS_TABLES))
        guesses = {address.rpartition("@")[2].lower() for address in addresses if "@" in address}
        found = listed | set(self.postfix.look_up(guesses, *_DOMAIN_LISTS)) | {self.domain}
        return sorted(name for name in found if not name.startswith("localhost."))

    @property
    def other_local_domains(self) -> list[str]:
        """Lists the other domains under which the same system users get mail."""
        local = self._listed_domains("mydestination")
        return [name for name in local if name != self.domain] if self.domain in local else []

    def can_note_logins(self) -> bool:
        """Dovecot notes logins in just one place, and would refuse a user who has no home."""
        dovecot = self.dovecot
        if any(dovecot.loads("last_login", protocol) for protocol in ("imap", "pop3")):
            return False
        location = dovecot.value("mail_location") or dovecot.value("mail_path")
        if dovecot.value("mail_home") or re.search(r"~/|%h|%\{home", location):
            return True
        with suppress(DoveadmError):
            run = Doveadm(config=dovecot.file).run
            found = (run("user", "-f", "home", *some) for some in batches(self.logins, 1000))
            homes = [line for text in found for line in text.splitlines() if line]
            return len(homes) == len(self.logins) > 0
        return False

    def address_of(self, login: str) -> str:
        return login if "@" in login else f"{login}@{self.domain}"

    def test_user(self) -> str | None:
        """Chooses the postmaster if possible, and nobody whose mail is sent on to others."""
        by_preference = sorted(self.logins, key=lambda name: not name.startswith("postmaster"))
        targets = self.postfix.look_up(map(self.address_of, self.logins), "virtual_alias_maps")
        forwarded = self._local_aliases(self.logins)
        for login in by_preference:
            address = self.address_of(login)
            if targets.get(address, address) in (address, login) and login not in forwarded:
                return login
        return None

    def existing(self, name: str, domains: Sequence[str]) -> dict[str, list[str]]:
        """Returns where mail goes, for each `name`@domain that more than a catch-all knows."""
        asked = [f"{each}@{domain}" for domain in domains for each in (name, _NOBODY)]
        aliases, mailboxes = (self.postfix.look_up(asked, table) for table in _ADDRESS_TABLES)
        is_system_name = name in self.logins or self._local_aliases([name])
        system_domains = [self.domain, *self.other_local_domains] if is_system_name else []
        found = {}
        for domain in domains:
            address, nobody = f"{name}@{domain}", f"{_NOBODY}@{domain}"
            is_alias, is_mailbox = (
                address in table and table[address] != table.get(nobody, "").replace(_NOBODY, name)
                for table in (aliases, mailboxes)
            )
            if is_alias:
                found[address] = items(aliases[address])
            elif is_mailbox or address in self.logins:
                found[address] = [address]
            elif domain in system_domains:
                found[address] = [f"{name}@{self.domain}"]
        return found

    def alias_files(self) -> list[str]:
        """Lists none unless all can be read: some aliases alone could merge distinct users."""
        tables = [item.partition(":") for item in items(self.postfix.value("virtual_alias_maps"))]
        paths = [Path(path) for _, _, path in tables]
        are_files = all(kind in FILE_TABLES for kind, _, _ in tables)
        are_public = all(path.is_file() and path.stat().st_mode & 0o004 for path in paths)
        return [str(path) for path in paths] if are_files and are_public else []

    @cached_property
    def lmtp_settings(self) -> list[str]:
        """Lists the settings by which Postfix delivers to this Dovecot's LMTP service."""
        return [name for name in DELIVERY_SETTINGS if self._is_our_dovecot(name)]

    def why_not_personal(self) -> str | None:
        """Verdicts for each user need all mailboxes to be reached by one LMTP transport."""
        if not self.lmtp_settings:
            return "Postfix does not deliver by LMTP to this Dovecot"
        has_virtual = items(self.postfix.value("virtual_mailbox_domains"))
        if has_virtual and "virtual_transport" not in self.lmtp_settings:
            return "virtual_transport is not Dovecot's LMTP"
        if self.postfix.value("mailbox_transport_maps"):
            return "mailbox_transport_maps chooses how mail is delivered"
        keys = [self.domain, *self._login_domains, "*", *map(self.address_of, self.logins[:1])]
        for key, transport in self.postfix.look_up(keys, "transport_maps").items():
            if transport not in (":", "virtual:"):
                return f"transport_maps chooses how mail for {key} is delivered"
        return None

    @property
    def delivery_protocols(self) -> list[str]:
        """Lists the ways in which Dovecot is given mail, and so where Sieve can file it."""
        commands = [self.postfix.value("mailbox_command")]
        commands += [service.arguments for service in self.postfix.services]
        has_lda = any(re.search(r"dovecot-lda|dovecot/deliver", text) for text in commands)
        has_lmtp = self.lmtp_settings or (
            self.dovecot.serves("lmtp") and self.postfix.value("transport_maps")
        )
        return [name for name, is_used in (("lmtp", has_lmtp), ("lda", has_lda)) if is_used]

    @cached_property
    def spam_filters(self) -> list[str]:
        """Lists the milters and content filters that may write the X-Spam headers."""
        found = [
            item
            for service in self.postfix.smtp_servers
            for name in ("smtpd_milters", *FILTER_SETTINGS)
            for item in items(self.postfix.value(name, service))
        ]
        return [entry for entry in dict.fromkeys(found) if is_spam_filter(entry)]

    def is_way_back(self, service: Service) -> bool:
        """Tells whether another filter returns mail through it, which the milter has seen."""
        servers = self.postfix.smtp_servers
        has_filter = any(self.postfix.value("content_filter", other) for other in servers)
        return (
            has_filter
            and service.overrides.get("content_filter") == ""
            and service.port not in (None, 25, 465, 587)
            and service.overrides.get("smtpd_sasl_auth_enable") != "yes"
        )

    def smtp_door(self) -> Endpoint:
        """Returns where mail from outside comes in, as this host reaches it."""
        doors = [
            service
            for service in self.postfix.services
            if service.command in ("smtpd", "postscreen")
            and service.port
            and not self.is_way_back(service)
        ]
        if not doors:
            raise SetupError("master.cf has no SMTP service on a port that is known")
        door = min(doors, key=lambda service: service.port != 25)
        host = door.name.rpartition(":")[0] or items(self.postfix.value("inet_interfaces"))[0]
        is_loopback = host in ("all", "loopback-only", "localhost", "0.0.0.0")
        return Endpoint("127.0.0.1" if is_loopback else host.strip("[]"), door.port or 25)

    def free_ports(self, first: int) -> Iterator[int]:
        """Yields ports that are not in use, nor named by Postfix for a program that is stopped."""
        named = [*self.postfix.explicit.values()]
        named += [f"{service.name} {service.arguments}" for service in self.postfix.services]
        taken = set(re.findall(r"\d+", " ".join(named)))
        for port in range(first, 65536):
            with socket.socket() as probe, suppress(OSError):
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                probe.bind(("127.0.0.1", port))
                if str(port) not in taken:
                    probe.close()
                    yield port

    @cached_property
    def _login_domains(self) -> list[str]:
        """Lists the commonest first."""
        domains = Counter(login.rpartition("@")[2] for login in self.logins if "@" in login)
        return [name for name, _ in domains.most_common()]

    def _listed_domains(self, setting: str) -> list[str]:
        names = (name.lower() for name in items(self.postfix.value(setting)))
        return [x for x in names if _DOMAIN.fullmatch(x) and not x.startswith("localhost.")]

    def _local_aliases(self, names: Sequence[str]) -> dict[str, str]:
        is_local = self.domain in self._listed_domains("mydestination")
        return self.postfix.look_up(names, "alias_maps") if is_local else {}

    def _is_our_dovecot(self, setting: str) -> bool:
        destination = self.postfix.value(setting)
        transport = self.postfix.transport(destination)
        return bool(transport and transport.command == "lmtp") and any(
            self.postfix.leads_to(destination, listener)
            for listener in self.dovecot.lmtp_listeners()
        )
