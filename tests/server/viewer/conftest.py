"""One Chromium at a time. Any script error or outside request fails the test."""

import os
import re
import shutil
from contextlib import ExitStack
from importlib.util import find_spec

import pytest

from support.serving import serving

FLAGS = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
PATIENCE_MILLISECONDS = 60_000
SETTLED = """() => document.querySelector("main[aria-busy=false]")
  && !document.querySelector("[aria-busy=true], .loading, canvas:not([aria-busy])")"""
MOVE = """(url) => url === location.href || new Promise((done) => {
  addEventListener("hashchange", () => done(), { once: true });
  location.assign(url);
})"""


# Not for the session: while Playwright runs, its event loop would break any async test.
@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not (program and find_spec("playwright")):
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("The viewer's tests need `chromium` on PATH and the playwright package.")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with (
        sync_playwright() as driver,
        driver.chromium.launch(executable_path=program, args=FLAGS) as one,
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
        # A refused call is logged too, and some tests ask for one.
        if message.type == "error" and "status of 4" not in message.text:
            problems.append(message.text)

    def on_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "file:", "blob:")):
            problems.append(request.url)

    size = {"width": 1440, "height": 900}
    with browser.new_context(viewport=size, reduced_motion="reduce") as context:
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
