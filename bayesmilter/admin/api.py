"""The table of the operations under /api/v1, which the server and the OpenAPI description read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, get_type_hints

from bayesmilter.admin import parameters
from bayesmilter.admin.call import Call
from bayesmilter.admin.operations import cleanup, mail, people, reports, teaching

PREFIX = "/api/v1"


@dataclass(frozen=True, slots=True)
class Operation:
    method: str
    path: str
    handler: Callable[[Call, Any], object]
    takes_message: bool = False
    is_slow: bool = False  # these run one at a time, and are given longer

    def query_type(self) -> type[parameters.Parameters]:
        query_type: type[parameters.Parameters] = get_type_hints(self.handler)["query"]
        return query_type

    def answer_type(self) -> Any:
        return get_type_hints(self.handler)["return"]


OPERATIONS = (
    Operation("GET", "/stats", mail.stats),
    Operation("GET", "/stats/groups", mail.stats_groups),
    Operation("GET", "/history", mail.history),
    Operation("GET", "/history/groups", mail.history_groups),
    Operation("GET", "/history/{id}", mail.explain),
    Operation("POST", "/history/{id}/learn", teaching.learn_scanned),
    Operation("GET", "/recheck", cleanup.recheck, is_slow=True),
    Operation("POST", "/cleanups", cleanup.clean_up, is_slow=True),
    Operation("GET", "/cleanups", cleanup.cleanups),
    Operation("GET", "/cleanups/{id}", cleanup.cleanup),
    Operation("GET", "/cleanups/{id}/copies", cleanup.cleanup_copies),
    Operation("POST", "/cleanups/{id}/opened", cleanup.move_opened),
    Operation("POST", "/cleanups/{id}/undo", cleanup.undo_cleanup),
    Operation("GET", "/token", teaching.token),
    Operation("POST", "/classify", teaching.classify, takes_message=True),
    Operation("POST", "/learn", teaching.learn, takes_message=True),
    Operation("POST", "/forget", teaching.forget, takes_message=True),
    Operation("GET", "/lessons", teaching.lessons),
    Operation("POST", "/undo", teaching.undo),
    Operation("GET", "/user", people.user),
    Operation("GET", "/rules", people.rules),
    Operation("POST", "/rules", people.add_rule),
    Operation("DELETE", "/rules/{id}", people.remove_rule),
    Operation("GET", "/reporters", reports.reporters),
    Operation("POST", "/reporters/standing", reports.set_standing),
    Operation("GET", "/held", reports.held_reports),
    Operation("GET", "/held/{id}", reports.show_held),
    Operation("POST", "/held/{id}/accept", reports.accept_held),
    Operation("DELETE", "/held/{id}", reports.discard_held),
)
