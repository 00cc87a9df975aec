"""A real Exim's `spam` ACL condition, configured from the files in deploy/exim/."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support import needs
from tests.support.corpora import CHECKOUT
from tests.support.mail import message, verdict_of
from tests.support.smtp_client import SmtpClient

pytestmark = pytest.mark.slow

DEPLOY, OLD = CHECKOUT / "deploy/exim", Path(__file__).parent / "recipes-1.0.0/exim"
UNPACKED = Path(os.environ.get("BAYESMILTER_EXIM", CHECKOUT / ".cache/exim"))
CONFIG = """
primary_hostname = mx.example.org
spool_directory = {folder}
log_file_path = {folder}/%slog
keep_environment =
tls_advertise_hosts =
queue_only = true
acl_smtp_rcpt = accept
acl_smtp_data = data
{main}
begin acl
data:
{acl}
  accept
begin authenticators
plain:
  driver = plaintext
  public_name = PLAIN
  server_condition = yes
  server_set_id = $auth2
"""


@pytest.fixture
def exim(request):
    """Gives the port for spamd, and a function from a message to its copy in Exim's queue."""
    needs.root()
    program = UNPACKED / "usr/sbin/exim4"
    if not program.exists():
        needs.missing("Exim with content scanning; .ci/fetch-exim unpacks one")
    libraries = os.pathsep.join({str(path.parent) for path in UNPACKED.rglob("lib*.so.*")})
    env, port, spamd_port = {"LD_LIBRARY_PATH": libraries}, needs.free_port(), needs.free_port()
    with tempfile.TemporaryDirectory(prefix="exim-") as name:
        folder, config = Path(name), Path(name) / "exim.conf"
        acl = getattr(request, "param", DEPLOY / "acl.conf")
        shipped = {"main": (DEPLOY / "main.conf").read_text(), "acl": acl.read_text()}
        config.write_text(CONFIG.format(folder=folder, **shipped).replace("10028", str(spamd_port)))
        shutil.chown(folder, "Debian-exim")
        command = [program, "-C", config]

        def queued(raw, login=None):
            with SmtpClient(port) as client:
                assert not login or client.log_in(login, "any") == 235
                assert client.send(raw) == 250
                queue_id = client.replies[-1].decode().partition("id=")[2]
            return subprocess.check_output([*command, "-Mvc", queue_id], env=env)

        with subprocess.Popen([*command, "-bdf", "-oX", f"127.0.0.1.{port}"], env=env) as daemon:
            try:
                needs.eventually(lambda: needs.listening(port))
                yield spamd_port, queued
            finally:
                daemon.terminate()


def test_exim_tags_mail_and_passes_it_while_we_are_down(exim, serve):
    port, queued = exim
    forged = b"X-Spam-Flag: YES\r\nX-Bayesmilter: spam; probability=1; id=1\r\n"
    untagged = queued(forged + message("ham", 100))
    assert b"X-Spam" not in untagged
    assert b"X-Bayesmilter" not in untagged
    serve(spamd={"listen": port})
    for label, status in (("spam", b"Yes"), ("ham", b"No")):
        raw = queued(forged + message(label, 100))
        assert verdict_of(raw).label == label
        assert b"X-Spam-Status: %b, score=" % status in raw
        assert raw.count(b"X-Spam-Flag: YES") == (label == "spam")
        assert b"X-ACL-Warn" not in raw
        assert raw.endswith(message(label, 100).replace(b"\r", b""))


def test_only_exims_own_received_header_names_a_login(exim, serve):
    port, queued = exim
    serve(spamd={"listen": port}, feedback={"trust_received_login": True})
    forged = "Received: from a (b [192.0.2.7])\n\tby mx.example.org with esmtpsa\n"
    assert verdict_of(queued(message("spam", 100, headers=forged))).label == "spam"
    assert b"X-Spam-Flag" not in queued(message("spam", 100), login="ann")


@pytest.mark.parametrize("exim", [OLD / "acl.conf"], indirect=True, ids=["1.0.0"])
def test_the_old_acl_gave_ham_an_empty_header(exim, serve):
    port, queued = exim
    serve(spamd={"listen": port})
    assert b"X-ACL-Warn" in queued(message("ham", 100))
