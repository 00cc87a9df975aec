"""Keeping the event loop free while a message is scored, or a report is committed."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from bayesmilter.errors import StoreError
from bayesmilter.filter import Filter
from bayesmilter.judging.pipeline import Checked
from bayesmilter.listeners.spool import Spool
from bayesmilter.mail.envelope import Envelope
from bayesmilter.proof.proof import Proof
from bayesmilter.proof.prover import Inquiry

# Up to these, a thread would cost more than the work, which takes a few milliseconds.
_MOST_BYTES_AT_ONCE = 100_000
_MOST_RECIPIENTS_AT_ONCE = 50

# Not the loop's own threads, which reports hold while the store hangs.
_ONE_AT_A_TIME = ThreadPoolExecutor(1, "scoring")

Result = TypeVar("Result")
COMMIT_SECONDS = 60.0  # within the 100 s that Postfix gives a before-queue filter


async def checked(
    spam_filter: Filter, envelope: Envelope, message: Spool, start: int = 0
) -> Checked:
    """A large message is read only when its turn comes, so that those waiting take no memory."""
    is_small = message.size <= _MOST_BYTES_AT_ONCE

    def work(proof: Proof | None) -> Checked | Inquiry:
        return spam_filter.try_check(envelope, message.prefix()[start:], proof)

    async def attempt(proof: Proof | None) -> Checked | Inquiry:
        if is_small and len(envelope.recipients) <= _MOST_RECIPIENTS_AT_ONCE:
            return work(proof)
        return await asyncio.get_running_loop().run_in_executor(_ONE_AT_A_TIME, work, proof)

    proof = None
    while isinstance(found := await attempt(proof), Inquiry):
        proof = await spam_filter.prove(found)
    return found


async def committed(work: Callable[[], Result]) -> Result:
    """Runs `work` off the loop. One that ends late does no harm: a repeated lesson counts once."""
    try:
        return await asyncio.wait_for(asyncio.to_thread(work), COMMIT_SECONDS)
    except TimeoutError:
        raise StoreError(f"no answer from the store in {COMMIT_SECONDS:g} s") from None
