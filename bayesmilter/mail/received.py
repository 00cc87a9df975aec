"""What a Received header says of the client that handed the message over."""

import re
from dataclasses import dataclass

# A client chooses its HELO name and its recipients, and both end up in the Received header. It
# cannot choose where the MTA folds the lines, so each pattern is tied to those.
_BY = re.compile(r"\n[ \t]+by ")
_CLIENT = re.compile(r"from \S+ \((?:[\w.-]+ )?\[(?i:IPv6:)?([0-9a-fA-F:.]+)\](?::\d+)?\)(?:\n|\Z)")
_LOGIN = re.compile(r"\n[ \t]+\(Authenticated sender: ([^\n]+)\)\Z")
_PROTOCOL = re.compile(r"\S+ (?:\([^()\n]*\) )?with (\w+)")
_AUTHENTICATED = re.compile(r"(?:E|UTF8)SMTPS?A", re.IGNORECASE)  # RFC 3848 and RFC 6531


@dataclass(frozen=True, slots=True)
class Hop:
    """What one Received header says. A field is empty where it is not in Postfix's form."""

    client: str = ""
    login: str = ""
    protocol: str = ""

    @property
    def has_logged_in(self) -> bool:
        """Exim, and a Postfix that does not name the login, still say this much."""
        return bool(_AUTHENTICATED.fullmatch(self.protocol))

    @classmethod
    def parse(cls, received: bytes) -> "Hop":
        origin, *rest = _BY.split(received.decode(errors="replace"), maxsplit=1)
        client, login = _CLIENT.match(origin), _LOGIN.search(origin)
        named = _PROTOCOL.match("".join(rest))
        protocol = named[1] if named else ""
        is_authenticated = _AUTHENTICATED.fullmatch(protocol)
        return cls(
            client[1] if client else "", login[1] if login and is_authenticated else "", protocol
        )
