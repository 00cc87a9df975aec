"""What the daemon requires of settings that are already well formed."""

from operator import attrgetter

from bayesmilter.config.section import Endpoint
from bayesmilter.config.settings import Settings
from bayesmilter.errors import ConfigError
from bayesmilter.filter import Filter
from bayesmilter.listeners.serving import check_listeners, endpoints
from bayesmilter.people.alias_table import read_table

NEED_A_RESTART = (
    "database",
    "smtp.listen",
    "milter.listen",
    "spamd.listen",
    "admin.listen",
    "access.socket_mode",
    "access.socket_group",
    "daemon.workers",
    "tokenizer.features",
)


def all_endpoints(settings: Settings) -> dict[str, Endpoint]:
    admin = {"admin": settings.admin.listen} if settings.admin.listen else {}
    return endpoints(settings) | admin


def check_settings(settings: Settings) -> None:
    """Raises ConfigError. Connects to nothing."""
    Filter(settings).close()
    if not all_endpoints(settings):
        raise ConfigError("every listener is off")
    check_listeners(settings)
    for path in settings.users.alias_files:
        read_table(path)
    settings.feedback.require_trust(has_milter=bool(settings.milter.listen))
    if settings.admin.listen:
        from bayesmilter.admin.server import check_admin  # aiohttp would weigh on every worker

        check_admin(settings)


def check_reload(old: Settings, new: Settings) -> None:
    if changed := [key for key in NEED_A_RESTART if attrgetter(key)(old) != attrgetter(key)(new)]:
        raise ConfigError(f"a change to {', '.join(changed)} needs a restart")
    check_settings(new)
