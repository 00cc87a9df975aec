"""Signers' public keys, from the DNS. The only place that asks a name server."""

import asyncio
import threading
import time
from collections import OrderedDict

import dns.asyncresolver
import dns.exception
import dns.resolver

from bayesmilter.config.dkim import Dkim

DEADLINE_SECONDS = 2.0
SYSTEM_FILE = "/etc/resolv.conf"

_RETRY_SECONDS = 0.7  # so that a lost packet, or the first of two servers, does not cost the proof
_UDP_BYTES = 1232  # a key of 2048 bits does not fit the 512 of plain DNS
_MOST_KEYS, _MOST_KEY_BYTES = 2000, 2048
_LONGEST_SECONDS = 3600  # a revoked key counts no longer than this
_MISSING_SECONDS = 60
_UNUSED_NAME = "bayesmilter._domainkey.example"  # RFC 2606: a working resolver denies it


class NoAnswer(Exception):
    """The name server is slow, dead or failing."""


class KeyCache:
    """Safe in any thread and event loop. Failures are not kept, so one costs one message."""

    def __init__(self) -> None:
        self._keys: OrderedDict[tuple[str, Dkim], tuple[float, bytes]] = OrderedDict()
        self._lock = threading.Lock()

    async def record(self, name: str, settings: Dkim) -> bytes:
        """Returns the TXT record of that name, or nothing if there is none. Raises NoAnswer."""
        entry = name, settings
        with self._lock:
            expires, record = self._keys.get(entry, (0.0, b""))
        if expires <= time.monotonic():
            record, seconds = await _look_up(name, settings)
            expires = time.monotonic() + min(seconds, _LONGEST_SECONDS)
        with self._lock:
            self._keys[entry] = expires, record
            self._keys.move_to_end(entry)
            if len(self._keys) > _MOST_KEYS:
                self._keys.popitem(last=False)
        return record


def resolver_fault(settings: Dkim) -> str:
    """Returns an empty string if the name server answers, or is not to be asked."""
    try:
        if settings.is_on:
            asyncio.run(_look_up(_UNUSED_NAME, settings))
    except NoAnswer as error:
        server = f"of {SYSTEM_FILE}" if settings.resolver == "system" else settings.resolver
        return (
            f"the name server {server} {error}, so no signature proves a sender;"
            " set dkim.resolver to one that works"
        )
    return ""


async def _look_up(name: str, settings: Dkim) -> tuple[bytes, float]:
    """Returns the record, and for how long it may be kept."""
    try:
        async with asyncio.timeout(DEADLINE_SECONDS):
            answer = await _resolver(settings).resolve(f"{name}.", "TXT")
    except (dns.resolver.NXDOMAIN, dns.resolver.NoAnswer):
        return b"", _MISSING_SECONDS
    except (TimeoutError, dns.exception.Timeout):
        raise NoAnswer(f"did not answer within {DEADLINE_SECONDS:g} seconds") from None
    except (dns.exception.DNSException, OSError, ValueError):
        raise NoAnswer("refused the question or failed") from None
    records = (b"".join(item.strings) for item in answer)
    keys = (record for record in records if b"p=" in record and len(record) <= _MOST_KEY_BYTES)
    return next(keys, b""), max(answer.expiration - time.time(), _MISSING_SECONDS)


def _resolver(settings: Dkim) -> dns.asyncresolver.Resolver:
    """Made afresh for each question, so that a change to the system's file is noticed."""
    server = settings.server
    resolver = dns.asyncresolver.Resolver(SYSTEM_FILE, configure=server is None)
    if server:
        resolver.port, resolver.nameservers = server.port, [server.host]
    resolver.timeout = _RETRY_SECONDS
    resolver.use_edns(0, payload=_UDP_BYTES)
    return resolver
