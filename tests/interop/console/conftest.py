"""Headless Chromium. Every test fails if its page throws, breaks the Content-Security-Policy, or
asks for anything but the server."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.interop.console.console import Console
from tests.support.process import PATIENCE_S
from tests.support.server import Server

expect.set_options(timeout=PATIENCE_S * 1000 / 2)

WATCH_POLICY = """addEventListener("securitypolicyviolation", (event) =>
    reportError(new Error(`${event.violatedDirective}: ${event.blockedURI}`)))"""


@pytest.fixture(scope="session")
def files_root(tmp_path_factory):
    return tmp_path_factory.mktemp("root")


@pytest.fixture(scope="module")
def worker_server(binary, files_root, tmp_path_factory):
    server = Server(binary, tmp_path_factory.mktemp("server"), ["--file-root", str(files_root)])
    server.start()
    yield server
    server.stop_cleanly()


# One for each file, as Playwright keeps an event loop running that other suites must not meet.
@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "chromium is not on the PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture
def visitor(browser, server):
    """The console, before anyone has signed in."""
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        errors, requested = [], []
        context.add_init_script(WATCH_POLICY)
        context.on("weberror", lambda event: errors.append(event.error.message))
        context.on("request", lambda request: requested.append(request.url))
        console = Console(context.new_page(), server)
        console.page.goto(console.address)
        yield console
        assert errors == []
        assert requested
        assert [url for url in requested if not url.startswith(console.address)] == []


@pytest.fixture
def console(visitor, database):
    """Signed in as root, and using the test's database."""
    visitor.sign_in()
    visitor.field("Use").select_option(database)
    return visitor
