"""Whom a message's header names, and whether a person wrote it."""

import re

from bayesmilter.addresses import canonical
from bayesmilter.mail.mime import Entity

_ADDRESS_FIELDS = frozenset(
    b"from sender reply-to to cc bcc delivered-to x-original-to return-path".split()
)
_LOCAL_PART = r"""[^\s<>()\[\],;:"@]"""
_ADDRESS = re.compile(rf"(?<!{_LOCAL_PART}){_LOCAL_PART}++@[\w.-]++")
_AUTOMATIC_FIELDS = (b"x-autoreply", b"x-autorespond", b"x-failed-recipients")
_MAIL_SYSTEM = re.compile(rb"(?i)\bmailer-daemon\b")


def named_addresses(top: Entity) -> set[str]:
    """Returns them canonical, and each also without its plus extension."""
    fields = top.fields
    values = b" ".join(b" ".join(fields[name]) for name in _ADDRESS_FIELDS.intersection(fields))
    # Outlook puts single quotes around an address that stands for a name.
    found = {canonical(x.lstrip("'")) for x in _ADDRESS.findall(values.decode(errors="replace"))}
    extended = (address.partition("@") for address in found if "+" in address)
    return found | {f"{local.partition('+')[0]}@{domain}" for local, _, domain in extended}


def is_bounce_or_automatic_reply(top: Entity) -> bool:
    """It goes by RFC 3834 and 6522, and by the marks of servers that follow neither."""
    submitted = top.field(b"auto-submitted").strip().lower()
    return (
        (bool(submitted) and not submitted.startswith(b"no"))
        or top.media_type == "multipart/report"
        or top.field(b"precedence").strip().lower() == b"auto_reply"
        or top.field(b"return-path").strip() == b"<>"
        or any(name in top.fields for name in _AUTOMATIC_FIELDS)
        or bool(_MAIL_SYSTEM.search(top.field(b"from")))
    )
