"""Noticing that mail which a user has reported as spam also lies in many other inboxes."""

import time
from collections import defaultdict

import numpy as np

from bayesmilter.filter import Filter
from bayesmilter.recheck.listing import SAME_CAMPAIGN, differences_of, sample_of
from bayesmilter.times import DAY

_MANY_INBOXES = 5
_RECENT_SECONDS = 3 * DAY
_MOST_REPORTS = 50  # Only the latest are followed up.


def watch_for_campaigns(spam_filter: Filter) -> None:
    """Notes them for the warning in `stats`. Mail that was cleaned up counts no more."""
    since = time.time() - _RECENT_SECONDS
    journal = spam_filter.journal
    reported = journal.imprints(journal.reported_misses(since, _MOST_REPORTS))
    if not reported or spam_filter.why_unready():
        spam_filter.tending.note_campaigns({})
        return
    spam_filter, ids = spam_filter.for_many_users(), list(reported)
    samples = np.array([sample_of(imprint) for imprint in reported.values()])
    inboxes: defaultdict[str, list[tuple[float, str]]] = defaultdict(list)
    cleaned: defaultdict[str, float] = defaultdict(float)
    for mail in spam_filter.journal.delivered_since(since):
        if mail.imprint is None:
            break  # Older mail has no tokens either.
        likeness = (samples == sample_of(mail.imprint)).mean(axis=1)
        if likeness.max() >= SAME_CAMPAIGN:
            # The oldest of the reports that are like it names the campaign.
            campaign = ids[np.flatnonzero(likeness >= SAME_CAMPAIGN)[-1]]
            cleaned[campaign] = max([cleaned[campaign], *(move.time for move in mail.moves)])
            found = differences_of(spam_filter, mail, mail.imprint, is_of_campaign=True)
            inboxes[campaign] += [(x.time, x.user) for x in found if x.label == "spam"]
    counts = {
        campaign: len({user for arrived, user in copies if arrived > cleaned[campaign]})
        for campaign, copies in inboxes.items()
    }
    spam_filter.tending.note_campaigns({x: n for x, n in counts.items() if n >= _MANY_INBOXES})
