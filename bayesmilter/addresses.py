"""One spelling for each mail address, login and domain, so that they can be compared."""

import unicodedata
from contextlib import suppress

_LONGEST_DOMAIN = 255  # RFC 5321 4.5.3.1.2


def canonical(name: str) -> str:
    """Returns it in lower case, without a name or needless quotes, with an ASCII domain."""
    name = without_display_name(name).lower()
    if not name.isascii():
        name = unicodedata.normalize("NFC", name)
    local, at, domain = name.rpartition("@")
    if not at:
        return name
    if len(local) > 2 and local[0] == local[-1] == '"':
        local = local[1:-1]
    return f"{local}@{ascii_domain(domain)}"


def without_display_name(name: str) -> str:
    """Of `Name <address>`, as a mail program copies it, this leaves the address."""
    name = name.strip()
    if name.endswith(">") and '"' not in (last := name.rpartition("<")[2]):
        name = last
    return name.removeprefix("<").removesuffix(">").strip()


def spellings(name: str) -> set[str]:
    """Returns an address or a domain as it is given, in Punycode and in Unicode."""
    local, at, domain = name.rpartition("@")
    found = {name} if domain.isascii() else {name, local + at + ascii_domain(domain)}
    with suppress(UnicodeError):
        labels = domain.split(".")
        decoded = (x[4:].encode().decode("punycode") if x[:4] == "xn--" else x for x in labels)
        found.add(local + at + ".".join(decoded))
    return {each for each in found if each and each.isprintable()}


def ascii_domain(domain: str) -> str:
    """It uses plain Punycode, as Python's idna codec would merge straße and strasse."""
    domain = domain.removesuffix(".")
    if domain.isascii() or len(domain) > _LONGEST_DOMAIN:
        return domain
    return ".".join(
        label if label.isascii() else "xn--" + label.encode("punycode").decode()
        for label in domain.split(".")
    )


def domain_of(address: str) -> str:
    """Returns an empty string for a login that has none."""
    _, at, domain = address.rpartition("@")
    return domain if at else ""


def without_extension(address: str) -> str:
    """Other sites' delimiters are unknown, so this goes by the usual plus."""
    local, at, domain = address.rpartition("@")
    return f"{local.partition('+')[0] or local}{at}{domain}"
