"""`tallybook demo`."""

import shlex
from contextlib import closing
from pathlib import Path

import apsw

from ...audit.reports.report import Report
from ...book import Book
from ...ledger.base.errors import Conflict, IntegrityError
from ...ledger.sqlite import file
from ...memory.records.facts import Fact
from .. import views
from ..core.command import Invocation, command
from ..output import terminal


@command()
def demo(invocation: Invocation) -> int:
    """Build an example ledger, verify it, then tamper with a copy and show the finding.

    It is built at --db, which must not exist yet, or else in a new temporary folder.
    """
    import tempfile

    from .demo_story import tell

    # TALLYBOOK_DB and the default ledger are ignored, to keep invented records out of them.
    path = file.resolve(
        invocation.db or Path(tempfile.mkdtemp(prefix="tallybook-demo-"), "demo.db")
    )
    if path.exists():
        raise Conflict(f"{path} exists, and the demo never writes over a file. Name a new one.")
    with Book(path) as book:
        fact = tell(book)
        block = book.context(user="ines", episode="moving-house", budget=450).text
        report = book.verify(probe=["555-0142"])
    with tempfile.TemporaryDirectory(prefix="tallybook-") as folder:
        refusal, tampered = _tamper(path, Path(folder, "tampered.db"), fact)
    if invocation.as_json:
        terminal.say(terminal.as_json({"path": str(path), "report": report, "tampered": tampered}))
    else:
        _narrate(path, block, report, refusal, tampered)
    return int(report.verdict != "pass" or tampered.verdict != "fail")


def _tamper(path: Path, copy: Path, fact: Fact) -> tuple[str, Report]:
    with closing(apsw.Connection(str(path))) as source:
        file.write_copy(source, copy)
    with closing(apsw.Connection(str(copy))) as db:
        db.execute("DROP TRIGGER bodies_no_update")
        query = "UPDATE bodies SET body = replace(body, ?, 'Enterprise') WHERE seq = ?"
        db.execute(query, (fact.value, fact.seq))
    with Book(copy, read_only=True) as book:
        try:
            answer = book.current(key=fact.key, user=fact.user).items[0].text
        except IntegrityError as refusal:
            answer = f"IntegrityError: {refusal}"
        return answer, book.verify(only=["chain"])


def _narrate(path: Path, block: str, report: Report, refusal: str, tampered: Report) -> None:
    db = f"--db {shlex.quote(str(path))}"
    for heading, text in (
        (f"1. Built an invented ledger of {report.events} events", str(path)),
        ("2. What an agent is given when it talks to Ines", block),
        (
            "3. Her phone number was erased on request. Verify, and search for it",
            views.render(report),
        ),
        ("4. In a copy, edit her plan from Team to Enterprise with SQL, and read it", refusal),
        ("5. Verify the copy's chain", views.render(tampered)),
        (
            "Next, try",
            f"tallybook serve {db}\ntallybook review {db}\ntallybook history city --user ines {db}",
        ),
    ):
        terminal.say(
            "\n".join([heading, *(f"   {line}".rstrip() for line in text.split("\n")), ""])
        )
