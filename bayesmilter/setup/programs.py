"""Running the mail server's own commands."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from bayesmilter.errors import BayesmilterError

_SECONDS = 120


class SetupError(BayesmilterError):
    """The site cannot be read or changed as asked."""


def find_program(name: str) -> str | None:
    """Also in the folders that only root has on its PATH."""
    folders = [os.environ.get("PATH", os.defpath), "/usr/sbin", "/usr/local/sbin"]
    return shutil.which(name, path=os.pathsep.join(folders))


def run(name: str, *arguments: str | Path) -> str:
    """Its output. Raises SetupError, with the program's last words, if it fails."""
    if not (program := find_program(name)):
        raise SetupError(f"{name} is not installed")
    try:
        done = subprocess.run(
            [program, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise SetupError(f"{name} did not finish in {_SECONDS} seconds") from None
    if done.returncode:
        last_words = " ".join(done.stderr.strip().splitlines()[-3:])
        raise SetupError(f"{name} failed: {last_words or f'exit status {done.returncode}'}")
    return done.stdout


def output_or_none(name: str, *arguments: str | Path) -> str | None:
    """For commands whose failure is an answer, such as `postfix status`."""
    try:
        return run(name, *arguments)
    except SetupError:
        return None


def our_command() -> list[str]:
    """How to start this installation of bayesmilter."""
    script = Path(sys.argv[0]).absolute()
    if script.name == "bayesmilter" and script.is_file():
        return [str(script)]
    return [sys.executable, "-P", "-m", "bayesmilter"]


def service_environment() -> dict[str, str]:
    """Without our variables: the settings file alone must do, as it must after a reboot."""
    return {k: v for k, v in os.environ.items() if not k.startswith("BAYESMILTER_")}
