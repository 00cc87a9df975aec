"""Tokens of URLs and domain names."""

import functools
import re
from collections.abc import Iterable

from bayesmilter.tokenizer.words import plain

_URL_IN_TEXT = re.compile(rb"""://([^\s<>"')\]?#]{1,500})""")
_PATH_PIECE = re.compile(rb"[a-z0-9\x80-\xff]+")
_MOST_PATH_PIECES = 6
_LONGEST_PIECE = 24
_LONGEST_FOREIGN_URL = 120


def urls_in(plain_text: bytes) -> list[bytes]:
    """Each without its scheme, query and fragment."""
    return _URL_IN_TEXT.findall(plain_text)


def urls_in_markup(attributes: str, most: int) -> list[bytes]:
    """Only the URLs are made plain: the markup around them may be most of the message."""
    return [
        url if url.isascii() else plain(url[:_LONGEST_FOREIGN_URL].decode(errors="ignore"))
        for url in urls_in(attributes.encode())[:most]
    ]


def link_tokens(urls: Iterable[bytes]) -> list[bytes]:
    return list({token for url in set(urls) for token in url_tokens(url)})


def url_tokens(url: bytes) -> list[bytes]:
    """`url` is without its scheme, query and fragment."""
    authority, _, path = url.lower().partition(b"/")
    pieces = _PATH_PIECE.findall(path)[:_MOST_PATH_PIECES]
    in_path = [b"path:" + piece for piece in pieces if len(piece) <= _LONGEST_PIECE]
    return _host_tokens(authority) + in_path


@functools.lru_cache(maxsize=4096)
def _host_tokens(authority: bytes) -> list[bytes]:
    host, has_port, _ = authority.rpartition(b"@")[2].rstrip(b".,;:").partition(b":")
    return [b"url:" + domain for domain in domains(host)] + [b"url:(port)"] * len(has_port)


def domains(host: bytes) -> list[bytes]:
    """The host and its last one, two and three labels."""
    return _domains(host[-100:])


@functools.lru_cache(maxsize=4096)
def _domains(host: bytes) -> list[bytes]:
    labels = host.strip(b".").split(b".")
    if labels[-1].isdigit():
        return [b".".join(labels), b"(address)"]
    return [b".".join(labels[-count:]) for count in {1, 2, 3, len(labels)} if labels[-1]]
