"""Folders of notes: their edits, their links and what can be recalled of them."""

import pytest

from support.chats import uid
from tallybook.exchange.importers import markdown
from tallybook.ledger.kinds.records import MemoryBody


@pytest.fixture
def vault(saved, tmp_path):
    def save(notes, name="vault"):
        for key, text in notes.items():
            saved(f"{name}/{key}.md", text)
        return tmp_path / name

    return save


def notes(book):
    return {one.key: one.text for one in book.memories().items}


def links(book):
    return sorted(
        one.text for one in book.recall(query="links_to", kinds=["relation"], limit=99).items
    )


def test_the_text_imported_last_is_current_and_keeps_its_links(book, vault):
    vault({"Home": "[[Flat]]", "Bank": "Open"})
    dates = ["", "created: 2024-01-05", "created: 2023-01-05", "updated: 2025-01-05", ""]
    for rent, date in zip((900, 950, 900, 990, 900), dates, strict=True):
        folder = vault({"Flat": f"---\n{date}\n---\n{rent} [[Bank]]"})
        book.import_file(path=folder)
        assert notes(book)["Flat"] == f"{rent} [[Bank]]"
        assert links(book) == ["Flat links_to Bank", "Home links_to Flat"]
        assert book.import_file(path=folder).id is None
    assert book.verify().verdict == "pass"


def test_a_note_that_has_gone_is_reported_retracted_and_may_return(book, vault):
    folder = vault({"Door": "1111 [[Desk]]", "Desk": "4", "Bins": "Monday"})
    book.import_file(path=folder)
    (folder / "Door.md").unlink()
    vault({"Home/Door": "2222"})
    assert book.import_file(path=folder).missing == ["Door (now Home/Door)"] and links(book)
    assert book.import_file(path=folder, retract_missing=True).retracted == 1
    assert "Door" not in notes(book) and book.import_file(path=folder).missing == []
    book.import_file(path=vault({"Door": "1111 [[Desk]]"}))
    assert "Door" in notes(book) and links(book) == ["Door links_to Desk"]


def test_a_note_that_cannot_be_read_has_not_gone(book, vault):
    book.import_file(path=vault({"A": "a", "B": "b"}))
    report = book.import_file(path=vault({"A": "x" * 2**20}), retract_missing=True)
    assert (report.skipped, report.missing, notes(book)["A"]) == (1, [], "a")


def test_what_a_person_retracted_stays_so(book, vault):
    book.import_file(path=vault({"A": "a"}))
    book.retract(id=book.memories().items[0].id)
    assert book.import_file(path=vault({})).id is None


def test_notes_that_only_share_a_name(book, vault):
    for version in "12":
        for name in ("shop", "blog"):
            book.import_file(path=vault({"README": f"{name} {version}", "LICENSE": "MIT"}, name))
    readmes = {key: text for key, text in notes(book).items() if "README" in key}
    assert readmes == {"README": "shop 2", "blog/README": "blog 2"} and len(notes(book)) == 4


def test_a_note_imported_alone_and_with_its_folder_is_one(book, vault):
    book.import_file(path=vault({"A": "old"}) / "A.md")
    book.import_file(path=vault({"A": "new", "B": "b"}))
    assert notes(book) == {"A": "new", "B": "b"}


def test_an_erased_note_does_not_stop_edits_of_the_others(book, vault):
    book.import_file(path=vault({"A": "[[B]]", "B": "private", "C": "c"}))
    book.erase(key="B")
    book.import_file(path=vault({"A": "[[C]] [[B]]", "B": "---\ndate: 2020-01-01\n---\nprivate"}))
    assert sorted(notes(book)) == ["A", "C"] and links(book) == ["A links_to C"]


def test_properties_are_recalled_and_links_do_not_crowd(book, vault):
    front = '---\ntitle: Dune Sea\ndirector: "[[Okonkwo]]"\naliases: [Saltway]\n---\n'
    others = {f"N{number}": "[[Film]]" for number in range(20)}
    book.import_file(path=vault({"Film": front, "Golf": "The links are wet", **others}))
    for word in ("Dune", "Okonkwo", "Saltway"):
        hits = book.recall(query=word).items
        assert hits[0].key == "Film" and {one.kind for one in hits} == {"memory"}
    assert book.recall(query="links to").items[0].key == "Golf"
    link = book.events(kind="relation").items[0]
    assert book.explain(id=link.id).record.text.endswith(" links_to Film")


