"""A map follows its code, and memory learns when the code has moved on."""

import shutil
import subprocess

import pytest

import tallybook
from support import raw_bytes
from support.code import SHOP, edit, names, plant, relations
from support.model_server import completion, model_server
from tallybook.ledger.base import clock

TAX = "shop/prices.py::tax"


@pytest.fixture
def root(book, tmp_path):
    book.import_file(path=plant(tmp_path / "tree", SHOP), format="code")
    yield tmp_path / "tree"
    assert book.verify().verdict != "fail"


@pytest.fixture
def again(book, root):
    return lambda part="", **more: book.import_file(path=root / part, format="code", **more)


def entity(book, name, **reading):
    return book.entities(name=name, **reading).items[0]


def moved(book, **more):
    tasks = book.worklist(**more).moved_on.items
    return [(task.nodes[0].id, task.nodes[1].label, task.score) for task in tasks]


def test_one_event_renews_what_was_read(book, root, again, monkeypatch):
    later = clock.now() + 60 * clock.DAY
    monkeypatch.setattr(clock, "now", lambda: later)
    assert entity(book, TAX).trust == 0.25
    assert again("main.py").counts == {"confirmation": 1}
    assert names(book, min_trust=0.9) == {"main.py", "main.py::run"}
    assert again().counts == {"confirmation": 1}
    assert names(book, min_trust=0.9) == names(book)
    assert entity(book, TAX).trust == 1
    (call,) = book.neighbors(node=TAX, direction="in", min_trust=0.9).items
    assert call.relation.trust == 1


def test_a_broken_file_keeps_its_symbols_and_is_not_confirmed(book, root, again, monkeypatch):
    before, calls, later = names(book), relations(book, "CALLS"), clock.now() + 60 * clock.DAY
    monkeypatch.setattr(clock, "now", lambda: later)
    (root / "shop/prices.py").write_text("def (:")
    assert again().skipped == 1
    assert (names(book), relations(book, "CALLS")) == (before, calls)
    assert names(book, min_trust=0.9) == {"main.py", "main.py::run", "shop/__init__.py"}


def test_changes_are_revised_and_what_vanished_is_retracted(book, root, again):
    known, held = book.store_info().events, entity(book, "shop/prices.py::total")
    edit(root / "shop/prices.py", "total(amount)", "total(amount, rate)")
    edit(root / "shop/prices.py", "tax", "levy")
    assert again("shop/prices.py", dry_run=True).counts["retraction"] == 3
    assert TAX in names(book)
    again("shop/prices.py")
    revised = entity(book, held.name)
    assert (revised.id, revised.properties["signature"]) == (held.id, "def total(amount, rate)")
    assert relations(book, "CALLS") == {
        "main.py::run > shop/prices.py::total",
        "shop/prices.py::total > shop/prices.py::levy",
    }
    assert TAX in names(book, known_at=known) - names(book)
    shutil.rmtree(root / "shop")
    again()
    assert names(book) == {"./", "main.py", "main.py::run"}
    assert book.tidy().total == 0


def test_what_cites_changed_code_is_listed_until_it_is_confirmed(book, root, again):
    tax = entity(book, TAX).id
    by_id = book.record_fact(key="rate", value=0.2, evidence=[tax], user="ana").id
    by_name = book.remember(text="Tax is flat", sources=[TAX]).id
    linked = book.record_decision(title="Rounding", chosen="None").id
    book.link(subject=linked, type="concerns", object=TAX)
    book.record_fact(key="other", value=1, sources=["shop/prices.py::total"])
    assert book.worklist().total == 0
    edit(root / "shop/prices.py", "def tax", "# Moved down.\n\ndef tax")
    again()
    assert (entity(book, TAX).properties["lines"], moved(book)) == ([3, 5], [])
    known = book.store_info().events
    edit(root / "shop/prices.py", "0.2", "0.21")
    again()
    assert moved(book) == [(one, TAX, 1) for one in (by_id, by_name, linked)]
    assert (moved(book, known_at=known), moved(book, user="ana")) == ([], [(by_id, TAX, 1)])
    book.confirm(id=by_id)
    book.update_decision(id=linked, status="abandoned", reason="Not needed")
    assert moved(book) == [(by_name, TAX, 1)]
    edit(root / "shop/prices.py", "tax", "levy")
    again()
    assert (by_id, TAX, 0) in moved(book)
    # As after a visit to another branch.
    edit(root / "shop/prices.py", "levy", "tax")
    again()
    assert moved(book) == [(by_name, TAX, 1)]


