"""What the console tells the admin to do, as it holds for this daemon."""

import os
import shlex
import sys
from pathlib import Path

from bayesmilter.config.loading import SYSTEM_FILE, config_path
from bayesmilter.config.settings import Settings
from bayesmilter.filter import store_name

_USUAL_PROGRAMS = (Path("/usr/bin/bayesmilter"), Path("/usr/local/bin/bayesmilter"))

_MAIL_WITHOUT_A_STORE = {
    "defer": "Mail is being deferred, as `policy.on_failure` asks, and waits at the mail server",
    "pass": "Mail is being delivered unscored",
}


def command_line(settings: Settings) -> str:
    """Returns what to type in a shell on this host, in order to reach this daemon's store."""
    program = Path(sys.executable).with_name("bayesmilter")
    words = [str(program)] if program.exists() else [sys.executable, "-m", "bayesmilter"]
    if program.resolve() in (usual.resolve() for usual in _USUAL_PROGRAMS):
        words = ["bayesmilter"]
    if (path := config_path(None)) and path != SYSTEM_FILE:
        words += ["--config", str(path.absolute())]
    has_no_password = store_name(settings) == settings.database
    if os.environ.get("BAYESMILTER_DATABASE") and has_no_password:
        words += ["--database", settings.database]
    return shlex.join(words)


def without_the_store(settings: Settings) -> str:
    return (
        f"{_MAIL_WITHOUT_A_STORE[settings.policy.on_failure]}, unless the daemon had loaded its"
        " lessons before the store went away: then it still judges by those. Reports wait at the"
        " mail server. Run `bayesmilter doctor` on the server: it checks the `database` setting,"
        " the database server, permissions and free space."
    )
