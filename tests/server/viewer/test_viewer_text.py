"""Stored text is only ever text, and under --mask only masked text."""

import re

from tallybook.server.viewer.graph_page import STATIC

MARKUP = "</script><img src=x onerror=window.ran=1><x-stored>`'\"<!--"
LINK = "javascript:window.ran=1"
STRAYS = """() => [window.ran ?? null, ...document.querySelectorAll(
    "img, x-stored, [onerror], a:not([href^='#/']), body script")].filter(Boolean).map(String)"""


def write_everywhere(book, text):
    """`text` in every field that takes any."""
    scope = {name: f"{name} {text}" for name in ("project", "user", "agent", "run")}
    more = scope | {"actor": text, "sources": [text, LINK], "episode": text}
    data = {text: [text]}
    turn = book.record_turn(text=f"My name is {text}", role=text, author=text, **more)
    book.record_turn(text="My locker is 4417.", **more)
    book.record_fact(key=text, value=data, source_class="human_confirmed", **more)
    fact = book.record_fact(key=text, value=text, evidence=[turn.id], **more)
    book.record_summary(text=text, title=text, covers=[turn.id], carries=[fact.id], **more)
    memory = book.remember(text=text, type=text, key=text, tags=[text], metadata=data, **more)
    book.confirm(id=memory.id, note=text, actor=text)
    book.retract(id=book.remember(text=f"old {text}", **more).id, reason=text, actor=text)
    described = {"type": text, "observations": [text], "properties": data}
    book.record_entity(name=text, aliases=[f"alias {text}"], **described, **more)
    book.link(subject=text, type=text, object=fact.id, properties=data, **more)
    rules = [{"key": text, "operator": "equals", "value": text}, text]
    decision = book.record_decision(
        title=text,
        chosen=text,
        goal=text,
        assumptions=[text],
        alternatives=[{"label": f"not {text}", "reason_rejected": text, "reopen_when": rules}],
        metadata=data,
        evidence=[fact.id],
        **more,
    )
    book.update_decision(id=decision.id, outcome="failed", reason=text, lessons=[text], actor=text)
    tried = dict.fromkeys(("approach", "observed", "environment", "lesson"), text)
    book.record_attempt(result="failed", reusable_when=rules, **tried, **more)
    book.record_todo(text=text, list=text, blocked_on=text, **more)
    book.record_reminder(text=text, keywords=[text], **more)
    book.erase(ids=[book.remember(text="Gone for good").id], reason=text, actor=text)
    return [event.id for event in book.events(limit=1000).items]


def every_screen(shown, ids):
    """Each view, and then each record's panel. Yields whether stored text must be on it."""
    views = {"audit": {}, "graph": {"q": "name stored write"}, "coverage": {"probe": "fact"}}
    for view in (*views, "decisions", "erasures", "worklist", "events", "todos"):
        shown.visit(view, **views.get(view, {}))
        yield "main", view not in ("audit", "coverage")
    for record in ids:
        shown.visit("events", record=record)
        yield ".panel", shown.page.locator(".panel dt", has_text="Actor").count() > 0


def test_markup_in_every_field_stays_text(book, viewer, expect, tmp_path):
    ids = write_everywhere(book, MARKUP)
    shown = viewer()
    page = shown.page
    for part, has_text in every_screen(shown, ids):
        assert page.evaluate(STRAYS) == []
        assert page.locator("[role=alert]").all_inner_texts() == []
        assert MARKUP in page.inner_text(part) or not has_text, page.url
    everything = {"all_scopes": True, "all_projects": True}
    saved = tmp_path / "graph.html"
    saved.write_bytes(shown.server.http.post("/graph.html", json=everything).content)
    page.goto(f"{saved.as_uri()}#/graph?q=stored&record={ids[1]}")
    expect(page.locator(".statement")).to_have_text(f"My name is {MARKUP}")
    expect(page.locator(".hit").first).to_contain_text(MARKUP)
    assert page.evaluate(STRAYS) == []


def test_a_masked_viewer_shows_only_masked_text(book, viewer):
    ids = write_everywhere(book, "write quilla@zorbex.example")
    shown = viewer(mask=True)
    page = shown.page
    for part, has_text in every_screen(shown, ids):
        assert "quilla" not in page.content()
        assert page.locator("[role=alert]").all_inner_texts() == []
        assert "[masked email]" in page.inner_text(part) or not has_text, page.url
    assert "masked" in page.inner_text(".ledger")


def test_the_viewer_never_parses_text_as_markup_or_leaves_the_machine():
    sinks = re.compile(r"innerHTML|outerHTML|insertAdjacentHTML|\beval\(|https?://(?!www\.w3\.org)")
    files = [one for one in STATIC.rglob("*") if one.is_file()]
    assert len(files) > 20
    assert [one.name for one in files if sinks.search(one.read_text("utf-8"))] == []
