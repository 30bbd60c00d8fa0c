"""Memories in place, the user's settings and the outside recall, in a browser."""

import time
from pathlib import Path

import pytest

from support.sources import REPLIES, recall_server, recall_settings, write_sources

CANVAS = "document.querySelector('canvas').toDataURL()"


@pytest.fixture
def paths(tmp_path):
    return write_sources(tmp_path / "theirs")


def test_sources_are_coloured_followed_and_not_called_audited(viewer, paths, expect):
    page = viewer(settings={"sources": paths, "colours": {"vault": "#ff0000"}}).visit("audit")
    legend, notice = page.locator(".legend button"), page.locator(".sources")
    expect(legend).to_have_text(["vault2", "memory.jsonl2", "crm.yaml2"])
    expect(legend.first.locator(".dot")).to_have_css("background-color", "rgb(255, 0, 0)")
    expect(notice).to_contain_text("Viewed in place and not audited.")
    assert not {"Audit", "Erasures"} & {
        one.get_attribute("title") for one in page.locator("nav a").all()
    }
    page.get_by_label("Ask a question").fill("red")
    page.keyboard.press("Enter")
    page.locator(".focus a", has_text="Kayak").first.click()
    expect(page.locator(".panel")).to_contain_text("The kayak is red")
    Path(paths[0], "Canoe.md").write_text("New")
    Path(paths[0], "Kayak.md").write_text("The kayak is dark red.")
    Path(paths[1]).unlink()
    expect(page.locator(".panel")).to_contain_text("The kayak is dark red")
    expect(legend).to_have_text(["vault3", "crm.yaml2"])
    expect(notice).to_contain_text("memory.jsonl cannot be read now")
    expect(page.locator(".focus a[aria-current=true]")).to_contain_text("Kayak")


def test_labels_can_start_hidden_and_the_mask_says_what_it_misses(viewer, paths, expect):
    settings = {"sources": paths[:1], "hide_labels": True}
    page = viewer(mask=True, settings=settings).visit("graph")
    expect(page.locator(".sidebar")).to_contain_text("misses people's names")
    bare = page.evaluate(CANVAS)
    page.get_by_role("button", name="Labels").click()
    page.wait_for_function(f"(bare) => {CANVAS} !== bare", arg=bare)
    page.get_by_role("button", name="Labels").click()
    page.locator("canvas").press("n")
    expect(page.locator(".tip")).to_have_text("Memory · 1 link")
    page.set_viewport_size({"width": 390, "height": 800})
    expect(page.locator(".caveat")).to_be_visible()


def test_an_outside_recall_lights_hits_and_is_measured(viewer, paths, expect):
    with recall_server(REPLIES) as (url, _):
        shown = viewer(settings={"sources": paths[:1]} | recall_settings(url))
        page = shown.visit("graph", q="when")
        hits = page.locator(".focus")
        expect(hits.locator(".composed")).to_have_text("In June.")
        expect(hits.locator("ol")).to_contain_text("Fjord")
        expect(hits.locator(".absent")).to_have_text("Gone not in the graph")
        shown.visit("graph", q="red")
        expect(hits).to_contain_text("These hits are from Tallybook's own search.")
        expect(hits.locator("ol")).to_contain_text("Kayak")
        shown.visit("coverage")
        page.get_by_label("Questions").fill("when => June")
        page.get_by_role("button", name="Measure").click()
        expect(page.locator(".question")).to_contain_text("only in the composed answer")
        page.get_by_role("link", name="See it on the graph").click()
        expect(page.locator(".legend button")).to_have_text(["Reached1", "Never reached1"])


def test_the_worklist_shows_its_trend(viewer, book, expect, monkeypatch):
    book.record_fact(key="plan", value="Team", source_class="human_confirmed")
    now = time.time_ns
    monkeypatch.setattr(time, "time_ns", lambda: now() + 2 * 86_400 * 10**9)
    book.record_fact(key="plan", value="Free")
    page = viewer().visit("worklist")
    expect(page.locator(".trend tbody tr").first).to_have_text("Conflicts01 +1")
