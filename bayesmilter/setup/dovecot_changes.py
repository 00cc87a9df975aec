"""Our files for Dovecot: the recipe in deploy/dovecot/, merged with the site's own Sieve set-up.

All the settings are in one file of ours, which the last line of dovecot.conf includes.
"""

import json
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from bayesmilter.config.settings import Settings
from bayesmilter.programs import find_program
from bayesmilter.setup import SetupError
from bayesmilter.setup.doveconf import DovecotConfig
from bayesmilter.setup.sieve import filing_script, moves_script
from bayesmilter.setup.site_files import File, Files, recipe
from bayesmilter.setup.wishes import Places

LMTP_SOCKET = "lmtp-bayesmilter"
POP3_TAG = "[SPAM]"

_INCLUDE = "!include_try bayesmilter/setup.conf"
_INCLUDE_LINE = re.compile(rf"(?m)^{re.escape(_INCLUDE)}[ \t\r]*\n?")
_HEADING = "# Made by `bayesmilter setup`, which rewrites it. Run that again after changing Sieve."
_TEACH, _LAST_PROTOCOL = "bayesmilter-teach", "bayesmilter-last-protocol"
_LOGINS_FILE = "bayesmilter-logins"  # in each user's home
_EXTENSIONS = ("fileinto", "mailbox", "copy", "environment", "variables", "regex", "special-use")
_GLOBAL_EXTENSIONS = ("vnd.dovecot.pipe", "vnd.dovecot.imapsieve")
_POP3_EXTENSIONS = ("vnd.dovecot.execute", "editheader")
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
    notes_logins: bool  # which show who fetches only by POP3
    settings: Settings

    def files(self) -> Files:
        if self.dovecot.version not in ((2, 3), (2, 4)):
            version = ".".join(map(str, self.dovecot.version))
            raise SetupError(f"there are recipes for Dovecot 2.3 and 2.4, but this is {version}")
        lines = self._for_23() if self.dovecot.version == (2, 3) else self._for_24()
        folder, header = self.places.scripts_folder, self.settings.headers.verdict
        prefix, junk = self.dovecot.junk_folder()
        moves = moves_script(header, _TEACH, self.dovecot.shared_prefixes(), junk)
        files: Files = {
            folder / "setup.conf": File("\n".join([_HEADING, *self._for_both(), *lines, ""])),
            folder / "moves.sieve": File(moves),
            self._program_folder("pipe") / _TEACH: File(self._teach_script(), 0o755),
        }
        if self.filing_protocols:
            files[folder / "junk.sieve"] = File(filing_script(header, prefix, junk))
        if self.notes_logins:
            tag = json.dumps(self.settings.policy.subject_tag or POP3_TAG)[1:-1]  # Sieve's escapes
            script = recipe("dovecot/pop3/pop3.sieve", {"X-Bayesmilter": header, POP3_TAG: tag})
            files[folder / "pop3.sieve"] = File(script)
            program = File(recipe(f"dovecot/pop3/{_LAST_PROTOCOL}"), 0o755)
            files[self._program_folder("execute") / _LAST_PROTOCOL] = program
        return files

    @property
    def filing_turn(self) -> str:
        """Spam is filed "before" or "after" the user's own script, as the site has done it."""
        return "after" if self.dovecot.lets_users_overrule_filing() else "before"

    def _delivery_scripts(self) -> dict[str, str]:
        """Returns the turn of each, in the order in which they run."""
        scripts = {"pop3": "before"} if self.notes_logins else {}
        return scripts | ({"junk": self.filing_turn} if self.filing_protocols else {})

    def _program_folder(self, kind: str) -> Path:
        """Dovecot has just one of each kind, so ours goes into the site's if there is one."""
        protocol = "imap" if kind == "pipe" else self.filing_protocols[0]
        theirs = self.dovecot.plugin_setting(f"sieve_{kind}_bin_dir", protocol)
        return Path(theirs or self.places.scripts_folder)

    def _program_settings(self) -> dict[str, str]:
        kinds = ["pipe", "execute"] if self.notes_logins else ["pipe"]
        return {f"sieve_{kind}_bin_dir": str(self._program_folder(kind)) for kind in kinds}

    def _global_extensions(self) -> list[str]:
        return [*_GLOBAL_EXTENSIONS, *(_POP3_EXTENSIONS if self.notes_logins else ())]

    def _teach_script(self) -> str:
        spamd = self.settings.spamd.listen
        assert spamd
        address = f"--dest={spamd.host} --port={spamd.port}"
        if spamd.path:
            address = f"--socket={shlex.quote(spamd.path)}"
        return recipe(
            "dovecot/sieve/teach",
            {
                "--socket=/run/bayesmilter/spamd.sock": address,
                "/usr/bin/spamc": find_program("spamc") or "/usr/bin/spamc",
            },
        )

    def _for_both(self) -> Iterator[str]:
        if self.filing_protocols:
            yield "lda_mailbox_autosubscribe = yes"
        if self.settings.smtp.listen:
            listener = {"user": self.places.user, "group": self.places.group, "mode": "0660"}
            yield from _block("service lmtp", _block(f"unix_listener {LMTP_SOCKET}", listener))

    def _for_23(self) -> Iterator[str]:
        groups = self.dovecot.value("mail_access_groups", protocol="imap").replace(",", " ")
        general = self._sieve_settings_23(None)
        yield from _block("plugin", general)
        for protocol in ("imap", *self.filing_protocols):
            plugin, lines = "imap_sieve" if protocol == "imap" else "sieve", []
            if not self.dovecot.loads(plugin, protocol):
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
                lines += _block("plugin", self._delivery_rules_23(protocol))
            yield from _block(f"protocol {protocol}", lines)
        if self.notes_logins:
            logins = {"last_login_dict": f"file:%h/{_LOGINS_FILE}", "last_login_key": "%s@%l"}
            lines = ["mail_plugins = $mail_plugins last_login", *_block("plugin", logins)]
            for protocol in ("imap", "pop3"):
                yield from _block(f"protocol {protocol}", lines)

    def _sieve_settings_23(self, protocol: str | None) -> dict[str, str]:
        wanted = {
            "sieve_plugins": _PLUGINS,
            "sieve_extensions": [f"+{name}" for name in self._missing_extensions_23(protocol)],
            "sieve_global_extensions": [f"+{name}" for name in self._global_extensions()],
        }
        settings = {
            key: _merged(self.dovecot.value("plugin", key, protocol=protocol), words)
            for key, words in wanted.items()
        }
        return settings | self._program_settings()

    def _missing_extensions_23(self, protocol: str | None) -> Sequence[str]:
        """A list without + or - replaces Dovecot's own, which lacks only special-use."""
        listed = self.dovecot.value("plugin", "sieve_extensions", protocol=protocol).split()
        return ["special-use"] if all(name[0] in "+-" for name in listed) else _EXTENSIONS

    def _moves_rule_23(self) -> dict[str, str]:
        """Dovecot reads numbered settings up to the first gap, so ours must be the next."""
        names = (f"imapsieve_mailbox{number}" for number in count(1))
        rule = next(x for x in names if not self.dovecot.plugin_setting(f"{x}_name", "imap"))
        return {
            f"{rule}_name": "*",
            f"{rule}_causes": "COPY APPEND",
            f"{rule}_before": f"file:{self.places.scripts_folder}/moves.sieve",
        }

    def _delivery_rules_23(self, protocol: str) -> dict[str, str]:
        rules: dict[str, str] = {}
        for script, turn in self._delivery_scripts().items():
            names = (f"sieve_{turn}{number if number > 1 else ''}" for number in count(1))
            free = (name for name in names if not self.dovecot.plugin_setting(name, protocol))
            name = next(name for name in free if name not in rules)
            rules[name] = f"{self.places.scripts_folder}/{script}.sieve"
        return rules

    def _for_24(self) -> Iterator[str]:
        """Here lists add up, and scripts have names, so nothing needs merging."""
        folder = self.places.scripts_folder
        yield from _switched_on("sieve_plugins", _PLUGINS)
        yield from _switched_on("sieve_extensions", _EXTENSIONS)
        yield from _switched_on("sieve_global_extensions", self._global_extensions())
        yield from (f"{key} = {path}" for key, path in self._program_settings().items())
        for_imap = _switched_on("mail_plugins", ["imap_sieve"])
        for_imap += _switched_on("mail_access_groups", [self.places.group])
        yield from _block("protocol imap", for_imap)
        moves = {"type": "before", "cause": "copy append", "path": f"{folder}/moves.sieve"}
        yield from _block("sieve_script bayesmilter-moves", moves)
        for protocol in self.filing_protocols:
            yield from _block(f"protocol {protocol}", _switched_on("mail_plugins", ["sieve"]))
        for script, turn in self._delivery_scripts().items():
            rule = {"type": turn, "path": f"{folder}/{script}.sieve"}
            yield from _block(f"sieve_script bayesmilter-{script}", rule)
        if self.notes_logins:
            logins = _block("dict file", {"path": f"%{{home}}/{_LOGINS_FILE}"})
            yield from _block("last_login", [*logins, "key = %{protocol}@%{local_ip}"])
            for protocol in ("imap", "pop3"):
                plugins = _switched_on("mail_plugins", ["last_login"])
                yield from _block(f"protocol {protocol}", plugins)


def _merged(value: str, words: Sequence[str]) -> str:
    present = {word.lstrip("+") for word in value.split()}
    return " ".join([*value.split(), *(word for word in words if word.lstrip("+") not in present)])


def _block(heading: str, content: Mapping[str, str] | Sequence[str]) -> list[str]:
    if isinstance(content, Mapping):
        content = [f"{key} = {value}" for key, value in content.items()]
    return [f"{heading} {{", *(f"  {line}" for line in content), "}"]


def _switched_on(heading: str, names: Sequence[str]) -> list[str]:
    return _block(heading, dict.fromkeys(names, "yes"))
