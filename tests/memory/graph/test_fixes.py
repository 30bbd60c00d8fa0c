"""Every fix that the worklist offers takes its task off the list."""

import pytest

from support.code import SHOP, edit, plant

SCOPE = {"project": "north", "user": "ana"}


def conflict(book, tmp_path):
    book.record_fact(key="tier", value={"level": 3}, source_class="human_confirmed", **SCOPE)
    book.record_fact(key="tier", value="tin", **SCOPE)


def conflict_with_a_confirmed_shared_fact(book, tmp_path):
    shared = book.record_fact(key="tier", value="gold", project="north")
    book.confirm(id=shared.id, source_class="production_verified")
    book.record_fact(key="tier", value="tin", source_class="human_confirmed", **SCOPE)


def conflict_by_confidence(book, tmp_path):
    book.record_fact(key="tier", value="gold", **SCOPE)
    book.record_fact(key="tier", value="tin", confidence=0.2, **SCOPE)


def twins(book, tmp_path):
    for key in ("home_city", "homeCity"):
        book.record_fact(key=key, value="Ghent", **SCOPE)


def duplicates(book, tmp_path):
    for name in ("Acme Corp", "ACME corp."):
        book.record_entity(name=name, **SCOPE)


def stale(book, tmp_path):
    book.record_fact(key="plan", value="Team", valid_from="2020-01-01", **SCOPE)


def archipelago(book, tmp_path):
    for name in ("Atlas", "Borealis", "Cirrus", "Delta", "Echo", "Foxtrot"):
        book.record_entity(name=name, **SCOPE)
    for subject, target in (("Atlas", "Borealis"), ("Borealis", "Cirrus"), ("Delta", "Echo")):
        book.link(subject=subject, type="calls", object=target, **SCOPE)


def changed_code(book, tmp_path):
    pytest.importorskip("tree_sitter")
    root = plant(tmp_path / "tree", SHOP)
    book.import_file(path=root, format="code", project="north")
    book.remember(text="Tax is a fifth.", sources=["shop/prices.py::tax"], **SCOPE)
    edit(root / "shop/prices.py", "0.2", "0.25")
    book.import_file(path=root, format="code", project="north")


CASES = [
    ("conflicts", conflict, 2),
    ("conflicts", conflict_with_a_confirmed_shared_fact, 2),
    ("conflicts", conflict_by_confidence, 2),
    ("twin_keys", twins, 3),
    ("duplicates", duplicates, 2),
    ("stale", stale, 2),
    ("islands", archipelago, 1),
    ("unlinked", archipelago, 2),
    ("moved_on", changed_code, 2),
]


@pytest.mark.parametrize(
    ("section", "prepare", "offered", "choice"),
    [(*case, choice) for case in CASES for choice in range(case[2])],
)
def test_a_fix_clears_its_task(book, tmp_path, section, prepare, offered, choice):
    prepare(book, tmp_path)
    (task,) = getattr(book.worklist(all_projects=True), section).items
    assert task.scope == SCOPE and len(task.fixes) == offered
    fix = task.fixes[choice]
    getattr(book, fix.operation)(**fix.arguments)
    assert getattr(book.worklist(all_projects=True), section).total == 0


def test_no_fix_links_to_another_users_record(book, tmp_path):
    archipelago(book, tmp_path)
    book.record_entity(name="Golf", project="north", user="ben")
    tasks = book.worklist(project="north").unlinked.items
    assert {task.scope["user"]: [fix.operation for fix in task.fixes] for task in tasks} == {
        "ana": ["link", "retract_entity"],
        "ben": ["retract_entity"],
    }