def test_properties_that_the_first_release_imported_become_searchable(book, vault, monkeypatch):
    folder = vault({"Film": "---\naliases: [Saltway]\n---\nA western"})
    with monkeypatch.context() as patch:
        unsearched = {"search_metadata": False}
        patch.setattr(markdown, "MemoryBody", lambda **given: MemoryBody(**given | unsearched))
        book.import_file(path=folder)
    assert not book.recall(query="Saltway").items
    book.import_file(path=folder)
    assert [one.key for one in book.recall(query="Saltway").items] == ["Film"]
    assert book.import_file(path=folder).id is None


def test_tags_in_every_script(book, vault):
    text = "#हिन्दी, #ที่ทำงาน #日本語。 #cafe\u0301 #a/b #📚 #[[two words]] #1 a#b `#code`"
    book.import_file(path=vault({"A": text}))
    expected = ["हिन्दी", "ที่ทำงาน", "日本語", "café", "a/b", "📚", "two words"]
    assert book.memories().items[0].tags == expected


TARGETS = {
    "pages/recipe___soup": "- Leek",
    "pages/Shop": f"alias:: Market, [[The Stall]]\n\n- Opens\n  id:: {uid(7)}",
    "pages/C#": "Sharp",
    "pages/a.b": "title:: a/b\n\n- x",
    "journals/2026_03_04": "- Rain",
    "docs/index": "Start",
    "docs/My (old) note": "Old",
}
FORMS = {
    "[[recipe/soup]]": "pages/recipe___soup",
    "[[market]]": "pages/Shop",
    "#[[The Stall]]": "pages/Shop",
    "#Market": "pages/Shop",
    "- a\n\t- b\n\t\t- [[Shop#^block|label]]": "pages/Shop",
    "| [[Shop\\|label]] |": "pages/Shop",
    f"{{{{embed (({uid(7)}))}}}}": "pages/Shop",
    f"[label]((({uid(7)})))": "pages/Shop",
    "[label]([[The Stall]])": "pages/Shop",
    "![[Shop.md]]": "pages/Shop",
    "[x](pages/Shop)": "pages/Shop",
    "[x][1]\n\n[1]: ./pages/Shop.md 'title'": "pages/Shop",
    "[x](obsidian://open?vault=v&file=pages%2FShop)": "pages/Shop",
    "[[C#]]": "pages/C#",
    "[[a/b]]": "pages/a.b",
    "[[Mar 4th, 2026]]": "journals/2026_03_04",
    "[[docs]]": "docs/index",
    "[x](docs/My%20(old)%20note.md#top)": "docs/My (old) note",
}


def test_every_form_of_link(book, vault):
    sources = {f"S{number}": form for number, form in enumerate(FORMS)}
    unknown = f"[[Nowhere]] [[Node.js]] (({uid(8)})) [x](https://a.org/a.md) ![[a.png]] [[#Top]]"
    report = book.import_file(path=vault(TARGETS | sources | {"Lost": unknown}))
    assert links(book) == sorted(f"{key} links_to {FORMS[form]}" for key, form in sources.items())
    assert report.skipped == 3 and report.notes == ["Links to attachments stay in the text: 1."]


def test_one_odd_note_does_not_refuse_the_rest(book, vault):
    odd = {"Date": "---\ndate: 03/04/2026\n---\nx", "Drawing": "x" * 2**20, "A": "[[Mira]]"}
    report = book.import_file(path=vault(odd | {"M": "---\naliases: [Mira]\nby: @m\n---\nBees"}))
    assert sorted(notes(book)) == ["A", "Date", "M"] and links(book) == ["A links_to M"]
    assert report.skipped == 1 and "--date-order" in report.notes[0]


@pytest.mark.parametrize("field", ["user", "project"])
def test_one_folder_imported_into_two_scopes(book, vault, field):
    ana, bo = {field: "ana"}, {field: "bo"}
    folder = vault({"A": "See [[B]]", "B": "Plain", "C": "Gone soon", "D": "Private"})

    def held(scope):
        return {one.key: one for one in book.memories(**scope).items}

    imported = [book.import_file(path=folder, **scope).imported for scope in (ana, bo, ana, bo)]
    assert imported == [5, 5, 0, 0]

    (folder / "C.md").unlink()
    assert book.import_file(path=folder, retract_missing=True, **bo).missing == ["C"]
    assert "C" in held(ana) and "C" not in held(bo)

    book.erase(ids=[held(ana)["D"].id])
    assert book.import_file(path=folder, **ana).imported == 0 and "D" not in held(ana)
    vault({"D": "Edited"})
    assert book.import_file(path=folder, **bo).imported == 1 and held(bo)["D"].text == "Edited"
    assert book.import_file(path=folder, **ana).imported == 0 and "D" not in held(ana)
