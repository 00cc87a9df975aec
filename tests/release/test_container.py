"""The Dockerfile's steps, carried out in a chroot so that no container engine is needed.

A copy of the Debian 13 root of .ci/fetch-trixie stands for the image python:3.13-slim.
"""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support import needs
from tests.support.corpora import CHECKOUT
from tests.support.mail import write_folder

# What pip needs of this machine to reach its index. An engine provides the like.
_NETWORK_FILES = ("/etc/resolv.conf", "/etc/hosts", "/etc/ssl/certs/ca-certificates.crt")
_NETWORK_VARIABLES = ("PIP_INDEX_URL", "PIP_CERT", "http_proxy", "https_proxy", "no_proxy")


class Image:
    def __init__(self, base, root):
        (root / "tmp").mkdir(parents=True)  # the base's is in use by other tests
        (root / "tmp").chmod(0o1777)
        linked = [path for path in base.iterdir() if path.name != "tmp"]
        subprocess.run(["cp", "-al", *linked, root], check=True)
        for name in _NETWORK_FILES:
            (root / name[1:]).unlink(missing_ok=True)
            shutil.copy(name, root / name[1:])
        (root / "usr/local/bin/python").symlink_to("/usr/bin/python3")
        self.root, self.user, self.declared = root, "0", {}
        self.env = {name: os.environ[name] for name in _NETWORK_VARIABLES if name in os.environ}
        self.env["PATH"] = "/usr/local/bin:/usr/sbin:/usr/bin"

    def command(self, *words):
        return [needs.program("chroot"), f"--userspec={self.user}", self.root, *words]

    def run(self, *words, check=True):
        return subprocess.run(self.command(*words), env=self.env, check=check).returncode

    def copy(self, sources, target):
        path = self.root / target.lstrip("/")
        (path if target.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
        subprocess.run(["cp", "-dR", *sources, path], check=True)


def build(dockerfile, base, folder):
    stages = {}
    for line in dockerfile.splitlines():
        step, _, rest = line.partition(" ")
        if step == "FROM":
            name, _, stage = rest.partition(" AS ")
            assert name == "python:3.13-slim"
            image = stages[stage] = Image(base, folder / f"stage{len(stages)}")
        elif step == "COPY":
            *sources, target = rest.split()
            top = CHECKOUT
            if sources[0].startswith("--from="):
                top = stages[sources.pop(0).removeprefix("--from=")].root
            image.copy([top / source.lstrip("/") for source in sources], target)
        elif step == "RUN":
            image.run("sh", "-c", rest)
        elif step == "ENV":
            name, _, value = rest.partition("=")
            image.env[name] = value.replace("$PATH", image.env["PATH"])
        elif step == "USER":
            image.user = rest
        elif step in ("ENTRYPOINT", "CMD", "HEALTHCHECK"):
            image.declared[step] = rest[rest.index("[") :]
        else:
            assert step in ("", "#", "VOLUME", "EXPOSE")
    return image


@pytest.mark.slow
def test_the_image_builds_trains_and_is_healthy():
    needs.root()
    base = Path(os.environ.get("BAYESMILTER_TRIXIE", "/var/cache/bayesmilter-tests/trixie"))
    if not (base / "usr/bin/python3").exists():
        needs.missing("a Debian 13 root with Python; .ci/fetch-trixie makes it")
    with tempfile.TemporaryDirectory(dir=base.parent) as scratch:  # hard links need its disk
        image = build((CHECKOUT / "deploy/container/Dockerfile").read_text(), base, Path(scratch))
        entry, usual = (json.loads(image.declared[step]) for step in ("ENTRYPOINT", "CMD"))
        for label in ("spam", "ham"):
            write_folder(image.root / label, label)
        image.run(*entry, "train", "--spam", "/spam", "--ham", "/ham")
        assert (image.root / "var/lib/bayesmilter/store.db").stat().st_uid == int(image.user)

        port = str(needs.free_port())  # the chroot shares this machine's network
        health = json.loads(image.declared["HEALTHCHECK"].replace("10028", port))
        assert image.run(*health, check=False) == 1
        flags = ["--spamd", f"127.0.0.1:{port}", "--milter", "off", "--workers", "1"]
        with subprocess.Popen(image.command(*entry, *usual, *flags), env=image.env) as daemon:
            try:
                needs.eventually(lambda: needs.listening(int(port)))
                image.run(*health)
            finally:
                daemon.terminate()
        assert daemon.returncode == 0
