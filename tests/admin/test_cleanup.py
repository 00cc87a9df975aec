"""The clean-up and a trial, through the API and the console."""

from dataclasses import astuple

import pytest
from playwright.sync_api import expect

from bayesmilter.config.settings import Settings
from bayesmilter.filter import Filter
from bayesmilter.mail.envelope import Envelope
from tests.support.browser import sign_in
from tests.support.campaign import ANN, BOB, phish
from tests.support.command import run
from tests.support.daemon import train
from tests.support.mail import message
from tests.support.needs import eventually
from tests.support.smtp_client import SmtpClient


def scan(spam_filter, raw, *recipients, login=""):
    decision = spam_filter.check(Envelope("smtp", "a@example.net", recipients, login=login), raw)
    spam_filter.flush_journal()
    return decision.id


def test_only_what_was_listed_is_ordered_and_only_while_tend_runs(site_of, trained):
    site, spam_filter = site_of(trained), Filter(Settings(), trained)
    first = scan(spam_filter, phish(1), ANN, BOB)
    scan(spam_filter, phish(2), "cat@example.org")
    spam_filter.learn_scanned(first, "spam", ANN)
    listed = site.api(f"recheck?like={first}&to=junk")
    assert (listed["to_junk"], listed["can_move"]) == (2, False)
    ask = f"cleanups?like={first}&to=junk&before={listed['before']}"
    status, answer = site.ask(f"/api/v1/{ask}", method="POST")
    assert (status, "is not running" in answer["error"]) == (400, True)
    spam_filter.tending.note_alive("host", takes_orders=True)
    spam_filter.undo(user=ANN)
    scan(spam_filter, phish(3), "late@example.org")
    spam_filter.learn_scanned(first, "spam", ANN)
    assert site.ask(f"/api/v1/cleanups?like={first}", method="POST")[0] == 400
    asked = site.api(ask, method="POST")
    copies = site.api(f"cleanups/{asked['id']}/copies")["items"]
    assert [(x["user"], x["outcome"]) for x in copies] == [
        (BOB, "waiting"),
        ("cat@example.org", "waiting"),
    ]
    assert site.ask("/api/v1/cleanups/nothing/undo", method="POST")[0] == 404


def test_what_the_next_hop_did_not_take_is_shown_so_and_is_no_copy(serve, hop, sqlite_url):
    daemon = serve(hop)
    for reply, code in [("451 4.3.0 Later", 451)] * 5 + [("550 5.7.1 No", 550), ("250 Ok", 250)]:
        hop.faults["dot"] = reply.encode()
        assert SmtpClient(daemon.port).send(phish(1), f"<{ANN}>".encode()) == code
    with Filter(Settings(database=sqlite_url)) as spam_filter:

        def fates():
            return [x.as_json()["deliveries"][0]["fate"] for x in spam_filter.journal.search(9)]

        eventually(lambda: fates() == ["", "refused", *["deferred"] * 5])
        spam_filter.learn(phish(0), "spam")
    assert len(run("recheck", "--json", "--database", sqlite_url).stdout.splitlines()) == 1


@pytest.mark.slow
def test_a_long_list_is_paged_and_searched(page, site_of, trained):
    spam_filter = Filter(Settings(), trained)
    users = [f"user{number}@example.org" for number in range(600)]
    first = scan(spam_filter, phish(1), *users[:599])
    scan(spam_filter, phish(2), users[599])
    spam_filter.learn_scanned(first, "spam")
    spam_filter.tending.note_alive("host", takes_orders=True)
    sign_in(page, site_of(trained), f"recheck?like={first}")
    for shown in (200, 400):
        expect(page.locator("main tbody tr")).to_have_count(shown)
        page.get_by_role("button", name="Show more").click()
    expect(page.locator("main tbody tr")).to_have_count(600)
    page.get_by_label("Search").fill("user77@example.org")
    expect(page.locator("main tbody tr")).to_contain_text(["user77@example.org"])
    expect(page.get_by_role("button", name="Move 1 copy to Junk")).to_be_visible()
    page.get_by_label("Search").fill("")
    page.get_by_role("button", name="Move 600 copies to Junk").click()
    expect(page.get_by_role("heading", name="600 to go")).to_be_visible()
    page.get_by_label("Search").fill("user599@")
    expect(page.locator("main tbody tr")).to_have_count(1)
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("main tbody tr")).to_contain_text(["cancelled"])


def a_trial(database):
    spam_filter = Filter(Settings(policy={"trial": True}), database)
    scan(spam_filter, message("ham", 100), ANN)
    assert "No message has had another filter's verdict" in spam_filter.stats().trial.answer
    theirs = "X-Spam: Yes\n"
    scan(spam_filter, message("spam", 100, headers=theirs), ANN)
    for number, label, headers, report in [
        (101, "spam", "", "spam"),
        (102, "spam", "", ""),
        (103, "ham", theirs, "ham"),
        (104, "ham", theirs, "spam"),
    ]:
        entry = scan(spam_filter, message(label, number, headers=headers), ANN)
        if report:
            spam_filter.learn_scanned(entry, report, ANN)
    answer = message("ham", 105, headers="In-Reply-To: <spam.102@example.net>\n")
    scan(spam_filter, answer, "sender4@example.net", login=ANN)
    scan(spam_filter, message("ham", 106, subject="<b>Nobody's</b>", headers=theirs), BOB)
    return spam_filter.stats().trial


def test_a_trial_says_which_filter_was_right(database, database_url):
    train(database_url)
    trial = a_trial(database)
    assert astuple(trial.only_we_tagged) == (2, 1, 1)
    assert astuple(trial.only_other_tagged) == (3, 1, 1)
    assert [x.right for x in trial.latest] == ["", "other", "us", "other", "us"]
    said = run("stats", "--database", database_url, env={"BAYESMILTER_POLICY_TRIAL": "true"}).stdout
    assert "disagreed on 5 of 7 messages" in said
    assert Filter(Settings(), database).stats().trial is None


@pytest.mark.slow
def test_the_console_shows_the_trial(page, site_of, trained):
    a_trial(trained)
    sign_in(page, site_of(trained, policy={"trial": True}))
    expect(page.get_by_text("was right on 2 and the other on 2")).to_be_visible()
    page.get_by_role("link", name="<b>Nobody's</b>").click()
    expect(page.locator("dialog h1")).to_have_text("<b>Nobody's</b>")
