"""Each page's `python` and `sh` examples run, in order, in one fresh folder."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT
from support.findings import ALL_CODES

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```(python|sh)\n(.*?)^```$", page.read_text("utf-8"), re.S | re.M)


def as_one_script(blocks):
    """Python blocks share a namespace, so a Python driver runs the page and keeps one shell."""
    lines = ["import subprocess"]
    shell = []
    for language, code in [*blocks, ("python", "")]:
        if language == "sh":
            shell.append(code)
            continue
        if shell:
            script = "".join(shell)
            lines.append(
                f"subprocess.run(['bash', '-euo', 'pipefail', '-c', {script!r}], check=True)"
            )
            shell = []
        lines.append(code)
    return "\n".join(lines)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.name)
def test_examples_run(page, tmp_path, request, monkeypatch):
    if "$DATABASE_URL" in page.read_text("utf-8"):
        monkeypatch.setenv("DATABASE_URL", request.getfixturevalue("postgres").url)
    (tmp_path / "scripts").symlink_to(ROOT / "scripts")
    search_path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    result = subprocess.run(
        [sys.executable, "-c", as_one_script(examples(page))],
        cwd=tmp_path,
        env=os.environ | {"PATH": search_path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )
    assert result.returncode == 0, result.stdout[-2000:] + result.stderr[-2000:]


def without_code_blocks(page):
    return re.sub(r"^```.*?^```$", "", page.read_text("utf-8"), flags=re.S | re.M)


def anchors(page):
    """The anchors that GitHub gives the page's headings."""
    headings = re.findall(r"^#+ (.+)$", without_code_blocks(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    prose = re.sub(r"`[^`\n]*`", "", without_code_blocks(page))
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    return broken


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert broken_links(page) == []


def test_a_missing_page_or_heading_is_a_broken_link(tmp_path):
    page = tmp_path / "a.md"
    page.write_text("# A `b`, c\n[](#a-b-c) [](a.md#a-b-c) [](#d) [](a.md#d) [](b.md)", "utf-8")
    assert broken_links(page) == ["#d", "a.md#d", "b.md"]


def test_pages_named_in_the_source_exist():
    files = [*ROOT.glob("[a-z]*/**/*.py"), *ROOT.glob("[a-z]*/**/SKILL.md")]
    sources = [file for file in files if file.relative_to(ROOT).parts[0] not in ("build", "tests")]
    text = "".join(file.read_text("utf-8") for file in sources)
    named = set(re.findall(r"\bdocs/[\w-]+\.md", text))
    assert named
    assert [name for name in sorted(named) if not (ROOT / name).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_every_finding_is_documented():
    page = (ROOT / "docs" / "checks.md").read_text("utf-8")
    assert [code for code in sorted(ALL_CODES) if f"`{code}`" not in page] == []
