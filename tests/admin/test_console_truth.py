"""The console destroys only what it shows, and claims only what is so. In Chromium."""

import re
import subprocess
import time

import pytest
from playwright.sync_api import expect

from bayesmilter.config.settings import Settings
from bayesmilter.filter import Filter
from bayesmilter.records.lessons import Route
from bayesmilter.store.db.database import Database
from bayesmilter.times import DAY
from tests.admin.traffic import deliver, hold_report, record_verdicts
from tests.support.browser import sign_in
from tests.support.mail import forward, message
from tests.support.store import corrections

pytestmark = pytest.mark.slow


def press(page, name):
    page.get_by_role("button", name=name).click()


def test_undoing_several_keeps_to_the_search_and_to_a_bare_date(page, site_of, trained):
    now = time.time()
    for number, age in enumerate((0, 0, 0, 9 * DAY), 100):
        raw = message("spam", number, subject="Parcel held")
        Filter(Settings(), trained, clock=lambda age=age: now - age).learn(raw, "spam")
    sign_in(page, site_of(trained), "lessons?text=held+parcel&label=spam")
    press(page, "Undo several")
    expect(page.get_by_role("button", name="Undo 4 lessons")).to_be_visible()
    page.get_by_label("From date").press_sequentially("01")
    expect(page.get_by_text("half typed")).to_be_visible()
    expect(page.locator("button.danger")).to_have_count(0)
    page.get_by_label("From date").fill(time.strftime("%F", time.gmtime(now - 3 * DAY)))
    press(page, "Undo 3 lessons")
    expect(page.locator("main tbody tr")).to_have_count(1)
    assert Filter(Settings(), trained).learned() == {"spam": 61, "ham": 60}


def test_this_is_ham_says_what_comes_next_time_and_lifts_the_rule(page, site_of, trained):
    spam_filter = Filter(Settings(), trained)
    spam_filter.rules.add("block", "@example.com")
    entry_id = deliver(trained, message("ham", 100), "pat@example.org", "sam@example.org")
    sign_in(page, site_of(trained), f"mail?open={entry_id}")
    expect(page.locator(".verdict")).to_contain_text("Rule 1: block")
    press(page, "This is ham")
    expect(page.get_by_role("alert")).to_contain_text(
        "pat@example.org and 1 other will still get this as spam. Rule 1: block @example.com"
    )
    press(page, "Remove the rule")
    press(page, "Remove it")
    expect(page.get_by_text("and 1 other will get this in the inbox")).to_be_visible()
    assert spam_filter.classify(message("ham", 100), "pat@example.org").label == "ham"


def test_each_message_of_a_held_report_is_seen_and_chosen(page, site_of, trained):
    known, good = message("spam", 1, subject="Old"), message("ham", 100, subject="Good")
    encoded = (
        b"From: =?utf-8?q?J=C3=BCrgen?= <j@example.net>\r\nSubject: =?utf-8?b?5Lit5aWW?=\r\n"
        b"Content-Type: text/html\r\nContent-Transfer-Encoding: base64\r\n\r\n"
        b"PHA+WW91IDxiPndvbjwvYj48L3A+\r\n"
    )
    Filter(Settings(), trained).learn(known, "spam")
    report = forward(encoded, good, known, sender="pat@example.org")
    sign_in(
        page, site_of(trained), f"held?open={hold_report(trained, report, route=Route.ADDRESS)}"
    )
    shown = page.locator(".reported")
    expect(shown).to_contain_text([re.compile("中奖.*Jürgen.*You won"), "Good", "Old"])
    press(page, "Accept as spam")
    expect(page.get_by_role("status")).to_contain_text("Tick the messages")
    page.get_by_label("中奖").check()
    page.get_by_label("Old").check()
    waiting = []
    page.route("**/accept?*", lambda route: waiting.append(route))
    press(page, "Accept as spam")
    page.get_by_role("button", name="Discard").click(force=True)
    expect(page.get_by_text("Discard this report?")).to_have_count(0)
    waiting[0].continue_()
    expect(page.get_by_role("status").locator("p")).to_have_text(
        ["Learned as spam: 中奖", "Already known as spam: Old", "Left out: 1 message"]
    )
    assert "Good" not in [subject for _, _, subject in corrections(trained)]


