"""Postfix's configuration, read and edited through `postconf`. Failures are ProgramErrors."""

import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from bayesmilter.config.section import Endpoint
from bayesmilter.programs import ProgramError, run
from bayesmilter.setup.site_files import read_text, write_text

FILES = ("main.cf", "master.cf")
MILTER_SETTINGS = ("smtpd_milters", "non_smtpd_milters")
FILTER_SETTINGS = ("content_filter", "smtpd_proxy_filter")
DELIVERY_SETTINGS = ("virtual_transport", "mailbox_transport", "local_transport")

_PORTS = {"smtp": 25, "submission": 587, "submissions": 465, "smtps": 465}
_SERVICE_FIELDS = 7  # of a master.cf entry, before its command
_TCP_ADDRESS = re.compile(r"(?:\[([\w.:]+)\]|([\w.-]+)):(\d+)(?![\w.:])")
_UNIX_ADDRESS = re.compile(r"unix:([^\s,}]+)")
_LOOPBACK_NAMES = ("", "localhost", "0.0.0.0", "127.0.0.1")


@dataclass(frozen=True)
class Service:
    """An entry of master.cf."""

    name: str
    type: str
    command: str  # the program alone
    arguments: str
    overrides: Mapping[str, str]

    @property
    def key(self) -> str:
        return f"{self.name}/{self.type}"

    @property
    def port(self) -> int | None:
        port = self.name.rpartition(":")[2]
        return None if self.type != "inet" else int(port) if port.isdecimal() else _PORTS.get(port)


class PostfixConfig:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._values: dict[tuple[tuple[str, str], ...], dict[str, str]] = {}

    @staticmethod
    def default_folder() -> Path:
        return Path(run("postconf", "-h", "config_directory").strip())

    @cached_property
    def explicit(self) -> dict[str, str]:
        """Returns what main.cf sets, as written."""
        found = _assignments(self._postconf("-n"))
        found.pop("config_directory", None)
        return found

    @cached_property
    def services(self) -> list[Service]:
        overrides: dict[str, dict[str, str]] = {}
        for path, value in _assignments(self._postconf("-P")).items():
            key, _, name = path.rpartition("/")
            overrides.setdefault(key, {})[name] = value
        services = []
        for line in self._postconf("-M").splitlines():
            name, kind, *_, command_line = line.split(maxsplit=_SERVICE_FIELDS)
            command, _, arguments = command_line.partition(" ")
            own = overrides.get(f"{name}/{kind}", {})
            services.append(Service(name, kind, command, arguments, own))
        return services

    @property
    def smtp_servers(self) -> list[Service]:
        return [service for service in self.services if service.command == "smtpd"]

    def transport(self, destination: str) -> Service | None:
        """Returns the service that a value such as lmtp:unix:private/dovecot-lmtp names."""
        key = f"{destination.partition(':')[0]}/unix"
        return next((service for service in self.services if service.key == key), None)

    def value(self, name: str, service: Service | None = None) -> str:
        """Returns it with every $name expanded, as that service sees it."""
        overrides = tuple(service.overrides.items()) if service else ()
        if overrides not in self._values:
            options = [word for pair in overrides for word in ("-o", "=".join(pair))]
            self._values[overrides] = _assignments(self._postconf("-x", *options))
        return self._values[overrides].get(name, "")

    def as_written(self, name: str) -> str:
        """Returns it unexpanded, or the default if main.cf does not set it."""
        return self._postconf("-h", name).strip()

    def skips(self, step: str, service: Service) -> bool:
        """`step` is a word of receive_override_options, such as no_milters."""
        return step in items(self.value("receive_override_options", service))

    def look_up(self, keys: Iterable[str], *settings: str) -> dict[str, str]:
        """Returns the keys that the tables in these settings have, each with its value."""
        found: dict[str, str] = {}
        asked = "".join(f"{key}\n" for key in keys).encode(errors="surrogateescape")
        for table in self._tables(settings):
            found = self._postmap("-q", "-", table, stdin=asked) | found
        return found

    def keys_in(self, *settings: str) -> list[str]:
        """Lists what these settings name, and the keys of those of their tables that can tell."""
        listed = [item for setting in settings for item in items(self.value(setting))]
        files = [read_text(Path(item)) or "" for item in listed if item.startswith("/")]
        listed += [item for text in files for item in items(re.sub("#.*", "", text))]
        return listed + [
            key for table in self._tables(settings) for key in self._postmap("-s", table)
        ]

    def leads_to(self, value: str, listener: Endpoint | None) -> bool:
        """Tells whether a milter, filter or transport in `value` is at that local address."""
        if listener is None:
            return False
        if listener.path:
            queue = Path(self.value("queue_directory"))
            paths = _UNIX_ADDRESS.findall(value)
            # A chrooted service finds an absolute path below the queue too.
            found = [queue / form for path in paths for form in (path, path.lstrip("/"))]
            return Path(listener.path).resolve() in map(Path.resolve, found)
        hosts = {listener.host, *(_LOOPBACK_NAMES if listener.host in _LOOPBACK_NAMES else ())}
        return any(
            int(port) == listener.port and (bracketed or bare) in hosts
            for bracketed, bare, port in _TCP_ADDRESS.findall(value)
        )

    def ways_to(self, listener: Endpoint | None) -> set[str]:
        """Returns the settings by which any service hands mail to that address."""
        return {
            name
            for service in (None, *self.smtp_servers)
            for name in (*MILTER_SETTINGS, *FILTER_SETTINGS, *DELIVERY_SETTINGS)
            if self.leads_to(self.value(name, service), listener)
        }

    def _tables(self, settings: Iterable[str]) -> list[str]:
        """proxy: only shares a connection, and postmap cannot use it."""
        listed = (item for setting in settings for item in items(self.value(setting)))
        return list(dict.fromkeys(item.removeprefix("proxy:") for item in listed if ":" in item))

    def _postmap(self, *arguments: str, stdin: bytes = b"") -> dict[str, str]:
        with suppress(ProgramError):  # it also fails when it finds nothing
            lines = run("postmap", "-c", self.folder, *arguments, stdin=stdin).splitlines()
            return {key: value for key, _, value in (line.partition("\t") for line in lines)}
        return {}

    def _postconf(self, *arguments: str) -> str:
        return run("postconf", "-c", self.folder, *arguments)


