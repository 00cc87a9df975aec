"""Where the daemon listens, who may connect, and where the proxy sends mail."""

from ipaddress import ip_network
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from bayesmilter.config.section import Address, Endpoint, Listener, Networks, Section, matching

HostName = Annotated[str, matching("[!-~]{1,255}", "an ASCII host name")]
Mode = Annotated[str, matching("0?[0-7]{3}", "octal permissions, such as 0660")]


class Access(Section):
    """Who may connect to the mail listeners."""

    networks: Networks = Field(
        (ip_network("127.0.0.0/8"), ip_network("::1/128")),
        description="TCP clients that may connect. The proxy relays whatever they send.",
    )
    socket_mode: Mode = Field("0660", description="Permissions of Unix sockets, in octal.")
    socket_group: str | None = Field(
        None, description="Group of Unix sockets. The daemon's user must belong to it."
    )


class Smtp(Section):
    """The SMTP proxy."""

    listen: Listener = Field(
        Endpoint("127.0.0.1", 10025), description="HOST:PORT, unix:PATH or off."
    )
    protocol: Literal["smtp", "lmtp"] = Field("smtp", description="What clients speak.")
    hostname: HostName | None = Field(
        None, description="Our name in greetings, on both sides; null is this machine's."
    )
    tls_certificate: Path | None = Field(None, description="A PEM chain. Turns on STARTTLS.")
    tls_key: Path | None = Field(None, description="Its PEM key, unless the same file holds it.")
    tls_required: bool = Field(False, description="Defer mail from clients without STARTTLS.")
    tls_client_ca: Path | None = Field(
        None, description="Require STARTTLS, with a client certificate signed by this PEM file."
    )

    @model_validator(mode="after")
    def _tls_has_a_certificate(self) -> Self:
        if (self.tls_key or self.tls_required or self.tls_client_ca) and not self.tls_certificate:
            raise ValueError("the other tls settings need tls_certificate")
        return self


class Relay(Section):
    """The proxy's next hop."""

    address: Address = Field(Endpoint("127.0.0.1", 10026), description="HOST:PORT or unix:PATH.")
    protocol: Literal["smtp", "lmtp"] = Field("smtp", description="What the next hop speaks.")
    starttls: bool = Field(False, description="Send nothing without a verified STARTTLS.")
    tls_ca: Path | None = Field(None, description="PEM authorities to trust; null is the system's.")
    tls_name: HostName | None = Field(
        None, description="The name on the next hop's certificate; null is the host in address."
    )
    connect_seconds: PositiveFloat = Field(30, description="Time to connect and be greeted.")
    reply_seconds: PositiveFloat = Field(300, description="Silence from the next hop after that.")

    @model_validator(mode="after")
    def _tls_is_complete(self) -> Self:
        if (self.tls_ca or self.tls_name) and not self.starttls:
            raise ValueError("tls_ca and tls_name need starttls: true")
        if self.starttls and self.address.path and not self.tls_name:
            raise ValueError("starttls on a Unix socket needs tls_name")
        return self


class Milter(Section):
    """The milter, for Postfix and Sendmail."""

    listen: Listener = Field(None, description="HOST:PORT, unix:PATH or off.")
    score_authenticated: bool = Field(
        False, description="Also tag mail from clients that have logged in with SASL."
    )
    score_incoming: bool = Field(
        True,
        description="Turn off where the LMTP proxy scores at delivery. The milter then takes"
        " reports, notes outgoing mail, and tags what may be forwarded outside.",
    )


class Spamd(Section):
    """SpamAssassin's protocol, for spamc and Exim."""

    listen: Listener = Field(None, description="HOST:PORT, unix:PATH or off.")
    allow_tell: bool = Field(
        False, description="Let every client teach (spamc -L), under any user name that it gives."
    )
