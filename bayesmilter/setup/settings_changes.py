"""Our changes to bayesmilter.yaml, and their removal. Its comments and other keys stay."""

import io
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from bayesmilter.config.loading import load_settings
from bayesmilter.config.settings import Settings
from bayesmilter.setup.record import Replacement
from bayesmilter.setup.site_files import write_text

_HEADING = "# `bayesmilter config show --defaults` describes every setting.\n"


class SettingsEditor:
    """Keys are dotted, as in "smtp.listen". The text must be a valid settings file."""

    def __init__(self, text: str | None) -> None:
        self._yaml = YAML()
        self._yaml.preserve_quotes = True
        self._yaml.width = 1000
        self._yaml.indent(mapping=2, sequence=4, offset=2)
        self._values = self._yaml.load(text or "")
        self._heading = ""
        if self._values is None:  # a text of comments alone, which the library would drop
            self._values, self._heading = {}, text.rstrip("\n") + "\n" if text else _HEADING
        self.replacements: list[Replacement] = []

    def get(self, key: str) -> Any:
        section, _, name = key.rpartition(".")
        return ((self._values.get(section) or {}) if section else self._values).get(name)

    def set(self, key: str, value: Any) -> None:
        if (before := self.get(key)) != value:
            self.replacements.append(Replacement(key=(key,), before=before, after=value))
            self._put(key, value)

    def suggest(self, key: str, value: Any) -> None:
        """The admin's own choice stands."""
        if self.get(key) is None:
            self.set(key, value)

    def take_out(self, replacements: Sequence[Replacement]) -> None:
        """A value that the admin has changed since is theirs, and stays."""
        for replacement in reversed(replacements):
            if self.get(replacement.key[0]) == replacement.after:
                self._put(replacement.key[0], replacement.before)

    def text(self) -> str:
        stream = io.StringIO()
        if self._values:
            self._yaml.dump(self._values, stream)
        return self._heading + stream.getvalue()

    def _put(self, key: str, value: Any) -> None:
        section, _, name = key.rpartition(".")
        if section and not self._values.get(section):
            self._values[section] = {}
        values = self._values[section] if section else self._values
        if value is None:
            values.pop(name, None)
        else:
            values[name] = value
        if section and not values:
            del self._values[section]


def settings_in(text: str) -> Settings:
    """Reads them as the daemon would from a file. Raises ConfigError."""
    with tempfile.TemporaryDirectory(prefix="bayesmilter-") as scratch:
        write_text(Path(scratch, "bayesmilter.yaml"), text)
        return load_settings(Path(scratch, "bayesmilter.yaml"), environ={})
