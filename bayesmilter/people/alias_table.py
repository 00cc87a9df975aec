"""Postfix's virtual(5) and aliases(5) tables, read from their text."""

import functools
import logging
import os
import re
from collections.abc import Mapping
from pathlib import Path

from bayesmilter.addresses import canonical, domain_of
from bayesmilter.errors import ConfigError

log = logging.getLogger(__name__)

AliasTable = Mapping[str, tuple[str, ...]]

_WORD = re.compile(r'(?:"[^"]*+"|[^\s,"])++')
_NOT_A_USER = ("|", "/", ":include:")  # a command, a file, or a list that is kept elsewhere


def read_table(path: Path) -> AliasTable:
    """Raises ConfigError."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise ConfigError(f"users.alias_files: {path}: {error.strerror}") from None
    if b"\0" in data:
        raise ConfigError(
            f"users.alias_files: {path} is not UTF-8 text; name the file that postmap reads"
        )
    table: dict[str, tuple[str, ...]] = {}
    for line in _logical_lines(data.decode("utf-8-sig", errors="replace")):
        alias, targets = _entry(line)
        if targets:
            table.setdefault(alias, targets)  # postmap too keeps the first of two
    return table


def current_table(path: Path) -> AliasTable:
    """Read again only when the file has changed. One that cannot be read is logged, and empty."""
    return _cached_table(path, _stamp(path))


def current_domains(path: Path) -> frozenset[str]:
    """Returns the domains of the table's aliases, without walking it for every message."""
    return _cached_domains(path, _stamp(path))


def _stamp(path: Path) -> object:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_ctime_ns, status.st_size


@functools.lru_cache(maxsize=16)
def _cached_domains(path: Path, stamp: object) -> frozenset[str]:
    return frozenset(map(domain_of, _cached_table(path, stamp)))


@functools.lru_cache(maxsize=16)
def _cached_table(path: Path, stamp: object) -> AliasTable:
    try:
        return read_table(path)
    except ConfigError as error:
        log.error("going on without these aliases: %s", error)
        return {}


def _logical_lines(text: str) -> list[str]:
    """A line that starts with white space continues the one before it."""
    lines: list[list[str]] = []
    for line in text.splitlines():
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        if line[0].isspace() and lines:
            lines[-1].append(line)
        else:
            lines.append([line])
    return [" ".join(pieces).strip() for pieces in lines]


def _entry(line: str) -> tuple[str, tuple[str, ...]]:
    """Reads "alias target, target" or "alias: target, target"."""
    alias, *rest = re.split(r"\s*+:\s*+|\s++", line, maxsplit=1)
    targets = []
    for word in _WORD.findall("".join(rest)):
        if word.startswith("#"):
            break
        if not word.lstrip('"').startswith(_NOT_A_USER):
            targets.append(canonical(word.removeprefix("\\")))
    return canonical(alias), tuple(targets)
