"""A process that filters mail. It scores from memory; threads keep that and the journal current."""

import asyncio
import gc
import importlib
import socket
from collections.abc import Mapping
from pathlib import Path

from bayesmilter.config.settings import Settings
from bayesmilter.daemon.child import Child
from bayesmilter.daemon.chores import Chore
from bayesmilter.feedback.desk import FeedbackDesk
from bayesmilter.filter import Filter
from bayesmilter.listeners.serving import Listeners
from bayesmilter.store.acquaintances import CachedAcquaintances
from bayesmilter.store.database import Database
from bayesmilter.store.journal_writer import JournalWriter
from bayesmilter.store.models import CachedModel

_REFRESH_SECONDS = 0.5
_FLUSH_SECONDS = 1.0
_FIRST_LOAD_SECONDS = 15  # clients wait in the listen queue; after this, mail passes as unsure
LAST_FLUSH_SECONDS = 5

# Commands load it when they meet HTML. Loaded before the fork, it is shared and delays no message.
importlib.import_module("bayesmilter.tokenizer.page.render")


async def work(
    sockets: Mapping[str, socket.socket], child: Child, shared_folder: Path | None = None
) -> None:
    database = Database(child.settings.database, keep_open=False)
    model = CachedModel(database, child.settings.tokenizer.features, shared_folder)
    journal = JournalWriter(database, child.settings.journal)
    known = CachedAcquaintances(database)
    spam_filter = Filter(child.settings, database, model, journal.record, known)

    def reload(settings: Settings) -> None:
        spam_filter.settings, journal.settings = settings, settings.journal

    def refresh() -> None:
        # First, so that no verdict is given while the rules that allow mail are unknown.
        known.refresh(child.settings.users.correspondent_days)
        model.refresh()

    child.on_reload = reload
    loading = Chore("loading the counts", refresh, lambda: _REFRESH_SECONDS)
    writing = Chore("writing the journal", journal.flush, lambda: _FLUSH_SECONDS)
    await asyncio.to_thread(loading.tried.wait, _FIRST_LOAD_SECONDS)
    desk = FeedbackDesk(database, lambda: child.settings, journal.flush)
    listeners = Listeners(spam_filter.pipeline, desk)
    for name, sock in sockets.items():
        await listeners.start(name, sock)
    gc.freeze()  # so that no collection walks the libraries' objects again
    await child.until_stopped()
    await listeners.drain()
    writing.finish(LAST_FLUSH_SECONDS)
