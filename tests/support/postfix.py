"""A private Postfix, set up from the files in deploy/postfix/ with only their ports changed.

    with NextHop() as sink, Postfix(sink, "content-filter", "feedback") as postfix:
        settings = {"smtp": {"listen": postfix.filter_port},
                    "relay": {"address": postfix.return_port}}

Mail sent to `postfix.port` ends at `sink`. The milter is expected on `postfix.milter_port`.
Clients from 127.0.0.1 are in mynetworks; those from 127.0.0.2 may only write to example.org.
"""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.support.needs import eventually, free_port, listening, program, root

DEPLOY = Path(__file__).resolve().parents[2] / "deploy" / "postfix"

_MAIN = """\
compatibility_level = 3.6
queue_directory = {top}/queue
data_directory = {top}/data
maillog_file = {top}/log
maillog_file_prefixes = {top}
myhostname = mx.example.org
myorigin = example.org
mydestination =
relay_domains = example.org
alias_maps =
alias_database =
inet_interfaces = 127.0.0.1
inet_protocols = ipv4
mynetworks = 127.0.0.1/32
smtp_dns_support_level = disabled
smtpd_peername_lookup = no
smtp_line_length_limit = 0
in_flow_delay = 0
default_transport = smtp:[127.0.0.1]:{sink}
relay_transport = smtp:[127.0.0.1]:{sink}
"""
_SASL = "smtpd_sasl_auth_enable = yes\nsmtpd_sasl_type = dovecot\nsmtpd_sasl_path = {}\n"
_MASTER = """\
127.0.0.1:{port} inet n - n - - smtpd
pickup unix n - n 60 1 pickup
cleanup unix n - n - 0 cleanup
qmgr unix n - n 300 1 qmgr
rewrite unix - - n - - trivial-rewrite
bounce unix - - n - 0 bounce
defer unix - - n - 0 bounce
trace unix - - n - 0 bounce
flush unix n - n 1000? 0 flush
proxymap unix - - n - - proxymap
smtp unix - - n - - smtp
lmtp unix - - n - - lmtp
showq unix n - n - - showq
error unix - - n - - error
retry unix - - n - - error
anvil unix - - n - 1 anvil
scache unix - - n - 1 scache
postlog unix-dgram n - n - 1 postlogd
"""


class Postfix:
    def __init__(self, sink, *recipes, sasl_socket=None, main_cf="", master_cf=""):
        """`recipes` are folders of deploy/postfix/, or paths. The `_cf` texts are the site's."""
        root()
        self._program = program("postfix")
        self.port, self.filter_port, self.return_port, self.milter_port = (
            free_port() for _ in range(4)
        )
        self._top = Path(tempfile.mkdtemp(prefix="postfix-"))
        self._top.chmod(0o755)
        self.config = self._top / "etc"
        for name in ("etc", "queue", "data"):
            (self._top / name).mkdir()
        shutil.chown(self._top / "data", "postfix")
        main = _MAIN.format(top=self._top, sink=sink.port) + main_cf + "\n"
        main += _SASL.format(sasl_socket) if sasl_socket else ""
        master = _MASTER.format(port=self.port) + master_cf + "\n"
        for name, base in (("main.cf", main), ("master.cf", master)):
            shipped = [path.read_text() for each in recipes for path in (DEPLOY / each).glob(name)]
            (self.config / name).write_text(base + self.with_our_ports("".join(shipped)))
            os.utime(self.config / name, (0, 0))  # Postfix waits for a fresh file to settle

    def with_our_ports(self, text):
        ports = {"10025": self.filter_port, "10026": self.return_port, "10027": self.milter_port}
        return re.sub(r"\b1002[567]\b", lambda port: str(ports[port[0]]), text)

    def __enter__(self):
        started = subprocess.run([self._program, "-c", self.config, "start"], capture_output=True)
        assert started.returncode == 0, f"{started.stderr}\n{self.log()}"
        eventually(lambda: listening(self.port))
        return self

    def __exit__(self, *error):
        subprocess.run([self._program, "-c", self.config, "abort"], capture_output=True)
        print(self.log()[-20_000:])  # pytest shows it if the test failed
        shutil.rmtree(self._top, ignore_errors=True)

    def log(self):
        path = self._top / "log"
        return path.read_text(errors="replace") if path.exists() else ""

    def queued(self, *queues):
        """How many messages are in these queues, by default in any."""
        folders = queues or ("incoming", "active", "deferred", "hold")
        return sum(p.is_file() for name in folders for p in (self._top / "queue" / name).rglob("*"))

    def flush(self):
        subprocess.run([program("postqueue"), "-c", self.config, "-f"], check=True)
