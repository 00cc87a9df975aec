"""How a running daemon shows `doctor` which release and settings it has.

It binds an abstract Unix socket whose name holds a hash of them, and never listens on it. Unlike a
file, that name needs no folder and ends with the daemon. Only Linux has such names.
"""

import hashlib
import socket
from contextlib import suppress
from pathlib import Path

from bayesmilter import __version__
from bayesmilter.config.settings import Settings
from bayesmilter.daemon.checks import all_endpoints
from bayesmilter.filter import store_name


def wear_badge(settings: Settings) -> socket.socket:
    """The badge shows until the socket is closed."""
    badge = socket.socket(socket.AF_UNIX)
    with suppress(OSError):
        badge.bind(f"\0{_owner(settings)}{_contents(settings)}")
    return badge


def runs_with_other(settings: Settings) -> bool:
    """Tells whether the daemon with these listeners has another release or other settings."""
    try:
        names = Path("/proc/net/unix").read_text(errors="replace")
    except OSError:
        return False
    return _owner(settings) in names and _owner(settings) + _contents(settings) not in names


def _owner(settings: Settings) -> str:
    return f"bayesmilter/{_hash(str(all_endpoints(settings)))}/"


def _contents(settings: Settings) -> str:
    """Anyone can see the hash, so it covers no password or token."""
    masked = settings.model_dump_json(exclude={"database"})
    return _hash(f"{__version__} {store_name(settings)} {masked}")


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
