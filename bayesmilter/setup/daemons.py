"""Our daemon's account, and starting and stopping it: under systemd, or else on its own."""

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
from pathlib import Path

from bayesmilter.config.loading import SYSTEM_FILE
from bayesmilter.programs import output_or_none, run
from bayesmilter.setup import SetupError
from bayesmilter.setup.site_files import File, Files, make_folder, read_text, recipe
from bayesmilter.setup.wishes import Places

_UNIT = "bayesmilter.service"
_OWN_UNIT = Path("/etc/systemd/system", _UNIT)
_PACKAGED_UNITS = (Path("/lib/systemd/system", _UNIT), Path("/usr/lib/systemd/system", _UNIT))
_HIDDEN_FROM_THE_UNIT = ("/home", "/root", "/tmp", "/var/tmp")
_START_SECONDS, _STOP_SECONDS, _PAUSE_SECONDS = 120, 45, 0.05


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
    """Also makes the store's folder. Whatever exists already is kept."""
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
    groups = os.getgrouplist(account.pw_name, account.pw_gid)
    for step in (*reversed(path.parents), path):
        test = ["test", "-r" if step == path else "-x", str(step)]
        tried = subprocess.run(test, user=account.pw_uid, group=account.pw_gid, extra_groups=groups)
        if tried.returncode:
            return f"{step} is closed to the user {places.user}"
    return None


class SystemdDaemon:
    def __init__(self, places: Places) -> None:
        self._places = places

    def files(self, originals: Mapping[Path, str | None]) -> Files:
        """A unit that the package or the admin installed is used as it is."""
        theirs = originals.get(_OWN_UNIT, read_text(_OWN_UNIT))
        if theirs is not None or any(path.exists() for path in _PACKAGED_UNITS):
            return {}
        command = our_command()
        if self._places.settings_file != SYSTEM_FILE:
            command += ["--config", str(self._places.settings_file)]
        values = {
            "/opt/bayesmilter/bin/bayesmilter": shlex.join(command),
            "User=bayesmilter": f"User={self._places.user}",
        }
        shipped = recipe(f"systemd/{_UNIT}", values)
        return {_OWN_UNIT: File("# Made by `bayesmilter setup`.\n" + shipped.split("\n\n", 1)[1])}

    def is_enabled(self) -> bool:
        return output_or_none("systemctl", "is-enabled", _UNIT) is not None

    def is_running(self) -> bool:
        return output_or_none("systemctl", "is-active", _UNIT) is not None

    def restart(self) -> None:
        run("systemctl", "daemon-reload")
        output_or_none("systemctl", "reset-failed", _UNIT)
        run("systemctl", "enable", _UNIT)
        if output_or_none("systemctl", "restart", _UNIT) is None:
            log = output_or_none("journalctl", "--unit", _UNIT, "--output=cat", "--lines=20") or ""
            ours = [line for line in log.splitlines() if line.startswith("bayesmilter: ")]
            cause = ours[-1] if ours else "see `journalctl -u bayesmilter`"
            raise SetupError(f"the daemon did not start: {cause}")

    def stop(self) -> None:
        output_or_none("systemctl", "disable", "--now", _UNIT)  # fails if there is no such unit


class PlainDaemon:
    """Runs it as a detached process, with a log file."""

    def __init__(self, places: Places) -> None:
        self._places = places
        self._pid_file = places.prefix / "run/bayesmilter.pid"  # where only root may write
        self._log = places.prefix / "var/log/bayesmilter.log"

    def files(self, originals: Mapping[Path, str | None]) -> Files:
        return {}

    def is_enabled(self) -> bool:
        return False

    def is_running(self) -> bool:
        return self._pid() is not None

    def restart(self) -> None:
        self.stop()
        places, account = self._places, pwd.getpwnam(self._places.user)
        _make_own_folder(places.socket_folder, places.user, 0o755)
        make_folder(self._log.parent)
        self._log.touch(0o640)
        with self._log.open("ab") as log:
            known = log.tell()
            process = subprocess.Popen(
                [*our_command(), "serve", "--config", places.settings_file],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd="/",
                env=service_environment() | {"HOME": account.pw_dir},
                user=account.pw_uid,
                group=account.pw_gid,
                extra_groups=os.getgrouplist(places.user, account.pw_gid),
                umask=0o007,
                start_new_session=True,
            )
        self._pid_file.write_text(f"{process.pid}\n")
        deadline = time.monotonic() + _START_SECONDS
        while b" is ready: " not in (said := self._log.read_bytes()[known:]):
            if process.poll() is not None or time.monotonic() > deadline:
                said = self._log.read_bytes()[known:]
                last_line = said.decode(errors="replace").strip().rpartition("\n")[2]
                raise SetupError(f"the daemon did not start: {last_line}")
            time.sleep(_PAUSE_SECONDS)

    def stop(self) -> None:
        if pid := self._pid():
            os.kill(pid, signal.SIGTERM)
            deadline = time.monotonic() + _STOP_SECONDS
            while self._pid():
                if time.monotonic() > deadline:
                    raise SetupError(f"the daemon (process {pid}) does not stop")
                time.sleep(_PAUSE_SECONDS)
        self._pid_file.unlink(missing_ok=True)

    def _pid(self) -> int | None:
        """Returns None unless that process is still our daemon: numbers are used again."""
        with suppress(OSError, ValueError):
            pid = int(self._pid_file.read_text())
            words = Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0")
            if b"serve" in words and bytes(self._places.settings_file) in words:
                return pid
        return None


def daemon_at(places: Places) -> SystemdDaemon | PlainDaemon:
    return SystemdDaemon(places) if places.uses_systemd else PlainDaemon(places)
