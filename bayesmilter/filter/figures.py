"""`Filter.figures`: how the filter is doing, and why it judged as it did."""

import time
from dataclasses import dataclass
from datetime import UTC

from bayesmilter.bayes.verdict import Verdict
from bayesmilter.config.settings import Settings
from bayesmilter.filter import arguments
from bayesmilter.judging.reading import Reading
from bayesmilter.records.imprint import Imprint
from bayesmilter.reporting.figures import Learning, SiteTotals, Stats, StatsWarning
from bayesmilter.reporting.groups import By, Group, Order, gather_groups, recipient_of
from bayesmilter.reporting.learning import state_of_learning
from bayesmilter.reporting.reasons import why
from bayesmilter.reporting.stats import gather_stats, gather_totals
from bayesmilter.reporting.timeline import Zone
from bayesmilter.reporting.warnings import find_warnings
from bayesmilter.store.db.database import Database
from bayesmilter.store.journal.figures import Recipient
from bayesmilter.store.models.counts import current_state


@dataclass(frozen=True, slots=True)
class FiguresPart:
    database: Database
    settings: Settings

    def stats(
        self,
        since: float | None = None,
        user: str | None = None,
        domain: str | None = None,
        zone: Zone = UTC,
    ) -> Stats:
        since = None if since is None else arguments.moment(since, "since")
        return gather_stats(
            self.database, self.settings, since, self._recipient(user, domain), zone
        )

    def groups(
        self,
        by: By,
        since: float | None = None,
        user: str | None = None,
        domain: str | None = None,
        order: Order = "mistakes",
    ) -> list[Group]:
        recipient = self._recipient(user, domain)
        return gather_groups(self.database, self.settings, by, since, recipient, order)

    def totals(self) -> SiteTotals:
        return gather_totals(self.database, self.settings)

    def warnings(self) -> list[StatsWarning]:
        return find_warnings(self.database, self.settings, time.time())

    def learning(self) -> Learning:
        return state_of_learning(self.database, self.settings, time.time())

    def why(
        self, verdict: Verdict, message: Reading | Imprint | None, judged_at: float | None = None
    ) -> str:
        """Gives the reason for a verdict on this message, in a sentence or two."""
        if isinstance(message, Reading):
            message = message.imprint([current_state(self.database).token_version])
        return why(self.database, verdict, message, judged_at or time.time())

    def _recipient(self, user: str | None, domain: str | None) -> Recipient | None:
        for name, typed in (("user", user), ("domain", domain)):
            arguments.of_type(typed, str | None, name, "text")
        return recipient_of(self.database, self.settings, user, domain)
