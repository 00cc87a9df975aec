"""What kind of site this is, read from its Postfix and Dovecot. Nothing is changed."""

import re
import socket
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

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
_MOST_TEST_CANDIDATES = 20
_MOST_DOMAINS_CHECKED = 50


@dataclass
class Site:
    postfix: PostfixConfig
    dovecot: DovecotConfig
    named_domain: str | None = None

    @cached_property
    def logins(self) -> list[str]:
        """Empty if Dovecot cannot list its users."""
        with suppress(DoveadmError):
            return Doveadm(config=self.dovecot.file).logins()
        return []

    @cached_property
    def domain(self) -> str:
        """Of the report addresses, and of logins that have none."""
        candidates = [
            self.named_domain,
            *self._login_domains,
            *self._listed_domains("virtual_mailbox_domains"),
            *sorted(self._listed_domains("mydestination"), key=len),
            self.postfix.value("myhostname"),
        ]
        return next(name for name in candidates if name).lower()

    @property
    def other_local_domains(self) -> list[str]:
        """Those under which the same system users get mail."""
        local = self._listed_domains("mydestination")
        return [name for name in local if name != self.domain] if self.domain in local else []

    def address_of(self, login: str) -> str:
        return login if "@" in login else f"{login}@{self.domain}"

    def test_user(self) -> str | None:
        """The postmaster if possible, and nobody whose mail is sent on to others."""
        by_preference = sorted(self.logins, key=lambda name: not name.startswith("postmaster"))
        for login in by_preference[:_MOST_TEST_CANDIDATES]:
            address = self.address_of(login)
            target = self.postfix.look_up(address, "virtual_alias_maps")
            if (target or address) in (address, login) and not self._local_alias(login):
                return login
        return None

    def has_address(self, address: str) -> bool:
        name = address.partition("@")[0]
        tables = ("virtual_alias_maps", "virtual_mailbox_maps")
        return bool(
            {address, name} & set(self.logins)
            or any(self.postfix.look_up(address, setting) for setting in tables)
            or self._local_alias(name)
        )

    def alias_files(self) -> list[str]:
        """None unless all can be read: part of the aliases could merge users who are apart."""
        tables = [item.partition(":") for item in items(self.postfix.value("virtual_alias_maps"))]
        paths = [Path(path) for _, _, path in tables]
        are_files = all(kind in FILE_TABLES for kind, _, _ in tables)
        are_public = all(path.is_file() and path.stat().st_mode & 0o004 for path in paths)
        return [str(path) for path in paths] if are_files and are_public else []

    @cached_property
    def lmtp_settings(self) -> list[str]:
        """Those by which Postfix delivers to this Dovecot's LMTP service."""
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
        domains = [self.domain, *self._login_domains[:_MOST_DOMAINS_CHECKED]]
        for key in dict.fromkeys((*domains, "*", *map(self.address_of, self.logins[:1]))):
            if self.postfix.look_up(key, "transport_maps") not in (None, ":", "virtual:"):
                return f"transport_maps chooses how mail for {key} is delivered"
        return None

    def domains_past_lmtp(self) -> list[str]:
        """Those whose mail is accepted here, but not handed to Dovecot's LMTP."""
        own_names = (self.postfix.value("myhostname"), "localhost")
        local = [x for x in self._listed_domains("mydestination") if not x.startswith(own_names)]
        is_local_covered = self.lmtp_settings != ["virtual_transport"]
        return ([] if is_local_covered else local) + items(self.postfix.value("relay_domains"))

    @property
    def delivery_protocols(self) -> list[str]:
        """How Dovecot is given mail, and so where Sieve can file it. Empty if it is not."""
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
        """Whether another filter returns mail through it, which the milter has seen already."""
        servers = self.postfix.smtp_servers
        has_filter = any(self.postfix.value("content_filter", other) for other in servers)
        return (
            has_filter
            and service.overrides.get("content_filter") == ""
            and service.port not in (None, 25, 465, 587)
            and service.overrides.get("smtpd_sasl_auth_enable") != "yes"
        )

    def smtp_door(self) -> Endpoint:
        """Where mail from outside comes in, as this host reaches it."""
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
        """Neither in use, nor named by Postfix for a program that is stopped just now."""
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
        """The commonest first."""
        domains = Counter(login.rpartition("@")[2] for login in self.logins if "@" in login)
        return [name for name, _ in domains.most_common()]

    def _listed_domains(self, setting: str) -> list[str]:
        names = (name.lower() for name in items(self.postfix.value(setting)))
        return [x for x in names if _DOMAIN.fullmatch(x) and not x.startswith("localhost.")]

    def _local_alias(self, name: str) -> str | None:
        is_local = self.domain in self._listed_domains("mydestination")
        return self.postfix.look_up(name, "alias_maps") if is_local else None

    def _is_our_dovecot(self, setting: str) -> bool:
        destination = self.postfix.value(setting)
        transport = self.postfix.transport(destination)
        return bool(transport and transport.command == "lmtp") and any(
            self.postfix.leads_to(destination, listener)
            for listener in self.dovecot.lmtp_listeners()
        )
