"""The daemon and `tend`: their account, and running them under systemd or else detached."""

import grp
import os
import pwd
import shlex
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from bayesmilter.config.loading import SYSTEM_FILE
from bayesmilter.programs import output_or_none, run
from bayesmilter.setup import SetupError
from bayesmilter.setup.site_files import File, Files, make_folder, read_text, recipe
from bayesmilter.setup.wishes import Places

_OWN_UNITS = Path("/etc/systemd/system")
_PACKAGED_UNITS = (Path("/lib/systemd/system"), Path("/usr/lib/systemd/system"))
_HIDDEN_FROM_THE_UNIT = ("/home", "/root", "/tmp", "/var/tmp")
_START_SECONDS, _STOP_SECONDS, _PAUSE_SECONDS = 120, 45, 0.05


@dataclass(frozen=True)
class Program:
    name: str  # of its unit, pid file and log
    title: str
    command: str
    ready_words: bytes  # it logs them when it has started
    starts_as_root: bool = False


DAEMON = Program("bayesmilter", "the daemon", "serve", b" is ready: ")
TEND = Program("bayesmilter-tend", "tend", "tend", b" is ready", starts_as_root=True)


def our_command() -> list[str]:
    """Returns the words that start this installation of bayesmilter."""
    script = Path(sys.argv[0]).absolute()
    if script.name == "bayesmilter" and script.is_file():
        return [str(script)]
    return [sys.executable, "-P", "-m", "bayesmilter"]


def service_environment() -> dict[str, str]:
    """Leaves out our variables: the settings file alone must do, as it must after a reboot."""
    return {k: v for k, v in os.environ.items() if not k.startswith("BAYESMILTER_")}


def primary_group(user: str) -> str:
    """An account that we make has a group of its own name."""
    try:
        return grp.getgrgid(pwd.getpwnam(user).pw_gid).gr_name
    except KeyError:
        return user


def make_account(places: Places) -> None:
    """It also makes the store's folder. Whatever exists already is kept."""
    if not output_or_none("getent", "group", places.group):
        run("groupadd", "--system", places.group)
    if not output_or_none("getent", "passwd", places.user):
        home = ["--home-dir", str(places.store_folder), "--shell", "/usr/sbin/nologin"]
        run("useradd", "--system", "--user-group", *home, places.user)
    if places.user != "root" and places.group not in run("id", "-Gn", places.user).split():
        run("usermod", "--append", "--groups", places.group, places.user)
    _make_own_folder(places.store_folder, places.user, 0o750)


def _make_own_folder(folder: Path, user: str, mode: int) -> None:
    if not folder.is_dir():
        make_folder(folder)
        shutil.chown(folder, user, primary_group(user))
        folder.chmod(mode)


def out_of_reach(places: Places) -> Iterator[str]:
    """Says what to do if the daemon's user could not start this installation."""
    needed = {
        "the program": Path(our_command()[0]),
        "the Python of its environment": Path(sys.executable),
        "that Python's library": Path(os.__file__),
        "its code": Path(__file__),
    }
    for what, path in needed.items():
        for form in dict.fromkeys((path, path.resolve())):
            if barrier := _barrier(form, places):
                yield (
                    f"the daemon cannot use {what} ({form}), as {barrier}; install bayesmilter"
                    " in /opt/bayesmilter, with the system's Python and a umask of 022"
                )
                return


def _barrier(path: Path, places: Places) -> str | None:
    for folder in _HIDDEN_FROM_THE_UNIT if places.uses_systemd else ():
        if path.is_relative_to(folder):
            return f"its systemd unit hides {folder}"
    if os.geteuid() != 0:  # only root can try it as another user
        return None
    exists = output_or_none("getent", "passwd", places.user)
    account = pwd.getpwnam(places.user if exists else "nobody")
    for step in (*reversed(path.parents), path):
        test = ["test", "-r" if step == path else "-x", str(step)]
        if subprocess.run(test, **_identity(account)).returncode:
            return f"{step} is closed to the user {places.user}"
    return None


