"""Rules as an admin types them or keeps them in a list, and which of them apply to a message."""

import re
from collections.abc import Callable, Iterator, Sequence

from bayesmilter.addresses import ascii_domain, canonical, domain_of, without_extension
from bayesmilter.config.settings import Settings
from bayesmilter.errors import InputError
from bayesmilter.people.directory import Directory
from bayesmilter.proof.claims import Claims
from bayesmilter.proof.proof import is_top_level_domain
from bayesmilter.records.people import Rule, RuleAction, RuleBook
from bayesmilter.text import printable

LIST = "list:"  # It stands before a List-Id.

_DOMAIN = r"[a-z0-9_-]{1,63}(?:\.[a-z0-9_-]{1,63}){0,20}"
_LOCAL_PART = r"[^\s@<>,;*\x00-\x1f\x7f]{1,128}"
_LIST_ID = r"[^\s<>*]{1,255}"
_LONGEST_TYPED = 1000
_MOST_LABELS = 8
_COMMENT = re.compile(r"(?:^|\s)#.*")
_DIRECTIVE = re.compile(r"(?i)(?:def_)?(?:(white|welcome)|black|block)list_(?:from|auth)\s")


def action_of(typed: str) -> RuleAction:
    if typed not in ("allow", "block"):
        raise InputError(f"expected allow or block, not {printable(typed, 40)!r}")
    return "allow" if typed == "allow" else "block"


def sender_of(typed: str, action: RuleAction) -> str:
    """It also takes "Name <address>", a List-Id, and other filters' ways to write a domain."""
    text = typed.strip()[:_LONGEST_TYPED]
    is_list = text.lower().startswith((LIST, "list-id:"))
    if named := re.fullmatch(r"[^<>]*<([^<>]+)>", text):
        text, is_list = named[1], is_list or "@" not in named[1]
    elif is_list:
        text = text.partition(":")[2]
    if is_list:
        sender = LIST + ascii_domain(text.strip().lower())
    else:
        text = re.sub(r"^(?:\*?@(?:\*?\.)?|\*?\.)", "@", text)
        sender = canonical(text if "@" in text or "." not in text else "@" + text)
    pattern = LIST + _LIST_ID if is_list else f"({_LOCAL_PART})?@{_DOMAIN}"
    if not (sender.isprintable() and re.fullmatch(pattern, sender)) or "\ufffd" in text:
        raise InputError(
            "expected one address, @domain for a domain and all below it, or list:ID,"
            f" not {printable(typed, 80)!r}"
        )
    if action == "allow" and "." not in (domain_of(sender) or sender):
        raise InputError(f"{sender} is too wide to allow; name a domain such as @shop.example")
    return sender


def senders_in(text: str, action: RuleAction) -> list[str]:
    """Reads a list of one sender a line, or SpamAssassin's lines such as `blocklist_from A B`."""
    senders = []
    for number, whole in enumerate(text.splitlines(), 1):
        line = _COMMENT.sub("", whole).strip()
        try:
            if directive := _DIRECTIVE.match(line):
                if bool(directive[1]) != (action == "allow"):
                    raise InputError(f"{directive[0].strip()} is not for a list to {action}")
                senders += [sender_of(word, action) for word in line.split()[1:]]
            elif line:
                senders.append(sender_of(line, action))
        except InputError as error:
            raise InputError(f"line {number}: {error}; no rule was added") from None
    return senders


def owner_of(
    settings: Settings, user: str | None, domain: str | None, has_had_mail: Callable[[str], bool]
) -> str | None:
    """Returns None if neither is given. An empty name never means the whole site."""
    if user is not None and domain is not None:
        raise InputError("a rule is for a user or for a domain, not both")
    directory = Directory(settings)
    if user is not None and _is_a_domain(canonical(user), directory, has_had_mail):
        user, domain = None, user
    if user is not None:
        owner: str = directory.user_of(user)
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
    """Says what the admin should know before relying on allow rules. It is empty if all is well."""
    if settings.users.allow_unauthenticated:
        return (
            "users.allow_unauthenticated is on, so anyone who forges the From of an allowed or"
            " known sender gets past the filter, unless a trusted DMARC result says that it failed"
        )
    if not (settings.dkim.is_on or settings.tokenizer.authserv_ids):
        return (
            "dkim.resolver is off and no Authentication-Results are trusted, so no sender can be"
            " proven: allow rules, rescued senders and correspondents let no spam-like mail through"
        )
    return ""


def matching_rules(book: RuleBook, owners: Sequence[str], claims: Claims) -> Iterator[Rule]:
    """Yields the most specific first: by owner, and then by address, list and domain."""
    senders = [name for address in claims.authors for name in (address, without_extension(address))]
    senders += [LIST + claims.list_id] if claims.list_id else []
    for domain in map(domain_of, claims.authors):
        labels = domain.split(".")
        counts = range(min(len(labels), _MOST_LABELS), 0, -1)
        senders += [f"@{domain}", *("@" + ".".join(labels[-count:]) for count in counts)]
    for owner in dict.fromkeys(owners):
        for sender in dict.fromkeys(senders):
            if rule := book.get((owner, sender)):
                yield rule


def _is_a_domain(name: str, directory: Directory, has_had_mail: Callable[[str], bool]) -> bool:
    """Tells example.org from a login such as john.doe, or anna.li, which looks like a domain."""
    if "@" in name or "." not in name:
        return name.startswith("@")
    address = canonical("@" + name)
    if directory.is_local(address):
        return True
    return is_top_level_domain(address.rpartition(".")[2]) and not has_had_mail(name)
