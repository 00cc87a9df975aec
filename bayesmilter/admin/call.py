"""What every operation of the API is given, and how it says that an id names nothing."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice

from bayesmilter.admin.pasted import as_sent
from bayesmilter.errors import InputError
from bayesmilter.filter import Filter
from bayesmilter.mail.mailboxes import Skipped, read_stream
from bayesmilter.times import parse_time


class NotFound(InputError):
    """An id names nothing."""


@dataclass(frozen=True, slots=True)
class Call:
    filter: Filter
    body: bytes

    def message(self, is_pasted: bool) -> bytes:
        """Reads the body as the commands read a file."""
        body = as_sent(self.body.decode(errors="replace")) if is_pasted else self.body
        most_bytes = self.filter.settings.limits.read_bytes
        found = list(islice(read_stream("body", io.BytesIO(body), most_bytes, True), 2))
        if len(found) > 1:
            raise InputError("this is a mailbox of several messages; send one")
        if isinstance(found[0], Skipped):
            raise InputError(f"this is {found[0].reason}; save the message as .eml, and send that")
        if not found[0].raw.strip():
            raise InputError("the message is empty; give its headers and its text")
        return found[0].raw


def time_of(text: str | None) -> float | None:
    return None if text is None else parse_time(text)


@contextmanager
def looking_up() -> Iterator[None]:
    """Around a call whose only InputError is that its id is unknown."""
    try:
        yield
    except InputError as error:
        raise NotFound(str(error)) from None