def test_symbols_stay_out_of_the_context_unless_asked_for(book, root):
    book.remember(text="The total for the trip was 40 euros, with tax")
    assert "prices.py" not in book.context(query="What was the total, with tax?").text
    assert "prices.py" not in book.context().text
    assert f"total CALLS {TAX}" in book.context(query="Who calls tax?").text


def test_a_short_name_finds_a_symbol_if_it_is_the_only_one(book, root, again):
    (step,) = book.neighbors(node="tax", direction="in", types=["CALLS"]).items
    assert step.node.label == "shop/prices.py::total"
    plant(root, {"b.py": "def tax(): ..."})
    again()
    with pytest.raises(tallybook.InvalidInput, match=f"b.py::tax, {TAX}"):
        book.neighbors(node="tax")


def test_an_erased_file_takes_its_symbols_and_stays_out(book, path, root, again):
    again("shop/prices.py")
    book.erase(key="shop/prices.py")
    assert [one.place for one in again().skips.items] == ["shop/prices.py"]
    assert names(book) == {"./", "shop/", "shop/__init__.py", "main.py", "main.py::run"}
    assert b"Twenty per cent" not in raw_bytes(path) and b"prices.py" not in raw_bytes(path)
    again(if_shifted="import-all")
    assert TAX in names(book)
    assert again().counts == {"confirmation": 1}


def test_a_second_tree_has_its_own_names_and_a_moved_one_does_not(book, root, tmp_path):
    first = names(book)
    book.import_file(path=plant(tmp_path / "other", {"main.py": ""}), format="code")
    assert names(book) == first | {"other:./", "other:main.py"}
    moved_to = root.rename(tmp_path / "renamed")
    assert book.import_file(path=moved_to, format="code").counts == {"confirmation": 1}
    book.import_file(path=moved_to, format="code", project="second")
    assert names(book, project="second") == first


def test_an_entity_of_the_same_name_is_added_to_and_a_retracted_one_returns(book, root, again):
    own = book.record_entity(name="new.py", observations=["Planned"])
    plant(root, {"new.py": "def f(): ..."})
    book.retract(id=entity(book, TAX).id)
    again()
    now = entity(book, "new.py")
    assert (now.id, now.type, now.observations_total) == (own.id, "file", 1)
    assert f"shop/prices.py::total > {TAX}" in relations(book, "CALLS")
    assert again().counts == {"confirmation": 1}


def test_a_repository_gives_the_commit_and_the_names(book, tmp_path):
    def git(*arguments):
        who = ["-c", "user.name=A", "-c", "user.email=a@example.com", "-c", "commit.gpgsign=false"]
        return subprocess.check_output(["git", *who, *arguments], cwd=root, text=True).strip()

    root = plant(tmp_path / "repository", SHOP)
    git("init", "-q"), git("add", "."), git("commit", "-qm", "Begin")
    book.import_file(path=root / "shop", format="code")
    tax, commit = entity(book, TAX), git("rev-parse", "HEAD")
    assert tax.source_class == "tool_observed"
    assert tax.sources[:2] == ["file:shop/prices.py", f"commit:{commit}"]
    git("clone", "-q", ".", "../clone")
    book.import_file(path=tmp_path / "clone", format="code")
    assert entity(book, TAX).id == tax.id and "main.py" in names(book)


def test_hubs_are_summarised_once_and_again_when_they_change(book, root, again):
    plant(root, {"b.py": "from shop.prices import tax\ntax(1)\ndef f(): tax(2)\n"})
    again()
    with pytest.raises(tallybook.InvalidInput, match="needs a model"):
        book.extract(hubs=1)
    answers = iter(["Nonsense", *(f'{{"summaries": [{{"text": "Take {n}"}}]}}' for n in (1, 2))])
    with model_server(lambda body: completion(next(answers))) as (url, asked):
        hubs = {"hubs": 1, "url": url, "model": "m"}
        assert book.extract(**hubs).failed == 1
        assert book.extract(**hubs).recorded == {"observation": 1}
        assert book.extract(**hubs).recorded == {}
        edit(root / "shop/prices.py", "0.2", "0.3")
        again()
        book.extract(**hubs)
    outline = asked[0][2]["messages"][1]["content"]
    assert "Twenty per cent" in outline and "Used by (3)" in outline and "* 0.2" not in outline
    (summary,) = entity(book, TAX).observations
    assert (summary.content, summary.trust, summary.actor, moved(book)) == ("Take 2", 0.7, "m", [])
