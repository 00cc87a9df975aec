"""What a message says of its own origin. Anyone can write any of it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bayesmilter.addresses import ascii_domain, canonical, domain_of
from bayesmilter.mail.authentication import author_address, header_addresses
from bayesmilter.mail.message import Message
from bayesmilter.mail.mime import Entity
from bayesmilter.mail.threads import keys_in, thread_keys

_MOST_AUTHORS = 3
_LIST_ID = re.compile(rb"<\s*+([^\s<>]{1,255}+)\s*+>[^<]*+\Z|\A\s*+([^\s<>]{1,255}+)\s*+\Z")
_LIST_POST = re.compile(rb"(?i)<mailto:([^\s>?]++)")

_MAIL_SYSTEMS = ("mailer-daemon", "postmaster")
_QUOTED_MESSAGE_ID = re.compile(rb"(?im)^[> ]{0,8}+message-id:\s{0,80}+(<[^\s<>]{1,998}+>)")
_PARTS_OF_A_BOUNCE, _BYTES_OF_A_PART = 10, 65_536

# The marks by which lists and services say that they pass on what someone else wrote.
_ON_BEHALF = re.compile(r"(?i)\w['\")]? \(?(?:via|on behalf of) \S")
_ORIGINAL_AUTHOR_FIELDS = (b"x-original-from", b"x-original-sender")
_NOTIFIER = re.compile(r"(?:^|[._-])(?:notif[a-z]*|invit[a-z]*|comments?|shares?)(?:$|[._+-])")
_NOBODY = re.compile(r"(?:no|do[._-]?not)[._-]?reply")


@dataclass(frozen=True, slots=True)
class Claims:
    authors: tuple[str, ...] = ()  # the addresses in From
    has_one_author: bool = False  # there is one From header, with one address
    is_shared: bool = False  # many people write under that address
    list_id: str = ""
    is_bounce: bool = False
    cited: tuple[int, ...] = ()  # the keys of the Message-IDs that it answers or returns

    @property
    def author(self) -> str:
        """This is empty if there is any doubt whom a mail program would show."""
        return self.authors[0] if self.has_one_author else ""


def claims_of(message: Message) -> Claims:
    top = message.entities[0]
    author = author_address(top)
    authors = header_addresses(b",".join(top.fields.get(b"from", [])[:_MOST_AUTHORS]))
    is_bounce = _is_bounce(top, author)
    cited = thread_keys(top) + (list(_returned_keys(message.entities)) if is_bounce else [])
    return Claims(
        (author,) if author else authors[:_MOST_AUTHORS],
        bool(author),
        is_bounce or _is_shared(message, author),
        _list_id(top),
        is_bounce,
        tuple(dict.fromkeys(cited)),
    )


def _list_id(top: Entity) -> str:
    """RFC 2919. Of several headers none counts, as a signature covers only the last."""
    values = top.fields.get(b"list-id", [])
    found = _LIST_ID.search(values[0]) if len(values) == 1 else None
    return ascii_domain((found[1] or found[2]).decode(errors="replace").lower()) if found else ""


def _is_bounce(top: Entity, author: str) -> bool:
    """It goes by RFC 3464, and by the marks of servers that do not follow it."""
    return (
        top.parameters.get(b"report-type", b"").lower().endswith(b"delivery-status")
        or b"x-failed-recipients" in top.fields
        or author.partition("@")[0] in _MAIL_SYSTEMS
        or (not author and b"mailer-daemon" in top.field(b"from").lower())
    )


def _returned_keys(entities: Sequence[Entity]) -> Iterator[int]:
    """A bounce attaches the message, or quotes its header as text."""
    for entity in entities[:_PARTS_OF_A_BOUNCE]:
        if entity.is_message and entity is not entities[0]:
            yield from keys_in(entity.field(b"message-id"))[:1]
        elif entity.media_type.endswith(("text/plain", "-headers")):
            found = _QUOTED_MESSAGE_ID.search(entity.content()[:_BYTES_OF_A_PART])
            yield from keys_in(found[1]) if found else ()


def _is_shared(message: Message, author: str) -> bool:
    """Says whether the address is that of a list that rewrites From, or of a service's notices."""
    top, local_part = message.entities[0], author.partition("@")[0]
    if not author:
        return False
    if _NOTIFIER.search(local_part) or _ON_BEHALF.search(message.header(b"from")):
        return True
    posting = _LIST_POST.search(top.field(b"list-post"))
    if posting and canonical(posting[1].decode(errors="replace")) == author:
        return True
    originals = (x for name in _ORIGINAL_AUTHOR_FIELDS for x in header_addresses(top.field(name)))
    if any(address != author for address in originals):
        return True
    # A shop's noreply@ leads back to the shop. A service's leads to whoever used the service.
    own_name = "." + ".".join(domain_of(author).split(".")[-2:])
    return bool(_NOBODY.search(local_part)) and any(
        not f".{domain_of(address)}".endswith(own_name)
        for address in header_addresses(top.field(b"reply-to"))
    )
