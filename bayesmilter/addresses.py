"""One spelling for each mail address, login and domain, so that they can be compared."""

import unicodedata

_LONGEST_DOMAIN = 255  # RFC 5321 4.5.3.1.2


def canonical(name: str) -> str:
    """In lower case, without angle brackets or needless quotes, and with an ASCII domain."""
    name = name.strip().removeprefix("<").removesuffix(">").lower()
    if not name.isascii():
        name = unicodedata.normalize("NFC", name)
    local, at, domain = name.rpartition("@")
    if not at:
        return name
    if len(local) > 2 and local[0] == local[-1] == '"':
        local = local[1:-1]
    return f"{local}@{ascii_domain(domain)}"


def ascii_domain(domain: str) -> str:
    """Plain Punycode: Python's idna codec would make one domain of straße and strasse."""
    domain = domain.removesuffix(".")
    if domain.isascii() or len(domain) > _LONGEST_DOMAIN:
        return domain
    return ".".join(
        label if label.isascii() else "xn--" + label.encode("punycode").decode()
        for label in domain.split(".")
    )


def domain_of(address: str) -> str:
    """Empty for a login that has none."""
    _, at, domain = address.rpartition("@")
    return domain if at else ""


def without_extension(address: str) -> str:
    """Other sites' delimiters are unknown, so this goes by the usual plus."""
    local, at, domain = address.rpartition("@")
    return f"{local.partition('+')[0] or local}{at}{domain}"
