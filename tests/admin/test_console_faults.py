"""Faults that people met in a real browser, each kept from coming back."""

import time
from collections import Counter
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from bayesmilter.config.settings import Settings
from bayesmilter.filter import Filter
from bayesmilter.store.db.database import Database
from bayesmilter.store.journal.tallies import add_tallies, hour_of
from tests.admin.traffic import as_first_release_left_it, record_verdicts
from tests.support.browser import open_view, settle, sign_in
from tests.support.mail import message
from tests.support.store import corrections, record_scans

pytestmark = pytest.mark.slow

NEW_YORK = ZoneInfo("America/New_York")  # the browser's zone


def column_titles(page, chart):
    columns = page.get_by_role("img", name=chart).locator(".column")
    columns.first.wait_for()
    titles = columns.evaluate_all("all => all.map(x => x.title)")
    return [title for title in titles if not title.endswith("none")]


def test_a_double_click_teaches_once_and_what_was_meant(page, site_of, trained):
    record_scans(trained, message("spam", 100, subject="Twice"))
    sign_in(page, site_of(trained), "mail")
    page.get_by_text("Twice").dblclick(delay=150)
    ham = page.get_by_role("button", name="This is ham")
    box = ham.bounding_box()
    place = box["x"] + 10, box["y"] + 10
    page.mouse.click(*place)
    expect(page.get_by_text("Taught as ham")).to_be_visible()
    expect(ham).to_be_enabled()
    page.mouse.click(*place)  # a slow double click, which the browser takes for two
    expect(page.get_by_role("status")).to_contain_text("Already known as ham")
    ham.dblclick()
    expect(ham).to_be_enabled()
    assert corrections(trained) == [("admin", "ham", "Twice")]


def test_only_the_message_on_screen_can_be_taught(page, site_of, trained):
    sign_in(page, site_of(trained), "check")
    check, learn = (page.get_by_role("button", name=x) for x in ("Check", "Learn as spam"))
    page.get_by_label("Message").fill(message("ham", 100, subject="First").decode())
    check.click()
    expect(learn).to_be_visible()
    page.get_by_label("Message").fill(message("spam", 100, subject="Second").decode())
    expect(learn).to_have_count(0)
    check.click()
    learn.click()
    expect(page.get_by_role("status")).to_contain_text("Learned as spam")
    assert corrections(trained) == [("admin", "spam", "Second")]


def test_pasted_text_is_not_decoded_twice(page, site_of, trained):
    text = "Subject: 会议通知\nContent-Type: text/plain; charset=GB2312\n\n明天开会 meeting\n"
    Filter(Settings(), trained).learn(text.encode("gb2312"), "ham")
    sign_in(page, site_of(trained), "check")
    page.get_by_label("Message").fill(f"原始邮件\n\n{text}")
    page.get_by_role("button", name="Check").click()
    expect(page.get_by_role("heading", name="会议通知")).to_be_visible()
    page.get_by_role("button", name="Learn as spam").click()
    expect(page.get_by_role("status")).to_contain_text("Learned as spam")
    assert Filter(Settings(), trained).learned() == {"spam": 61, "ham": 60}  # the same message


def test_search_ignores_case_and_kinds_of_space(page, site_of, trained):
    subjects = ("Änderung\u00a0heute", "Счёт\u3000готов")
    record_scans(trained, *(message("ham", subject=f"{x} new") for x in subjects))
    for subject in subjects:
        (entry_id,) = record_scans(trained, message("ham"))
        as_first_release_left_it(trained, entry_id, f"{subject} old")
    sign_in(page, site_of(trained), "mail")
    for typed, shown in (("änderung heute", "Änderung heute"), ("счёт ГОТОВ", "Счёт готов")):
        page.get_by_label("Search").fill(typed)
        expect(page.locator("td.wide")).to_have_text([f"{shown} old", f"{shown} new"])


def test_the_histogram_shows_the_verdicts_that_were_given(page, site_of, trained):
    now = time.time()
    record_verdicts(trained, (now, "unsure", 1), *[(now, "spam", 4.9)] * 2, (now, "ham", -99))
    with trained.write() as connection:  # release 1.0.0 noted no verdict with a score
        add_tallies(connection, Counter((hour_of(now), "score", x) for x in ("0", "30")))
    sign_in(page, site_of(trained))
    assert column_titles(page, "Score histogram") == [
        "Below -65: 1 ham",
        "0 to 5: 1 unsure, 2 spam, 1 unknown",
        "30 to 35: 1 spam",
    ]


