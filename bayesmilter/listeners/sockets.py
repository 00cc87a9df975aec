"""Listening sockets, made once and shared by the workers. Every failure is a ConfigError."""

import errno
import shutil
import socket
from ipaddress import IPv4Address, IPv6Address, ip_address
from pathlib import Path

from bayesmilter.config.listeners import Access
from bayesmilter.config.section import Endpoint
from bayesmilter.errors import ConfigError

BACKLOG = 1024


def bind(endpoint: Endpoint, access: Access) -> socket.socket:
    """Returns a listening, non-blocking socket."""
    try:
        sock = _bind_unix(Path(endpoint.path), access) if endpoint.path else _bind_tcp(endpoint)
    except (OSError, LookupError, UnicodeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise ConfigError(f"cannot listen on {endpoint}: {reason}") from None
    sock.setblocking(False)
    return sock


def reaches(target: Endpoint, listener: Endpoint) -> bool:
    """Says whether a connection to `target` would arrive at `listener`.

    Nothing is sent to either.
    """
    if target.path and listener.path:
        return Path(target.path).resolve() == Path(listener.path).resolve()
    if target.port != listener.port:
        return False
    return any(
        ours == theirs
        or (ours.version == theirs.version and ours.is_unspecified and _is_local(theirs))
        or (ours.version == theirs.version and ours.is_loopback and theirs.is_unspecified)
        for ours in _addresses(listener.host)
        for theirs in _addresses(target.host)
    )


def _bind_tcp(endpoint: Endpoint) -> socket.socket:
    # IPv4 first: "localhost" is 127.0.0.1 to most MTAs.
    family, _, protocol, _, address = min(
        socket.getaddrinfo(endpoint.host, endpoint.port, type=socket.SOCK_STREAM)
    )
    sock = socket.socket(family, socket.SOCK_STREAM, protocol)
    try:
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if family == socket.AF_INET6:
            sock.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
        sock.bind(address)
        sock.listen(BACKLOG)
    except OSError:
        sock.close()
        raise
    return sock


def _bind_unix(path: Path, access: Access) -> socket.socket:
    if path.is_socket():
        with socket.socket(socket.AF_UNIX) as probe:
            probe.setblocking(False)
            if probe.connect_ex(str(path)) == errno.ECONNREFUSED:  # its owner is dead
                path.unlink()
    sock = socket.socket(socket.AF_UNIX)
    try:
        sock.bind(str(path))
        if access.socket_group:
            shutil.chown(path, group=access.socket_group)
        path.chmod(int(access.socket_mode, 8))
        sock.listen(BACKLOG)  # last, so nobody connects under the umask's permissions
    except (OSError, LookupError):
        sock.close()
        raise
    return sock


def _addresses(host: str) -> set[IPv4Address | IPv6Address]:
    try:
        return {ip_address(found[4][0]) for found in socket.getaddrinfo(host, None)}
    except (OSError, UnicodeError):  # the name may resolve later; the relay checks again then
        return set()


def _is_local(address: IPv4Address | IPv6Address) -> bool:
    try:
        with socket.socket(socket.AF_INET if address.version == 4 else socket.AF_INET6) as probe:
            probe.bind((str(address), 0))
    except OSError:
        return False
    return True
