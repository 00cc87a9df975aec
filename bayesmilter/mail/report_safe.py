"""SpamAssassin's `report_safe` wrapper: its report, with the original attached."""

import re
from itertools import islice

from bayesmilter.config.limits import Limits
from bayesmilter.mail.mime import starts_with_header, walk, with_lf
from bayesmilter.mail.splice import header_end

_FLAG = re.compile(rb"\n(?i:x-spam-flag[ \t]*+:[ \t]*+yes)")
_MOST_WRAPPERS = 3  # mail that passed several servers may have been wrapped by each


def without_wrapper(raw: bytes, limits: Limits) -> bytes:
    """Returns the original if `raw` is such a wrapper, or else `raw`."""
    for _ in range(_MOST_WRAPPERS):
        if not _is_flagged(raw) or not (original := _original(raw, limits)):
            break
        raw = original
    return raw


def _is_flagged(raw: bytes) -> bool:
    """A person who forwards the original as an attachment keeps its type, but writes no flag."""
    return bool(_FLAG.search(b"\n" + raw[: header_end(raw)]))


def _original(raw: bytes, limits: Limits) -> bytes | None:
    parts = walk(with_lf(raw[: limits.read_bytes]), limits, into_messages=False)
    for part in islice(parts, 1, 3):
        if part.parameters.get(b"x-spam-type") == b"original":
            content = part.content()
            header = content.partition(b"\n")[2] if content.startswith(b"From ") else content
            return content if starts_with_header(header) else None
    return None
