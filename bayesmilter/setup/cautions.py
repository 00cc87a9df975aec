"""What the admin should know about a plan."""

from collections.abc import Iterator, Sequence

from bayesmilter.programs import find_program
from bayesmilter.setup.daemons import daemon_at
from bayesmilter.setup.places import Places
from bayesmilter.setup.postconf import PostfixConfig
from bayesmilter.setup.survey import Site
from bayesmilter.setup.wishes import Mode

_PACKAGES = {"sievec": "dovecot-sieve", "spamc": "spamc"}


def cautions(
    site: Site, planned: PostfixConfig, places: Places, mode: Mode, filing: Sequence[str]
) -> Iterator[str]:
    """What is left alone, or may surprise."""
    if site.other_filters:
        yield (
            f"These filters stay, and keep the X-Spam headers: {', '.join(site.other_filters)}."
            " To give rspamd our verdict as a symbol, see docs/rspamd.md."
        )
    if mode == "personal" and (domains := site.domains_past_lmtp()):
        yield (
            f"Mail for {', '.join(domains)} does not go to Dovecot's LMTP, and is not"
            " filtered. With --mode milter it would be."
        )
    if mode == "personal" and site.postfix.value("smtpd_sasl_authenticated_header") != "yes":
        yield "Postfix will name the sender's login in the Received header of outgoing mail."
    for service in site.postfix.smtp_servers:
        has_no_milters = not planned.value("smtpd_milters", service)
        is_hidden = site.postfix.value("smtpd_proxy_filter", service)
        is_off = has_no_milters or is_hidden or site.postfix.skips("no_milters", service)
        if is_off and not site.is_way_back(service):
            yield f"The service {service.name} shows milters no mail, and is left alone."
    if not site.delivery_protocols:
        yield "Postfix does not deliver through Dovecot, so spam is tagged but not filed."
    elif site.dovecot.serves("pop3") and filing:
        yield "POP3 users cannot see Junk. List them in users.unfiltered."
    if not places.uses_systemd:
        yield "Without systemd the daemon is started now, but not at boot: see docs/setup.md."


def obstacles(places: Places, test_user: str | None) -> Iterator[str]:
    """What to do before the plan can be applied."""
    if missing := [package for name, package in _PACKAGES.items() if not find_program(name)]:
        yield f"install {' and '.join(missing)}"
    if not test_user:
        yield "name a --test-user, as Dovecot lists nobody who could get the test messages"
    yield from daemon_at(places).obstacles()
