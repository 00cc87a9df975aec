"""A private Dovecot: IMAP, LMTP with Sieve, and SASL for Postfix. Every user name exists."""

import os
import pwd
import shutil
import ssl
import subprocess
import tempfile
from pathlib import Path

import trustme
from imapclient import IMAPClient

from tests.support import needs

PASSWORD = "correct-horse"

_CONFIG = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
listen = 127.0.0.1
protocols = imap lmtp
hostname = imap.example.org
postmaster_address = postmaster@example.org
ssl_cert = <{folder}/server.pem
ssl_key = <{folder}/server.pem
disable_plaintext_auth = no
auth_mechanisms = plain login
auth_failure_delay = 0
mail_location = maildir:~/Maildir
mail_fsync = never
passdb {{
  driver = static
  args = password={password}
}}
userdb {{
  driver = static
  args = uid={user.pw_uid} gid={user.pw_gid} home={folder}/home/%Lu allow_all_users=yes
}}
namespace inbox {{
  inbox = yes
  mailbox Junk {{
    auto = create
    special_use = \\Junk
  }}
  mailbox Trash {{
    auto = create
    special_use = \\Trash
  }}
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service auth {{
  unix_listener {folder}/sasl {{
    mode = 0666
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {self.imap_port}
  }}
  inet_listener imaps {{
    port = {self.imaps_port}
  }}
}}
service lmtp {{
  inet_listener lmtp {{
    port = {self.lmtp_port}
  }}
}}
protocol lmtp {{
  mail_plugins = $mail_plugins sieve
}}
"""


class Dovecot:
    """`with Dovecot(extra_config) as dovecot:`; FOLDER in that text stands for `dovecot.folder`.

    Files that the extra config names can be put in `folder` before the `with`.
    """

    def __init__(self, extra_config=""):
        needs.root()
        self._program = needs.program("dovecot")
        self.folder = Path(tempfile.mkdtemp(prefix="dovecot-"))  # pytest's are for root alone
        self.folder.chmod(0o755)
        self.imap_port, self.imaps_port, self.lmtp_port = (needs.free_port() for _ in range(3))
        self.sasl_socket = self.folder / "sasl"  # for smtpd_sasl_path
        self.ca_file = self.folder / "ca.pem"
        self.config = self.folder / "dovecot.conf"
        authority, user = trustme.CA(), pwd.getpwnam("nobody")
        authority.cert_pem.write_to_path(self.ca_file)
        server = authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem
        server.write_to_path(self.folder / "server.pem")
        (self.folder / "home").mkdir()
        shutil.chown(self.folder / "home", user.pw_uid, user.pw_gid)
        base = _CONFIG.format(self=self, folder=self.folder, user=user, password=PASSWORD)
        self.config.write_text(base + extra_config.replace("FOLDER", str(self.folder)) + "\n")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()
        faults = [line for line in self.log().splitlines() if ": Info: " not in line]
        print(*faults[-50:], sep="\n")  # pytest shows them if the test failed
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self):
        self._process = subprocess.Popen([self._program, "-F", "-c", self.config])
        needs.eventually(lambda: self._process.poll() or needs.listening(self.imap_port))
        assert self._process.poll() is None, self.log()

    def stop(self):
        self._process.terminate()
        self._process.wait()

    def log(self):
        path = self.folder / "log"
        return path.read_text(errors="replace") if path.exists() else ""

    def program(self, name):
        return needs.program(name)

    def doveadm(self, *arguments):
        command = [self.program("doveadm"), "-c", self.config, *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    def login(self, user):
        """An IMAPClient, to be used in a `with`."""
        context = ssl.create_default_context(cafile=self.ca_file)
        client = IMAPClient("127.0.0.1", self.imaps_port, ssl_context=context, timeout=60)
        client.login(user, PASSWORD)
        return client

    def messages(self, user, folder="INBOX"):
        """The bytes of each message, oldest first; none if there is no such folder."""
        with self.login(user) as client:
            if not client.folder_exists(folder):
                return []
            client.select_folder(folder, readonly=True)
            found = client.fetch(client.search("ALL"), ["BODY.PEEK[]"])
        return [found[uid][b"BODY[]"] for uid in sorted(found)]


_CONFIG_24 = """
dovecot_config_version = 2.4.0
dovecot_storage_version = 2.4.0
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
listen = 127.0.0.1
protocols = imap lmtp
hostname = imap.example.org
postmaster_address = postmaster@example.org
ssl_server_cert_file = {folder}/server.pem
ssl_server_key_file = {folder}/server.pem
auth_mechanisms = plain login
auth_failure_delay = 0
mail_driver = maildir
mail_path = ~/Maildir
mail_home = {folder}/home/%{{user}}
mail_uid = nobody
mail_gid = nogroup
mail_fsync = never
passdb static {{
  password = {password}
}}
userdb static {{
  allow_all_users = yes
}}
"""
_PLUGINS_24 = ("mail_plugins = $mail_plugins sieve", "mail_plugins {\n    sieve = yes\n  }")


class Dovecot24(Dovecot):
    """The same server in Dovecot 2.4, from the Debian 13 root that .ci/fetch-trixie makes.

    `folder` has the same path inside that root and outside it. `programs` holds its commands.
    """

    def __init__(self, extra_config=""):
        root = Path(os.environ.get("BAYESMILTER_TRIXIE", "/var/cache/bayesmilter-tests/trixie"))
        if not (root / ".complete").exists():
            needs.missing("Dovecot 2.4; .ci/fetch-trixie installs it")
        super().__init__(extra_config)
        self._inside = root / self.folder.relative_to("/")
        self._inside.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(self.folder, self._inside)
        self.folder.symlink_to(self._inside)
        shutil.chown(self.folder / "home", "nobody", "nogroup")
        text = self.config.read_text()
        head = _CONFIG_24.format(folder=self.folder, password=PASSWORD)
        self.config.write_text(head + text[text.index("namespace inbox") :].replace(*_PLUGINS_24))
        self.programs = self.folder / "bin"
        self.programs.mkdir()
        for name in ("dovecot", "doveadm", "doveconf", "sievec"):
            command = f'PATH=/usr/sbin:/usr/bin exec chroot {root} {name} "$@"'
            (self.programs / name).write_text(f"#!/bin/sh\n{command}\n")
            (self.programs / name).chmod(0o755)
        self._program = self.program("dovecot")

    def __exit__(self, *exception):
        super().__exit__(*exception)
        self.folder.unlink()
        shutil.rmtree(self._inside, ignore_errors=True)

    def program(self, name):
        return self.programs / name
