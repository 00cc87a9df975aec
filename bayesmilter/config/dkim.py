"""Where the keys of DKIM signatures are looked up."""

from ipaddress import ip_address
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from bayesmilter.config.section import Endpoint, Section

_DNS_PORT = 53


def _resolver(value: Any) -> str:
    text = "off" if value is False else "system" if value in (None, True) else str(value).strip()
    if text in ("system", "off"):
        return text
    try:
        has_port = text.count(":") == 1 or "]:" in text
        server = Endpoint.parse(text) if has_port else Endpoint(text.strip("[]"), _DNS_PORT)
        ip_address(host := "127.0.0.1" if server.host == "localhost" else server.host)
    except ValueError:
        raise ValueError(f"expected system, off, or an IP address and port, not {text!r}") from None
    return str(Endpoint(host, server.port))


class Dkim(Section):
    """Signatures, which are verified only where a proof matters. See docs/users.md."""

    resolver: Annotated[str, BeforeValidator(_resolver)] = Field(
        "system", description="The name server that is asked for keys: system, ADDRESS:PORT or off."
    )

    @property
    def is_on(self) -> bool:
        return self.resolver != "off"

    @property
    def server(self) -> Endpoint | None:
        """None unless one is named."""
        return None if self.resolver in ("system", "off") else Endpoint.parse(self.resolver)
