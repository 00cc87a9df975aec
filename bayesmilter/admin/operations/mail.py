"""Figures about scanned mail, and the journal of it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from bayesmilter.addresses import spellings
from bayesmilter.admin import answers, parameters
from bayesmilter.admin.call import Call, looking_up, time_of
from bayesmilter.bayes.verdict import Verdict, clues_json, verdict_json
from bayesmilter.records.imprint import UNPROVEN, Imprint
from bayesmilter.records.journal import Delivery
from bayesmilter.reporting.figures import Stats
from bayesmilter.text import searchable
from bayesmilter.times import parse_zone

_MOST_FORECASTS = 500  # Each may cost a query for that recipient's own model.


def stats(call: Call, query: parameters.StatsQuery) -> Stats:
    """The figures and warnings of `bayesmilter stats --json`."""
    scope = time_of(query.since), query.user, query.domain
    return call.filter.figures.stats(*scope, parse_zone(query.time_zone))


def stats_groups(call: Call, query: parameters.StatsGroupsQuery) -> answers.Groups:
    """Mail, reports and mistakes for each user or domain, as far back as the journal goes."""
    scope = time_of(query.since), query.user, query.domain
    found = call.filter.figures.groups(query.by, *scope, query.order)
    for ways in map(spellings, searchable(query.text or "").split()):
        found = [x for x in found if any(word in searchable(x.name) for word in ways)]
    return answers.Groups(items=found[: query.limit], total=len(found))


def history(call: Call, query: parameters.HistoryQuery) -> answers.EntryPage:
    """Search the journal of scanned mail, newest first."""
    found = call.filter.journal.matches(query.limit + 1, before_id=query.before, **_chosen(query))
    items = [
        answers.EntryAnswer(**x.as_json(), matched=matched) for x, matched in found[: query.limit]
    ]
    return answers.EntryPage(items=items, next=items[-1].id if len(found) > len(items) else None)


def history_groups(call: Call, query: parameters.HistoryGroupsQuery) -> answers.MailGroups:
    """Which users or domains got the mail that matches, those with the most first."""
    found = call.filter.journal.groups(query.by, **_chosen(query))
    return answers.MailGroups(items=found[: query.limit], total=len(found))


def explain(call: Call, query: parameters.ExplainQuery) -> answers.ExplainedEntry:
    """Why a scanned message got its verdict, and what its recipients would get next time."""
    with looking_up():
        entry = call.filter.journal.entry(query.id)
    imprint = call.filter.journal.imprint(entry)
    lessons = call.filter.lessons(None, identity=entry.identity)
    deliveries = sorted(entry.deliveries, key=lambda x: x.address != query.recipient)
    own = next((x for x in deliveries if x.address == query.recipient), None)
    verdict = entry.explained(own.verdict if own else entry.verdict)
    next_time = _next_time(call, imprint, deliveries) if imprint and not entry.login else {}

    @cache  # Most recipients share one verdict.
    def why(verdict: Verdict) -> str:
        return call.filter.figures.why(entry.explained(verdict), imprint, entry.time)

    fields = replace(entry, verdict=verdict).as_json()
    fields["deliveries"] = [
        x.as_json() | {"why": why(x.verdict), "next_time": next_time.get(x.address)}
        for x in deliveries
    ]
    return answers.ExplainedEntry(
        **fields,
        why=why(verdict),
        user=own.user if own else "",
        clues=clues_json(verdict.clues),
        taught=next((lesson.label for lesson in lessons if lesson.is_counted), None),
        can_learn=imprint is not None,
        author_address=entry.sender_name.removeprefix(UNPROVEN),
    )


def _next_time(
    call: Call, imprint: Imprint, deliveries: Sequence[Delivery]
) -> dict[str, answers.Forecast]:
    judged = call.filter.judge(imprint, [x.address for x in deliveries[:_MOST_FORECASTS]])
    rules = {rule.id: rule for rule in call.filter.rules.find()}
    return {
        x.address: answers.Forecast(
            **verdict_json(x.verdict),
            why=call.filter.figures.why(x.verdict, imprint),
            rule=rules.get(x.verdict.rule_id or 0),
        )
        for x in judged.deliveries
    }


def _chosen(query: parameters.EntryChoice) -> dict[str, Any]:
    chosen = query.model_dump(include=set(parameters.EntryChoice.model_fields))
    return chosen | {"since": time_of(query.since)}
