from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.support.needs import program

_LOOPBACK_ONLY = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=_LOOPBACK_ONLY)


def sign_in(page, site, address="", token=None):
    """To the console, at `address`, which is what follows the #."""
    response = page.goto(f"{site.url}/#{address}" if address else site.url)
    page.get_by_label("Admin token").fill(token or site.token)
    page.get_by_role("button", name="Sign in").click()
    return response


def open_view(page, name):
    """By the menu, which on a phone must be opened first."""
    if (menu := page.get_by_role("button", name="Menu")).is_visible():
        menu.click()
    page.get_by_role("navigation").get_by_role("link", name=name).click()
    page.locator("main h1", has_text=name).wait_for()
    settle(page)


def settle(page):
    """Until every part of the page has loaded."""
    page.locator("[aria-busy]").first.wait_for(state="detached")
