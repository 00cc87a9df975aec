"""A postmaster's day in the console, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from bayesmilter.config.settings import Settings
from bayesmilter.filter import Filter
from bayesmilter.store.people.rules import find_rules
from tests.admin.traffic import deliver, hold_report
from tests.support.browser import open_view, sign_in
from tests.support.mail import message
from tests.support.store import corrections, held_reasons, record_scans

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)>"
PHISH = "The agenda and minutes of the meeting are in your locked mailbox.\nConfirm it at once."


def test_from_one_report_to_the_other_copies(page, site_of, trained):
    for number in range(3):
        phish = message("ham", 100 + number, subject="Mailbox locked", body=PHISH)
        record_scans(trained, phish, to=(f"user{number}@example.org",))
    sign_in(page, site_of(trained), "recheck")
    expect(page.get_by_text("Nothing to clean up")).to_be_visible()
    open_view(page, "Mail")
    page.get_by_role("row").filter(has_text="user0@").click()
    page.get_by_role("button", name="This is spam").click()
    page.get_by_role("link", name="Look for other copies").click()
    expect(page.get_by_text(re.compile(r"recheck --like \w+ --to junk --move"))).to_be_visible()
    for user in ("user1@example.org", "user2@example.org"):
        expect(page.get_by_role("row").filter(has_text=user)).to_contain_text("ham → spam")


def test_a_sender_is_blocked_from_a_message_in_one_step(page, site_of, trained):
    entry_id = deliver(trained, message("ham", 100), "pat@example.org")
    sign_in(page, site_of(trained), f"mail?open={entry_id}")
    page.get_by_role("button", name="Allow sender").click()
    expect(page.get_by_text("is allowed for pat@example.org")).to_be_visible()
    page.get_by_role("button", name="Block sender").click()
    expect(page.get_by_text("in place of the rule to allow it")).to_be_visible()
    expect(page.get_by_text("sender2@example.com is blocked for pat@example.org")).to_be_visible()
    later = message("ham", 107)
    entry_id = deliver(trained, later, "pat@example.org", "kim@example.org")
    page.get_by_role("link", name="See the rule").click()
    expect(page.locator("main tbody tr")).to_have_count(1)
    page.go_back()
    page.goto(f"{page.url.partition('#')[0]}#mail?open={entry_id}")
    expect(page.locator("dialog tbody tr")).to_contain_text(["ham", "spam"])
    expect(page.locator("dialog tbody tr").last).to_contain_text("block sender2@example.com")
    page.keyboard.press("Escape")
    open_view(page, "Rules")
    page.get_by_role("button", name="Remove").click()
    page.get_by_role("button", name="Remove it").click()
    expect(page.get_by_text("No rules")).to_be_visible()
    assert Filter(Settings(), trained).classify(later, "pat@example.org").label == "ham"


def test_a_users_page_and_their_domains(page, site_of, trained):
    entry_id = deliver(trained, message("ham", 100, subject=MARKUP), "pat+news@example.org")
    deliver(trained, message("ham", 101, subject="For Kim"), "kim@example.org")
    Filter(Settings(), trained).learn_scanned(entry_id, "spam", "pat@example.org")
    page.set_viewport_size({"width": 360, "height": 700})
    sign_in(page, site_of(trained), "users")
    page.locator("main tbody tr").first.click()
    expect(page.locator("main h1")).to_have_text("pat@example.org")

    def card(title):
        return page.locator(".card", has=page.get_by_role("heading", name=title))

    expect(card("Spam missed").locator("strong")).to_contain_text("1")
    expect(card("How they are treated")).to_contain_text("pat+news@example.org")
    expect(card("Known senders")).to_contain_text("sender2@example.com")
    for title in ("Latest mail", "Their lessons"):
        expect(card(title).locator("td.wide")).to_have_text([MARKUP])
    page.get_by_label("Sender", exact=True).fill("@shop.example")
    page.keyboard.press("Enter")
    expect(card("Rules").locator("td.wide")).to_have_text(["@shop.example"])
    assert [rule.owner for rule in find_rules(trained)] == ["pat@example.org"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_role("link", name="example.org", exact=True).click()
    expect(card("Its users").locator("td.wide")).to_have_text(
        ["pat@example.org", "kim@example.org"]
    )
    expect(card("Rules")).to_contain_text("No rules")


def test_trusting_and_muting_a_reporter(page, site_of, trained):
    spam_filter, newsletter = Filter(Settings(), trained), message("ham", 100)
    spam_filter.learn(newsletter, "spam", "pat@example.org")
    sign_in(page, site_of(trained), "reporters")
    for standing, is_counted in (("Trusted", True), ("Muted", False)):
        page.get_by_role("button", name=standing).click()
        expect(page.get_by_role("button", name=standing, pressed=True)).to_be_visible()
        assert spam_filter.lessons(1)[0].is_counted == is_counted
    page.get_by_role("button", name="Undo…").click()
    page.get_by_label("Before date").fill("2020-01-01")
    expect(page.get_by_text("No lesson matches")).to_be_visible()
    page.get_by_label("Before date").fill("")
    page.get_by_role("button", name="Undo 1 lesson").click()
    expect(page.get_by_role("status")).to_have_text("Undid 1 lesson.")
    assert corrections(trained) == []


def test_seeing_accepting_and_discarding_held_reports(page, site_of, trained):
    hold_report(trained, message("spam", 100, subject="Wanted", body=MARKUP), "First")
    hold_report(trained, message("spam", 101), "Second")
    sign_in(page, site_of(trained), "held")
    page.get_by_text("First").click()
    expect(page.locator("dialog .reported pre")).to_contain_text(MARKUP)
    page.get_by_role("button", name="Accept as spam").click()
    expect(page.get_by_text("First")).to_have_count(0)
    page.get_by_text("Second").click()
    page.get_by_role("button", name="Discard").click()
    page.get_by_role("button", name="Discard it").click()
    expect(page.get_by_text("No report is held")).to_be_visible()
    assert corrections(trained) == [("pat@example.org", "spam", "Wanted")]
    assert held_reasons(trained) == []
