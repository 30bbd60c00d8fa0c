import re

import pytest
import yaml

from support import ROOT, cli
from tallybook.cli.connecting import skill

SOURCE = ROOT / "cli" / "static" / "skills" / "tallybook" / "SKILL.md"


def named_in(text):
    return set(re.findall(r"`(\w+)`", text))


@pytest.mark.parametrize("mode", ["compact", "workflow", "all"])
def test_the_skill_follows_the_specification_and_names_only_listed_tools(mode):
    tools = skill.listed_tools(mode)
    before, front, body = skill.text_for(tools).split("---\n", 2)
    fields = yaml.safe_load(front)
    assert (before, fields["name"]) == ("", SOURCE.parent.name)
    assert 0 < len(fields["description"]) <= 1024
    assert len(fields["compatibility"]) <= 500
    assert named_in(body) <= tools and "## Writing" in body and "## Reporting an audit" in body
    assert ("## Erasing" in body) == (mode == "all")
    assert mode != "compact" or named_in(body) == tools


def test_every_tool_that_it_may_name_is_real():
    assert named_in(SOURCE.read_text("utf-8")) - skill.listed_tools("all") == {"show"}


def test_installing_never_overwrites_a_changed_file(tmp_path):
    installed = tmp_path / ".agents" / "skills" / "tallybook" / "SKILL.md"
    assert cli("install-skill", "--tools", "all", cwd=tmp_path).returncode == 0
    assert "`subject`" in installed.read_text("utf-8")
    assert "Installed" in cli("install-skill", cwd=tmp_path).stdout
    assert "up to date" in cli("install-skill", cwd=tmp_path).stdout
    installed.write_text(edited := installed.read_text("utf-8").replace("Do not", "Never"))
    result = cli("install-skill", tmp_path / ".agents" / "skills")
    assert (result.returncode, installed.read_text("utf-8")) == (2, edited)
    assert "left as it is" in result.stderr
