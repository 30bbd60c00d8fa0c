import re

import yaml

from support import ROOT, cli
from tallybook.operations import OPERATIONS

SKILL = ROOT / "cli" / "static" / "skills" / "tallybook" / "SKILL.md"


def test_the_skill_follows_the_specification_and_names_real_tools():
    before, front, body = SKILL.read_text("utf-8").split("---\n", 2)
    fields = yaml.safe_load(front)
    assert (before, fields["name"]) == ("", SKILL.parent.name)
    assert 0 < len(fields["description"]) <= 1024
    assert len(fields["compatibility"]) <= 500
    tools = {name for name, operation in OPERATIONS.items() if not operation.local}
    assert set(re.findall(r"`(\w+)`", body)) - tools == set()


def test_installing_never_overwrites_a_changed_file(tmp_path):
    installed = tmp_path / ".agents" / "skills" / "tallybook" / "SKILL.md"
    assert cli("install-skill", cwd=tmp_path).returncode == 0
    assert installed.read_bytes() == SKILL.read_bytes()
    assert "up to date" in cli("install-skill", cwd=tmp_path).stdout
    installed.write_text("mine")
    result = cli("install-skill", tmp_path / ".agents" / "skills")
    assert (result.returncode, installed.read_text()) == (2, "mine")
    assert "left as it is" in result.stderr
