"""Reading the YAML file as people type it."""

import re
import unicodedata
from pathlib import Path
from typing import Any

import yaml

from bayesmilter.errors import ConfigError

_QUOTED_OR_COMMENT = re.compile(r"""(?<![^ \t\[{,])(?:"(?:\\.|[^"\\])*"|'(?:''|[^'])*'|#.*)""")
# Web pages and word processors put these in place of YAML's own spaces and signs.
_LOOKALIKE = re.compile(
    r"[^\S \t\r]|[\xad\u200b-\u200f\u202a-\u202e\u2060\ufeff\uff1a]"
    r"|(?<![^ \t\[{,])[\u2010-\u2014\u2018-\u201e]"
)


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, where PyYAML would silently drop the first."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(None, None, f"{key.value} is set twice", key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


# Numbers stay as typed until their field reads them: YAML would take a token of 0123 as octal.
for _tag in ("int", "float", "timestamp"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: node.value)


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        loader = _Loader(path.read_bytes())
        _refuse_lookalikes(path, loader.buffer)
        values = loader.get_single_data()
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = "; indent with spaces, not tabs" if "'\\t'" in str(error.problem) else ""
        raise ConfigError(f"{path}, line {line}: {error.problem}{hint}") from None
    except yaml.YAMLError:
        raise ConfigError(f"{path}: not text in UTF-8; save it as that") from None
    if not isinstance(values, dict | None):
        raise ConfigError(f"{path}: expected lines of the form 'key: value'")
    return values or {}


def _refuse_lookalikes(path: Path, text: str) -> None:
    """YAML would take one for part of a key or a value, and the error would make no sense."""
    for number, line in enumerate(text.removeprefix("\ufeff").split("\n"), 1):
        if found := _LOOKALIKE.search(_QUOTED_OR_COMMENT.sub("", line)):
            name = unicodedata.name(found[0], "control character").lower()
            raise ConfigError(
                f"{path}, line {number}: {name} (U+{ord(found[0]):04X}) is not plain text;"
                " type that line again or, if it is meant, put the value in quotes"
            )
