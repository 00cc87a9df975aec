"""Tokens of an allow-list of headers, and of each part's type and name.

Headers that delivery, a mailbox or another filter adds are never read: they differ between the
scanned and the reported copy, and in an archive they give the label away.
"""

import functools
import re
from collections.abc import Callable

from bayesmilter.mail.charsets import Decoder
from bayesmilter.mail.encodings import decode_header
from bayesmilter.mail.mime import Entity
from bayesmilter.tokenizer.links import domains
from bayesmilter.tokenizer.words import plain, words_of

Fold = Callable[[str], bytes]  # words.plain or words.as_read

ADDRESS_HEADERS = (b"from", b"reply-to", b"sender", b"to", b"cc")
_READ_HEADERS = frozenset(ADDRESS_HEADERS).union(
    b"x-mailer user-agent organization list-id precedence x-priority".split()
)
_PRESENCE_HEADERS = frozenset(
    b"cc content-language content-transfer-encoding content-type disposition-notification-to"
    b" dkim-signature errors-to feedback-id importance in-reply-to list-id list-post"
    b" list-unsubscribe list-unsubscribe-post mime-version organization precedence references"
    b" reply-to sender thread-index to user-agent x-mailer x-mimeole x-msmail-priority"
    b" x-originating-ip x-priority auto-submitted".split()
)
_ADDRESS = re.compile(rb"(?<![\w.+=-])([\w.+=-]++)@([\w.-]++)")
_MOST_ADDRESSES = 4
_MOST_WORDS = 12
_MOST_BYTES = 1000
_SHAPE = bytes.maketrans(b"0123456789" + bytes(range(97, 123)), b"x" * 36)
_RUN = re.compile(rb"x+")


def header_tokens(entity: Entity, charset: str, fold: Fold) -> list[bytes]:
    fields = entity.fields
    tokens = [b"has:" + name for name in _PRESENCE_HEADERS.intersection(fields)]
    for name in _READ_HEADERS.intersection(fields):
        tokens += _field_tokens(
            name, fields[name][0][:_MOST_BYTES], charset[:40], entity.decode, fold
        )
    if message_id := _ADDRESS.search(entity.field(b"message-id").lower().replace(b"$", b"=")):
        tokens += [b"message-id:@" + domain for domain in domains(message_id[2])]
        tokens.append(b"message-id:" + _RUN.sub(b"x", message_id[1].translate(_SHAPE))[:30])
    return tokens


def part_tokens(entity: Entity) -> list[bytes]:
    tokens = [b"type:" + entity.media_type.encode()]
    if name := entity.filename:
        tokens += [b"file:" + word for word in words_of(plain(name))[:8]]
        if "." in name:
            tokens.append(b"file:." + plain(name.rpartition(".")[2][:10]).lower())
    return tokens


@functools.lru_cache(maxsize=4096)  # the same recipients, lists and programs come again and again
def _field_tokens(
    name: bytes, value: bytes, charset: str, decode: Decoder, fold: Fold
) -> list[bytes]:
    text = fold(decode_header(value, charset, decode)).lower()
    addresses = []
    if name in ADDRESS_HEADERS:
        for local, host in _ADDRESS.findall(text)[:_MOST_ADDRESSES]:
            addresses += [local + b"@" + host, *(b"@" + domain for domain in domains(host))]
        text = _ADDRESS.sub(b" ", text)
    return [name + b":" + piece for piece in words_of(text)[:_MOST_WORDS] + addresses]
