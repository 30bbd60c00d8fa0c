"""The graph, judged by what is on its canvas."""

import math

from support import cli
from support.canvas import TWO_FRAMES, pixels


def click(page, pixel):
    page.locator("canvas").click(position={"x": pixel[0], "y": pixel[1]})


def test_unlinked_records_form_a_rim_and_a_click_opens_one(book, viewer, expect):
    with book.batch():
        for number in range(12):
            book.record_entity(name=f"e{number}")
            book.remember(text=f"loose {number}")
            if number:
                book.link(subject=f"e{number}", type="joins", object=f"e{number // 3}")
    page = viewer().visit("graph")
    expect(page.locator(".census")).to_have_text("24 records · 11 links · 12 unlinked, on the rim")
    rim, core = pixels(page, "kind-memory"), pixels(page, "kind-entity")
    centre = [(min(axis) + max(axis)) / 2 for axis in zip(*rim, strict=True)]
    distances = [math.dist(centre, pixel) for pixel in rim]
    assert max(math.dist(centre, pixel) for pixel in core) < min(distances)
    assert max(distances) - min(distances) < 20
    click(page, rim[0])
    expect(page.locator(".statement")).to_have_text("loose 0")
    page.keyboard.press("Escape")
    expect(page.locator(".panel")).to_be_hidden()


def test_a_question_lights_its_hits_and_gives_reasons(story, viewer, expect):
    page = viewer().visit("graph")
    assert not pixels(page, "glow")
    page.keyboard.press("/")
    page.keyboard.type("what hums?\n")
    expect(page.locator(".hit .kind").first).to_have_text("Observation")
    expect(page.locator(".reasons").first).to_contain_text("hums")
    assert pixels(page, "glow") and "not drawn" not in page.inner_text(".focus")
    page.get_by_label("Ask a question").fill("zebra")
    page.keyboard.press("Enter")
    expect(page.locator(".focus")).to_contain_text("Nothing matches")
    assert not pixels(page, "glow")


def test_the_shortest_path_by_keyboard(story, viewer, expect):
    shown = viewer()
    page = shown.visit("graph", record=story["Atlas"])
    page.get_by_role("button", name="Path").press("Enter")
    expect(page.get_by_label("Where the path ends")).to_be_focused()
    for _ in range(9):
        page.locator("canvas").press("n")
        if page.inner_text(".tip bdi") == "Cirrus":
            break
    page.keyboard.press("Enter")
    expect(page.locator(".hit bdi")).to_have_text(["Atlas", "Borealis", "Cirrus"])
    expect(page.locator(".hit .reasons")).to_have_text(["↓ calls", "↓ feeds"])
    shown.visit("graph", **{"from": story["Atlas"], "to": story["Ghent"]})
    expect(page.locator(".focus h2")).to_have_text("No path")


def test_colours_follow_the_choice_the_legend_and_the_system(story, viewer, expect):
    page = viewer().visit("graph")
    page.get_by_role("button", name="Entity").click()
    assert pixels(page, "kind-fact") and not pixels(page, "kind-entity")
    page.get_by_label("Colour by").select_option("source")
    expect(page.locator(".legend button")).to_have_text(["Agent claimed9"])
    assert pixels(page, "rank-3") and not pixels(page, "kind-fact")
    page.get_by_label("Colour by").select_option("trust")
    expect(page.locator(".legend")).to_contain_text("75% or more4")
    corner = "(canvas) => canvas.getContext('2d').getImageData(0, 0, 1, 1).data[0]"
    assert page.locator("canvas").evaluate(corner) > 200
    page.emulate_media(color_scheme="dark")
    page.evaluate(TWO_FRAMES)
    assert page.locator("canvas").evaluate(corner) < 50


def test_the_time_lapse_grows_the_memory(story, viewer, expect):
    page = viewer().visit("graph")
    page.get_by_label("Records shown").fill("3")
    assert pixels(page, "kind-fact") and not pixels(page, "kind-entity")
    page.get_by_label("Play the time-lapse").click()
    expect(page.locator(".caption")).to_contain_text("9 of 9")
    assert pixels(page, "kind-entity")


def test_over_5000_records_it_draws_the_best_connected_in_2d_and_3d(book, viewer, expect):
    with book.batch():
        book.remember(text="linked to nothing")
        for group in range(500):
            turns = [book.record_turn(episode="e", text=f"{group} {n}").id for n in range(9)]
            book.record_fact(key=f"k{group}", value=group, evidence=turns)
    page = viewer().visit("graph")
    expect(page.locator(".census")).to_contain_text("The 5,000 best connected of 5,001 records")
    flat = pixels(page, "kind-fact")
    assert len({(x // 8, y // 8) for x, y in flat}) > 400 and not pixels(page, "kind-memory")
    page.get_by_role("button", name="3D").click()
    expect(page.get_by_role("button", name="3D")).to_have_attribute("aria-pressed", "true")
    deep = pixels(page, "kind-fact")
    page.locator("canvas").press("ArrowLeft")
    turned = pixels(page, "kind-fact")
    assert deep and turned and flat != deep != turned
    # A turn moves near nodes more than far ones, where a slide would move all alike.
    assert len({x - other for (x, _), (other, _) in zip(deep, turned, strict=False)}) > 5


def test_the_exported_file_works_with_no_network(story, viewer, expect, tmp_path):
    page = viewer().visit("graph")
    with page.expect_download() as download:
        page.get_by_role("button", name="Export").click()
    download.value.save_as(saved := tmp_path / "graph.html")
    requested = []
    page.goto("about:blank")
    page.on("request", lambda request: requested.append(request.url))
    page.context.set_offline(True)
    page.goto(saved.as_uri())
    expect(page.locator(".census")).to_contain_text("9 records · 5 links")
    page.get_by_label("Ask a question").fill("borealis")
    page.keyboard.press("Enter")
    page.locator(".hit").click()
    expect(page.locator(".panel .record-row bdi")).to_have_text(["Atlas", "Cirrus"])
    assert pixels(page, "glow") and requested == [saved.as_uri()]


def test_the_command_exports_masked_and_is_recorded(book, page, expect, tmp_path):
    memory = book.remember(text="Write to quilla@zorbex.example", user="ana", project="north")
    saved = tmp_path / "graph.html"
    assert cli("export-graph", saved, "--db", book.file, "--as-of", "soon").returncode == 2
    assert cli("export-graph", saved, "--db", book.file, "--mask").returncode == 0
    assert "already exists" in cli("export-graph", saved, "--db", book.file).stderr
    assert "quilla" not in saved.read_text("utf-8")
    page.goto(f"{saved.as_uri()}#/graph?record={memory.id}")
    expect(page.locator(".statement")).to_have_text("Write to [masked email]")
    book.erase(ids=[memory.id])
    assert [copy.path for copy in book.erasures().items[0].receipt.copies] == [str(saved)]
