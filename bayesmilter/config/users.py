"""Who the users are, and how their mail is treated."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeFloat

from bayesmilter.addresses import canonical
from bayesmilter.config.section import Names, Probability, Section, matching

FILE_TABLES = ("hash", "btree", "lmdb", "cdb", "dbm", "texthash")  # Postfix makes these from text


def _mapping(value: Any) -> Any:
    if not isinstance(value, dict | None):
        raise ValueError("expected indented lines of the form 'name: value'")
    return value or {}


def _paths(value: Any) -> Any:
    """Postfix's own spelling, hash:/etc/postfix/virtual, names the text file too."""
    names = value.replace(",", " ").split() if isinstance(value, str) else value or ()
    paths = []
    for name in map(str, names):
        kind, colon, path = name.partition(":")
        if not colon or "/" in kind:
            paths.append(name)
        elif kind in FILE_TABLES:
            paths.append(path)
        else:
            raise ValueError(f"a {kind} table cannot be read; write its aliases to a text file")
    return paths


def _canonical_names(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(canonical, names))


Name = Annotated[str, AfterValidator(canonical)]
UserNames = Annotated[Names, AfterValidator(_canonical_names)]


class Users(Section):
    """Who is who, and who is treated differently. See docs/users.md."""

    domains: UserNames = Field(
        (), description="The site's mail domains. Each has the feedback addresses."
    )
    alias_files: Annotated[tuple[Path, ...], BeforeValidator(_paths)] = Field(
        (), description="Tables in the form of Postfix's virtual or aliases. Changes are noticed."
    )
    aliases: Annotated[dict[Name, UserNames], BeforeValidator(_mapping)] = Field(
        {}, description="More aliases, each as ALIAS: USER. These beat the files."
    )
    recipient_delimiter: Annotated[str, matching(r"[^\w\s@]*", "signs such as + or +-")] = Field(
        "+", description="Any of these begins an address's extension, as in Postfix."
    )
    spam_thresholds: Annotated[dict[Name, Probability], BeforeValidator(_mapping)] = Field(
        {}, description='Own values of policy.spam_threshold, each for an address or "@domain".'
    )
    unfiltered: UserNames = Field(
        (), description='Addresses and "@domains" whose mail is never called spam.'
    )
    allow_unauthenticated: bool = Field(
        False,
        description="Let allowed and known senders through on their From alone, unless DMARC"
        " fails. Anyone can forge a From.",
    )
    correspondent_days: NonNegativeFloat = Field(
        180, description="How long outgoing mail lets its replies and recipients in; 0 is off."
    )
