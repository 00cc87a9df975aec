"""A process that filters mail. It scores from memory; threads keep that and the journal current."""

import asyncio
import gc
import importlib
import socket
import sys
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from bayesmilter.daemon.child import Child
from bayesmilter.daemon.chores import Chore
from bayesmilter.feedback.desk import FeedbackDesk
from bayesmilter.filter import Filter
from bayesmilter.listeners.serving import Listeners

_REFRESH_SECONDS = 0.5
_FLUSH_SECONDS = 1.0
_FIRST_LOAD_SECONDS = 15  # clients wait in the listen queue; after this, mail passes as unsure
LAST_FLUSH_SECONDS = 5
# The event loop waits this long for a thread that reads a large message, after each system call.
_TURN_SECONDS = 0.0005

# Commands load it when they meet HTML. Loaded before the fork, it is shared and delays no message.
importlib.import_module("bayesmilter.tokenizer.page.render")


async def work(
    sockets: Mapping[str, socket.socket], child: Child, shared_folder: Path | None = None
) -> None:
    sys.setswitchinterval(_TURN_SECONDS)
    spam_filter = Filter(child.settings, keep_open=False).from_memory(shared_folder)
    child.on_reload = partial(setattr, spam_filter, "settings")
    loading = Chore("loading the counts", spam_filter.refresh, lambda: _REFRESH_SECONDS)
    writing = Chore("writing the journal", spam_filter.flush_journal, lambda: _FLUSH_SECONDS)
    await asyncio.to_thread(loading.tried.wait, _FIRST_LOAD_SECONDS)
    listeners = Listeners(spam_filter, FeedbackDesk(spam_filter))
    for name, sock in sockets.items():
        await listeners.start(name, sock)
    gc.freeze()  # so that no collection walks the libraries' objects again
    await child.until_stopped()
    await listeners.drain()
    writing.finish(LAST_FLUSH_SECONDS)
