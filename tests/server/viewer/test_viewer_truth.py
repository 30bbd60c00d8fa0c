"""What the viewer says agrees with the ledger."""

from support.canvas import pixels


def test_an_erasures_card_agrees_with_its_receipt(book, viewer, expect):
    fact = book.record_fact(key="locker", value="zq4417")
    leftover = book.remember(text="Ben saw zq4417 on the door")
    erasure = book.erase(ids=[fact.id])
    page = viewer().visit("erasures")
    card = page.locator("article").last
    expect(card).to_contain_text("Still holding one:Ben saw zq4417")
    book.erase(ids=[leftover.id])
    expect(card).to_contain_text("1 record held one until a later erasure")
    book.record_turn(episode="e1", text="Long ago", at="2001-01-01")
    book.set_retention(kind="turn", days=1)
    book.apply_retention()
    expect(page.locator("article")).to_have_count(3)
    expect(page.locator("article").first).to_contain_text("None were looked for")
    expect(page.locator("article").nth(1)).to_contain_text("None was found")
    with page.expect_download() as download:
        card.get_by_role("button", name="Printable receipt").click()
    printed = download.value.path().read_text("utf-8")
    assert erasure.receipt.erasure_id in printed
    assert "1 other record held an erased value until a later erasure" in printed


def test_a_disputed_fact_is_said_to_be_so_with_its_trust(book, viewer, expect):
    book.record_fact(key="tier", value="gold", source_class="human_confirmed")
    book.record_fact(key="tier", value="tin", confidence=0.4)
    rule = {"key": "tier", "operator": "equals", "value": "tin"}
    basic = {"label": "Basic", "reopen_when": [rule]}
    book.record_decision(title="Support", chosen="Priority", alternatives=[basic])
    page = viewer().visit("decisions")
    disputed = "A stronger source disputes this: tier = gold."
    expect(page.locator(".due .disputed")).to_have_text(disputed)
    page.get_by_role("link", name="See the fact").click()
    expect(page.locator(".panel .notice")).to_have_text(disputed)
    expect(page.locator(".panel")).to_contain_text("trust 40%")


def test_a_path_starts_from_an_observation_and_its_end_is_searched_for(book, story, viewer, expect):
    shown = viewer()
    book.record_entity(name="Old Atlas", observations=["It was green"])
    (said,) = book.observations(entity="Old Atlas").items
    book.merge(entity="Old Atlas", into="Atlas")
    page = shown.visit("graph", record=said.id)
    page.get_by_role("button", name="Path").click()
    page.get_by_label("Where the path ends").fill("bore")
    page.keyboard.press("Enter")
    expect(page.locator(".focus h2")).to_have_text("Shortest path: 2 steps")
    expect(page.locator(".hit bdi")).to_have_text(["Old Atlas: It was green", "Atlas", "Borealis"])
    shown.visit("graph", **{"from": story["Porto"], "to": story["Ghent"]})
    expect(page.locator(".focus")).to_contain_text("It may not hold at this moment")


def test_the_exported_file_says_that_it_searched_only_labels(book, viewer, expect, tmp_path):
    book.remember(text="word " * 40 + "finale")
    shown, saved = viewer(), tmp_path / "graph.html"
    saved.write_bytes(shown.server.http.post("/graph.html", json={}).content)
    shown.page.goto(f"{saved.as_uri()}#/graph?q=finale")
    expect(shown.page.locator(".focus")).to_contain_text("No label in this file has those words")


def test_known_at_follows_back_while_it_has_the_focus(story, viewer, expect):
    page = viewer().visit("decisions")
    known_at = page.get_by_label("Known at")
    for time, text in (("2999-01-01T00:00", "Supplier"), ("2001-01-01T00:00", "No decisions")):
        known_at.fill(time)
        expect(page.locator("main")).to_contain_text(text)
    page.go_back()
    expect(page.locator("main")).to_contain_text("Supplier")
    expect(known_at).to_be_focused()
    expect(known_at).to_have_value("2999-01-01T00:00")


def test_coverage_lists_every_question_and_the_graph_shows_the_same(book, story, viewer, expect):
    page = viewer().visit("coverage")
    expect(page.get_by_role("link", name="See it on the graph")).to_be_hidden()
    questions = page.get_by_label("Questions")
    questions.fill("Which editor?\nWhere do I live? => Porto")
    page.get_by_label("Probe").select_option("fact")
    verdicts = page.locator(".question > .row .badge")
    expect(verdicts).to_have_text(["missed", "no expected answer", "answered"])
    asked = page.locator(".question")
    expect(asked.first).to_contain_text("Only in a turn that no longer holds: Porto")
    expect(asked.nth(1).locator(".record-row")).to_contain_text(["Editor: chose Vim"])
    questions.fill("Atlas, which was typed but not measured")
    page.get_by_role("link", name="See it on the graph").click()
    expect(page.locator(".legend")).to_contain_text("By your 2 questions and asking for each fact")
    hits = book.coverage(questions=["Which editor?", "Where do I live?"], probe="fact").hits
    expect(page.locator(".legend button").first).to_have_text(f"Reached{len(hits)}")


def test_a_link_appears_in_the_time_lapse_when_it_was_made(book, viewer, expect):
    with book.batch():
        notes = [book.remember(text=f"Note {name}").id for name in "ABC"]
        book.link(subject=notes[0], type="links_to", object=notes[1])
    book.link(subject=notes[0], type="links_to", object=notes[2])
    page = viewer().visit("graph", record=notes[0])
    inked = """(canvas) => {
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      return data.filter((blue, at) => at % 4 === 2 && blue - data[at - 2] > 80).length;
    }"""
    lit_links = []
    for step in "1234":
        page.get_by_label("Records shown").fill(step)
        pixels(page, "kind-memory")
        lit_links.append(page.locator("canvas").evaluate(inked))
    assert [round(ink / lit_links[1]) for ink in lit_links] == [0, 1, 1, 2]
    expect(page.locator(".caption")).to_contain_text("3 of 3")


def test_a_decision_says_what_the_agent_had_been_shown(book, viewer, expect):
    seen, _ = (book.record_fact(key=key, value="high") for key in ("load", "budget"))
    book.record_shown(ids=[seen.id], episode="e1")
    decision = book.record_decision(title="Scale", chosen="Up", episode="e1")
    panel = viewer().visit("decisions", record=decision.id).locator(".panel")
    shown = panel.locator("section", has_text="What the agent had been shown")
    expect(shown.locator(".record-row")).to_contain_text(["load = high"])
    expect(shown).to_contain_text("Its own episode, 'e1'")
    expect(panel.locator(".record-row", has_text="not shown")).to_contain_text(["budget = high"])


def test_the_audit_lists_dismissals_and_restores(book, viewer, expect, tmp_path):
    fact = book.record_fact(key="mood", value="fine")
    book.dismiss(finding=f"unsupported_claim:{fact.id}", reason="Seen in person", actor="Marta")
    book.backup(file=tmp_path / "backup.db")
    book.remember(text="Dropped")
    shown = viewer()
    page = shown.visit("events")
    expect(page.locator("main")).to_contain_text("Dropped")
    book.restore(file=tmp_path / "backup.db", actor="ops")
    expect(page.locator("main")).not_to_contain_text("Dropped")
    dismissal, restore = shown.visit("audit").locator(".listing").all_inner_texts()
    assert "mood = fine" in dismissal and "Marta via python: Seen in person" in dismissal
    assert "which dropped 1 event" in restore and "ops" in restore
