"""Dovecot's configuration, read through `doveconf`."""

import re
import tempfile
from pathlib import Path

from bayesmilter.config.section import Endpoint
from bayesmilter.programs import run
from bayesmilter.setup import SetupError
from bayesmilter.setup.site_files import read_text, write_text

USUAL_FILE = Path("/etc/dovecot/dovecot.conf")

Key = tuple[str, ...]  # the blocks around a setting, then its name

_HEADING = re.compile(r"^# (\d+)\.(\d+)\S* .*?: (/.*)$", re.MULTILINE)
_IS_INBOX = (("inbox",), "yes")
_LATE_SCRIPT_23 = re.compile(r"sieve_(after\d*|default|global_path)")
_LATE_TYPES_24 = ("after", "default")
_SPEAKS_OF_SPAM = re.compile(r"(?im)^[^#\n]*(spam|junk|bogosity)")


class DovecotConfig:
    def __init__(self, file: Path | None = None) -> None:
        """Without `file`, it reads the one that Dovecot itself would."""
        named: list[str | Path] = ["-c", file] if file else []
        self.text = run("doveconf", *named, "-n")
        if not (heading := _HEADING.search(self.text)):
            raise SetupError("doveconf did not name its version")
        self.version = int(heading[1]), int(heading[2])
        self.file = file or Path(heading[3])
        self.settings = _parse(self.text)
        self._base_dir = Path(run("doveconf", *named, "-h", "base_dir").strip())

    @classmethod
    def default_file(cls) -> Path:
        return cls().file

    @classmethod
    def with_text(cls, file: Path, text: str) -> "DovecotConfig":
        """Reads it as it would be if `file` held `text`. Nothing beside it is written."""
        with tempfile.TemporaryDirectory(prefix="bayesmilter-") as scratch:
            for path in file.parent.iterdir():
                if path != file:
                    Path(scratch, path.name).symlink_to(path)
            write_text(Path(scratch, file.name), text)
            config = cls(Path(scratch, file.name))
        config.file = file
        return config

    def value(self, *key: str, protocol: str | None = None) -> str:
        """Returns "" if it is not set. A protocol's own block beats the general setting."""
        general = self.settings.get(key, "")
        return self.settings.get((f"protocol {protocol}", *key), general)

    def serves(self, protocol: str) -> bool:
        return protocol in self.value("protocols").split() or bool(
            self.value("protocols", protocol) == "yes"
        )

    def socket_path(self, name: str) -> Path:
        return self._base_dir / name

    def lmtp_listeners(self) -> list[Endpoint]:
        found = [Endpoint(path=str(self.socket_path("lmtp")))]
        for (service, listener, name), value in (
            (key, value) for key, value in self.settings.items() if len(key) == 3
        ):
            kind, _, label = listener.partition(" ")
            if service == "service lmtp" and kind == "unix_listener":
                found.append(Endpoint(path=str(self.socket_path(label))))
            elif service == "service lmtp" and name == "port" and value.isdecimal():
                found.append(Endpoint("127.0.0.1", int(value)))
        return found

    def plugin_setting(self, name: str, protocol: str | None = None) -> str:
        """Dovecot 2.3 keeps these in a block of their own, and 2.4 does not."""
        return self.value(*["plugin"] * (self.version == (2, 3)), name, protocol=protocol)

    def loads(self, plugin: str, protocol: str) -> bool:
        listed = self.value("mail_plugins", protocol=protocol).replace(",", " ").split()
        return plugin in listed or self.value("mail_plugins", plugin, protocol=protocol) == "yes"

    def shared_prefixes(self) -> list[str]:
        """Returns how the names of shared and public folders begin, up to the owner's name."""
        prefixes = (
            re.split(r"[%$]", self.value(key[0], "prefix"))[0]
            for key, kind in self.settings.items()
            if key[0].startswith("namespace") and key[1:] == ("type",) and kind != "private"
        )
        return [prefix for prefix in prefixes if prefix]

    def lets_users_overrule_filing(self) -> bool:
        """Tells whether the site files spam in a script that users' own can pre-empt or replace."""
        for (*blocks, name), value in self.settings.items():
            if _LATE_SCRIPT_23.fullmatch(name):
                location = value.removeprefix("file:").partition(";")[0]
            elif name in ("type", "sieve_script_type") and value in _LATE_TYPES_24:
                location = self.value(*blocks, name.replace("type", "path"))
            else:
                continue
            if _may_file_spam(location):
                return True
        return False

    def junk_folder(self) -> tuple[str, str]:
        """Returns the prefix of users' folders, and the name that is marked as Junk, or "Junk"."""
        inboxes = [key[0] for key, on in self.settings.items() if (key[1:], on) == _IS_INBOX]
        namespace = inboxes[0] if inboxes else "namespace inbox"
        names = [
            key[1].removeprefix("mailbox ").strip('"')
            for key, flags in self.settings.items()
            if key[0] == namespace and key[2:] == ("special_use",) and "\\junk" in flags.lower()
        ]
        made = [name for name in names if self._is_made_for_all(namespace, name)]
        return self.value(namespace, "prefix"), [*made, *names, "Junk"][0]

    def _is_made_for_all(self, namespace: str, name: str) -> bool:
        block = f'mailbox "{name}"' if " " in name else f"mailbox {name}"
        return self.value(namespace, block, "auto") in ("create", "subscribe")


def _may_file_spam(location: str) -> bool:
    """A script that is kept in a database cannot be read, so it may."""
    if not location.startswith("/"):
        return not location.startswith("~")
    scripts = Path(location).glob("*.sieve") if Path(location).is_dir() else [Path(location)]
    return any(_SPEAKS_OF_SPAM.search(read_text(script) or "") for script in scripts)


def _parse(output: str) -> dict[Key, str]:
    """An empty block is there too, as a setting without a name."""
    settings: dict[Key, str] = {}
    blocks: list[str] = []
    for line in map(str.strip, output.splitlines()):
        name, is_setting, value = line.partition(" =")
        if line.startswith("#"):
            continue
        if is_setting:
            settings[(*blocks, name)] = value.strip().strip('"').strip()
        elif line.endswith("{"):
            blocks.append(line.removesuffix("{").strip())
            settings[(*blocks, "")] = ""
        elif line == "}":
            blocks.pop()
    return settings
