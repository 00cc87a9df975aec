"""How `setup` starts this installation, and how it fails."""

import os
import sys
from pathlib import Path

from bayesmilter.errors import BayesmilterError


class SetupError(BayesmilterError):
    """The site cannot be read or changed as asked."""


def our_command() -> list[str]:
    """How to start this installation of bayesmilter."""
    script = Path(sys.argv[0]).absolute()
    if script.name == "bayesmilter" and script.is_file():
        return [str(script)]
    return [sys.executable, "-P", "-m", "bayesmilter"]


def service_environment() -> dict[str, str]:
    """Without our variables: the settings file alone must do, as it must after a reboot."""
    return {k: v for k, v in os.environ.items() if not k.startswith("BAYESMILTER_")}
