"""Checks of a live installation. They change nothing and send no mail."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Finding:
    check: str
    status: Literal["ok", "warning", "failed"]
    detail: str
    remedy: str = ""
