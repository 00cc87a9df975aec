"""`Filter.rules` and `Filter.users`: what is kept under people's names."""

import math
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from bayesmilter.addresses import canonical, without_display_name
from bayesmilter.config.settings import Settings
from bayesmilter.errors import InputError
from bayesmilter.filter import arguments
from bayesmilter.judging.known_senders import blocks_since, known_senders
from bayesmilter.learning import erasure, taking_back
from bayesmilter.learning.admission import with_harm
from bayesmilter.people import rules
from bayesmilter.people.directory import Directory, Treatment
from bayesmilter.people.outgoing import record_sent_mail
from bayesmilter.records.lessons import Kind
from bayesmilter.records.people import (
    AddedRule,
    Erased,
    KnownSender,
    Reporter,
    Rule,
    RuleAction,
    SenderBlock,
    Standing,
    User,
)
from bayesmilter.reporting.groups import recipient_of
from bayesmilter.store.db.database import Database
from bayesmilter.store.db.values import stored_name
from bayesmilter.store.journal.entries import EntryFilter, find_entries
from bayesmilter.store.journal.figures import aliases_of
from bayesmilter.store.ledger.lessons import LessonFilter, find_lessons
from bayesmilter.store.ledger.reporters import find_reporters, users_logins
from bayesmilter.store.people.blocks import lift_blocks
from bayesmilter.store.people.contacts import count_contacts
from bayesmilter.store.people.rules import SITE, find_rules, remove_rule, save_rules
from bayesmilter.text import printable


@dataclass(frozen=True, slots=True)
class RulesPart:
    database: Database
    settings: Settings

    def add(
        self, action: str, sender: str, user: str | None = None, domain: str | None = None
    ) -> AddedRule:
        """It is the user's, or the domain's, or else the site's, and replaces their earlier one."""
        checked = rules.action_of(action)
        return self._save(checked, [rules.sender_of(sender, checked)], user, domain)[0]

    def add_list(
        self, action: str, text: str, user: str | None = None, domain: str | None = None
    ) -> list[AddedRule]:
        """Adds a rule for each sender in a plain list, or none if a line is at fault."""
        checked = rules.action_of(action)
        return self._save(checked, rules.senders_in(text, checked), user, domain)

    def as_list(self, action: str, user: str | None = None, domain: str | None = None) -> list[str]:
        """Returns the senders of one owner's rules, by default the site's."""
        checked, owner = rules.action_of(action), self._owner(user, domain)
        return [x.sender for x in find_rules(self.database, owner or SITE) if x.action == checked]

    def find(self, user: str | None = None, domain: str | None = None) -> list[Rule]:
        """Returns one owner's, or else all, oldest first."""
        return find_rules(self.database, self._owner(user, domain))

    def remove(self, rule_id: int) -> Rule:
        return remove_rule(self.database, rule_id)

    def _save(
        self, action: RuleAction, senders: list[str], user: str | None, domain: str | None
    ) -> list[AddedRule]:
        owner = self._owner(user, domain) or SITE
        return save_rules(self.database, action, senders, owner, "admin")

    def _owner(self, user: str | None, domain: str | None) -> str | None:
        return rules.owner_of(self.settings, user, domain, self._has_had_mail)

    def _has_had_mail(self, login: str) -> bool:
        wanted = EntryFilter(received_by=recipient_of(self.database, self.settings, login, None))
        return bool(find_entries(self.database, wanted, 1))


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
        return known_senders(self.database, self.settings, user)

    def blocks_since(self, since: float) -> list[SenderBlock]:
        """Returns all users' blocks by junking that began after that time, and are in force."""
        return blocks_since(self.database, self.settings, since)

    def unblock(self, user: str, sender: str) -> bool:
        """Leaves the sender's mail to the tokens. Says whether any junking counted against them."""
        name = arguments.user(user, self.settings)
        address = printable(canonical(arguments.text(sender, "sender")), 330)
        return lift_blocks(self.database, name, {address: math.inf})

    def count_contacts(self, user: User) -> int:
        return count_contacts(self.database, user)

    def note_sent_mail(self, user: User, sent: Iterable[tuple[bytes, float]]) -> int:
        return record_sent_mail(self.database, self.settings, user, sent)

    def reporters(self) -> list[Reporter]:
        return with_harm(self.database, find_reporters(self.database), time.time())

    def reporter_named(self, typed: str) -> str:
        """An admin in the list of reporters is that admin, even where a user shares the login."""
        name = stored_name(arguments.text(typed, "reporter").strip())
        is_listed = any(reporter.name == name for reporter in self.reporters())
        if is_listed and name not in users_logins(self.database):
            return name
        return arguments.user(name, self.settings)

    def names_in_ledger(self, reporter: str) -> list[str]:
        """A login stands for its user's address, unless it has taught the site under that name."""
        name = stored_name(reporter.strip())
        lessons = find_lessons(self.database, LessonFilter(reporters=[name]), 1)
        is_an_admins = any(not x.user and x.kind != Kind.OLD_REPORT for x in lessons)
        if is_an_admins:
            return [name]
        address = Directory(self.settings).address_of(name)
        return [name, address, *self._listed_logins(address)]

    def set_standing(self, reporter: str, standing: str) -> int:
        if standing not in tuple(Standing):
            raise InputError("a standing is muted, trusted or ordinary")
        name = self.reporter_named(reporter)
        names = list(dict.fromkeys([name, *self._listed_logins(name)]))
        return taking_back.set_standing(self.database, self.settings, names, Standing(standing))

    def erase(self, names: Sequence[str], *, dry_run: bool = False) -> Erased:
        """Erases one person, given any of their addresses and logins."""
        if not [arguments.user(name, self.settings) for name in names]:
            raise InputError("say whom to erase")
        typed = [printable(without_display_name(name).strip(" <>"), 254) for name in names]
        return erasure.erase(self.database, self.settings, typed, dry_run)

    def _listed_logins(self, user: str) -> list[str]:
        """Returns those under which an earlier release put this user in the list of reporters."""
        listed = users_logins(self.database) & {x.name for x in find_reporters(self.database)}
        return [login for login in listed if Directory(self.settings).user_of(login) == user]
