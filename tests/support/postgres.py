"""A private PostgreSQL server on loopback."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from itertools import count
from pathlib import Path

from tests.support.needs import free_port, missing, program

PASSWORD = "s3cret-of-the-store"


class Postgres:
    def __init__(self):
        versions = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        self._bin = Path(program("initdb", *versions)).resolve().parent
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        self._numbers = count(1)
        self.port = free_port()
        try:
            import psycopg
        except ImportError:
            missing("psycopg")
        self._connect = psycopg.connect

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="bayesmilter-postgres-"))
        if self._user:
            shutil.chown(self._folder, self._user)
        (self._folder / "password").write_text(PASSWORD)
        access = ["-U", "filter", "-A", "password", "--pwfile", "password"]
        self._run("initdb", "-D", "data", "-E", "UTF8", "--no-sync", *access)
        self.start()
        return self

    def __exit__(self, *exception):
        with suppress(subprocess.CalledProcessError, FileNotFoundError):
            self.resume()
            self.stop()
        shutil.rmtree(self._folder)

    def new_database(self, options=""):
        name = f"store{next(self._numbers)}"
        self.execute(f"CREATE DATABASE {name} {options}")
        return self._url(name)

    def execute(self, statement):
        with self._connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def _url(self, name):
        return f"postgresql://filter:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self._folder}"
        self._run("pg_ctl", "start", "-w", "-D", "data", "-l", "log", "-o", options)

    def stop(self):
        """As a crash would."""
        self._run("pg_ctl", "stop", "-w", "-D", "data", "-m", "immediate")

    def pause(self):
        """Connections stay open, and nothing answers."""
        self._signal(signal.SIGSTOP)

    def resume(self):
        self._signal(signal.SIGCONT)

    def _signal(self, number):
        pid = int((self._folder / "data/postmaster.pid").read_text().split()[0])
        os.kill(pid, number)
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            with suppress(ProcessLookupError):
                os.kill(int(child), number)

    def _run(self, name, *arguments):
        command = [self._bin / name, *arguments]
        subprocess.run(command, cwd=self._folder, user=self._user, check=True, capture_output=True)
