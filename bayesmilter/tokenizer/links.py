"""Tokens of URLs and domain names."""

import functools
import re

_PATH_PIECE = re.compile(rb"[a-z0-9\x80-\xff]+")
_MOST_PATH_PIECES = 6
_LONGEST_PIECE = 24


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
    """Returns the host and its last one, two and three labels."""
    return _domains(host[-100:])


@functools.lru_cache(maxsize=4096)
def _domains(host: bytes) -> list[bytes]:
    labels = host.strip(b".").split(b".")
    if labels[-1].isdigit():
        return [b".".join(labels), b"(address)"]
    return [b".".join(labels[-count:]) for count in {1, 2, 3, len(labels)} if labels[-1]]
