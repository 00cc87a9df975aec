"""The files of deploy/, which the package carries."""

from collections.abc import Mapping
from pathlib import Path


def recipes_folder() -> Path:
    package = Path(__file__).parents[1]
    in_wheel, in_checkout = package / "deploy", package.parent / "deploy"
    return in_wheel if in_wheel.is_dir() else in_checkout


def recipe(name: str, replacements: Mapping[str, str] | None = None) -> str:
    """The text of one file, with this site's values in place of the examples."""
    text = (recipes_folder() / name).read_text(encoding="utf-8")
    for example, value in (replacements or {}).items():
        text = text.replace(example, value)
    return text
