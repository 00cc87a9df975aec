"""What `setup --apply` did, kept beside the settings so that it can be repeated and undone.

A file that nobody has touched since is put back from its backup. From any other, only our own
changes are taken out, so that the admin's later work stays.
"""

import hashlib
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from bayesmilter.setup import SetupError
from bayesmilter.setup.site_files import File, Files, read_text
from bayesmilter.setup.wishes import Places, Wishes


class Replacement(BaseModel):
    """A setting that we gave a value. `before` is None if it had none."""

    key: tuple[str, ...]
    before: Any
    after: Any


class Record(BaseModel):
    places: Places
    wishes: Wishes
    daemon_was_enabled: bool
    tend_was_enabled: bool = False
    version: str = ""  # of bayesmilter
    fingerprints: dict[Path, str] = {}  # of each file as we left it
    backed_up: list[Path] = []  # the others were not there before
    postfix: list[Replacement] = []
    settings: list[Replacement] = []

    @classmethod
    def load(cls, settings_file: Path) -> "Record | None":
        path = record_folder(settings_file) / "record.json"
        try:
            return None if (text := read_text(path)) is None else cls.model_validate_json(text)
        except ValidationError:
            raise SetupError(
                f"{path} is damaged; the files as they were before setup are beside it"
            ) from None

    def is_untouched(self, path: Path) -> bool:
        """Tells whether it is as we left it, and `original` can still give what it was before."""
        text = read_text(path)
        has_backup = path not in self.backed_up or self._backup(path).exists()
        return text is not None and has_backup and self.fingerprints.get(path) == fingerprint(text)

    def original(self, path: Path) -> str | None:
        return read_text(self._backup(path)) if path in self.backed_up else None

    def files(self, originals: dict[Path, str | None]) -> Files:
        """Returns this record and the backups. They are for root alone: some hold passwords."""
        own = record_folder(self.places.settings_file) / "record.json"
        backups: Files = {
            self._backup(path): File(originals[path] or "", 0o600) for path in self.backed_up
        }
        return backups | {own: File(self.model_dump_json(indent=1) + "\n", 0o600)}

    def paths(self) -> list[Path]:
        return list(self.files(dict.fromkeys(self.backed_up)))

    def _backup(self, path: Path) -> Path:
        return record_folder(self.places.settings_file) / f"{path.name}.before"


def record_folder(settings_file: Path) -> Path:
    return settings_file.parent / "setup"


def fingerprint(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()
