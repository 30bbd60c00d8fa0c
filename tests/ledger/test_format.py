"""docs/format.md and the independent verifier name all that the code can write."""

import re
import runpy

import msgspec
import pytest

from support import ROOT
from tallybook.ledger.event import Header
from tallybook.ledger.kinds import BODIES
from tallybook.ledger.kinds.base import Control, Scoped

PAGE = (ROOT / "docs" / "format.md").read_text("utf-8")


def spelled(body_type):
    for field in msgspec.structs.fields(body_type):
        if field.required:
            yield field.name
        else:
            has_factory = field.default is msgspec.NODEFAULT
            default = field.default_factory() if has_factory else field.default
            yield f"{field.name}={msgspec.json.encode(default).decode()}"


@pytest.mark.parametrize("kind", BODIES)
def test_each_kind_is_listed_with_its_fields_and_defaults(kind):
    rows = re.findall(rf"^\| `{kind}` \|(.*?)\|", PAGE.partition("## Kinds")[2], re.M)
    listed = set(re.findall("`(.*?)`", rows[0]))
    shared = set(spelled(Scoped)) if issubclass(BODIES[kind], Scoped) else set()
    assert listed | shared == set(spelled(BODIES[kind]))
    assert all(f"`{field}`" in PAGE for field in shared)


def test_the_header_is_listed_in_the_order_that_is_hashed():
    table = PAGE.partition("## Headers")[2].partition("## ")[0]
    assert tuple(re.findall(r"^\| `(\w+)` \|", table, re.M)) == Header.__struct_fields__


def test_the_independent_verifier_knows_every_control_kind():
    known = runpy.run_path(str(ROOT / "scripts" / "verify_ledger.py"))["CONTROL_KINDS"]
    controls = {kind for kind, body_type in BODIES.items() if issubclass(body_type, Control)}
    assert controls <= known
    assert not known & (BODIES.keys() - controls)
