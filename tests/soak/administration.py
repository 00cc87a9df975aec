"""What an admin does while the mail flows: rules, standings, upkeep, clean-ups, a new tokenizer."""

import threading
import time
from collections import Counter
from itertools import cycle

from bayesmilter.errors import StoreError
from bayesmilter.recheck.listing import Selection, find_differences
from tests.soak.traffic import USERS
from tests.support.mail import message

_RECHECKED_SECONDS = 10


class Administration:
    """Each task is tried again for as long as the store is away. Any other failure is noted."""

    def __init__(self, spam_filter, archive, tending, pause):
        self.done, self.failures = Counter(), []
        self.is_time_to_retrain = False
        self._filter, self._archive, self._pause = spam_filter, archive, pause
        self._tending = tending
        self._is_over = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def stop(self):
        self._is_over.set()
        self._thread.join()

    def add_and_remove_a_rule(self):
        rule = self._filter.rules.add("block", "@example.net", user=USERS[1])
        time.sleep(self._pause)
        self._filter.rules.remove(rule.id)

    def mute_and_hear_a_reporter(self):
        for standing in ("muted", "trusted", "ordinary"):
            self._filter.set_standing(USERS[2], standing)

    def teach_and_undo(self):
        self._filter.learn(message("spam", 500), "spam", "visitor@example.org")
        self._filter.undo(user="visitor@example.org")

    def maintain(self):
        self._filter.maintain(wait_for_disputes=False)

    def recheck(self):
        since = time.time() - _RECHECKED_SECONDS
        find_differences(self._filter, Selection(since))

    def clean_up_or_undo(self):
        self._tending.ask_for_the_next_move()

    def retrain(self):
        self._filter.train(self._archive)

    TASKS = (
        add_and_remove_a_rule,
        mute_and_hear_a_reporter,
        teach_and_undo,
        maintain,
        recheck,
        clean_up_or_undo,
    )

    def _run(self):
        tasks = cycle(self.TASKS)
        while not self._is_over.wait(self._pause):
            is_due = self.is_time_to_retrain and not self.done["retrain"]
            self._insist(Administration.retrain if is_due else next(tasks))

    def _insist(self, task):
        while not self._is_over.is_set():
            try:
                task(self)
                self.done[task.__name__] += 1
                return
            except StoreError:
                time.sleep(0.2)
            except Exception as error:
                self.failures.append(f"{task.__name__}: {error!r}")
                return
