"""The store's rows as the JSON that the commands and the API share."""

from dataclasses import asdict
from typing import Any

from bayesmilter.bayes.explanation import verdict_json
from bayesmilter.store.held_reports import HeldReport
from bayesmilter.store.journal import Entry
from bayesmilter.store.lessons import StoredLesson
from bayesmilter.store.reporters import Reporter
from bayesmilter.store.rules import Rule
from bayesmilter.text import with_plain_spaces
from bayesmilter.times import iso_time


def entry_json(entry: Entry) -> dict[str, Any]:
    return {
        "id": entry.id,
        "time": iso_time(entry.time),
        "route": entry.route,
        "queue_id": entry.queue_id,
        "sender": entry.sender,
        "author": entry.author,
        "recipients": list(entry.recipients),
        "subject": entry.subject,
        **verdict_json(entry.verdict),
        "message_id": entry.message_id,
        "login": entry.login,
        "deliveries": [
            {"address": x.address, "user": x.user, **verdict_json(x.verdict)}
            for x in entry.deliveries
        ],
    }


def lesson_json(lesson: StoredLesson) -> dict[str, Any]:
    return {
        "id": lesson.id,
        "time": iso_time(lesson.time),
        "label": lesson.label or "forget",
        "weight": lesson.weight,
        "is_current": lesson.is_current,
        "is_correction": lesson.is_correction,
        "reporter": lesson.reporter,
        "route": lesson.route,
        "subject": with_plain_spaces(lesson.subject),
        "user": lesson.user,
        "kept_personal": lesson.kept_personal,
        "is_counted": lesson.is_counted,
    }


def held_json(report: HeldReport) -> dict[str, Any]:
    return asdict(report) | {"time": iso_time(report.time)}


def rule_json(rule: Rule) -> dict[str, Any]:
    return asdict(rule) | {"time": iso_time(rule.time)}


def reporter_json(reporter: Reporter) -> dict[str, Any]:
    last = reporter.last_report
    return asdict(reporter) | {"last_report": last and iso_time(last)}
