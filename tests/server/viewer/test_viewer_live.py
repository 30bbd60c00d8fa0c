"""An open page follows the ledger."""

import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest

from support import sql
from support.canvas import pixels
from support.serving import serving
from tallybook.server.core.access import Access
from tallybook.server.core.service import Service
from tallybook.server.http.listener import Listener


def test_the_pulse_changes_only_with_the_ledger(book, path):
    kept = book.remember(text="Kept")
    with serving(path) as server:
        beats = [server.http.get("/pulse").json()]

        def changed():
            beats.append(server.http.get("/pulse").json())
            return {name for name, value in beats[-1].items() if value != beats[-2][name]}

        server.call("audit")
        assert changed() == set()
        soon = datetime.now(UTC) + timedelta(seconds=1)
        book.record_fact(key="offer", value="open", valid_to=soon)
        assert changed() == {"file", "records"}
        time.sleep(max((soon - datetime.now(UTC)).total_seconds(), 0) + 0.01)
        assert changed() == {"records"}
        book.erase(ids=[kept.id])
        assert changed() == {"file", "records", "withdrawn"}
        sql(path, "UPDATE bodies SET body = replace(body, 'open', 'shut')")
        assert changed() == {"file"}
        assert server.http.get("/pulse", headers={"Authorization": ""}).status_code == 401


@pytest.mark.firefox
def test_a_replaced_and_then_erased_value_leaves_the_graph_and_the_panel(book, viewer, expect):
    team = book.record_fact(key="plan", value="Team")
    page = viewer().visit("graph", q="plan", record=team.id)
    expect(page.locator(".panel .badge").first).to_have_text("live")
    page.get_by_label("Ask a question").fill("half typ")
    book.record_fact(key="plan", value="Scale")
    expect(page.locator(".hit bdi")).to_have_text(["plan = Scale"])
    expect(page.locator(".panel .why")).to_contain_text("superseded by plan = Scale")
    expect(page.get_by_label("Ask a question")).to_have_value("half typ")
    expect(page.get_by_label("Ask a question")).to_be_focused()
    book.erase(key="plan")
    expect(page.locator("main")).to_contain_text("Nothing to draw")
    expect(page.locator(".panel")).to_contain_text("Only its header remains")
    assert "Team" not in page.content() and "Scale" not in page.content()


def test_erased_text_is_hidden_before_the_view_has_been_read_again(book, viewer, expect):
    book.remember(text="Stays")
    secret = book.remember(text="The locker is zq4417")
    page = viewer().visit("graph", q="locker", record=secret.id)
    waiting = []
    page.route("**/api/*", lambda route: waiting.append(route))
    book.erase(ids=[secret.id])
    for part in (".explorer", ".statement"):
        expect(page.locator(part)).to_have_css("opacity", "0")
    page.unroute_all()
    expect(page.locator(".explorer")).to_have_css("opacity", "1")
    expect(page.locator(".census")).to_contain_text("1 record ")
    assert "zq4417" not in page.content()


def test_the_graph_keeps_its_layout_camera_and_hidden_colours(book, story, viewer, expect):
    book.remember(text="On the rim")
    page = viewer().visit("graph")
    page.get_by_role("button", name="Decision").click()
    page.locator("canvas").press("ArrowLeft")
    before = {name: set(map(tuple, pixels(page, f"kind-{name}"))) for name in ("entity", "memory")}
    with book.batch():
        book.record_fact(key="mood", value="calm", evidence=[story["Ghent turn"]])
        book.record_attempt(approach="Ask twice", result="failed")
    expect(page.locator(".census")).to_contain_text("12 records")
    for name, earlier in before.items():
        # A new label may cover a little of a dot.
        assert len(earlier & set(map(tuple, pixels(page, f"kind-{name}")))) > 0.8 * len(earlier) > 0
    assert pixels(page, "kind-attempt") and not pixels(page, "kind-decision")


def test_a_list_keeps_its_length_and_the_readers_place(book, viewer, expect):
    with book.batch():
        for number in range(8):
            book.record_fact(key=f"unfounded {number}", value="claim")
    page = viewer().visit("audit")
    page.locator("[data-check=chain] summary").click()
    page.get_by_role("button", name="Show more").click()
    link = page.get_by_role("link", name="unfounded 6 = claim")
    link.focus()
    place = link.bounding_box()["y"]
    book.record_fact(key="unfounded 8", value="claim")
    expect(page.locator(".finding")).to_have_count(9)
    expect(link).to_be_focused()
    expect(page.locator("[data-check=chain]")).to_have_attribute("open", "")
    assert link.bounding_box()["y"] == pytest.approx(place, abs=2)


def test_an_edit_to_the_file_raises_the_banner(path, story, viewer, expect):
    health = viewer().visit("erasures").locator(".health")
    expect(health).to_have_attribute("data-verdict", "pass")
    sql(path, "UPDATE bodies SET body = replace(body, 'Vim', 'Ed')")
    expect(health).to_contain_text("failed its audit")


@contextmanager
def listening(path, port=0, token=None):
    with Service(path, Access()) as service:
        listener = Listener(service, port, token)
        listener.start()
        try:
            yield listener
        finally:
            listener.stop()


@pytest.mark.firefox
def test_after_a_restart_it_recovers_or_says_what_to_do(book, path, page, expect):
    book.remember(text="First")
    contact, log = page.locator(".contact"), page.locator("main")
    with listening(path) as first:
        page.goto(first.viewer_url("events"))
        expect(log).to_contain_text("First")
    port = int(first.url.rpartition(":")[2])
    expect(contact).to_contain_text("start it again with tallybook serve")
    expect(page.locator(".time-travel")).not_to_contain_text("Showing the present")
    book.remember(text="Second")
    with listening(path, port, first.token):
        expect(log).to_contain_text("Second")
        expect(contact).to_be_hidden()
    book.remember(text="Third")
    with listening(path, port) as third:
        expect(contact).to_contain_text("Open the address that tallybook serve printed")
        other = page.context.new_page()
        other.goto(third.viewer_url("erasures"))
        expect(log).to_contain_text("Third")
        other.close()
        page.close()
