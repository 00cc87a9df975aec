"""`Filter.rules` and `Filter.users`: what is kept under people's names."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from bayesmilter.config.settings import Settings
from bayesmilter.errors import InputError
from bayesmilter.filter import arguments
from bayesmilter.judging.steps import known_senders
from bayesmilter.learning import erasure, ledger
from bayesmilter.people import rules
from bayesmilter.people.directory import Directory, Treatment
from bayesmilter.people.outgoing import record_sent_mail
from bayesmilter.records.lessons import Kind
from bayesmilter.records.people import Erased, KnownSender, Reporter, Rule, Standing, User
from bayesmilter.store.db.database import Database
from bayesmilter.store.db.values import stored_name
from bayesmilter.store.journal.figures import aliases_of
from bayesmilter.store.ledger.lessons import LessonFilter, find_lessons
from bayesmilter.store.ledger.reporters import find_reporters
from bayesmilter.store.models.personal import reported_senders
from bayesmilter.store.people.contacts import count_contacts
from bayesmilter.store.people.rules import find_rules, remove_rule
from bayesmilter.text import printable


@dataclass(frozen=True, slots=True)
class RulesPart:
    database: Database
    settings: Settings

    def add(
        self, action: str, sender: str, user: str | None = None, domain: str | None = None
    ) -> Rule:
        """It is the user's, or the domain's, or else the site's, and replaces their earlier one."""
        return rules.add_rule(
            self.database, self.settings, action, sender, user=user, domain=domain
        )

    def find(self, user: str | None = None, domain: str | None = None) -> list[Rule]:
        """Returns one owner's, or else all, oldest first."""
        return find_rules(self.database, rules.owner_of(self.settings, user, domain))

    def remove(self, rule_id: int) -> Rule:
        return remove_rule(self.database, rule_id)


@dataclass(frozen=True, slots=True)
class UsersPart:
    database: Database
    settings: Settings

    def treatment(self, user: User) -> Treatment:
        return Directory(self.settings).treatment_of(user)

    def aliases(self, user: User) -> list[str]:
        """Returns the other addresses at which they have had mail."""
        return sorted(aliases_of(self.database, user))

    def known_senders(self, user: User) -> list[KnownSender]:
        """Returns the latest first."""
        return known_senders(reported_senders(self.database, user))

    def count_contacts(self, user: User) -> int:
        return count_contacts(self.database, user)

    def note_sent_mail(self, user: User, sent: Iterable[tuple[bytes, float]]) -> int:
        return record_sent_mail(self.database, self.settings, user, sent)

    def reporters(self) -> list[Reporter]:
        return find_reporters(self.database)

    def reporter_named(self, typed: str) -> str:
        """A name in the list of reporters means that reporter, even where a user shares it."""
        name = stored_name(arguments.text(typed, "reporter").strip())
        is_listed = any(reporter.name == name for reporter in self.reporters())
        return name if is_listed else Directory(self.settings).user_of(name)

    def names_in_ledger(self, reporter: str) -> list[str]:
        """A login stands for its user's address, unless it has taught the site under that name."""
        name = stored_name(reporter.strip())
        lessons = find_lessons(self.database, LessonFilter(reporters=[name]), 1)
        is_an_admins = any(not x.user and x.kind != Kind.OLD_REPORT for x in lessons)
        return [name] if is_an_admins else [name, Directory(self.settings).address_of(name)]

    def set_standing(self, reporter: str, standing: str) -> int:
        if standing not in tuple(Standing):
            raise InputError("a standing is muted, trusted or ordinary")
        return ledger.set_standing(self.database, self.reporter_named(reporter), Standing(standing))

    def erase(self, names: Sequence[str], *, dry_run: bool = False) -> Erased:
        """Erases one person, given any of their addresses and logins."""
        typed = [printable(arguments.text(name, "user").strip().strip("<>"), 254) for name in names]
        if not typed or any(name.startswith("@") or name.endswith("@") for name in typed):
            raise InputError("a user is a login or a whole address, such as user@example.org")
        return erasure.erase(self.database, self.settings, typed, dry_run)
