"""The settings to compare."""

import os
from dataclasses import dataclass
from pathlib import Path

from bayesmilter.config.loading import load_settings
from bayesmilter.config.settings import PRESETS, Settings
from bayesmilter.errors import ConfigError


@dataclass(frozen=True, slots=True)
class Method:
    name: str
    settings: Settings


def parse_method(name: str, current: Settings, current_file: Path | None) -> Method:
    """Reads a preset, a YAML file or neither, and then any KEY=VALUE changes, with commas."""
    pieces = [name] if os.path.isfile(name) else [piece.strip() for piece in name.split(",")]
    base = None if "=" in pieces[0] and not os.path.isfile(pieces[0]) else pieces.pop(0)
    changes: dict[str, object] = {}
    try:
        for piece in pieces:
            key, is_change, value = (part.strip() for part in piece.partition("="))
            if not (key and is_change):
                raise ConfigError(f"expected KEY=VALUE, not {piece!r}")
            changes[key] = None if value == "null" else value
        # Every method must judge the same messages.
        changes["scoring.min_lessons"] = current.scoring.min_lessons
        if base is None:
            return Method(name, load_settings(current_file, changes))
        if base in PRESETS:
            return Method(name, load_settings(Path(os.devnull), {"preset": base, **changes}, {}))
        if not os.path.exists(base):
            raise ConfigError(f"not a preset ({', '.join(PRESETS)}), a file or KEY=VALUE")
        return Method(name, load_settings(Path(base), changes, {}))
    except ConfigError as error:
        raise ConfigError(f"method {name}: {error}") from None
