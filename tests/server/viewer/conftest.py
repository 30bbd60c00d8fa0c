"""One browser at a time. Any script error or outside request fails the test.

Every test runs in Chromium, and those marked `firefox` in Firefox too. VIEWER_BROWSER=firefox runs
them all there instead.
"""

import os
import re
import shutil
from contextlib import ExitStack
from importlib.util import find_spec

import pytest

from support.serving import serving

FLAGS = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
PROGRAMS = {"chromium": ("chromium", "chromium-browser"), "firefox": ("firefox-esr", "firefox")}
# This channel drives an ordinary Firefox, through WebDriver BiDi.
FIREFOX = {"channel": "moz-firefox", "firefox_user_prefs": {"ui.prefersReducedMotion": 1}}
PATIENCE_MILLISECONDS = 60_000
SETTLED = """() => document.querySelector("main[aria-busy=false]")
  && !document.querySelector("[aria-busy=true], .loading, canvas:not([aria-busy])")"""
MOVE = """(url) => url === location.href || new Promise((done) => {
  addEventListener("hashchange", () => done(), { once: true });
  location.assign(url);
})"""


def pytest_configure(config):
    config.addinivalue_line("markers", "firefox: a viewer test that also runs in Firefox")


def pytest_generate_tests(metafunc):
    if "browser" in metafunc.fixturenames:
        names = [*PROGRAMS] if metafunc.definition.get_closest_marker("firefox") else ["chromium"]
        chosen = os.environ.get("VIEWER_BROWSER")
        metafunc.parametrize("browser", [chosen] if chosen else names, indirect=True)


# Not for the session: while Playwright runs, its event loop would break any async test.
@pytest.fixture(scope="module")
def browser(request):
    program = next(filter(None, map(shutil.which, PROGRAMS[request.param])), None)
    if not (program and find_spec("playwright")):
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop(f"This test needs `{request.param}` on PATH and the playwright package.")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    options = FIREFOX if request.param == "firefox" else {"args": FLAGS}
    with (
        sync_playwright() as driver,
        getattr(driver, request.param).launch(executable_path=program, **options) as one,
    ):
        yield one


@pytest.fixture
def expect(browser):
    from playwright.sync_api import expect

    return expect


@pytest.fixture
def page(browser):
    problems = []

    def on_console(message):
        # A refused call or a stopped server is logged too, and some tests ask for one.
        if message.type == "error" and not re.search("status of 4|ERR_CONNECTION", message.text):
            problems.append(message.text)

    def on_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "file:", "blob:")):
            problems.append(request.url)

    size = {"width": 1440, "height": 900}
    still = {"reduced_motion": "reduce"} if browser.browser_type.name == "chromium" else {}
    with browser.new_context(viewport=size, **still) as context:
        context.set_default_timeout(PATIENCE_MILLISECONDS)
        context.on("console", on_console)
        context.on("request", on_request)
        context.on("weberror", lambda error: problems.append(error.error.stack))
        yield context.new_page()
    assert problems == []


class Viewer:
    def __init__(self, page, server):
        self.page, self.server = page, server

    def visit(self, view, **parameters):
        url = self.server.listener.viewer_url(view, **parameters)
        if self.page.url.startswith(self.server.url):
            self.page.evaluate(MOVE, re.sub("[?&]token=.*", "", url))
        else:
            self.page.goto(url)
        self.page.wait_for_function(SETTLED)
        return self.page


@pytest.fixture
def viewer(page, path):
    """Call it, once the ledger is written, for a viewer of that ledger."""
    with ExitStack() as stack:
        yield lambda **options: Viewer(page, stack.enter_context(serving(path, **options)))
        # An open page would go on asking for the pulse of a server that has gone.
        for one in page.context.pages:
            one.close()


@pytest.fixture
def story(book):
    """The ids of a small ledger with two versions of a fact, a due decision and an erasure."""
    ids = {}
    with book.batch():
        for city, day in (("Porto", "2026-01-10"), ("Ghent", "2026-03-10")):
            turn = book.record_turn(
                episode="e1", author="Ana", text=f"I live in {city.upper()}.", at=day
            )
            fact = book.record_fact(key="city", value=city, evidence=[turn.id], valid_from=day)
            ids |= {f"{city} turn": turn.id, city: fact.id}
        ids["summary"] = book.record_summary(
            text="Ana is in Ghent.", covers=[turn.id], carries=[fact.id]
        ).id
        for name in ("Atlas", "Borealis", "Cirrus"):
            ids[name] = book.record_entity(name=name, observations=[f"{name} hums"]).id
        book.link(subject="Atlas", type="calls", object="Borealis")
        book.link(subject="Borealis", type="feeds", object="Cirrus")
        book.record_decision(title="Editor", chosen="Vim", at="2026-01-20")
        rule = {"key": "city", "operator": "equals", "value": "Ghent"}
        ids["decision"] = book.record_decision(
            title="Supplier",
            chosen="Douro",
            alternatives=[{"label": "Scheldt", "reason_rejected": "Far", "reopen_when": [rule]}],
            at="2026-01-15",
        ).id
    ids["erased"] = book.remember(text="The locker is zq4417").id
    book.erase(ids=[ids["erased"]], reason="case-17", actor="desk")
    return ids
