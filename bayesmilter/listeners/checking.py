"""Keeping the event loop free while a message is scored."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from bayesmilter.listeners.spool import Spool
from bayesmilter.mail.envelope import Envelope

# Up to these, a thread would cost more than the work, which takes a few milliseconds.
_MOST_BYTES_AT_ONCE = 100_000
_MOST_RECIPIENTS_AT_ONCE = 50

# Not the loop's own threads, which reports hold while the store hangs.
_ONE_AT_A_TIME = ThreadPoolExecutor(1, "scoring")

Result = TypeVar("Result")


async def checked(
    check: Callable[[Envelope, bytes], Result], envelope: Envelope, message: Spool, start: int = 0
) -> Result:
    """A large message is read only when its turn comes, so that those waiting take no memory."""

    def work() -> Result:
        return check(envelope, message.prefix()[start:])

    if message.size <= _MOST_BYTES_AT_ONCE and len(envelope.recipients) <= _MOST_RECIPIENTS_AT_ONCE:
        return work()
    return await asyncio.get_running_loop().run_in_executor(_ONE_AT_A_TIME, work)
