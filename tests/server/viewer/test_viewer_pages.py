"""The audit, the record's panel and the list pages."""

import pytest

from support import sql
from tallybook.audit.reports import plain_words
from tallybook.memory.proofs.checking import check_proof

VIEWS = ("audit", "graph", "decisions", "erasures", "worklist", "coverage", "events", "todos")


def test_the_audit_comes_first_with_its_checks_and_balance(book, story, viewer, expect):
    page = viewer().visit("")
    expect(page.locator("h1")).to_have_text("The audit passed")
    titles = [check.title for check in plain_words.CHECKS.values()]
    expect(page.locator(".check summary strong")).to_have_text(titles)
    counts = book.audit(only=["conservation"]).checks[0].counts
    order = ("recorded", "live", "superseded", "expired", "retracted", "erased")
    expect(page.locator(".term strong")).to_have_text([str(counts[name]) for name in order])
    assert counts["superseded"] == counts["erased"] == 1
    assert "token" not in page.url


def test_a_finding_leads_to_its_record(book, viewer, expect):
    for number in range(23):
        book.record_fact(key=f"unfounded {number}", value="claim")
    page = viewer().visit("audit")
    expect(page.locator("h1")).to_have_text("The audit needs a look")
    page.get_by_role("button", name="Show more").click()
    expect(page.locator(".finding")).to_have_count(23)
    page.get_by_role("link", name="unfounded 22 = claim").click()
    expect(page.locator(".panel")).to_contain_text("unfounded 22")
    expect(page.locator(".panel")).to_contain_text("It cites no evidence")


@pytest.mark.parametrize(
    "damage",
    ["UPDATE bodies SET body = replace(body, 'Ghent', 'Paris')", "UPDATE head SET checkpoint = ''"],
)
def test_a_damaged_ledger_fails_and_shows_nothing_forged(path, story, viewer, expect, damage):
    sql(path, damage)
    page = viewer().visit("audit", record=story["Ghent"])
    expect(page.locator("h1")).to_have_text("The audit failed")
    expect(page.locator(".finding").first).to_be_in_viewport()
    expect(page.locator(".panel [role=alert]")).to_contain_text("tallybook verify")
    assert "Paris" not in page.inner_text("body")


def test_a_hidden_record_is_announced_on_every_view(path, story, viewer, expect):
    shown = viewer()
    health = shown.visit("decisions").locator(".health")
    expect(health).to_have_attribute("data-verdict", "pass")
    expect(health).to_be_hidden()
    sql(path, "DELETE FROM records WHERE seq IN (SELECT seq FROM events WHERE kind = 'decision')")
    shown.page.reload()
    expect(shown.page.locator("main")).to_contain_text("No decisions")
    expect(health).to_contain_text("failed its audit")
    shown.visit("erasures")
    health.get_by_role("link", name="See the audit").click()
    expect(shown.page.locator("h1")).to_have_text("The audit failed")
    expect(health).to_be_hidden()


def test_the_panel_says_why_a_fact_is_believed(story, viewer, expect):
    page = viewer().visit("events", record=story["Ghent"])
    panel = page.locator(".panel")
    expect(panel.locator(".timeline bdi")).to_have_text(["Porto", "Ghent"])
    expect(panel.locator(".quotation")).to_contain_text("I live in GHENT.")
    expect(panel.locator("mark")).to_have_text("GHENT")
    resting = panel.locator("section", has_text="What rests on it")
    expect(resting.locator(".kind")).to_have_text(["Summary", "Decision"])
    panel.locator(".timeline a").first.click()
    expect(panel.locator(".why")).to_contain_text("superseded by city = Ghent")
    page.go_back()
    expect(panel.locator("mark")).to_have_text("GHENT")


def test_the_value_is_marked_however_it_was_spelled(book, viewer):
    shown = viewer()
    for text, value, marked in [
        ("Zoë and Zoey", "zoe", "Zoë"),
        ("明天在东京开会", "东京", "东京"),
        ("😀 It costs 12,500 or 125", {"a": [12500, "(x"]}, "12,500"),
        ("filler " * 400 + "a Multi  User mode", "multi-user", "Multi  User"),
    ]:
        turn = book.record_turn(episode="e1", text=text)
        fact = book.record_fact(key=marked, value=value, evidence=[turn.id])
        assert shown.visit("events", record=fact.id).locator("mark").all_inner_texts() == [marked]


def test_a_long_text_and_a_large_number_are_shown_whole(book, viewer, expect):
    shown = viewer()
    page = shown.visit("events", record=book.remember(text="word " * 900 + "finale").id)
    page.get_by_role("button", name="Show all 4,506 characters").click()
    expect(page.locator(".statement")).to_contain_text("finale")
    shown.visit("events", record=book.record_fact(key="n", value=2**63 - 1).id)
    expect(page.locator(".statement")).to_contain_text(str(2**63 - 1))


def test_due_decisions_come_first_and_follow_time_travel(story, viewer, expect):
    page = viewer().visit("decisions")
    expect(page.locator("article h2")).to_have_text(["Supplier", "Editor", "Supplier"])
    expect(page.locator(".due")).to_contain_text("Reconsider Scheldt")
    expect(page.locator(".fired code")).to_have_text("city equals Ghent")
    page.get_by_label("True at").fill("2026-02-01T00:00")
    expect(page.locator("article h2")).to_have_text(["Editor", "Supplier"])
    page.get_by_role("link", name="Graph").click()
    expect(page.locator(".census")).to_contain_text("4 records")
    assert "as_of=2026-02-01" in page.url
    page.get_by_role("button", name="Back to now").click()
    expect(page.locator(".census")).to_contain_text("9 records")


