"""Settings as YAML."""

import textwrap
from collections.abc import Iterator
from typing import Any

import yaml

from bayesmilter.config.loading import subsection
from bayesmilter.config.section import Section
from bayesmilter.config.settings import Settings

_PREAMBLE = """\
## bayesmilter's settings, each with its default. To change one, remove the "# " before it.
## `bayesmilter config show --defaults` prints this file; `bayesmilter config check` checks yours.
##
## Most sites change only these. Their sections come first below.
##
"""
_EVERYDAY = {
    "database": "where the store is",
    "policy.subject_tag": "mark the subject of spam",
    "policy.reject_above": "refuse the clearest spam",
    "policy.spam_threshold": "be stricter or more lenient",
    "policy.on_failure": "pass or defer mail that cannot be scored",
    "users.domains": "the site's mail domains",
    "users.unfiltered": "who wants no filtering",
    "feedback.spam_address": "where users forward missed spam",
    "feedback.ham_address": "where users forward lost ham",
    "digest.enabled": "tell users what in their Junk may be good",
    "admin.listen": "turn on the console",
    "admin.token": "the console's password",
}


def as_yaml(values: dict[str, Any]) -> str:
    return yaml.safe_dump(values, sort_keys=False, allow_unicode=True)


def commented_defaults() -> str:
    """Keys are commented out, so that a copy of the file overrides no preset or later default."""
    everyday = [f"##   {key:24}{purpose}" for key, purpose in _EVERYDAY.items()]
    lines = _lines(Settings, Settings().model_dump(mode="json"), "")
    return _PREAMBLE + "".join(f"{line}\n" for line in (*everyday, *lines))


def _lines(section: type[Section], values: dict[str, Any], prefix: str) -> Iterator[str]:
    indent = "  " * prefix.count(".")
    first = [x.removeprefix(prefix).partition(".")[0] for x in _EVERYDAY if x.startswith(prefix)]
    for name in dict.fromkeys([*first, *section.model_fields]):
        field = section.model_fields[name]
        inner = subsection(field.annotation) if isinstance(values[name], dict) else None
        if not indent:
            yield ""
        help_text = field.description or (inner.__doc__ if inner else "") or ""
        yield from (f"{indent}## {line}" for line in textwrap.wrap(help_text, 96 - len(indent)))
        if inner:
            yield f"{indent}{name}:"
            yield from _lines(inner, values[name], f"{prefix}{name}.")
        else:
            value = yaml.safe_dump([values[name]], default_flow_style=True, width=1000)
            yield f"{indent}# {name}: {value.strip()[1:-1]}"
