"""A private OpenDKIM that signs for example.org. Its keys are in a file: it asks no DNS server."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import dkim

from tests.support import needs

_CONFIG = """\
Background no
Socket inet:{port}@127.0.0.1
Mode sv
Domain example.org
Selector test
KeyFile {folder}/test.private
RequireSafeKeys no
TestPublicKeys {folder}/keys
AuthservID mx.example.org
InternalHosts 127.0.0.1
AlwaysAddARHeader yes
"""


class OpenDkim:
    """It signs for clients that have logged in and for 127.0.0.1, and verifies for the others."""

    def __init__(self, *domains):
        """`domains` are others, whose signatures it can verify."""
        self._domains = ("example.org", *domains)
        self._program = needs.program("opendkim")
        self.port = needs.free_port()
        self.milter = f"inet:127.0.0.1:{self.port}"

    def __enter__(self):
        self._folder = folder = Path(tempfile.mkdtemp(prefix="opendkim-"))
        generate = [needs.program("opendkim-genkey"), "-b", "1024", "-s", "test", "-D", folder]
        subprocess.run(generate, check=True)
        record = "".join((folder / "test.txt").read_text().split('"')[1::2])
        keys = (f"test._domainkey.{domain} {record}\n" for domain in self._domains)
        (folder / "keys").write_text("".join(keys))
        (folder / "conf").write_text(_CONFIG.format(port=self.port, folder=folder))
        self._process = subprocess.Popen([self._program, "-f", "-x", folder / "conf"])
        needs.eventually(lambda: needs.listening(self.port))
        return self

    def __exit__(self, *exception):
        self._process.kill()  # it takes five seconds to notice SIGTERM
        self._process.wait()
        shutil.rmtree(self._folder)

    def signed(self, raw, domain):
        """As that domain's own server would send it."""
        key = (self._folder / "test.private").read_bytes()
        return dkim.sign(raw, b"test", domain.encode(), key) + raw
