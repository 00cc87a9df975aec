"""Running the mail server's own commands. Every failure is a ProgramError."""

import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

from bayesmilter.errors import BayesmilterError

_SECONDS = 300


class ProgramError(BayesmilterError):
    """A command is missing, hangs or fails. `status` is its exit status, if it has one."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


def find_program(name: str) -> str | None:
    """Looks on the PATH, and in the folders that only root has there."""
    folders = [os.environ.get("PATH", os.defpath), "/usr/sbin", "/usr/local/sbin"]
    return shutil.which(name, path=os.pathsep.join(folders))


def run(name: str, *arguments: str | Path, called: str = "", stdin: bytes = b"") -> str:
    """Returns the output. An error gives the program's last words, under the name `called`."""
    called = called or name
    if not (program := find_program(name)):
        raise ProgramError(f"{name} is not installed")
    try:
        done: subprocess.CompletedProcess[bytes] = subprocess.run(
            [program, *arguments],
            input=stdin,
            capture_output=True,
            timeout=_SECONDS,
            **real_account(),
        )
    except subprocess.TimeoutExpired:
        raise ProgramError(f"{called} did not finish in {_SECONDS} seconds") from None
    except OSError as error:
        raise ProgramError(f"{called} cannot be run: {error.strerror}") from None
    if done.returncode:
        last_words = " ".join(done.stderr.decode(errors="replace").strip().splitlines()[-3:])
        cause = last_words or f"exit status {done.returncode}"
        raise ProgramError(f"{called} failed: {cause}", done.returncode)
    return done.stdout.decode(errors="surrogateescape")


def real_account() -> dict[str, Any]:
    """Returns Popen's arguments that undo a lent identity: `tend` is root only for doveadm."""
    return {} if os.geteuid() == os.getuid() else {"user": os.getuid(), "group": os.getgid()}


def output_or_none(name: str, *arguments: str | Path) -> str | None:
    """Runs a command whose failure is an answer, such as `postfix status`."""
    try:
        return run(name, *arguments)
    except ProgramError:
        return None
