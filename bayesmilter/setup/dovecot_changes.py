"""Our files for Dovecot: the recipe in deploy/dovecot/, merged with the site's own Sieve set-up.

All the settings are in one file of ours, which the last line of dovecot.conf includes.
"""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from bayesmilter.config.section import Endpoint
from bayesmilter.programs import find_program
from bayesmilter.setup.doveconf import DovecotConfig
from bayesmilter.setup.places import Places
from bayesmilter.setup.programs import SetupError
from bayesmilter.setup.recipes import recipe
from bayesmilter.setup.sieve import filing_script, moves_script
from bayesmilter.setup.site_files import File, Files

LMTP_SOCKET = "lmtp-bayesmilter"

_INCLUDE = "!include_try bayesmilter/setup.conf"
_INCLUDE_LINE = re.compile(rf"(?m)^{re.escape(_INCLUDE)}[ \t\r]*\n?")
_HEADING = "# Made by `bayesmilter setup`, which rewrites it. Run that again after changing Sieve."
_PROGRAM = "bayesmilter-teach"
_EXTENSIONS = ("fileinto", "mailbox", "copy", "environment", "variables", "special-use")
_GLOBAL_EXTENSIONS = ("vnd.dovecot.pipe", "vnd.dovecot.imapsieve")
_PLUGINS = ("sieve_imapsieve", "sieve_extprograms")


def with_include(text: str) -> str:
    return text + ("" if text.endswith("\n") else "\n") + _INCLUDE + "\n"


def without_include(text: str) -> str:
    return _INCLUDE_LINE.sub("", text)


