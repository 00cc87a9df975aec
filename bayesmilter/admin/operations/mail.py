"""Figures about scanned mail, and the journal of it."""

from bayesmilter.admin import answers, parameters
from bayesmilter.admin.call import Call, looking_up, time_of
from bayesmilter.admin.figures import Stats
from bayesmilter.admin.groups import gather_groups, group_entries
from bayesmilter.admin.rows import entry_json
from bayesmilter.admin.scope import recipient_of
from bayesmilter.admin.stats import gather_stats
from bayesmilter.bayes.explanation import clues_json
from bayesmilter.mail.authentication import UNPROVEN
from bayesmilter.recheck.listing import find_differences
from bayesmilter.store import journal
from bayesmilter.text import searchable
from bayesmilter.times import parse_time, parse_zone


def stats(call: Call, query: parameters.StatsQuery) -> Stats:
    """The figures and warnings of `bayesmilter stats --json`."""
    scope = time_of(query.since), query.user, query.domain
    return gather_stats(call.database, call.settings, *scope, parse_zone(query.time_zone))


def stats_groups(call: Call, query: parameters.StatsGroupsQuery) -> answers.Groups:
    """Mail, reports and mistakes for each user or domain, as far back as the journal goes."""
    scope = time_of(query.since), query.user, query.domain
    found = gather_groups(call.database, call.settings, query.by, *scope, query.order)
    if text := searchable(query.text or ""):
        found = [group for group in found if text in searchable(group.name)]
    return answers.Groups(items=found[: query.limit], total=len(found))


def history(call: Call, query: parameters.HistoryQuery) -> answers.EntryPage:
    """Search the journal of scanned mail, newest first."""
    wanted = _entry_filter(call, query, query.before)
    found = journal.find_entries(call.database, wanted, query.limit + 1)
    items = [answers.Entry(**entry_json(entry)) for entry in found[: query.limit]]
    return answers.EntryPage(items=items, next=items[-1].id if len(found) > len(items) else None)


def history_groups(call: Call, query: parameters.HistoryGroupsQuery) -> answers.MailGroups:
    """Which users or domains got the mail that matches, those with the most first."""
    found = group_entries(call.database, _entry_filter(call, query), query.by)
    return answers.MailGroups(items=found[: query.limit], total=len(found))


def explain(call: Call, query: parameters.EntryQuery) -> answers.ExplainedEntry:
    """Why a scanned message got its verdict."""
    with looking_up():
        entry = journal.require_entry(call.database, query.id)
    lessons = call.filter.lessons(None, identity=entry.identity)
    return answers.ExplainedEntry(
        **entry_json(entry),
        clues=clues_json(entry.verdict.clues),
        taught=next((lesson.label for lesson in lessons if lesson.is_counted), None),
        can_learn=journal.entry_keys(call.database, entry.id) is not None,
        author_address=entry.sender_name.removeprefix(UNPROVEN),
    )


def recheck(call: Call, query: parameters.RecheckQuery) -> answers.Recheck:
    """The delivered copies that would be filed elsewhere now, newest first. Nothing is moved."""
    listing = find_differences(call.database, call.settings, parse_time(query.since))
    found = listing.differences
    to_junk = sum(copy.now.label == "spam" for copy in found)
    return answers.Recheck(
        items=[answers.Misfiled(**copy.as_json()) for copy in found[: query.limit]],
        checked=listing.checked,
        to_junk=to_junk,
        to_inbox=len(found) - to_junk,
        warning=listing.warning,
    )


def _entry_filter(
    call: Call, query: parameters.EntryChoice, before: str | None = None
) -> journal.EntryFilter:
    names = set(parameters.EntryChoice.model_fields) - set(parameters.Scope.model_fields)
    return journal.EntryFilter(
        **query.model_dump(include=names),
        since=time_of(query.since),
        before_id=before,
        received_by=recipient_of(call.database, call.settings, query.user, query.domain),
    )
