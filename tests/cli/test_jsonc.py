"""Editing settings as people keep them."""

import json
import random
from pathlib import Path

import pytest

from tallybook import InvalidInput
from tallybook.cli.connecting import jsonc
from tallybook.cli.connecting.settings import settings_of

GAPS = ["", " ", "\n", "\n\t", ' /* }, "a": [ */ ', ' // it\'s "x", ]\n', "\n// above\n  "]


def scattered(value, pick):
    """The value, with comments and spaces wherever they may stand."""

    def gap():
        return pick.choice(GAPS)

    if not isinstance(value, dict | list):
        return json.dumps(value)
    named = value.items() if isinstance(value, dict) else ((None, one) for one in value)
    parts = [
        gap() + (f'"{name}"{gap()}:{gap()}' if name else "") + scattered(one, pick) + gap()
        for name, one in named
    ]
    inner = ",".join(parts) + pick.choice(["", ","] if parts else [""]) + gap()
    return f"{{{inner}}}" if isinstance(value, dict) else f"[{inner}]"


def comments(text):
    return [text.count(mark) for mark in ("/* }", "// it's", "// above")]


@pytest.mark.parametrize("seed", range(3))
def test_adding_and_deleting_keep_every_comment_and_value(seed):
    pick = random.Random(seed)
    value = {"url": "http://x/*y*/,]", "empty": {}, "list": [1.5, None, {"a": []}], "none": []}
    for _ in range(100):
        text = pick.choice(GAPS) + scattered(value, pick) + pick.choice(GAPS)
        settings = settings_of(Path("a.json"), text)
        assert settings.data() == value
        place = pick.choice([("new",), ("empty", "new"), ("list", 3), ("none", 0)])
        settings.put(place, {"args": ["é", '"]']})
        assert settings.get(*place) == {"args": ["é", '"]']}
        settings.delete(place)
        assert settings.data() == value and comments(settings.text) == comments(text)
        settings.delete(("list", pick.randrange(3)))
        assert len(settings.get("list")) == 2


@pytest.mark.parametrize("text", ["{,}", '{"a": 1} /* open', '{"a" 1}', "[]", "{'a': 1}"])
def test_what_is_not_settings_is_refused(text):
    with pytest.raises(InvalidInput, match="Nothing was changed"):
        settings_of(Path("a.json"), text)


def test_an_error_names_its_line():
    with pytest.raises(ValueError, match="line 3"):
        jsonc.loads('/* one\ntwo */ {\n"a" 1}')


@pytest.mark.parametrize(
    "text",
    [
        '# mine\nmodel = "m" # why\n',
        '[mcp_servers.a]\ncommand = "a"\n\n# about b\n[b]\nc = 1\n',
        'mcp_servers = { a = { command = "a" } }\n',
        'mcp_servers.a.command = "a"\n',
        "[mcp_servers]\n# none yet\n",
    ],
)
def test_toml_takes_a_server_however_its_others_are_written(text):
    settings = settings_of(Path("a.toml"), text)
    settings.put(("mcp_servers", "ours"), {"args": ["C:\\é 😀"], "env": {"A": "b"}})
    assert settings.get("mcp_servers", "ours", "args") == ["C:\\é 😀"]
    settings.put(("mcp_servers", "ours", "required"), True)
    settings.delete(("mcp_servers", "ours"))
    assert settings.text.replace(" ", "") == text.replace(" ", "")


def test_a_comment_above_the_next_table_outlives_ours():
    settings = settings_of(Path("a.toml"), '[s.ours]\na = 1\n\n# about b\n[b]\nc = "#"\n')
    settings.delete(("s", "ours"))
    assert settings.text == '# about b\n[b]\nc = "#"\n'
