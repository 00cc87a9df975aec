"""Rules as an admin types them, and which of them applies to a message."""

import re
from collections.abc import Iterator, Sequence

from bayesmilter.addresses import canonical, domain_of
from bayesmilter.config.settings import Settings
from bayesmilter.errors import InputError
from bayesmilter.people.directory import Directory
from bayesmilter.records.people import Rule, RuleAction, RuleBook
from bayesmilter.store.db.database import Database
from bayesmilter.store.people.rules import SITE, save_rule
from bayesmilter.text import printable

_DOMAIN = r"[a-z0-9_-]{1,63}(?:\.[a-z0-9_-]{1,63}){0,20}"
_LOCAL_PART = r"[^\s@<>,;*\x00-\x1f\x7f]{1,128}"
_MOST_LABELS = 8


def add_rule(
    database: Database,
    settings: Settings,
    action: str,
    sender: str,
    *,
    user: str | None = None,
    domain: str | None = None,
    author: str = "admin",
) -> Rule:
    """For the user, or the domain, or else the site. Raises InputError."""
    if action not in ("allow", "block"):
        raise InputError(f"expected allow or block, not {printable(action, 40)!r}")
    checked: RuleAction = "allow" if action == "allow" else "block"
    pattern = _sender_pattern(sender)
    if checked == "allow" and "." not in domain_of(pattern):
        raise InputError(f"{pattern} is too wide to allow; name a domain such as @shop.example")
    owner = owner_of(settings, user, domain) or SITE
    return save_rule(database, checked, pattern, owner, author)


def owner_of(settings: Settings, user: str | None, domain: str | None) -> str | None:
    """None if neither is given. Raises InputError; an empty name never means the whole site."""
    if user is not None and domain is not None:
        raise InputError("a rule is for a user or for a domain, not both")
    if user is not None:
        owner: str = Directory(settings).user_of(user)
        if not (owner.isprintable() and re.fullmatch(f"{_LOCAL_PART}(@{_DOMAIN})?", owner)):
            raise InputError(f"expected a user's address or login, not {printable(user, 80)!r}")
        return owner
    if domain is not None:
        owner = canonical("@" + domain.strip().removeprefix("@"))
        if not re.fullmatch(f"@{_DOMAIN}", owner):
            raise InputError(
                f"expected a domain such as example.org, not {printable(domain, 80)!r}"
            )
        return owner
    return None


def authentication_warning(settings: Settings) -> str:
    """What the admin should know before relying on allow rules. Empty if all is well."""
    if settings.users.allow_unauthenticated:
        return (
            "users.allow_unauthenticated is on, so anyone who forges the From of an allowed or"
            " known sender gets past the filter, unless a trusted DMARC result says that it failed"
        )
    if not settings.tokenizer.authserv_ids:
        return (
            "no Authentication-Results are trusted, so a sender cannot be told from a forger: allow"
            " rules, rescued senders and correspondents let no spam-like mail through. Have the MTA"
            " check DKIM, SPF or DMARC, and set tokenizer.authserv_ids (see docs/users.md)"
        )
    return ""


def matching_rules(book: RuleBook, owners: Sequence[str], address: str) -> Iterator[Rule]:
    """The most specific first: by owner, in the order given, and then by sender."""
    local, _, domain = address.rpartition("@")
    labels = domain.split(".")
    senders = [address, f"{local.partition('+')[0] or local}@{domain}", f"@{domain}"]
    senders += [
        "@" + ".".join(labels[-count:])
        for count in range(min(len(labels) - 1, _MOST_LABELS), 0, -1)
    ]
    for owner in owners:
        for sender in senders:
            if rule := book.get((owner, sender)):
                yield rule


def _sender_pattern(typed: str) -> str:
    """Also takes "Name <address>", and the *@domain and bare domain of other filters."""
    text = typed.strip()
    if named := re.fullmatch(r"[^<>]*<([^<>]+)>", text):
        text = named[1]
    text = text.removeprefix("*") if text.startswith("*@") else text
    pattern = canonical(text if "@" in text or "." not in text else "@" + text)
    if not (pattern.isprintable() and re.fullmatch(f"({_LOCAL_PART})?@{_DOMAIN}", pattern)):
        raise InputError(
            "expected one address, or @domain for a domain and all below it,"
            f" not {printable(typed, 80)!r}"
        )
    return pattern