class Draft(PostfixConfig):
    """A scratch copy of main.cf and master.cf, to edit. Postfix itself never sees it."""

    def set(self, name: str, value: str | None, service: Service | None = None) -> None:
        """A value of None removes it."""
        path = f"{service.key}/{name}" if service else name
        flag = ("-PX" if service else "-X") if value is None else ("-P" if service else "-e")
        self._postconf(flag, path if value is None else f"{path}={value}")
        self._changed()

    def add_service(self, entry: str) -> None:
        path = self.folder / "master.cf"
        text = read_text(path) or ""
        write_text(path, text + ("" if text.endswith("\n") else "\n") + entry)
        self._changed()

    def remove_service(self, service: Service) -> None:
        self._postconf("-MX", service.key)
        self._changed()

    def texts(self) -> dict[str, str]:
        return {name: read_text(self.folder / name) or "" for name in FILES}

    def _changed(self) -> None:
        for name in FILES:
            os.utime(self.folder / name, (0, 0))  # Postfix waits for a fresh file to settle
        self._values.clear()
        vars(self).pop("explicit", None)
        vars(self).pop("services", None)


@contextmanager
def draft_of(folder: Path, texts: Mapping[str, str]) -> Iterator[Draft]:
    """`texts` are by file name. The other files of `folder` stay within reach."""
    with tempfile.TemporaryDirectory(prefix="bayesmilter-") as scratch:
        draft = Draft(Path(scratch))
        for path in folder.iterdir():
            if not path.name.startswith(FILES):  # postconf writes main.cf.tmp
                (draft.folder / path.name).symlink_to(path)
        for name in FILES:
            write_text(draft.folder / name, texts[name])
        draft._changed()
        yield draft


def items(value: str) -> list[str]:
    """Splits a list at its commas and spaces, except within braces."""
    found, depth = [""], 0
    for character in value:
        depth += {"{": 1, "}": -1}.get(character, 0)
        if depth == 0 and (character == "," or character.isspace()):
            found.append("")
        else:
            found[-1] += character
    return [item for item in found if item]


def _assignments(output: str) -> dict[str, str]:
    pairs = (line.partition(" =") for line in output.splitlines())
    return {name: value.strip() for name, _, value in pairs}
