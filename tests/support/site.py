"""A working mail server before the filter comes: Postfix and Dovecot, with virtual users, aliases,
submission, and Sieve scripts of its own.

    with MailSite(hop) as site:
        site.setup("--apply")

Mail to other domains ends at `hop`. All that `setup` writes goes under `site.prefix`, or into the
two private servers' folders.
"""

import mailbox
import os
import pwd
import re
import shutil
import signal
import subprocess
import uuid
from contextlib import ExitStack, suppress

from tests.support import needs
from tests.support.command import run
from tests.support.dovecot import PASSWORD, Dovecot, Dovecot24
from tests.support.mail import message
from tests.support.postfix import Postfix
from tests.support.smtp_client import SmtpClient

ALICE, BOB = "alice@example.org", "bob@example.org"
OUTSIDE = "127.0.0.2"

_USERDB = {
    Dovecot: "userdb {\n  driver = passwd-file\n  args = FOLDER/users\n}\n",
    Dovecot24: "userdb passwd-file {\n  passwd_file_path = FOLDER/users\n}\n",
}
_OWN_SIEVE = {
    Dovecot: "plugin {\n  sieve_before = FOLDER/sieve/lists.sieve\n}\n",
    Dovecot24: "sieve_script lists {\n  type = before\n  path = FOLDER/sieve/lists.sieve\n}\n",
}
_LISTS = 'require ["fileinto", "mailbox"];\nif exists "List-Id" { fileinto :create "Lists"; }\n'
_LMTP_SOCKET = "service lmtp {{\n  unix_listener {} {{\n    user = postfix\n  }}\n}}\n"
_SUBMISSION = """\
# Users send here.
127.0.0.1:{port} inet n - n - - smtpd
  -o smtpd_sasl_auth_enable=yes
  -o smtpd_relay_restrictions=permit_sasl_authenticated,reject
  -o milter_macro_daemon_name=ORIGINATING
"""


