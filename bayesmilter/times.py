"""Times as an admin types and reads them."""

import re
import time
from datetime import UTC, datetime, tzinfo
from typing import Annotated
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import PlainSerializer

from bayesmilter.errors import InputError
from bayesmilter.text import printable

DAY = 86_400  # seconds

_AGO = re.compile(r"(\d{1,9}(?:\.\d{1,9})?) ?([smhdw])")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": DAY, "w": 604_800}


def parse_time(text: str) -> float:
    """Reads an age such as 90m or 7d, or an ISO time, which is local without a zone."""
    if ago := _AGO.fullmatch(text.strip().lower()):
        return max(time.time() - float(ago[1]) * _SECONDS[ago[2]], 0.0)
    try:
        return datetime.fromisoformat(text.strip()).timestamp()
    except (ValueError, OverflowError):
        raise InputError(
            f"expected an age such as 24h or 7d, or a date such as 2026-01-31, not "
            f"{printable(text, 40)!r}"
        ) from None


def parse_zone(name: str) -> tzinfo:
    try:
        return UTC if name == "UTC" else ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(
            f"expected a time zone such as Europe/Berlin, not {printable(name, 40)!r}"
        ) from None


def iso_time(seconds: float) -> str:
    """Returns it in UTC, for JSON."""
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


# A record's time is in seconds since 1970, which the API gives as `iso_time` does.
Moment = Annotated[float, PlainSerializer(iso_time)]


def local_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds).strftime("%Y-%m-%d %H:%M:%S")


def as_local_time(iso: str) -> str:
    return local_time(datetime.fromisoformat(iso).timestamp())
