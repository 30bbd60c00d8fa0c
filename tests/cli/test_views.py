"""Finding a result's view, and lining up its columns."""

import pkgutil
from importlib import import_module
from typing import get_args

import pytest

from tallybook.cli import views
from tallybook.cli.output.layout import table, width


def test_the_table_leads_to_every_view():
    for module in pkgutil.iter_modules(views.__path__):
        import_module(f"{views.__name__}.{module.name}")
    needed = set()
    for key, view in views.VIEWS.items():
        (result_type,) = get_args(key) or (key,)
        package = result_type.__module__.rpartition(".")[0]
        needed.add((package, view.render.__module__.rpartition(".")[2]))
    assert needed == set(views.MODULES.items())


@pytest.mark.parametrize(
    ("text", "columns"),
    [("", 0), ("café", 4), ("cafe\u0301", 4), ("東京", 4), ("👩\u200d💻", 2), ("❤\ufe0f", 2)],
)
def test_columns_line_up_in_any_script(text, columns):
    assert table([{"title": text, "n": "|"}, {"title": "x", "n": "|"}])[1] == (
        f"{text}{' ' * (7 - columns)}|"
    )


@pytest.mark.parametrize("letter", ["a", "東"])
def test_a_cut_cell_keeps_its_column(letter):
    heading, row, _ = table([{"text": letter * 300, "n": "|"}])
    assert "…" in row
    assert width(row) == width(heading) == 203
