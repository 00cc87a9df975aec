"""The process for all that is not mail: the HTTP listener, mailbox polling and upkeep."""

import logging
import os
import socket
import time
from collections.abc import Mapping

from bayesmilter.config.settings import Settings
from bayesmilter.daemon.child import Child
from bayesmilter.daemon.chores import Chore
from bayesmilter.feedback.polling import poll
from bayesmilter.store.database import Database
from bayesmilter.upkeep import Upkeep

log = logging.getLogger(__name__)

_JOURNAL_SECONDS = 60
_UPKEEP_SECONDS = 15
_NICENESS = 5  # mail comes first


async def keep_house(sockets: Mapping[str, socket.socket], child: Child) -> None:
    os.nice(_NICENESS)
    database = Database(child.settings.database, keep_open=False)

    def settings() -> Settings:
        return child.settings

    def trim_journal() -> None:
        Upkeep(database, settings()).trim(time.time())

    def keep_up() -> None:
        if done := Upkeep(database, settings()).do_what_is_due(time.time()).summary():
            log.info("upkeep: %s", done)

    def poll_mailboxes() -> None:
        poll(database, settings()).raise_failures()

    Chore("trimming the journal", trim_journal, lambda: _JOURNAL_SECONDS)
    Chore("upkeep", keep_up, lambda: _UPKEEP_SECONDS)
    Chore("polling for feedback", poll_mailboxes, lambda: settings().feedback.poll_seconds)
    stop_admin = None
    if "admin" in sockets:
        from bayesmilter.admin.server import start_admin

        stop_admin = await start_admin(sockets["admin"], database, settings)
    await child.until_stopped()
    if stop_admin:
        await stop_admin()
