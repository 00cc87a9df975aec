"""Reading the console, and keeping one's place in it, in Chromium."""

import re
from datetime import date

import pytest
from playwright.sync_api import expect

from bayesmilter.config.settings import Settings
from bayesmilter.filter import Filter
from tests.admin.traffic import deliver, hold_report
from tests.support.browser import open_view, settle, sign_in
from tests.support.command import run
from tests.support.mail import message, mixed_message, near_copy

pytestmark = pytest.mark.slow

PHONE = {"width": 360, "height": 700}


def test_acting_on_a_row_keeps_the_lists_length_scroll_and_focus(page, site_of, trained):
    sign_in(page, site_of(trained), "lessons")
    rows = page.locator("main tbody tr")
    page.get_by_role("button", name="Show more").click()
    expect(rows).to_have_count(100)
    subjects = rows.locator("td.wide").all_text_contents()
    rows.nth(70).get_by_role("button", name="Undo").focus()
    scrolled = page.evaluate("scrollY")
    assert scrolled > 1000
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Undo it").click()
    expect(rows.nth(70).locator("td.wide")).to_have_text(subjects[71])
    expect(rows).to_have_count(100)
    expect(rows.nth(70).get_by_role("button", name="Undo")).to_be_focused()
    assert page.evaluate("scrollY") == scrolled


def test_a_row_that_is_closed_leaves_the_focus_on_the_next(page, site_of, trained):
    for number in range(3):
        hold_report(trained, message("spam", 100 + number), f"Report {number}")
    sign_in(page, site_of(trained), "held")
    page.get_by_role("row").filter(has_text="Report 1").get_by_text("daily cap").click()
    page.get_by_role("button", name="Discard").click()
    page.get_by_role("button", name="Discard it").click()
    expect(page.get_by_role("link", name="Report 0")).to_be_focused()


def test_a_chosen_period_follows_into_a_users_page(page, site_of, trained):
    entry_id = deliver(trained, message("ham", 100), "pat@example.org")
    Filter(Settings(), trained).learn_scanned(entry_id, "spam", "pat@example.org")
    sign_in(page, site_of(trained))
    page.get_by_label("Period").select_option("24h")
    settle(page)
    page.get_by_role("link", name="pat@example.org").click()
    expect(page.locator("main h1")).to_have_text("pat@example.org")
    expect(page.get_by_label("Period")).to_have_value("24h")
    page.get_by_label("Period").select_option("all")
    page.get_by_role("link", name="example.org", exact=True).click()
    expect(page.locator("main h1")).to_have_text("example.org")
    expect(page.get_by_label("Period")).to_have_value("all")
    page.get_by_role("button", name="Sign out").click()
    expect(page).to_have_title("Sign in · bayesmilter")
    assert "example.org" not in page.url


@pytest.mark.parametrize("size", [PHONE, {"width": 1280, "height": 800}], ids=["phone", "desk"])
def test_long_text_is_shown_whole_and_stays_in_its_row(page, site_of, trained, size):
    subjects = ["W" * 150 + " end", "חשבונית דחופה לתשלום " * 7 + "סוף", "Z" + "\u0351" * 120]
    for subject in subjects:
        raw = message("ham", 100, subject=subject).replace(b"sender2", b"long" * 20)
        deliver(trained, raw, "pat@example.org")
        Filter(Settings(), trained).learn(raw, "spam", f"{'name' * 15}@example.org")
    page.set_viewport_size(size)
    sign_in(page, site_of(trained))
    misfits = """all => all.filter(x => {
        const [box, cell] = [x, x.closest("td")].map(y => y.getBoundingClientRect());
        const isCut = x.scrollWidth > x.clientWidth + 1 || box.right > cell.right + 1;
        return isCut || box.right > innerWidth || getComputedStyle(x).overflowY !== "clip";
    }).map(x => x.textContent)"""
    for view in ("Mail", "Lessons"):
        open_view(page, view)
        expect(page.locator("td.wide").nth(2)).to_have_text(subjects[0])
        assert page.locator("td bdi").evaluate_all(misfits) == []
        assert page.locator("td.wide bdi").nth(1).evaluate("x => x.matches(':dir(rtl)')")


def test_a_near_copy_is_one_reason_with_its_time(page, site_of, trained, sqlite_url):
    phish = mixed_message(1)
    Filter(Settings(), trained).learn(phish, "spam")
    entry_id = deliver(trained, near_copy(phish), "pat@example.org")
    reason = rf"It is a near copy of a message that was reported as spam on {date.today()} \d\d:"
    sign_in(page, site_of(trained), f"mail?open={entry_id}")
    expect(page.locator(".verdict")).to_contain_text(re.compile(reason))
    expect(page.locator(".clues li").filter(has_text="copy")).to_have_count(1)
    shown = run("explain", "--id", entry_id, "--database", sqlite_url).stdout
    assert re.match(f"spam: {reason}", shown)
    assert shown.count("copy") == 2  # in the reason, and in one row


def test_reporters_can_be_sorted_and_those_who_do_harm_come_first(page, site_of, trained):
    spam_filter = Filter(Settings(), trained)
    for name, label, numbers in (("zoe", "spam", range(8)), ("kim", "ham", range(8, 15))):
        for number in numbers:
            spam_filter.learn(message(label, 100 + number), "spam", f"{name}@example.org")
    spam_filter.learn(message("spam", 200), "spam", "amy@example.org")
    sign_in(page, site_of(trained))
    page.get_by_role("alert").filter(has_text="kim@example.org does harm").get_by_role(
        "link"
    ).click()
    names = page.locator("td.wide")
    expect(names).to_contain_text(["junked clear ham again and again", "zoe", "amy"])
    page.get_by_role("button", name="Muted").first.click()
    expect(names.first).to_have_text("kim@example.org")
    expect(page.get_by_role("button", name="Muted", pressed=True)).to_be_focused()
    for order, expected in (("reports", "zoe kim amy"), ("name", "amy kim zoe")):
        page.get_by_label("Order").select_option(order)
        expect(names).to_contain_text(expected.split())
