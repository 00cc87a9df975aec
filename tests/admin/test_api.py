import re
import subprocess
from pathlib import Path

import pytest
from jsonschema import validate
from openapi_spec_validator import validate as validate_openapi

from bayesmilter.admin.api import OPERATIONS
from bayesmilter.config.settings import Settings
from bayesmilter.filter import Filter
from bayesmilter.records.lessons import Route
from tests.admin.traffic import hold_report
from tests.support.command import json_lines, run
from tests.support.corpora import CHECKOUT
from tests.support.daemon import train
from tests.support.mail import forward, message
from tests.support.needs import program
from tests.support.store import corrections, record_scans

SPAM = message("spam", 100)


def test_every_operation_answers_as_described(start_site, database, database_url):
    site = start_site(database=train(database_url))
    description, called = site.api("openapi.json"), set()
    validate_openapi(description)
    ids = record_scans(database, *(message("ham", n) for n in range(100, 105)))

    def call(method, path, query="", body=None, id=ids[0]):
        answer = site.api(f"{path.format(id=id)}?{query}", body, method)
        responses = description["paths"][f"/api/v1/{path}"][method.lower()]["responses"]
        schema = responses["200"]["content"]["application/json"]["schema"]
        validate(answer, schema | {"components": description["components"]})
        called.add((method, f"/{path}"))
        return answer

    first = call("GET", "history", "limit=3")
    rest = call("GET", "history", f"before={first['next']}")
    assert sorted(x["id"] for x in first["items"] + rest["items"]) == sorted(ids)
    assert rest["next"] is None
    assert len(call("GET", "history/{id}")["clues"]) == 15
    assert call("GET", "token", "token=casino")["probability"] > 0.5
    assert call("POST", "classify", body=SPAM)["verdict"] == "spam"
    assert call("POST", "learn", "label=spam", SPAM)["outcome"] == "learned"
    assert call("POST", "forget", body=SPAM)["outcome"] == "forgotten"
    assert call("POST", "history/{id}/learn", "label=spam")["outcome"] == "learned"
    assert call("GET", "recheck")["checked"] == 5
    Filter(Settings(), database).tending.note_alive("host", takes_orders=True)
    run_id = call("POST", "cleanups", f"like={ids[0]}&to=junk")["id"]
    assert [x["id"] for x in call("GET", "cleanups")["items"]] == [run_id]
    assert call("GET", "cleanups/{id}", id=run_id)["waiting"] == 1
    assert call("POST", "cleanups/{id}/opened", id=run_id)["opened"] == 0
    assert call("POST", "cleanups/{id}/undo", id=run_id)["is_undone"]
    assert call("GET", "cleanups/{id}/copies", id=run_id)["items"][0]["outcome"] == "cancelled"
    assert [x["label"] for x in call("GET", "lessons", "route=api")["items"]] == [
        "spam",
        "forget",
        "spam",
    ]
    assert call("POST", "undo", "route=api&dry_run=true") == {"matched": 3, "undone": 0}
    assert call("POST", "undo", "route=api") == {"matched": 3, "undone": 3}
    [group] = call("GET", "stats/groups", "by=domain")["items"]
    assert (group["name"], group["ham"]) == ("example.org", 5)
    assert call("GET", "history/groups", "by=user&sender=sender3@")["items"][0]["ham"] == 1
    first, second = (hold_report(database, message("spam", n)) for n in (101, 102))
    assert len(call("GET", "held")["items"]) == 2
    assert "Message-ID: <spam.101@" in call("GET", "held/{id}", id=first)["text"]
    assert call("POST", "held/{id}/accept", id=first)["items"][0]["outcome"] == "learned"
    assert call("DELETE", "held/{id}", id=second)["id"] == second
    assert (
        call("POST", "reporters/standing", "reporter=pat@example.org&standing=muted")["messages"]
        == 1
    )
    assert [x["standing"] for x in call("GET", "reporters")["items"]] == ["muted"]
    added = call("POST", "rules", "action=allow&sender=@shop.example&user=pat@example.org")
    assert "Authentication-Results" in added["warning"]
    assert call("GET", "rules", "user=Pat@example.org")["items"] == [added["rule"]]
    assert call("DELETE", "rules/{id}", id=added["rule"]["id"]) == added["rule"]
    call("POST", "learn", "label=spam&user=pat@example.org", message("spam", 103))
    pat = call("GET", "user", "user=pat%2Bx@example.org")
    assert (pat["user"], pat["standing"]) == ("pat@example.org", "muted")
    assert [x["junked"] for x in pat["known_senders"]] == [1, 1]  # The accepted one is Pat's too.
    ours, theirs = (
        call("GET", "stats"),
        json_lines(run("stats", "--json", "--database", database_url))[0],
    )
    del ours["store"]["bytes"], theirs["store"]["bytes"]
    assert ours == theirs
    assert called == {(operation.method, operation.path) for operation in OPERATIONS}