class SystemdService:
    def __init__(self, program: Program, places: Places) -> None:
        self._program, self._places = program, places
        self._unit = f"{program.name}.service"

    def files(self, originals: Mapping[Path, str | None]) -> Files:
        """A unit that the package or the admin installed is used as it is."""
        path = _OWN_UNITS / self._unit
        is_packaged = any((folder / self._unit).exists() for folder in _PACKAGED_UNITS)
        if is_packaged or originals.get(path, read_text(path)) is not None:
            return {}
        command = our_command()
        if self._places.settings_file != SYSTEM_FILE:
            command += ["--config", str(self._places.settings_file)]
        values = {
            "/opt/bayesmilter/bin/bayesmilter": shlex.join(command),
            "User=bayesmilter": f"User={self._places.user}",
            "--account bayesmilter": f"--account {self._places.user}",
        }
        shipped = recipe(f"systemd/{self._unit}", values)
        return {path: File("# Made by `bayesmilter setup`.\n" + shipped.split("\n\n", 1)[1])}

    def is_enabled(self) -> bool:
        return output_or_none("systemctl", "is-enabled", self._unit) is not None

    def is_running(self) -> bool:
        return output_or_none("systemctl", "is-active", self._unit) is not None

    def restart(self) -> None:
        run("systemctl", "daemon-reload")
        output_or_none("systemctl", "reset-failed", self._unit)
        run("systemctl", "enable", self._unit)
        if output_or_none("systemctl", "restart", self._unit) is None:
            last_lines = ["--unit", self._unit, "--output=cat", "--lines=20"]
            log = output_or_none("journalctl", *last_lines) or ""
            ours = [line for line in log.splitlines() if line.startswith("bayesmilter: ")]
            cause = ours[-1] if ours else f"see `journalctl -u {self._program.name}`"
            raise SetupError(f"{self._program.title} did not start: {cause}")

    def stop(self) -> None:
        output_or_none("systemctl", "disable", "--now", self._unit)  # fails if there is no unit


class DetachedService:
    def __init__(self, program: Program, places: Places) -> None:
        self._program, self._places = program, places
        self._pid_file = places.prefix / f"run/{program.name}.pid"  # where only root may write
        self._log = places.prefix / f"var/log/{program.name}.log"

    def files(self, originals: Mapping[Path, str | None]) -> Files:
        return {}

    def is_enabled(self) -> bool:
        return False

    def is_running(self) -> bool:
        return self._pid() is not None

    def restart(self) -> None:
        self.stop()
        _make_own_folder(self._places.socket_folder, self._places.user, 0o755)
        make_folder(self._log.parent)
        self._log.touch(0o640)
        with self._log.open("ab") as log:
            known = log.tell()
            process = self._start(log)
        self._pid_file.write_text(f"{process.pid}\n")
        deadline = time.monotonic() + _START_SECONDS
        while self._program.ready_words not in self._log.read_bytes()[known:]:
            if process.poll() is not None or time.monotonic() > deadline:
                said = self._log.read_bytes()[known:].decode(errors="replace")
                last_line = said.strip().rpartition("\n")[2]
                raise SetupError(f"{self._program.title} did not start: {last_line}")
            time.sleep(_PAUSE_SECONDS)

    def stop(self) -> None:
        if pid := self._pid():
            os.kill(pid, signal.SIGTERM)
            deadline = time.monotonic() + _STOP_SECONDS
            while self._pid():
                if time.monotonic() > deadline:
                    raise SetupError(f"{self._program.title} (process {pid}) does not stop")
                time.sleep(_PAUSE_SECONDS)
        self._pid_file.unlink(missing_ok=True)

    def _start(self, log: BinaryIO) -> subprocess.Popen[bytes]:
        places, account = self._places, pwd.getpwnam(self._places.user)
        command = [*our_command(), self._program.command, "--config", str(places.settings_file)]
        identity = _identity(account)
        if self._program.starts_as_root:
            command, identity = [*command, "--account", places.user], {}
        return subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd="/",
            env=service_environment() | {"HOME": account.pw_dir},
            umask=0o007,
            start_new_session=True,
            **identity,
        )

    def _pid(self) -> int | None:
        """Returns None unless that process is still ours: numbers are used again."""
        with suppress(OSError, ValueError):
            pid = int(self._pid_file.read_text())
            words = Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0")
            if {self._program.command.encode(), bytes(self._places.settings_file)} <= set(words):
                return pid
        return None


def service_of(program: Program, places: Places) -> SystemdService | DetachedService:
    return (SystemdService if places.uses_systemd else DetachedService)(program, places)


def _identity(account: pwd.struct_passwd) -> dict[str, Any]:
    """Returns Popen's arguments for a process of that account."""
    groups = os.getgrouplist(account.pw_name, account.pw_gid)
    return {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": groups}
