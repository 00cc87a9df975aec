"""Reading our recipes, and replacing the site's configuration files byte for byte."""

import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from bayesmilter.files import replaced_when_done


@dataclass(frozen=True)
class File:
    """What a file should hold. A file that is there already keeps its owner and permissions."""

    text: str
    mode: int = 0o644
    group: str | None = None


Files = dict[Path, File | None]  # None: the file should not be there


def recipe(name: str, replacements: Mapping[str, str] | None = None) -> str:
    """Returns a file of deploy/, with this site's values in place of the examples."""
    package = Path(__file__).parents[1]
    in_wheel, in_checkout = package / "deploy", package.parent / "deploy"
    text = ((in_wheel if in_wheel.is_dir() else in_checkout) / name).read_text(encoding="utf-8")
    for example, value in (replacements or {}).items():
        text = text.replace(example, value)
    return text


def read_text(path: Path) -> str | None:
    """Returns None if there is no such file. In any encoding, `write_text` restores its bytes."""
    try:
        return path.read_bytes().decode(errors="surrogateescape")
    except FileNotFoundError:
        return None


def write_text(path: Path, text: str) -> None:
    path.write_bytes(text.encode(errors="surrogateescape"))


def as_files(texts: Mapping[Path, str | None]) -> Files:
    return {path: None if text is None else File(text) for path, text in texts.items()}


def as_they_are(files: Files) -> Files:
    """Returns what `put` needs to bring these paths back to their present state."""
    found: Files = {}
    for path in files:
        text = read_text(path)
        if text is None:
            found[path] = None
        else:
            found[path] = File(text, path.stat().st_mode & 0o7777, path.group())
    return found


def changed(files: Files) -> Files:
    return {path: file for path, file in files.items() if read_text(path) != (file and file.text)}


def put(files: Files) -> None:
    """A server that reads one of them meanwhile finds the old text or the new."""
    for path, file in changed(files).items():
        if file is None:
            path.unlink()
            continue
        make_folder(path.parent)
        earlier = path.stat() if path.exists() else None
        with replaced_when_done(path) as stream:
            stream.write(file.text.encode(errors="surrogateescape"))
            if earlier:
                os.fchown(stream.fileno(), earlier.st_uid, earlier.st_gid)
            os.fchmod(stream.fileno(), earlier.st_mode & 0o7777 if earlier else file.mode)
        if file.group and not earlier:
            shutil.chown(path, group=file.group)


def make_folder(folder: Path) -> None:
    """It is open to all, whatever root's umask: mail processes must reach the scripts."""
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir()
        folder.chmod(0o755)
