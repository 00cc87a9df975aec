"""Erasing a person: what is theirs goes, and what is also another's only loses their address."""

from collections.abc import Sequence

from bayesmilter.addresses import ascii_domain, canonical
from bayesmilter.config.settings import Settings
from bayesmilter.errors import InputError
from bayesmilter.learning import ledger
from bayesmilter.people.directory import Directory
from bayesmilter.records.lessons import Kind, Lesson, Route
from bayesmilter.records.people import Erased
from bayesmilter.store.backup.transfer import require_no_import
from bayesmilter.store.db.database import Database
from bayesmilter.store.db.values import stored_name
from bayesmilter.store.ledger.change import changing
from bayesmilter.store.ledger.lessons import LessonFilter, find_lessons, histories
from bayesmilter.store.people import traces
from bayesmilter.store.people.traces import Person
from bayesmilter.text import printable


def erase(database: Database, settings: Settings, typed: Sequence[str], dry_run: bool) -> Erased:
    """It is safe to run again. Raises InputError for a name that is only someone else's."""
    require_no_import(database)  # Its rerun would bring them back.
    directory = Directory(settings)
    person = _person(typed, directory, settings)
    with database.read() as connection:
        for name in typed:
            readers = directory.readers_of(name)
            if directory.address_of(name) in readers or set(readers) <= set(person.names):
                continue
            # The journal keeps mail to an alias for several under its name, but it is theirs.
            alone = _person([name], directory, settings)
            if not traces.has_own_data(connection, alone, counting_mail=len(readers) == 1):
                raise InputError(
                    f"nothing was erased: mail to {printable(name, 254)} goes to"
                    f" {', '.join(readers)}, and nothing is kept under its own name"
                )
        entries = traces.entries_naming(connection, person)
        kept = {x.id: x.identity for x in entries if x.has_other_recipients and not x.is_from_them}
        named = traces.messages_naming(connection, person) | {x.identity for x in entries}
        history_of = histories(connection, named)
        held_reports = traces.held_reports_of(connection, person)
    taught = find_lessons(database, LessonFilter(reporters=person.names))
    doomed = {lesson.id for lesson in taught if _is_theirs(lesson, person)}
    for identity in named.difference(kept.values()):
        history = history_of[identity]
        if all(lesson.id in doomed for lesson in history if _is_a_users(lesson)):
            doomed.update(lesson.id for lesson in history)
    gone = [entry.id for entry in entries if entry.id not in kept]
    if not dry_run:
        ledger.remove_all(database, doomed)
        with changing(database) as change:  # The journal goes last, as it leads to the lessons.
            traces.unname_lessons(change, person, sorted(named))
            traces.delete_traces(change.connection, person, gone, list(kept))
        database.empty_log()
    users = list(dict.fromkeys(map(directory.address_of, typed)))
    return Erased(users, len(doomed), len(gone), len(held_reports))


def _person(typed: Sequence[str], directory: Directory, settings: Settings) -> Person:
    """No alias is followed: it may lead to a colleague who has taken over the address."""
    names = {
        stored_name(spell(x)) for x in typed for spell in (str, canonical, directory.address_of)
    }
    at_home = "@" + ascii_domain(settings.feedback.domain)
    return Person(names | {name.removesuffix(at_home) for name in names})


def _is_a_users(lesson: Lesson) -> bool:
    return bool(lesson.user) or lesson.kind == Kind.OLD_REPORT


def _is_theirs(lesson: Lesson, person: Person) -> bool:
    """What an admin of the same login taught the site is not theirs."""
    is_report = _is_a_users(lesson) or lesson.route == Route.ACCEPTED
    return is_report and (lesson.user or lesson.reporter) in person.names