class MailSite:
    def __init__(self, hop, kind=Dovecot, *, main=(), submission="", master="", dovecot=""):
        """`main` is settings for main.cf, and `submission` more options of that service."""
        needs.program("spamc")
        self.dovecot = server = kind(_OWN_SIEVE[kind] + dovecot)
        self.folder, self.submission_port = server.folder, needs.free_port()
        self.prefix = self.folder / "root"
        self.settings_file = self.prefix / "etc/bayesmilter/bayesmilter.yaml"
        for name in ("root", "sieve", "tmp"):
            (self.folder / name).mkdir()
        (self.folder / "sieve/lists.sieve").write_text(_LISTS)
        self._add_users(kind)
        self.postfix = Postfix(
            hop,
            master_cf=master + _SUBMISSION.format(port=self.submission_port) + submission,
        )
        lmtp = self.folder / "run/lmtp"
        if kind is Dovecot:  # the other cannot reach Postfix's queue from its root
            lmtp = "private/dovecot-lmtp"
            with server.config.open("a") as config:
                config.write(_LMTP_SOCKET.format(self.postfix.config.parent / "queue" / lmtp))
        aliases = self.postfix.config / "virtual"
        aliases.write_text(f"team@example.org {ALICE}, {BOB}\npostmaster@example.org {ALICE}\n")
        self.postconf(
            "relay_domains=",
            "virtual_mailbox_domains=example.org",
            f"virtual_mailbox_maps=inline:{{ {ALICE}=x, {BOB}=x }}",
            f"virtual_alias_maps=texthash:{aliases}",
            f"virtual_transport=lmtp:unix:{lmtp}",
            "smtpd_sasl_type=dovecot",
            f"smtpd_sasl_path={server.sasl_socket}",
            *main,
        )
        self._first_port = needs.free_port()
        for _ in range(4):  # left to the daemon
            needs.free_port()

    def __enter__(self):
        if not self.settings_file.exists():  # the daemon must ask no real name server
            self.settings_file.parent.mkdir(parents=True)
            self.settings_file.write_text('dkim:\n  resolver: "off"\n')
        with ExitStack() as running:
            running.enter_context(self.postfix)
            running.enter_context(self.dovecot)
            running.callback(self._end_daemon)
            self._running = running.pop_all()
        return self

    def __exit__(self, *exception):
        self._running.close()

    def discard(self):
        """For a site that was never started."""
        for folder in (self.postfix.config.parent, self.folder.resolve()):
            shutil.rmtree(folder)
        self.folder.unlink(missing_ok=True)

    def postconf(self, *arguments):
        command = [needs.program("postconf"), "-c", self.postfix.config, *arguments]
        output = subprocess.check_output(command, text=True)
        for name in ("main.cf", "master.cf"):
            os.utime(self.postfix.config / name, (0, 0))  # Postfix waits for a fresh file to settle
        return output.strip()

    def bayesmilter(self, *arguments, **options):
        """With the settings that `setup` wrote."""
        env = {"BAYESMILTER_CONFIG": str(self.settings_file), "TMPDIR": str(self.folder / "tmp")}
        if isinstance(self.dovecot, Dovecot24):
            env["PATH"] = f"{self.dovecot.programs}:{os.environ['PATH']}"
        return run(*arguments, env=env, **options)

    def setup(self, *flags, **options):
        own = ["--account", "root:mail", "--port", self._first_port]  # makes no account
        return self.bayesmilter("setup", *self.whereabouts(), *own, *flags, **options)

    def doctor(self):
        return self.bayesmilter("doctor", *self.whereabouts(), check=False)

    def configuration(self):
        """Every file that `setup` could change, with its bytes."""
        paths = [*self.postfix.config.rglob("*"), *self.prefix.glob("etc/**/*")]
        paths += [self.dovecot.config, *self.folder.glob("bayesmilter/*")]
        paths += [path for path in self.folder.glob("sieve/*") if path.suffix != ".svbin"]
        return {path: path.read_bytes() for path in paths if path.is_file()}

    def fill_mailboxes(self):
        """With read mail in each INBOX, and spam in each Junk."""
        for start, user in ((0, ALICE), (40, BOB)):
            inbox = mailbox.Maildir(self._home(user) / "Maildir")
            for label, folder in (("ham", inbox), ("spam", inbox.add_folder("Junk"))):
                for number in range(start, start + 40):
                    kept = mailbox.MaildirMessage(message(label, number).replace(b"\r", b""))
                    kept.set_subdir("cur")
                    kept.set_flags("S")
                    folder.add(kept)
        subprocess.run(["chown", "-R", "nobody:nogroup", self.folder / "home"], check=True)

    def receive(self, raw, *recipients):
        """Sends it from outside. Gives each recipient's folder and copy, once all have it."""
        mark = uuid.uuid4().hex
        with SmtpClient(self.postfix.port, source=OUTSIDE) as client:
            paths = (f"<{address}>".encode() for address in recipients)
            assert client.send(f"X-Mark: {mark}\r\n".encode() + raw, *paths) == 250, client.replies
        users = [ALICE, BOB] if recipients == ("team@example.org",) else recipients
        return [needs.eventually(lambda user=user: self._find(user, mark)) for user in users]

    def submit(self, user, raw, *recipients):
        with SmtpClient(self.submission_port, source=OUTSIDE) as client:
            assert client.log_in(user, PASSWORD) == 235
            paths = (f"<{address}>".encode() for address in recipients)
            assert client.send(raw, *paths, sender=f"<{user}>".encode()) == 250, client.replies

    def move(self, user, subject, source, target):
        with self.dovecot.login(user) as client:
            client.select_folder(source)
            (found,) = client.search(["SUBJECT", subject])
            client.move([found], target)

    def daemon_pid(self, name="bayesmilter"):
        with suppress(FileNotFoundError):
            return int((self.prefix / f"run/{name}.pid").read_text())
        return None

    def _find(self, user, mark):
        """Among the mail that no IMAP client has seen yet."""
        maildir = self._home(user) / "Maildir"
        for path in (*maildir.glob("new/*"), *maildir.glob(".*/new/*")):
            if mark.encode() in (raw := path.read_bytes()):
                folder = path.parents[1].name
                return "INBOX" if folder == "Maildir" else folder[1:], raw
        return None

    def _home(self, user):
        return self.folder / "home" / user

    def _add_users(self, kind):
        owner = pwd.getpwnam("nobody")
        lines = []
        for user in (ALICE, BOB):
            self._home(user).mkdir()
            shutil.chown(self._home(user), owner.pw_uid, owner.pw_gid)
            lines.append(f"{user}::{owner.pw_uid}:{owner.pw_gid}::{self._home(user)}::\n")
        (self.folder / "users").write_text("".join(lines))
        userdb = _USERDB[kind].replace("FOLDER", str(self.folder))
        text = re.sub(r"(?ms)^userdb .*?^}\n", userdb, self.dovecot.config.read_text())
        self.dovecot.config.write_text(text)
        script = self.folder / "sieve/lists.sieve"
        sievec = self.dovecot.program("sievec")
        subprocess.run([sievec, "-c", self.dovecot.config, script], check=True)

    def whereabouts(self):
        configs = ["--postfix-config", self.postfix.config, "--dovecot-config", self.dovecot.config]
        return ["--prefix", self.prefix, *configs]

    def _end_daemon(self):
        for name in ("bayesmilter-tend", "bayesmilter"):
            if pid := self.daemon_pid(name):
                with suppress(ProcessLookupError):
                    os.killpg(pid, signal.SIGKILL)
            with suppress(FileNotFoundError):
                print((self.prefix / f"var/log/{name}.log").read_text()[-5000:])
