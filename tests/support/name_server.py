"""Domains that sign their mail: OpenDKIM signs, and a dnsmasq on loopback has their keys."""

import base64
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import dkim
from nacl.signing import SigningKey

from bayesmilter.mail.mime import with_lf
from tests.support import needs
from tests.support.milter_client import MilterClient, frame, inserted, read_frame, transaction

DOMAINS = "bank.example mail.bank.example shop.example lists.example stranger.example".split()  # noqa: SIM905
DOMAINS += ["partner.example", "eu.org", "tenant.eu.org", "bank.co.uk", "other.co.uk"]

# It only signs, so it asks for no key. A macro names the selector and the domain.
_SIGNER = """\
Background no
Socket inet:{port}@127.0.0.1
Mode s
Canonicalization relaxed/simple
SenderMacro {{auth_authen}}
SigningTable file:{folder}/signers
KeyTable file:{folder}/keys
RequireSafeKeys no
"""


class SigningDomains:
    """Each has the selectors mail, ed (Ed25519), testing, revoked, garbled and missing."""

    def __enter__(self):
        self._folder = folder = Path(tempfile.mkdtemp(prefix="signers-"))
        generate = [needs.program("opendkim-genkey"), "-b", "2048", "-s", "mail", "-D", folder]
        subprocess.run(generate, check=True)
        record = "".join((folder / "mail.txt").read_text().split('"')[1::2])
        self._ed_key = SigningKey.generate()
        public = base64.b64encode(bytes(self._ed_key.verify_key)).decode()
        records = {
            "mail": record,
            "ed": f"v=DKIM1; k=ed25519; p={public}",
            "testing": f"{record}; t=y",
            "revoked": "v=DKIM1; p=",
            "garbled": record[:-40],
        }
        port = needs.free_port()
        command = [needs.program("dnsmasq"), "-k", "-C", os.devnull, "--no-resolv", "--no-hosts"]
        command += ["--pid-file", "-z", "-a", "127.0.0.1", "-p", str(port), "--local=/#/"]
        command += ["--local-ttl=300", "--log-queries", f"--log-facility={folder}/log"]
        command += [
            f"--txt-record={selector}._domainkey.{domain},{text[:250]},{text[250:]}".rstrip(",")
            for domain in DOMAINS
            for selector, text in records.items()
        ]
        command += [f"--txt-record={domain},v=spf1 ip4:127.0.0.2 -all" for domain in DOMAINS]
        self._processes = [subprocess.Popen(command), self._start_signer([*records, "missing"])]
        needs.eventually(lambda: needs.listening(port) and needs.listening(self._signer_port))
        self.settings = {"resolver": f"127.0.0.1:{port}"}
        return self

    def __exit__(self, *exception):
        for process in self._processes:
            process.kill()
            process.wait()
        shutil.rmtree(self._folder)

    def questions(self):
        return (self._folder / "log").read_text().count("query[")

    def signed(self, raw, domain, selector="mail"):
        """By OpenDKIM, which shares no code with the verifier."""
        milter = MilterClient(self._signer_port)
        with milter.socket, milter.stream:
            milter.socket.sendall(frame(b"C", b"localhost\x004\x00\x19127.0.0.1\x00"))
            milter.socket.sendall(transaction(raw, login=f"{selector}@{domain}".encode()))
            while (answer := read_frame(milter.stream))[0] == b"c":
                pass
        signature = inserted([answer])
        assert signature.startswith(b"DKIM-Signature:")
        return with_lf(signature).replace(b"\n", b"\r\n") + raw

    def signed_with(self, raw, domain, selector="mail", **options):
        """By dkimpy, which can be told to sign in unusual ways."""
        key = (self._folder / "mail.private").read_bytes()
        if selector == "ed":
            key = base64.b64encode(bytes(self._ed_key))
            options["signature_algorithm"] = b"ed25519-sha256"
        return dkim.sign(raw, selector.encode(), domain.encode(), key, **options) + raw

    def _start_signer(self, selectors):
        folder, self._signer_port = self._folder, needs.free_port()
        pairs = [(selector, domain) for selector in selectors for domain in DOMAINS]
        (folder / "signers").write_text("".join(f"{s}@{d} {s}.{d}\n" for s, d in pairs))
        keys = (f"{s}.{d} {d}:{s}:{folder}/mail.private\n" for s, d in pairs)
        (folder / "keys").write_text("".join(keys))
        (folder / "conf").write_text(_SIGNER.format(port=self._signer_port, folder=folder))
        return subprocess.Popen([needs.program("opendkim"), "-f", "-x", folder / "conf"])


@contextmanager
def silent_name_server():
    """Yields the `dkim` settings that name it, and its socket."""
    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        server.settimeout(30)
        yield {"resolver": f"127.0.0.1:{server.getsockname()[1]}"}, server
