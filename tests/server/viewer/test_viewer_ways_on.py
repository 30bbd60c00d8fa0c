"""No screen is a dead end."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import sql
from support.canvas import pixels

RECORD_ID = re.compile(r"r\d+-[0-9a-f]{8}")


def run(page, when):
    line = page.locator(".command", has_text=when).locator("code").text_content()
    programs = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(["sh", "-c", line], check=True, env=os.environ | {"PATH": programs})


def test_the_commands_that_it_shows_clear_a_warning_and_a_task(book, viewer, expect):
    scope = {"project": "north", "user": "-Ana O'Neil $HOME `id`"}
    strong = {"level": 2**63 - 1, "name": "it's"}
    book.record_fact(key="tier", value=strong, source_class="human_confirmed", **scope)
    book.record_fact(key="tier", value="tin", **scope)
    shown = viewer()
    page = shown.visit("audit")
    expect(page.locator(".finding .scope")).to_have_text(f"project north · user {scope['user']}")
    run(page, "It needs no action")
    expect(page.locator("h1")).to_have_text("The audit passed")
    shown.visit("worklist")
    expect(page.locator(".task .scope")).to_have_text(f"project north · user {scope['user']}")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_label("Copy the command").first.click()
    assert page.evaluate("navigator.clipboard.readText()").startswith("tallybook confirm --id r")
    run(page, "The stronger value is right")
    expect(page.locator("main")).to_contain_text("Nothing to tidy")
    assert [fact.value for fact in book.current(key="tier", **scope).items] == [strong]


def test_no_command_would_record_a_masked_stand_in(book, viewer, expect):
    book.record_fact(key="contact", value="quilla@zorbex.example", source_class="human_confirmed")
    book.record_fact(key="contact", value="nobody")
    page = viewer(mask=True).visit("worklist")
    expect(page.locator(".command code")).to_contain_text(["tallybook confirm"])
    expect(page.locator(".command").last).to_contain_text("without --mask")


def test_notes_and_links_go_by_their_titles(book, viewer, expect):
    keys = ("Garden", "Compost")
    garden, compost = (book.remember(text="Turn it weekly.", key=key).id for key in keys)
    link = book.link(subject=garden, type="links_to", object=compost)
    book.retract(id=book.remember(text="Old", key="Shed").id, reason="Pulled down", actor="Ben")
    shown = viewer()
    page = shown.visit("events", record=link.id)
    expect(page.locator(".statement")).to_have_text(re.compile("Garden links.to Compost"))
    expect(page.locator("tbody tr").first).to_contain_text(re.compile("Ben.*retracted Shed"))
    assert RECORD_ID.findall(page.inner_text("body")) == [link.id]
    shown.visit("graph", q="weekly", record=garden)
    assert sorted(page.locator(".hit .title").all_inner_texts()) == sorted(keys)
    assert RECORD_ID.findall(page.inner_text("body")) == [garden]


def test_the_log_keeps_its_place_in_the_address_and_on_back(book, viewer, expect):
    with book.batch():
        for number in range(120):
            book.remember(text=f"note {number}")
    page = viewer().visit("events")
    page.get_by_role("link", name="Older").click()
    note = page.get_by_role("link", name="note 25", exact=True)
    note.scroll_into_view_if_needed()
    page.get_by_role("link", name="Decisions").click()
    expect(page.locator("h1")).to_have_text("Decisions")
    book.remember(text="later")
    page.go_back()
    expect(note).to_be_in_viewport()
    page.reload()
    expect(page.locator("td.wide").first).to_have_text("note 69")


def test_the_log_marks_a_damaged_event_and_says_who_did_the_rest(path, story, viewer, expect):
    sql(path, "UPDATE bodies SET body = replace(body, 'Vim', 'Ed')")
    shown = viewer()
    page = shown.visit("events")
    expect(page.locator("tr.damaged")).to_contain_text([re.compile("content of r.* was changed")])
    assert f"{page.locator('tbody tr').count()} events" == page.inner_text("caption")
    for text, who in (("Erased 1 memory", "desk"), ("I live in GHENT.", "Ana")):
        expect(page.locator("tr", has_text=text).locator(".who > bdi")).to_have_text(who)
    for unknown in (
        {"user": "nobody"},
        {"episode": "e9"},
        {"about": "r999-00000000"},
        {"about": "x"},
    ):
        shown.visit("events", **unknown)
        expect(page.locator(".empty")).to_contain_text("No event matches")


@pytest.mark.firefox
def test_nothing_covers_the_lit_records_or_pushes_the_log_off_screen(story, viewer, expect):
    shown = viewer()
    covered = """(canvas, points) => {
      const { left, top } = canvas.getBoundingClientRect();
      return points.filter(([x, y]) => document.elementFromPoint(left + x, top + y) !== canvas);
    }"""
    for width, record in ((1280, story["Ghent"]), (390, None)):
        shown.page.set_viewport_size({"width": width, "height": 800})
        page = shown.visit("graph", q="live hums Vim", record=record)
        glow = pixels(page, "glow")
        assert glow and page.locator("canvas").evaluate(covered, glow[::5]) == []
    expect(shown.visit("events").locator("td.wide").first).to_be_in_viewport(ratio=1)
