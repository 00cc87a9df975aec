"""The periodic work that keeps a store small and accurate, so that nobody has to."""

import time
from dataclasses import dataclass

from bayesmilter.config.settings import Settings
from bayesmilter.learning import changeover, ledger, ordinary_mail
from bayesmilter.learning.estimate import ESTIMATE_MARK, renew_estimate
from bayesmilter.learning.expiry import expire_lessons
from bayesmilter.learning.weighing import is_due, is_out_of_date, weigh_model_in_use
from bayesmilter.people.directory import Directory
from bayesmilter.store.backup.transfer import require_no_import
from bayesmilter.store.db.database import Database
from bayesmilter.store.db.marks import read_marks, set_mark
from bayesmilter.store.db.turns import upkeep_turn
from bayesmilter.store.journal.trimming import trim_journal, trim_large_entries
from bayesmilter.store.ledger.held_reports import expire_held
from bayesmilter.store.ledger.reporters import read_standings, users_logins
from bayesmilter.store.models.counts import current_state
from bayesmilter.store.models.figures import choose_extreme_tokens
from bayesmilter.store.people.contacts import expire_contacts

FULL_ROUND = "upkeep"  # the mark of the last one
_FULL_ROUND_SECONDS = 6 * 3600


@dataclass(slots=True)
class Round:
    """What one round of upkeep did. The first three are lessons taken from the journal."""

    undisputed: int = 0
    answered: int = 0
    trapped: int = 0
    expired: int = 0
    weighed: bool = False
    weights_changed: int = 0
    switched_tokenizer: bool = False

    def summary(self) -> str:
        """It is empty if the round did nothing."""
        sentences = (
            (self.undisputed, f"Learned {self.undisputed:,} undisputed message(s)."),
            (self.answered, f"Learned {self.answered:,} answered message(s)."),
            (self.trapped, f"Learned {self.trapped:,} message(s) from spam traps."),
            (self.expired, f"Expired {self.expired:,} lesson(s)."),
            (self.weighed, f"Weighed the lessons; {self.weights_changed:,} changed."),
            (self.switched_tokenizer, "Switched to the new tokenizer."),
        )
        return " ".join(sentence for happened, sentence in sentences if happened)


@dataclass(frozen=True, slots=True)
class Upkeep:
    """Each method may raise StoreError, and is safe to interrupt."""

    database: Database
    settings: Settings

    def trim(self, now: float) -> None:
        """Drops old mail, held reports and contacts. It is quick, and needs no turn."""
        trim_journal(self.database, self.settings.journal, now)
        trim_large_entries(self.database, self.settings.journal)
        expire_held(self.database, self.settings.feedback, now)
        expire_contacts(self.database, self.settings.users.correspondent_days, now)

    def do_all(self, now: float, wait_for_disputes: bool = True) -> Round:
        """Waits if another process of the site is at it."""
        with upkeep_turn(self.database):
            done = self._full_round(now, wait_for_disputes)
        self.trim(now)
        return done

    def do_what_is_due(self, now: float) -> Round:
        """A daemon calls this every few seconds. It leaves the work to whoever is already at it."""
        with upkeep_turn(self.database, wait=False) as is_ours:
            if not is_ours:
                return Round()
            require_no_import(self.database)
            last = read_marks(self.database).get(FULL_ROUND, (None, ""))[0]
            if last is None:  # an upgraded store keeps its scores for a while
                set_mark(self.database, FULL_ROUND, now)
            elif abs(now - last) >= _FULL_ROUND_SECONDS:
                return self._full_round(now, True)
            done = Round(
                trapped=ordinary_mail.learn_trapped(self.database, self.settings, now, True)
            )
            state, cap = current_state(self.database), self.settings.expiry.max_lessons
            if state.totals.spam_lessons + state.totals.ham_lessons > cap:
                done.expired = expire_lessons(self.database, self.settings.expiry, now)
                state = current_state(self.database)
            if is_due(state.models[state.token_version], self.settings, now):
                self._weigh(done)
            elif not state.totals.why_unready(self.settings.scoring.min_lessons):
                self._estimate_if_missing()
        return done

    def _full_round(self, now: float, wait: bool) -> Round:
        database, settings, started = self.database, self.settings, time.monotonic()
        current_state(database, settings.tokenizer.features)  # refuses the wrong store
        require_no_import(database)
        self._apply_standings()
        changeover.look_after_old_model(database, settings, now)
        done = Round(
            trapped=ordinary_mail.learn_trapped(database, settings, now, wait),
            answered=ordinary_mail.learn_answered(database, settings, now),
            undisputed=ordinary_mail.learn_undisputed(database, settings, now, wait),
        )
        done.expired = expire_lessons(database, settings.expiry, now)
        state = current_state(database)
        if is_out_of_date(state.models[state.token_version], settings):
            self._weigh(done)
        self._estimate_if_missing()
        done.switched_tokenizer = changeover.consider_switch(database, settings, now)
        set_mark(database, FULL_ROUND, now, f"{time.monotonic() - started:.1f} s")
        return done

    def _apply_standings(self) -> None:
        """A mute may have been interrupted, or given to a login by an earlier release."""
        with self.database.read() as connection:
            standings = read_standings(connection)
        ledger.settle_reporters(self.database, list(standings))
        for login in users_logins(self.database) & standings.keys():
            if (user := Directory(self.settings).user_of(login)) not in standings:
                ledger.set_standing(self.database, [user], standings[login])

    def _weigh(self, done: Round) -> None:
        done.weighed, done.weights_changed = True, weigh_model_in_use(self.database, self.settings)
        choose_extreme_tokens(self.database)

    def _estimate_if_missing(self) -> None:
        if ESTIMATE_MARK not in read_marks(self.database):
            renew_estimate(self.database, self.settings)
