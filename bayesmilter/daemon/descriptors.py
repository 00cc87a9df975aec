"""Making the process's limit of open files and `limits.connections` agree."""

import logging
import resource
from contextlib import suppress

from bayesmilter.config.settings import Settings

log = logging.getLogger(__name__)

_EACH_CONNECTION = 3  # the client, the next hop, and a large message's temporary file
_RESERVED = 64  # listeners, the event loop and the store
_PLENTY = 65_536  # where the hard limit is higher, or none


def fit_to_descriptors(settings: Settings) -> Settings:
    """Raises the soft limit, and lowers `limits.connections` if that is not enough."""
    wanted = settings.limits.connections
    available = _raise_limit(max(_PLENTY, _RESERVED + _EACH_CONNECTION * wanted))
    possible = max((available - _RESERVED) // _EACH_CONNECTION, 1)
    if wanted <= possible:
        return settings
    log.warning(
        "limits.connections is lowered from %d to %d, as only %d file descriptors may be open;"
        " raise that limit (LimitNOFILE, ulimit -n)",
        wanted,
        possible,
        available,
    )
    limits = settings.limits.model_copy(update={"connections": possible})
    return settings.model_copy(update={"limits": limits})


def _raise_limit(wanted: int) -> int:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY or soft >= wanted:
        return wanted
    allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
        return allowed
    return soft
