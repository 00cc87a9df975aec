"""Dovecot's configuration, read through `doveconf`."""

import re
import tempfile
from pathlib import Path

from bayesmilter.config.section import Endpoint
from bayesmilter.programs import run
from bayesmilter.setup.programs import SetupError
from bayesmilter.setup.site_files import write_text

Key = tuple[str, ...]  # the blocks around a setting, then its name

_HEADING = re.compile(r"^# (\d+)\.(\d+)\S* .*?: (/.*)$", re.MULTILINE)


class DovecotConfig:
    def __init__(self, file: Path | None = None) -> None:
        """By default, the file that Dovecot itself would read."""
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
        """As it would be if `file` held `text`. Nothing beside it is written."""
        with tempfile.TemporaryDirectory(prefix="bayesmilter-") as scratch:
            for path in file.parent.iterdir():
                if path != file:
                    Path(scratch, path.name).symlink_to(path)
            write_text(Path(scratch, file.name), text)
            config = cls(Path(scratch, file.name))
        config.file = file
        return config

    def value(self, *key: str, protocol: str | None = None) -> str:
        """Empty if it is not set. A protocol's own block comes before the general setting."""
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

    def junk_folder(self) -> tuple[str, str]:
        """The prefix of users' folders, and the name that Dovecot marks as Junk, or else "Junk"."""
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


_IS_INBOX = (("inbox",), "yes")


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