def test_the_log_filters_pages_and_travels(book, story, viewer, expect):
    with book.batch():
        for number in range(60):
            book.remember(text=f"note {number}", actor="scribe")
    page = viewer().visit("events")
    page.get_by_label("Actor").fill("scribe")
    page.keyboard.press("Enter")
    expect(page.locator("caption")).to_have_text("60 events")
    page.get_by_role("link", name="Older").click()
    book.remember(text="a late note", actor="scribe")
    expect(page.locator("caption")).to_have_text("61 events")
    expect(page.locator("td.wide")).to_have_text([f"note {n}" for n in reversed(range(10))])
    page.get_by_label("Actor").fill("")
    page.get_by_label("Kind").select_option("fact")
    expect(page.locator("td.wide a")).to_have_text(["city = Ghent", "city = Porto"])
    page.get_by_label("Show what the ledger knew").first.click()
    page.get_by_label("Kind").select_option("memory")
    expect(page.locator(".empty")).to_contain_text("No event matches")


def test_an_erasure_gives_a_receipt_that_checks(book, story, viewer, expect):
    page = viewer().visit("erasures", record=story["erased"])
    expect(page.locator("article")).to_contain_text("case-17")
    expect(page.locator(".panel")).to_contain_text("Only its header remains")
    saved = {}
    for name in ("Signed proof", "Printable receipt"):
        with page.expect_download() as download:
            page.get_by_role("button", name=name).click()
        saved[name] = download.value.path().read_text("utf-8")
    proved = check_proof(proof=saved["Signed proof"], key=book.checkpoint().key)
    assert proved.erasure.reason == "case-17" and "case-17" in saved["Printable receipt"]
    assert "zq4417" not in page.content() + "".join(saved.values())


def test_the_worklist_and_coverage(book, story, viewer, expect):
    book.record_fact(key="tier", value="gold", source_class="human_confirmed")
    book.record_fact(key="tier", value="tin")
    page = viewer().visit("worklist")
    conflicts = page.locator("section", has_text="A weaker source")
    expect(conflicts.locator(".record-row bdi")).to_have_text(["tier = tin", "tier = gold"])
    page.get_by_role("link", name="Coverage").click()
    page.get_by_label("Questions").fill("Which city? => Ghent\nWhat pet? => axolotl\n")
    page.get_by_role("button", name="Measure").click()
    expect(page.locator(".question").first.locator("bdi")).to_have_text(["What pet?", "axolotl"])
    expect(page.locator(".record-row", has_text="Vim")).to_be_visible()
    page.get_by_role("link", name="See it on the graph").click()
    expect(page.locator(".legend")).to_contain_text("By your 2 questions")
    expect(page.locator(".legend button .grow")).to_have_text(["Reached", "Never reached"])


def test_one_project_can_be_chosen(book, viewer, expect):
    for project in ("north", "south", "south"):
        book.record_turn(episode="e1", text="Hello", project=project, user="ana")
    page = viewer().visit("graph")
    expect(page.locator(".census")).to_contain_text("3 records")
    page.get_by_label("Project").select_option("south")
    expect(page.locator(".census")).to_contain_text("2 records")


def test_an_empty_ledger_explains_each_view_by_keyboard(book, viewer, expect):
    page = viewer().visit("audit")
    expect(page.locator("main .notice")).to_contain_text("no records yet")
    advice = ["Nothing to draw", "No decisions", "Nothing has been erased", "Nothing to tidy"]
    for key, text in enumerate([*advice, "Ask what your users", "was created", "Nothing to do"], 2):
        page.keyboard.press(str(key))
        expect(page.locator("main")).to_contain_text(text)
        assert page.url.endswith(f"#/{VIEWS[key - 1]}")


def test_a_wrong_address_says_what_is_wrong(story, viewer, expect):
    shown = viewer()
    expect(shown.visit("constructor").locator("main")).to_contain_text("no such view")
    page = shown.visit("graph", as_of="soon", record="nothing")
    expect(page.locator("main [role=alert]")).to_contain_text("as_of")
    expect(page.locator(".panel [role=alert]")).to_be_visible()
    page.get_by_role("button", name="Back to now").click()
    expect(page.locator("canvas")).to_be_visible()


def test_the_token_is_asked_for_and_shared_between_tabs(story, viewer, expect):
    shown = viewer()
    page, server = shown.page, shown.server
    page.goto(server.url)
    for token, heading in (("wrong", "not this server's"), (server.token, "The audit passed")):
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        expect(page.locator("h1")).to_contain_text(heading)
    other = page.context.new_page()
    other.goto(f"{server.url}/#/erasures")
    expect(other.locator("h1")).to_have_text("Erasures")


def test_a_fragment_of_only_the_token_opens_the_audit(story, viewer, expect):
    shown = viewer()
    shown.page.goto(f"{shown.server.url}/#token={shown.server.token}")
    expect(shown.page.locator("h1")).to_contain_text("The audit passed")
    assert shown.page.url.endswith("/#/audit")


def test_every_view_fits_a_phone_and_names_its_controls(story, viewer):
    shown = viewer(mask=True)
    shown.page.set_viewport_size({"width": 390, "height": 800})
    unnamed = """() => [...document.querySelectorAll("a, button, input, select, textarea")]
        .filter((one) => !(one.ariaLabel || one.labels?.length || one.textContent.trim()))
        .map((one) => one.outerHTML)"""
    overflow = "(one) => one.scrollWidth - one.clientWidth"
    for view in VIEWS:
        page = shown.visit(view)
        assert page.evaluate(unnamed) == []
        assert [page.locator(one).evaluate(overflow) for one in ("html", "main")] == [0, 0], view
        assert page.locator(".ledger").get_by_text("masked").is_visible()
    hint = shown.visit("coverage").get_by_text("One a line")
    assert hint.bounding_box()["width"] > 200