def test_the_chart_of_all_time_agrees_with_the_tiles(page, site_of, trained):
    record_verdicts(trained, *((time.time() - x * DAY, "spam", 9) for x in (0, 45, 300, 500)))
    sign_in(page, site_of(trained), "overview?since=all")
    expect(page.locator(".tile strong").first).to_have_text("4")
    expect(page.get_by_role("img", name="Verdicts over time").locator(".spam")).to_have_count(3)
    expect(page.get_by_text("Of 1 earlier message, only the total is kept")).to_be_visible()


def test_a_search_for_a_recipient_shows_their_own_copy(page, site_of, trained):
    Filter(Settings(), trained).rules.add("block", "@example.com", "zoe@example.org")
    others = [f"user{number:02}@example.org" for number in range(30)]
    deliver(trained, message("ham", 100), *others, "zoe+news@example.org")
    sign_in(page, site_of(trained), "mail?text=zoe@example.org")
    row = page.locator("main tbody tr")
    expect(row).to_contain_text(re.compile(r"spam.*zoe\+news@example.org \+30"))
    row.locator(".wide a").click()
    expect(page.locator(".verdict")).to_contain_text(re.compile("^spamRule 1.*For zoe@example.org"))
    press(page, "Show more")
    expect(page.locator("dialog tbody tr")).to_have_count(31)
    page.get_by_label("Find a recipient").fill("user29")
    expect(page.locator("dialog tbody tr")).to_contain_text([re.compile("^user29.*ham")])


def test_known_senders_show_what_applies_now(page, site_of, trained):
    spam_filter = Filter(Settings(), trained)
    spam_filter.learn(message("spam", 100), "ham", "pat@example.org")
    spam_filter.rules.add("block", "@example.net", domain="example.org")
    sign_in(page, site_of(trained), "user?name=pat@example.org")
    card = page.locator(".card", has=page.get_by_role("heading", name="Known senders"))
    expect(card.locator(".badge")).to_have_text("block")
    press(page, "Undo")
    press(page, "Undo it")
    expect(card).to_contain_text("None yet")


@pytest.mark.parametrize(("policy", "fate"), [("defer", "deferred"), ("pass", "delivered")])
def test_with_the_store_away_it_says_what_becomes_of_mail(page, site_of, policy, fate):
    away = Database("sqlite:////dev/null/store.db")
    sign_in(page, site_of(away, policy={"on_failure": policy}))
    expect(page.get_by_role("alert")).to_contain_text(f"Mail is being {fate}")


def test_check_judges_that_file_for_that_user(page, site_of, trained):
    spam_filter = Filter(Settings(), trained)
    spam_filter.rules.add("block", "@example.com", "pat@example.org")
    sign_in(page, site_of(trained), "check")
    file = {"name": "a.eml", "mimeType": "message/rfc822", "buffer": message("ham", 100)}
    page.locator("[type=file]").set_input_files(file)
    expect(page.locator(".verdict .badge")).to_have_text("ham")
    page.get_by_label("For user").fill("Pat Smith")
    press(page, "Check")
    expect(page.get_by_role("alert")).to_contain_text("give one address or login")
    page.get_by_label("For user").fill('"Smith, Pat" <Pat@example.org>')
    press(page, "Check")
    expect(page.locator(".verdict .badge")).to_have_text("spam")
    press(page, "Learn as spam")
    expect(page.get_by_role("status")).to_contain_text("Learned as spam")
    assert [x.name for x in spam_filter.reporters()] == ["pat@example.org"]


def test_a_command_that_a_page_prints_runs_as_printed(page, start_site, trained, sqlite_url):
    name, spam_filter = "o'neil`id`@example.org", Filter(Settings(), trained)
    for number in range(100, 111):
        spam_filter.learn(message("ham", number), "spam", name)
    sign_in(page, start_site(database=sqlite_url))
    command = page.locator("code", has_text="reporters mute").first.text_content()
    subprocess.run(["/bin/bash", "-c", command], env={}, cwd="/", check=True)
    assert [(x.name, x.standing) for x in spam_filter.reporters()] == [(name, "muted")]