@dataclass(frozen=True)
class DovecotRecipe:
    dovecot: DovecotConfig  # as it is without us
    places: Places
    filing_protocols: Sequence[str]  # none in a trial
    spamd: Endpoint
    header: str  # the name of our verdict header
    has_proxy: bool

    def files(self) -> Files:
        if self.dovecot.version not in ((2, 3), (2, 4)):
            version = ".".join(map(str, self.dovecot.version))
            raise SetupError(f"there are recipes for Dovecot 2.3 and 2.4, but this is {version}")
        lines = self._for_23() if self.dovecot.version == (2, 3) else self._for_24()
        folder = self.places.scripts_folder
        files: Files = {
            folder / "setup.conf": File("\n".join([_HEADING, *self._shared(), *lines, ""])),
            folder / "moves.sieve": File(moves_script(self.header, _PROGRAM)),
            self._program_folder / _PROGRAM: File(self._teach_script(), 0o755),
        }
        if self.filing_protocols:
            script = filing_script(self.header, *self.dovecot.junk_folder())
            files[folder / "junk.sieve"] = File(script)
        return files

    @property
    def _program_folder(self) -> Path:
        """Dovecot has just one, so ours goes into the site's if there is one."""
        key = ("plugin",) * (self.dovecot.version == (2, 3)) + ("sieve_pipe_bin_dir",)
        return Path(self.dovecot.value(*key, protocol="imap") or self.places.scripts_folder)

    def _teach_script(self) -> str:
        address = f"--dest={self.spamd.host} --port={self.spamd.port}"
        if self.spamd.path:
            address = f"--socket={shlex.quote(self.spamd.path)}"
        return recipe(
            "dovecot/sieve/teach",
            {
                "--socket=/run/bayesmilter/spamd.sock": address,
                "/usr/bin/spamc": find_program("spamc") or "/usr/bin/spamc",
            },
        )

    def _shared(self) -> Iterator[str]:
        if self.filing_protocols:
            yield "lda_mailbox_autosubscribe = yes"
        if self.has_proxy:
            listener = {"user": self.places.user, "group": self.places.group, "mode": "0660"}
            yield from _block("service lmtp", _block(f"unix_listener {LMTP_SOCKET}", listener))

    def _for_23(self) -> Iterator[str]:
        groups = self.dovecot.value("mail_access_groups", protocol="imap").replace(",", " ")
        general = self._sieve_settings_23(None)
        yield from _block("plugin", general)
        for protocol in ("imap", *self.filing_protocols):
            plugin, lines = "imap_sieve" if protocol == "imap" else "sieve", []
            plugins = self.dovecot.value("mail_plugins", protocol=protocol)
            if plugin not in plugins.replace(",", " ").split():
                lines.append(f"mail_plugins = $mail_plugins {plugin}")
            if protocol == "imap":
                lines.append(f"mail_access_groups = {_merged(groups, [self.places.group])}")
            # A protocol's own plugin block would hide the general one.
            own = self._sieve_settings_23(protocol)
            if differing := {key: own[key] for key in own if own[key] != general.get(key)}:
                lines += _block("plugin", differing)
            if protocol == "imap":
                lines += _block("plugin", self._moves_rule_23())
            else:
                lines += _block("plugin", self._filing_rule_23(protocol))
            yield from _block(f"protocol {protocol}", lines)

    def _sieve_settings_23(self, protocol: str | None) -> dict[str, str]:
        wanted = {
            "sieve_plugins": _PLUGINS,
            "sieve_extensions": [f"+{name}" for name in self._missing_extensions_23(protocol)],
            "sieve_global_extensions": [f"+{name}" for name in _GLOBAL_EXTENSIONS],
        }
        settings = {
            key: _merged(self.dovecot.value("plugin", key, protocol=protocol), words)
            for key, words in wanted.items()
        }
        return settings | {"sieve_pipe_bin_dir": str(self._program_folder)}

    def _missing_extensions_23(self, protocol: str | None) -> Sequence[str]:
        """A list without + or - replaces Dovecot's own, which lacks only special-use."""
        listed = self.dovecot.value("plugin", "sieve_extensions", protocol=protocol).split()
        return ["special-use"] if all(name[0] in "+-" for name in listed) else _EXTENSIONS

    def _moves_rule_23(self) -> dict[str, str]:
        """Dovecot reads numbered settings up to the first gap, so ours must be the next."""
        names = (f"imapsieve_mailbox{number}" for number in count(1))
        rule = next(x for x in names if not self._has_plugin_setting(f"{x}_name", "imap"))
        return {
            f"{rule}_name": "*",
            f"{rule}_causes": "COPY APPEND",
            f"{rule}_before": f"file:{self.places.scripts_folder}/moves.sieve",
        }

    def _filing_rule_23(self, protocol: str) -> dict[str, str]:
        names = (f"sieve_before{number if number > 1 else ''}" for number in count(1))
        free = next(name for name in names if not self._has_plugin_setting(name, protocol))
        return {free: f"{self.places.scripts_folder}/junk.sieve"}

    def _has_plugin_setting(self, name: str, protocol: str) -> bool:
        return bool(self.dovecot.value("plugin", name, protocol=protocol))

    def _for_24(self) -> Iterator[str]:
        """Here lists add up, and scripts have names, so nothing needs merging."""
        folder = self.places.scripts_folder
        yield from _switched_on("sieve_plugins", _PLUGINS)
        yield from _switched_on("sieve_extensions", _EXTENSIONS)
        yield from _switched_on("sieve_global_extensions", _GLOBAL_EXTENSIONS)
        yield f"sieve_pipe_bin_dir = {self._program_folder}"
        for_imap = _switched_on("mail_plugins", ["imap_sieve"])
        for_imap += _switched_on("mail_access_groups", [self.places.group])
        yield from _block("protocol imap", for_imap)
        moves = {"type": "before", "cause": "copy append", "path": f"{folder}/moves.sieve"}
        yield from _block("sieve_script bayesmilter-moves", moves)
        for protocol in self.filing_protocols:
            yield from _block(f"protocol {protocol}", _switched_on("mail_plugins", ["sieve"]))
        if self.filing_protocols:
            filing = {"type": "before", "path": f"{folder}/junk.sieve"}
            yield from _block("sieve_script bayesmilter-junk", filing)


def _merged(value: str, words: Sequence[str]) -> str:
    present = {word.lstrip("+") for word in value.split()}
    return " ".join([*value.split(), *(word for word in words if word.lstrip("+") not in present)])


def _block(heading: str, content: Mapping[str, str] | Sequence[str]) -> list[str]:
    if isinstance(content, Mapping):
        content = [f"{key} = {value}" for key, value in content.items()]
    return [f"{heading} {{", *(f"  {line}" for line in content), "}"]


def _switched_on(heading: str, names: Sequence[str]) -> list[str]:
    return _block(heading, dict.fromkeys(names, "yes"))
