"""A real `tend` and Dovecot, which move a campaign to Junk and back throughout the soak."""

import subprocess
from collections import Counter

import yaml

from bayesmilter.mail.envelope import Envelope
from bayesmilter.mail.splice import splice
from bayesmilter.records.tending import Errand
from tests.support.campaign import phish
from tests.support.command import COMMAND, environment
from tests.support.filing import command_of, ids_in
from tests.support.needs import eventually

_VICTIMS = [f"victim{number}@example.org" for number in range(3)]
_SECONDS = 120


class Tending:
    def __init__(self, folder, spam_filter, dovecot):
        self._filter, self._dovecot, self._copies, self._runs = spam_filter, dovecot, [], []
        self._config, self._log = folder / "tend.yaml", folder / "tend.log"
        settings = {"database": spam_filter.settings.database, "dkim": {"resolver": "off"}}
        self._config.write_text(
            yaml.safe_dump(settings | {"tend": {"doveadm": command_of(dovecot)}})
        )
        for number, user in enumerate(_VICTIMS * 2):
            decision = spam_filter.check(Envelope("lmtp", "a@example.net", (user,)), phish(number))
            tagged = splice(phish(number), decision.edits)
            subprocess.run([*command_of(dovecot), "save", "-u", user], input=tagged, check=True)
            self._copies.append((decision.id, user))
        spam_filter.flush_journal()

    def __enter__(self):
        with self._log.open("ab") as log:
            command = [*COMMAND, "tend", "--config", self._config]
            self._process = subprocess.Popen(command, env=environment(), stdout=log, stderr=log)
        return self

    def __exit__(self, *exception):
        self._process.kill()
        self._process.wait()

    def kill_and_start_again(self):
        self.__exit__()
        self.__enter__()

    def ask_for_the_next_move(self):
        """Once the last one is done, it asks for a clean-up, or for the undoing of that."""
        if self._is_busy():
            return
        if self._is_in_junk():
            self._filter.tending.undo(self._runs[-1])
        else:
            self._runs.append(self._filter.tending.order(self._copies, "spam", Errand.CLEAN))

    def result(self):
        """Ends with all put back, so each inbox must hold each of its messages once."""
        eventually(lambda: not self._is_busy(), _SECONDS)
        if self._is_in_junk():
            self.ask_for_the_next_move()
            eventually(lambda: not self._is_busy(), _SECONDS)
        found = Counter(
            (entry_id, user, folder)
            for user in _VICTIMS
            for folder in ("INBOX", "Junk")
            for entry_id in ids_in(self._dovecot, user, folder)
        )
        expected = Counter((*copy, "INBOX") for copy in self._copies)
        return {
            "copies_put_back": sum(self._filter.tending.run(x).put_back for x in self._runs),
            "copies_astray": (found - expected).total() + (expected - found).total(),
        }

    def log(self):
        return self._log.read_text(errors="replace")

    def _is_in_junk(self):
        return bool(self._runs) and not self._filter.tending.run(self._runs[-1]).is_undone

    def _is_busy(self):
        outcomes = self._filter.tending.run(self._runs[-1]).outcomes if self._runs else {}
        return any(outcomes.get(x) for x in ("waiting", "moving"))
