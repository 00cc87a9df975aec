"""The senders whom a user's own reports have made known, for people to look at."""

from dataclasses import dataclass

from bayesmilter.config.settings import Settings
from bayesmilter.mail.authentication import UNPROVEN
from bayesmilter.people.directory import Directory
from bayesmilter.people.senders import JUNKINGS_TO_BLOCK, combined_reports
from bayesmilter.store.database import Database
from bayesmilter.store.lessons import stored_name
from bayesmilter.store.personal_models import reported_senders


@dataclass(frozen=True, slots=True)
class KnownSender:
    address: str
    junked: int
    rescued: int
    effect: str  # allow, block, or empty


def known_senders(database: Database, settings: Settings, user: str) -> list[KnownSender]:
    """The latest first."""
    runs = reported_senders(database, stored_name(Directory(settings).user_of(user)))
    found = []
    for address in dict.fromkeys(name.removeprefix(UNPROVEN) for name in runs):
        proven, unproven = (runs.get(prefix + address, (0, 0)) for prefix in ("", UNPROVEN))
        junked, rescued = combined_reports(proven, unproven, is_vouched=any(proven))
        effect = "block" if junked >= JUNKINGS_TO_BLOCK else "allow" if rescued else ""
        found.append(KnownSender(address, junked, rescued, effect))
    return found
