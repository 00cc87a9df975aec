"""Checks of what a caller hands to the filter. Each raises InputError, and none guesses."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from bayesmilter.bayes.verdict import Label
from bayesmilter.config.settings import Settings
from bayesmilter.errors import InputError
from bayesmilter.people.directory import Directory
from bayesmilter.records.people import User
from bayesmilter.text import printable

T = TypeVar("T")


def of_type(value: T, kind: Any, name: str, expected: str) -> T:
    if not isinstance(value, kind) or (isinstance(value, bool) and kind is not bool):
        raise InputError(f"{name} must be {expected}, not {printable(repr(value), 40)}")
    return value


def message(raw: bytes) -> bytes:
    if not isinstance(raw, bytes | bytearray):
        raise InputError(f"a message must be bytes, not {type(raw).__name__}")
    return raw


def several(items: Iterable[T], name: str) -> Iterable[T]:
    if isinstance(items, str | bytes | bytearray) or not isinstance(items, Iterable):
        raise InputError(f"{name} must be a list or other iterable, not {type(items).__name__}")
    return items


def label(typed: str) -> Label:
    if typed not in tuple(Label):
        raise InputError(f"a label is spam or ham, not {printable(str(typed), 40)!r}")
    return Label(typed)


def labelled(pair: tuple[str, bytes]) -> tuple[Label, bytes]:
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise InputError("each item must be a pair of a label and a message")
    return label(pair[0]), message(pair[1])


def text(typed: str, name: str) -> str:
    """An unset shell variable is empty, and must never come to mean everyone or everything."""
    if not of_type(typed, str, name, "text").strip(" \t\r\n<>"):
        raise InputError(f"{name} must not be empty")
    return typed


def user(typed: str, settings: Settings) -> User:
    """An unset variable also leaves "Name <>" and "@example.org", which name nobody."""
    found = Directory(settings).user_of(text(typed, "user"))
    if not all(part.strip() for part in printable(found).rsplit("@", 1)):
        raise InputError(f"a user is a login or a whole address, not {printable(typed, 80)!r}")
    return found


def number(value: int, name: str) -> int:
    if not 0 <= of_type(value, int, name, "a whole number") < 2**63:
        raise InputError(f"{name} is out of range")
    return value


def moment(value: float, name: str) -> float:
    if not abs(of_type(value, int | float, name, "a time in seconds since 1970")) < 2**40:
        raise InputError(f"{name} is out of range")
    return value


def lesson_choice(given: Mapping[str, Any]) -> dict[str, Any]:
    """Returns those of the filters of `lessons` and `undo` that are set."""
    if unknown := given.keys() - _LESSON_FILTERS:
        raise InputError(f"lessons are not chosen by {unknown.pop()}")
    chosen = {k: _LESSON_FILTERS[k](value, k) for k, value in given.items() if value is not None}
    if chosen.get("label", "forget") != "forget":
        label(given["label"])
    return chosen


_LESSON_FILTERS: dict[str, Callable[[Any, str], object]] = {
    **dict.fromkeys(("id", "before_id"), number),
    **dict.fromkeys(("since", "until"), moment),
    **dict.fromkeys(("identity", "reporter", "user", "route", "label", "text"), text),
}
