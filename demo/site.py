"""A store, the real daemon, and a next hop that stands where Postfix would take the mail back."""

import os
import secrets
import smtplib
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from email.parser import BytesHeaderParser
from email.utils import parseaddr
from pathlib import Path

import yaml
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import Envelope

from demo.sample import MAIL_HOST

_COMMAND = [sys.executable, "-m", "bayesmilter"]
_CATCH_UP_SECONDS = 1.5  # the daemon looks for lessons, and writes its journal, every second


class NextHop:
    latest = b""

    async def handle_DATA(self, server: object, session: object, envelope: Envelope) -> str:
        self.latest = envelope.original_content or b""
        return "250 Ok"


class Site:
    def __init__(self, folder: Path) -> None:
        self.folder, self.token, self._next_hop = folder, secrets.token_hex(8), NextHop()
        self._proxy, self._relay, self.admin_port = _free_ports(3)
        config = folder / "bayesmilter.yaml"
        settings = {
            "database": f"sqlite:///{folder}/store.db",
            "admin": {"token": self.token},
            "feedback": {"ham_address": "ham@example.org", "trust_received_login": True},
            "tokenizer": {"authserv_ids": [MAIL_HOST]},
        }
        config.write_text(yaml.safe_dump(settings))
        # A real installation must stay out of this.
        others = {k: v for k, v in os.environ.items() if not k.startswith("BAYESMILTER_")}
        self._environment = others | {"BAYESMILTER_CONFIG": str(config)}

    def run(self, *arguments: str, stdin: bytes = b"") -> None:
        """Shows the command and what it prints."""
        print("$ bayesmilter", *arguments, flush=True)
        subprocess.run(
            [*_COMMAND, *arguments],
            input=stdin,
            stderr=subprocess.STDOUT,
            cwd=self.folder,
            env=self._environment,
            check=True,
        )

    def report(self, raw: bytes, label: str, user: str) -> None:
        """Teaches what moving it into or out of Junk would."""
        self.run("train", f"--{label}", "-", "--user", user, stdin=raw)
        self.wait_for_daemon()

    def wait_for_daemon(self) -> None:
        time.sleep(_CATCH_UP_SECONDS)

    def send(self, raw: bytes, user: str = "user@example.org") -> str:
        """Returns the headers that it gained on its way to the next hop."""
        sender = parseaddr(BytesHeaderParser().parsebytes(raw)["From"])[1]
        with smtplib.SMTP("127.0.0.1", self._proxy, "localhost") as client:
            client.sendmail(sender, [user], raw)
        return self._next_hop.latest.removesuffix(raw).decode().replace("\r", "")

    @contextmanager
    def serving(self) -> Iterator[None]:
        ports = {"--listen": self._proxy, "--relay": self._relay, "--admin": self.admin_port}
        arguments = ["serve", "--workers", "1"]
        for flag, port in ports.items():
            arguments += [flag, f"127.0.0.1:{port}"]
        print("$ bayesmilter", *arguments)
        hop = Controller(self._next_hop, "127.0.0.1", self._relay, server_hostname="localhost")
        hop.start()
        log, command = self.folder / "daemon.log", [*_COMMAND, *arguments]
        with (
            log.open("wb") as file,
            subprocess.Popen(command, stderr=file, env=self._environment) as daemon,
        ):
            try:
                while " is ready: " not in log.read_text():
                    if daemon.poll() is not None:
                        sys.exit(log.read_text())
                    time.sleep(0.1)
                yield
            finally:
                daemon.terminate()
                hop.stop()


def _free_ports(count: int) -> list[int]:
    probes = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [probe.getsockname()[1] for probe in probes]
    for probe in probes:
        probe.close()
    return ports
