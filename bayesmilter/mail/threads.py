"""Message-IDs, and the messages that a message answers."""

import re

import xxhash

from bayesmilter.mail.mime import Entity

_MESSAGE_ID = re.compile(rb"<([^\s<>]{1,998}+)>")
_MOST_REFERENCES = 20


def message_key(top: Entity) -> int | None:
    """Returns a signed 64-bit hash of the Message-ID, if there is one."""
    return next(iter(keys_in(top.field(b"message-id"))), None)


def answered_key(top: Entity) -> int | None:
    """Returns the key of the message that this one answers directly (RFC 5322 3.6.4)."""
    keys = keys_in(top.field(b"in-reply-to"))[:1] or keys_in(top.field(b"references"))[-1:]
    return keys[0] if keys else None


def thread_keys(top: Entity) -> list[int]:
    """Returns the keys of the latest messages before this one in its thread."""
    return keys_in(top.field(b"in-reply-to")) + keys_in(top.field(b"references"))


def signed_hash(data: bytes) -> int:
    """Fits an SQL bigint."""
    return int.from_bytes(xxhash.xxh3_64_digest(data), "big", signed=True)


def keys_in(value: bytes) -> list[int]:
    return [signed_hash(found) for found in _MESSAGE_ID.findall(value)[-_MOST_REFERENCES:]]
