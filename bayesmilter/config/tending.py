"""The work of `bayesmilter tend`."""

from pathlib import Path

from pydantic import Field

from bayesmilter.config.feedback import Command
from bayesmilter.config.section import Section


class Tend(Section):
    """The process that moves mail, learns from mailboxes and makes backups. See docs/tend.md."""

    doveadm: Command = Field(
        ("doveadm",), description="How to run Dovecot's doveadm, such as doveadm -c FILE."
    )
    backups: Path | None = Field(
        None, description="The folder for an SQLite store's backups; null is backups/ beside it."
    )


class Digest(Section):
    """A short daily mail to each user, of the messages in their Junk that may be good."""

    enabled: bool = Field(False, description="Needs `bayesmilter tend` and feedback.ham_address.")
    hour: int = Field(7, ge=0, le=23, description="When it is sent, by the server's clock.")
    templates: Path | None = Field(
        None, description="A folder of your own wording, made by `bayesmilter digest templates`."
    )
