"""The process for all that is not mail: the HTTP listener, mailbox polling and upkeep."""

import logging
import os
import socket
import time
from collections.abc import Mapping
from functools import partial

from bayesmilter.daemon.child import Child
from bayesmilter.daemon.chores import Chore
from bayesmilter.feedback.polling import poll
from bayesmilter.filter import Filter
from bayesmilter.recheck.campaigns import watch_for_campaigns

log = logging.getLogger(__name__)

_JOURNAL_SECONDS = 300
_UPKEEP_SECONDS = 15
_NICENESS = 5  # mail comes first


async def keep_house(sockets: Mapping[str, socket.socket], child: Child) -> None:
    os.nice(_NICENESS)
    spam_filter = Filter(child.settings, keep_open=False)
    child.on_reload = partial(setattr, spam_filter, "settings")

    def keep_up() -> None:
        if done := spam_filter.do_what_is_due().summary():
            log.info("upkeep: %s", done)

    def poll_mailboxes() -> None:
        poll(spam_filter).raise_failures()

    looked_for = 0.0

    def look_for_campaigns() -> None:
        nonlocal looked_for
        started = time.thread_time()
        watch_for_campaigns(spam_filter)
        looked_for = time.thread_time() - started

    # It reads days of the journal, so a large site looks less often.
    Chore("looking for campaigns", look_for_campaigns, lambda: _UPKEEP_SECONDS + 20 * looked_for)
    Chore("trimming the journal", spam_filter.trim, lambda: _JOURNAL_SECONDS)
    Chore("upkeep", keep_up, lambda: _UPKEEP_SECONDS)
    Chore("polling for feedback", poll_mailboxes, lambda: child.settings.feedback.poll_seconds)
    stop_admin = None
    if "admin" in sockets:
        from bayesmilter.admin.server import start_admin

        stop_admin = await start_admin(sockets["admin"], spam_filter)
    await child.until_stopped()
    if stop_admin:
        await stop_admin()
