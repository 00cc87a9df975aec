import asyncio
import json
import shutil
import socket
import threading
from contextlib import ExitStack, contextmanager
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest
from playwright.sync_api import expect

from bayesmilter.admin.server import start_admin
from bayesmilter.config.settings import Settings
from bayesmilter.filter import Filter
from bayesmilter.store.db.database import Database
from tests.support.browser import chromium
from tests.support.needs import free_port

TOKEN = "the-admins-token"

expect.set_options(timeout=30_000)


class Site:
    def __init__(self, port):
        self.url, self.token = f"http://127.0.0.1:{port}", TOKEN

    def ask(self, path, body=None, method=None, token=TOKEN):
        """The status, and the body as JSON if it is that."""
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        try:
            response = urlopen(Request(self.url + path, body, headers, method=method))
        except HTTPError as error:
            response = error
        is_json = response.headers.get_content_type() == "application/json"
        return response.status, json.load(response) if is_json else response.read().decode()

    def api(self, path, body=None, method=None):
        status, answer = self.ask(f"/api/v1/{path}", body, method)
        assert status == 200, answer
        return answer


@pytest.fixture
def start_site(serve):
    def start(**config):
        port = free_port()
        serve(admin={"listen": port, "token": TOKEN}, **config)
        return Site(port)

    return start


@pytest.fixture
def database(database_url):
    with Database(database_url) as database:
        yield database


@pytest.fixture
def trained(trained_file, tmp_path, sqlite_url):
    """A trained SQLite store of this test's own."""
    shutil.copy(trained_file, tmp_path / "store.db")
    with Database(sqlite_url) as database:
        yield database


@pytest.fixture
def site_of():
    """Starts the real listener in a thread, which is far cheaper than a daemon."""
    with ExitStack() as running:
        yield lambda database, **config: running.enter_context(_listening(database, config))


@contextmanager
def _listening(database, config):
    settings = Settings.model_validate(config | {"admin": {"token": TOKEN}})
    loop, sock = asyncio.new_event_loop(), socket.create_server(("127.0.0.1", free_port()))
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    starting = asyncio.run_coroutine_threadsafe(start_admin(sock, Filter(settings, database)), loop)
    stop = starting.result()
    try:
        yield Site(sock.getsockname()[1])
    finally:
        asyncio.run_coroutine_threadsafe(stop(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """It must raise no error, break no policy and ask no other host."""
    page, problems = browser.new_page(timezone_id="America/New_York", locale="en-US"), []
    failed_call = "Failed to load resource"  # which Chromium logs of every 4xx and 5xx
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda x: failed_call in x.text or problems.append(x.text))
    page.on("response", lambda x: x.status in (200, 400, 401, 503) or problems.append(x.url))
    page.on("request", lambda x: x.url.startswith("http://127.0.0.1:") or problems.append(x.url))
    page.on("dialog", lambda x: problems.append(x.message))
    yield page
    page.close()
    assert problems == []
