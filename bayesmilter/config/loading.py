"""Settings from flags, variables and the YAML file, in that order of precedence.

Every failure is a ConfigError of one line that names the key and never repeats a secret.
"""

import difflib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from bayesmilter.config.section import Section
from bayesmilter.config.settings import Settings, merged
from bayesmilter.errors import ConfigError

SYSTEM_FILE = Path("/etc/bayesmilter/bayesmilter.yaml")


def load_settings(
    path: Path | None = None,
    flags: Mapping[str, Any] | None = None,
    environ: Mapping[str, str] = os.environ,
) -> Settings:
    """`flags` maps dotted keys, such as "smtp.listen", to values."""
    values = {}
    if path := config_path(path, environ):
        from bayesmilter.config.yaml_file import read_yaml  # PyYAML is slow to import

        values = read_yaml(path)
    for key, value in (_variables(environ) | dict(flags or {})).items():
        change: Any = value
        for name in reversed(key.split(".")):
            change = {name: change}
        values = merged(values, change)
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        problems = "; ".join(dict.fromkeys(_describe(problem) for problem in error.errors()))
        raise ConfigError(f"bad settings: {problems}") from None


def config_path(path: Path | None, environ: Mapping[str, str] = os.environ) -> Path | None:
    if path:
        return path
    if named := environ.get("BAYESMILTER_CONFIG"):
        return Path(named)
    return SYSTEM_FILE if os.path.lexists(SYSTEM_FILE) else None


def setting_keys(section: type[Section] = Settings) -> Iterator[str]:
    for name, field in section.model_fields.items():
        if inner := subsection(field.annotation):
            yield from (f"{name}.{key}" for key in setting_keys(inner))
        else:
            yield name


def subsection(annotation: Any) -> type[Section] | None:
    """Returns the section class of a field that holds one, optional or not."""
    for option in (annotation, *get_args(annotation)):
        if isinstance(option, type) and issubclass(option, Section):
            return option
    return None


def _variables(environ: Mapping[str, str]) -> dict[str, str | None]:
    """admin.token is BAYESMILTER_ADMIN_TOKEN, or BAYESMILTER_ADMIN__TOKEN."""
    found = {}
    for key in setting_keys():
        for dot in ("_", "__"):
            if value := environ.get("BAYESMILTER_" + key.upper().replace(".", dot)):
                found[key] = None if value == "null" else value
    return found


def _describe(problem: ErrorDetails) -> str:
    key = ".".join(str(step) for step in problem["loc"])
    known = list(setting_keys())
    if problem["type"] == "extra_forbidden":
        sections = [name.partition(".")[0] for name in known]
        similar = [name for name in known if name.endswith(f".{problem['loc'][-1]}")]
        similar = similar or difflib.get_close_matches(key, known + sections, n=1)
        if key in known:
            return f"write {key} as a key indented under its section"
        return f"unknown key {key}" + (f" (did you mean {similar[0]}?)" if similar else "")
    key = next((name for name in known if key.startswith(f"{name}.")), key)
    if problem["type"] == "model_type":
        return f"{key}: expected indented keys below it"
    message = problem["msg"].removeprefix("Value error, ")
    return f"{key}: {message}" if key else message
