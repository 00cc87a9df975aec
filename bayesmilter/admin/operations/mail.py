"""Figures about scanned mail, and the journal of it."""

from typing import Any

from bayesmilter.admin import answers, parameters
from bayesmilter.admin.call import Call, looking_up, time_of
from bayesmilter.bayes.explanation import clues_json
from bayesmilter.recheck.listing import find_differences
from bayesmilter.records.imprint import UNPROVEN
from bayesmilter.reporting.figures import Stats
from bayesmilter.text import searchable
from bayesmilter.times import parse_time, parse_zone


def stats(call: Call, query: parameters.StatsQuery) -> Stats:
    """The figures and warnings of `bayesmilter stats --json`."""
    scope = time_of(query.since), query.user, query.domain
    return call.filter.figures.stats(*scope, parse_zone(query.time_zone))


def stats_groups(call: Call, query: parameters.StatsGroupsQuery) -> answers.Groups:
    """Mail, reports and mistakes for each user or domain, as far back as the journal goes."""
    scope = time_of(query.since), query.user, query.domain
    found = call.filter.figures.groups(query.by, *scope, query.order)
    if text := searchable(query.text or ""):
        found = [group for group in found if text in searchable(group.name)]
    return answers.Groups(items=found[: query.limit], total=len(found))


def history(call: Call, query: parameters.HistoryQuery) -> answers.EntryPage:
    """Search the journal of scanned mail, newest first."""
    found = call.filter.journal.search(query.limit + 1, before_id=query.before, **_chosen(query))
    items = [answers.Entry(**entry.as_json()) for entry in found[: query.limit]]
    return answers.EntryPage(items=items, next=items[-1].id if len(found) > len(items) else None)


def history_groups(call: Call, query: parameters.HistoryGroupsQuery) -> answers.MailGroups:
    """Which users or domains got the mail that matches, those with the most first."""
    found = call.filter.journal.groups(query.by, **_chosen(query))
    return answers.MailGroups(items=found[: query.limit], total=len(found))


def explain(call: Call, query: parameters.EntryQuery) -> answers.ExplainedEntry:
    """Why a scanned message got its verdict."""
    with looking_up():
        entry = call.filter.journal.entry(query.id)
    lessons = call.filter.lessons(None, identity=entry.identity)
    return answers.ExplainedEntry(
        **entry.as_json(),
        clues=clues_json(entry.verdict.clues),
        taught=next((lesson.label for lesson in lessons if lesson.is_counted), None),
        can_learn=call.filter.journal.has_tokens(entry),
        author_address=entry.sender_name.removeprefix(UNPROVEN),
    )


def recheck(call: Call, query: parameters.RecheckQuery) -> answers.Recheck:
    """The delivered copies that would be filed elsewhere now, newest first. Nothing is moved."""
    listing = find_differences(call.filter, parse_time(query.since))
    found = listing.differences
    to_junk = sum(copy.now.label == "spam" for copy in found)
    return answers.Recheck(
        items=[answers.Misfiled(**copy.as_json()) for copy in found[: query.limit]],
        checked=listing.checked,
        to_junk=to_junk,
        to_inbox=len(found) - to_junk,
        warning=listing.warning,
    )


def _chosen(query: parameters.EntryChoice) -> dict[str, Any]:
    chosen = query.model_dump(include=set(parameters.EntryChoice.model_fields))
    return chosen | {"since": time_of(query.since)}
