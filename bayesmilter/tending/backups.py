"""The nightly backups: one file for each day, of which the latest seven are kept.

An earlier file goes only after the new one has been written whole and read back.
"""

import os
from collections.abc import Callable, Iterable
from datetime import date
from pathlib import Path

from bayesmilter.config.settings import Settings
from bayesmilter.errors import BayesmilterError, InputError
from bayesmilter.files import read_lines, write_lines

KEPT = 7

_BACKUPS = "store-????-??-??.jsonl.gz"
_UNCHECKED = ".unchecked.jsonl.gz"

# Reads an export to its end and returns how many lessons it has, or raises InputError.
Check = Callable[[Iterable[bytes]], int]


class StoreShrank(BayesmilterError):
    """The backup was made, but the admin should know that the store has lost most lessons."""


def backup_folder(settings: Settings, store: Path) -> Path:
    return settings.tend.backups or store.parent / "backups"


def back_up(folder: Path, today: date, export: Iterable[bytes], check: Check) -> Path:
    """Returns the new file. Only one process at a time may call this for a folder."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for leftover in folder.glob(f".{_UNCHECKED}.*"):  # from a process that was killed
        leftover.unlink()
    unchecked, target = folder / _UNCHECKED, folder / f"store-{today}.jsonl.gz"
    try:
        write_lines(unchecked, export)
        lessons = _lessons_in(unchecked, check)
        set_aside = _set_aside_if_fuller(folder, lessons, check)
        os.replace(unchecked, target)
    finally:
        unchecked.unlink(missing_ok=True)
    earlier = [path for path in sorted(folder.glob(_BACKUPS)) if path != target]
    for path in earlier[: 1 - KEPT]:
        path.unlink()
    if set_aside:
        raise StoreShrank(
            f"the store has under half the lessons of its last backup, which is kept as {set_aside}"
        )
    return target


def _set_aside_if_fuller(folder: Path, lessons: int, check: Check) -> Path | None:
    """A week of backups of an emptied store must not push out the last one from before."""
    for latest in sorted(folder.glob(_BACKUPS), reverse=True):
        try:
            lessons_before = _lessons_in(latest, check)
        except InputError:
            continue
        if lessons_before <= 2 * lessons:
            break
        kept_name = latest.name.replace(".jsonl", f"-{lessons_before}-lessons.jsonl")
        return latest.rename(folder / kept_name)
    return None


def _lessons_in(path: Path, check: Check) -> int:
    with path.open("rb") as file:
        return check(read_lines(file))
