"""Faults in how Postfix hands mail to the filter."""

from collections.abc import Iterator
from ipaddress import IPv4Address, ip_address

from bayesmilter.config.settings import Settings
from bayesmilter.doctor import Finding
from bayesmilter.setup.postconf import (
    DELIVERY_SETTINGS,
    FILTER_SETTINGS,
    PostfixConfig,
    Service,
    items,
)


def ways_in(postfix: PostfixConfig, settings: Settings) -> set[str]:
    """Returns the Postfix settings that lead to one of our listeners."""
    return postfix.ways_to(settings.smtp.listen) | postfix.ways_to(settings.milter.listen)


def examine_postfix(postfix: PostfixConfig, settings: Settings) -> Iterator[Finding]:
    if not (ways := ways_in(postfix, settings)):
        detail = f"nothing in {postfix.folder} hands mail to the proxy or the milter"
        yield Finding("postfix", "warning", detail, "Run `bayesmilter setup`, or see docs/mtas.md.")
        return
    faults = [
        finding
        for check in (_milters_on_the_way_back, _blind_milters, _unexpanded_aliases, _source)
        for finding in check(postfix, settings)
    ]
    yield from faults or [Finding("postfix", "ok", f"reaches us by {', '.join(sorted(ways))}")]


def _site_milters(postfix: PostfixConfig, settings: Settings, service: Service) -> list[str]:
    if postfix.skips("no_milters", service):
        return []
    milters = items(postfix.value("smtpd_milters", service))
    return [milter for milter in milters if not postfix.leads_to(milter, settings.milter.listen)]


def _milters_on_the_way_back(postfix: PostfixConfig, settings: Settings) -> Iterator[Finding]:
    if not postfix.ways_to(settings.smtp.listen) & set(FILTER_SETTINGS):
        return
    for service in postfix.smtp_servers:
        is_way_back = service.port == settings.relay.address.port
        if is_way_back and _site_milters(postfix, settings, service):
            yield Finding(
                "postfix",
                "failed",
                f"milters run on the way back ({service.name}), where every sender looks local:"
                " OpenDKIM signs strangers' mail that has your domain in From",
                "Add no_milters to that service's receive_override_options. A site with milters"
                " is better served by the milter recipe.",
            )


def _blind_milters(postfix: PostfixConfig, settings: Settings) -> Iterator[Finding]:
    for service in postfix.smtp_servers:
        proxy = postfix.value("smtpd_proxy_filter", service)
        if postfix.leads_to(proxy, settings.smtp.listen) and _site_milters(
            postfix, settings, service
        ):
            yield Finding(
                "postfix",
                "warning",
                f"the milters of {service.name} are not shown mail that goes to"
                " smtpd_proxy_filter, so they neither sign nor verify it",
                "Use the milter recipe in place of before-queue; it too can refuse spam.",
            )


def _unexpanded_aliases(postfix: PostfixConfig, settings: Settings) -> Iterator[Finding]:
    if not postfix.leads_to(postfix.value("content_filter"), settings.smtp.listen):
        return
    for service in postfix.services:
        if service.command not in ("smtpd", "pickup"):
            continue
        is_filtered = any(postfix.value(name, service) for name in FILTER_SETTINGS)
        is_inherited = "receive_override_options" not in service.overrides
        if is_inherited and not is_filtered and postfix.skips("no_address_mappings", service):
            yield Finding(
                "postfix",
                "failed",
                f"{service.name} skips the filter and never expands aliases, so mail to them"
                " bounces",
                "In main.cf, set"
                " receive_override_options = ${content_filter?{no_address_mappings}}",
            )


def _source(postfix: PostfixConfig, settings: Settings) -> Iterator[Finding]:
    """Postfix's SMTP and LMTP clients may come from an address that we turn away."""
    if not settings.smtp.listen or settings.smtp.listen.path:
        return
    destinations = {
        postfix.value(name, service)
        for service in (None, *postfix.smtp_servers)
        for name in ("content_filter", *DELIVERY_SETTINGS)
    }
    for destination in sorted(destinations):
        transport = postfix.transport(destination)
        if not transport or not postfix.leads_to(destination, settings.smtp.listen):
            continue
        source = _bound_address(postfix, transport)
        if source and not any(source in network for network in settings.access.networks):
            yield Finding(
                "postfix",
                "failed",
                f"it connects from {source}, which is not in access.networks, so all mail waits",
                f"Run: postconf -P {transport.key}/{transport.command}_bind_address=0.0.0.0"
                if transport.name != transport.command
                else "Give the filter a transport of its own, as in deploy/postfix/*/master.cf.",
            )


def _bound_address(postfix: PostfixConfig, transport: Service) -> IPv4Address | None:
    """Returns None if the system chooses. Postfix falls back on its interface, if it has one."""
    if named := _ipv4_addresses(postfix.value(f"{transport.command}_bind_address", transport)):
        return None if named[0].is_unspecified else named[0]
    interfaces = postfix.value("inet_interfaces", transport)
    addresses = _ipv4_addresses(interfaces)
    is_alone = len(addresses) == 1 and "localhost" not in interfaces
    return addresses[0] if is_alone and not addresses[0].is_loopback else None


def _ipv4_addresses(value: str) -> list[IPv4Address]:
    found = []
    for item in items(value):
        try:
            address = ip_address(item.strip("[]"))
        except ValueError:  # a name, or "all"
            continue
        if isinstance(address, IPv4Address):
            found.append(address)
    return found