def test_acting_for_a_user(site_of, trained):
    site, newsletter = site_of(trained), message("ham", 100)
    taught = site.api("learn?label=spam&user=Pat%2Bnews@example.org", newsletter)
    assert (taught["kept_personal"], taught["after"]["verdict"]) == ("clear-ham", "spam")
    theirs = site.api("classify?user=pat@example.org", newsletter)
    assert (theirs["verdict"], theirs["user"]) == ("spam", "pat@example.org")
    assert any(clue["personal_spam"] for clue in theirs["clues"])
    assert site.api("classify", newsletter)["verdict"] == "ham"
    site.api("forget?user=pat@example.org", newsletter)
    assert site.api("classify?user=pat@example.org", newsletter)["verdict"] == "ham"


def test_a_read_only_store_is_not_ready(start_site, sqlite_url):
    with Path(train(sqlite_url).removeprefix("sqlite:///")).open("r+b") as file:
        file.seek(18)  # the header's write version, as permissions would not stop root
        file.write(b"\x03")
    site = start_site(database=sqlite_url)
    assert [site.ask(x)[0] for x in ("/api/v1/stats", "/readyz")] == [200, 503]


def test_all_but_health_and_metrics_needs_the_token(start_site):
    site = start_site()
    for operation in OPERATIONS:
        for token in (None, "wrong", site.token[:-1]):
            assert (
                site.ask("/api/v1" + operation.path.format(id=1), None, operation.method, token)[0]
                == 401
            )
    assert [site.ask(x, token=None)[0] for x in ("/healthz", "/readyz", "/metrics")] == [200] * 3


def test_errors_are_json_with_a_4xx(start_site):
    site = start_site(limits={"http_body_bytes": 1000})
    for method, path, body, status in (
        ("GET", "stats?since=soon", None, 400),
        ("GET", "history?limit=99999", None, 400),
        ("GET", "history/%00", None, 404),
        ("GET", "token?token=a+b+c", None, 400),
        ("GET", "nothing", None, 404),
        ("GET", "undo?id=1", None, 405),
        ("POST", "undo", None, 400),
        ("POST", "undo?before=5", None, 400),
        ("GET", "stats?time_zone=../etc", None, 400),
        ("GET", "stats?time_zone=Europe", None, 400),
        ("GET", "stats/groups?by=planet", None, 400),
        ("DELETE", "held/nothing", None, 404),
        ("DELETE", "rules/7", None, 404),
        ("POST", "rules?action=block&sender=two+words", None, 400),
        ("POST", "rules?action=block&sender=a@example.net&user=", None, 400),
        ("POST", "undo?reporterr=x", None, 400),
        ("POST", "learn?label=maybe", SPAM, 400),
        ("POST", "classify", b"", 400),
        ("POST", "classify", b"\xd0\xcf\x11\xe0", 400),
        ("POST", "classify", b"x" * 1001, 413),
    ):
        answered, answer = site.ask(f"/api/v1/{path}", body, method)
        assert (answered, list(answer)) == (status, ["error"]), path


def test_without_the_store_it_is_alive_but_not_ready(start_site):
    site = start_site(database="sqlite:////dev/null/store.db")
    assert [site.ask(x)[0] for x in ("/healthz", "/readyz", "/api/v1/stats")] == [200, 503, 503]
    assert "bayesmilter_store_up 0.0" in site.ask("/metrics")[1]


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_metrics_and_alert_rules_pass_promtool(start_site, database):
    site, rules = start_site(), CHECKOUT / "deploy/prometheus/alerts.yaml"
    record_scans(database, SPAM)
    metrics = site.ask("/metrics")[1]
    assert 'bayesmilter_messages_total{verdict="spam"} 1.0' in metrics
    assert "example.org" not in metrics
    subprocess.run([program("promtool"), "check", "metrics"], input=metrics, text=True, check=True)
    subprocess.run([program("promtool"), "check", "rules", rules], check=True)
    assert all(f"\n{name}" in metrics for name in re.findall(r"bayesmilter_\w+", rules.read_text()))


def test_a_held_report_stays_whole_unless_its_chosen_messages_exist(site_of, trained, sqlite_url):
    report = forward(SPAM, message("spam", 101, subject="Second"), sender="pat@example.org")
    site, held = site_of(trained), hold_report(trained, report, route=Route.ADDRESS)
    for numbers in ("", "0", "1,3", "one"):
        assert site.ask(f"/api/v1/held/{held}/accept?messages={numbers}", None, "POST")[0] == 400
    assert corrections(trained) == []
    run("feedback", "accept", held, "--only", "2", "--database", sqlite_url)
    assert corrections(trained) == [("pat@example.org", "spam", "Second")]
    assert site.ask("/api/v1/undo?text=%E2%80%8F", None, "POST")[0] == 400  # a direction mark
    run("lessons", "undo", "--text", "second pat", "--database", sqlite_url)
    assert corrections(trained) == []