def test_charts_are_in_the_browsers_zone_and_say_so(page, site_of, trained):
    today = datetime.now(NEW_YORK).replace(hour=0, minute=0, second=0, microsecond=0)
    monday = today - timedelta(days=today.weekday() + 7)
    sunday_night = monday - timedelta(minutes=30)  # in UTC, both are on Monday
    record_verdicts(trained, (sunday_night.timestamp(), "spam", 9), (monday.timestamp(), "ham", -9))
    (missed,) = record_scans(trained, message("ham", 100))
    Filter(Settings(), trained).learn_scanned(missed, "spam")
    sign_in(page, site_of(trained), "overview?since=30d")
    assert column_titles(page, "Verdicts over time") == [
        f"{sunday_night:%b %-d}: 1 spam",
        f"{monday:%b %-d}: 1 ham",
        f"{today:%b %-d}: 1 ham",
    ]
    assert column_titles(page, "Mistakes by week") == [
        f"Week from {monday + timedelta(weeks=n):%b %-d}: 0 ham lost,"
        f" {misses} spam missed in 1 message"
        for n, misses in ((-1, 0), (0, 0), (1, 1))
    ]
    expect(page.get_by_text("(America/New_York)")).to_have_count(2)
    page.get_by_label("Period").select_option("24h")
    expect(page.get_by_text("By the hour")).to_be_visible()
    assert column_titles(page, "Verdicts over time") == [
        f"{datetime.now(NEW_YORK):%b %-d, %H}:00: 1 ham"
    ]


@pytest.mark.parametrize(("view", "control"), [("mail", "Verdict"), ("overview", "Period")])
def test_a_failed_reload_leaves_no_old_rows(page, site_of, trained, view, control):
    record_scans(trained, message("spam", 100))
    sign_in(page, site_of(trained), view)
    expect(page.locator("tbody tr").first).to_be_visible()
    settle(page)
    page.route("**/api/**", lambda route: route.abort())
    page.get_by_label(control, exact=True).select_option(index=0 if view == "overview" else 1)
    expect(page.get_by_role("alert")).to_contain_text("The daemon does not answer")
    expect(page.locator("tbody tr")).to_have_count(0)
    page.unroute("**/api/**")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("tbody tr").first).to_be_visible()


def test_with_the_store_away_every_view_says_what_to_do(page, site_of):
    sign_in(page, site_of(Database("sqlite:////dev/null/store.db")))
    for view in ("Overview", "Mail", "Users", "Lessons", "Reporters", "Held reports"):
        open_view(page, view)
        expect(page.get_by_role("alert")).to_contain_text("bayesmilter doctor on the server")


def test_lessons_are_in_words_and_a_reporters_are_undone_together(page, site_of, trained):
    spam_filter = Filter(Settings(), trained)
    for number in range(100, 103):
        spam_filter.learn(message("ham", number), "spam", "careless@example.org", route="spamd")
    spam_filter.learn(message("spam", 0), "ham", reporter="root", route="train")
    sign_in(page, site_of(trained), "lessons")
    page.get_by_label("Search").fill("CARE")
    rows = page.locator("main tbody tr")
    expect(rows).to_have_count(3)
    expect(rows.first).to_contain_text("Personal")
    expect(rows.first).to_contain_text("Moved in a mail program")
    page.get_by_text("What the effects mean").click()
    expect(page.get_by_text("teaches only the user who reported it")).to_be_visible()
    page.get_by_role("button", name="Undo several").click()
    expect(page.locator("dialog tbody tr")).to_have_count(3)
    undo = page.get_by_role("button", name="Undo 3 lessons")
    undo.wait_for()
    spam_filter.learn(message("ham", 200, subject="Later"), "spam", "careless@example.org")
    undo.click()
    expect(rows).to_have_count(1)
    assert [x[0] for x in corrections(trained)] == ["root", "careless@example.org"]


def test_what_is_shown_survives_reload_and_back_and_can_be_linked_to(page, site_of, trained):
    mail = [("spam", "Gift & more"), ("spam", "Other"), ("ham", "Gift & less")]
    record_scans(trained, *(message(label, 100, subject=subject) for label, subject in mail))
    site, rows, dialog = site_of(trained), page.locator("main tbody tr"), page.locator("dialog h1")
    sign_in(page, site, "mail")
    page.get_by_label("Verdict").select_option("spam")
    page.get_by_label("Period").select_option("7d")
    page.get_by_label("Search").fill("gift &")
    expect(rows).to_have_count(1)
    rows.click()
    expect(dialog).to_have_text("Gift & more")
    address = page.url.partition("#")[2]
    page.reload()
    expect(dialog).to_have_text("Gift & more")
    page.go_back()
    expect(dialog).to_have_count(0)
    open_view(page, "Lessons")
    page.go_back()
    expect(page.get_by_label("Search")).to_have_value("gift &")
    expect(page.get_by_label("Period")).to_have_value("7d")
    page.go_back()
    expect(rows).to_have_count(2)
    page.get_by_role("button", name="Sign out").click()
    sign_in(page, site, address)
    expect(dialog).to_have_text("Gift & more")
    page.keyboard.press("Escape")
    expect(page).to_have_url(f"{site.url}/#mail?verdict=spam&since=7d&text=gift+%26")
    expect(rows).to_have_count(1)
