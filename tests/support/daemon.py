"""A real `bayesmilter serve`, and a store for it that tells tests.support.mail's classes apart."""

import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import yaml

from bayesmilter.config.settings import Settings, merged
from bayesmilter.filter import Filter
from bayesmilter.store.db.database import Database
from tests.support.command import COMMAND, environment
from tests.support.needs import eventually, free_port
from tests.support.store import labelled_mail

FEEDBACK = {
    "spam_address": "spam@example.org",
    "ham_address": "ham@example.org",
    "forget_address": "forget@example.org",
    "trusted_networks": ["192.0.2.0/24"],
}


def train(url, mail=None):
    with Database(url) as database:
        Filter(Settings(), database).train(
            labelled_mail() if mail is None else mail, reporter="admin"
        )
    return url


def trained_database(folder):
    return train(f"sqlite:///{folder}/store.db")


def megabytes(pid, field="VmRSS"):
    return int(Path(f"/proc/{pid}/status").read_text().split(f"{field}:")[1].split()[0]) / 1024


class Daemon:
    def __init__(self, folder, config=None, *flags, env=None):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.config = self.folder / "bayesmilter.yaml"
        self._defaults = {
            "database": f"sqlite:///{self.folder}/store.db",
            "smtp": {"listen": f"127.0.0.1:{free_port()}"},
            "relay": {"address": f"127.0.0.1:{free_port()}"},
            "daemon": {"workers": 1},
        }
        self._flags, self._env = [str(flag) for flag in flags], env
        self._log = self.folder / "daemon.log"
        self.configure(config or {})

    def configure(self, config):
        self.settings = merged(self._defaults, config)
        self.config.write_text(yaml.safe_dump(self.settings))
        port = str(self.settings["smtp"]["listen"]).rpartition(":")[2]
        self.port = int(port) if port.isdigit() else None

    def start(self):
        resolver = self.settings.get("dkim", {}).get("resolver", "off")
        with self._log.open("ab") as log:
            known = log.tell()
            self.process = subprocess.Popen(
                [*COMMAND, "serve", "--config", str(self.config), *self._flags],
                env=environment({"BAYESMILTER_DKIM_RESOLVER": resolver, **(self._env or {})}),
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        try:
            eventually(lambda: self._is_ready(known), 60)
        except BaseException:
            self.kill()
            raise
        return self

    def stop(self):
        self.process.terminate()
        try:
            return self.process.wait(60)
        finally:
            self.kill()

    def kill(self):
        """The supervisor and all its processes, at once."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def log(self):
        return self._log.read_text(errors="replace")

    def children(self):
        """Pids, oldest first: at the start that is the workers, then the steward."""
        pid = self.process.pid
        return [int(n) for n in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]

    def peak_megabytes(self):
        """Of the first worker."""
        return megabytes(self.children()[0], "VmHWM")

    def _is_ready(self, known):
        assert self.process.poll() is None, self.log()
        return b" is ready: " in self._log.read_bytes()[known:]

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self.stop()
