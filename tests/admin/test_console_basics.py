"""The console's first views, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import open_view, sign_in
from tests.support.mail import message
from tests.support.store import corrections, record_scans

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script></td> &amp; " + "W" * 99


def test_signing_in_and_the_empty_states(page, start_site, sqlite_url):
    site = start_site(database=sqlite_url)
    response = sign_in(page, site, token="wrong")
    assert "default-src 'none'" in response.headers["content-security-policy"]
    expect(page.get_by_text("not accepted")).to_be_visible()
    sign_in(page, site)
    expect(page.get_by_role("alert")).to_contain_text("All mail is unsure")
    expect(page.get_by_text("No tokens yet")).to_have_count(2)
    for view, text in (("Mail", "No mail yet"), ("Lessons", "No lessons yet")):
        open_view(page, view)
        expect(page.get_by_text(text)).to_be_visible()
    assert page.context.cookies() == []
    page.get_by_role("button", name="Sign out").click()
    page.reload()
    expect(page.get_by_label("Admin token")).to_be_visible()


def test_finding_explaining_correcting_and_undoing(page, site_of, trained):
    site = site_of(trained)
    record_scans(
        trained, message("spam", 100, subject=MARKUP), *(message("ham", n) for n in range(60))
    )
    sign_in(page, site)
    expect(page.get_by_role("img", name="Score histogram")).to_be_visible()
    open_view(page, "Mail")
    expect(page.locator("tbody tr")).to_have_count(50)
    page.get_by_role("button", name="Show more").click()
    expect(page.locator("tbody tr")).to_have_count(61)
    page.get_by_label("Search").fill("<script>")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_text(MARKUP).click()
    expect(page.locator("dialog h1")).to_have_text(MARKUP)
    expect(page.locator(".clues li")).to_have_count(15)
    page.get_by_role("button", name="This is ham").click()
    expect(page.get_by_text("Taught as ham")).to_be_visible()
    assert corrections(trained) == [("admin", "ham", MARKUP)]
    assert page.locator(":is(main, dialog) :is(img, script)").count() == 0
    page.keyboard.press("Escape")
    open_view(page, "Lessons")
    page.get_by_role("row").filter(has_text=MARKUP).get_by_role("button", name="Undo").click()
    page.get_by_role("button", name="Undo it").click()
    expect(page.get_by_text(MARKUP)).to_have_count(0)
    assert corrections(trained) == []


def test_checking_a_pasted_and_a_dropped_message(page, site_of, trained):
    sign_in(page, site_of(trained))
    open_view(page, "Check")
    page.get_by_label("Message").fill(message("spam", 100).decode())
    page.get_by_role("button", name="Check").click()
    expect(page.locator(".verdict .badge")).to_have_text("spam")
    raw = "Content-Type: text/plain; charset=gbk\nSubject: 会议\n\nmeeting agenda".encode("gbk")
    carry = """bytes => {
        const carried = new DataTransfer();
        carried.items.add(new File([new Uint8Array(bytes)], "mail.eml"));
        return carried;
    }"""
    page.get_by_label("Message").dispatch_event(
        "drop", {"dataTransfer": page.evaluate_handle(carry, list(raw))}
    )
    expect(page.locator(".verdict .badge")).to_have_text("ham")
    page.get_by_role("button", name="Learn as ham").click()
    expect(page.get_by_role("status")).to_contain_text("Learned as ham")
    assert corrections(trained) == [("admin", "ham", "会议")]


def test_a_phone_in_dark_mode(page, site_of, trained):
    site = site_of(trained)
    record_scans(trained, message("spam", 100, subject=MARKUP))
    page.set_viewport_size({"width": 360, "height": 700})
    sign_in(page, site)
    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) != light
    for view in page.locator("nav a").all_text_contents():
        open_view(page, view)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
