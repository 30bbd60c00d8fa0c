"""What repairs, dismissals and partial audits must not be able to hide."""

import subprocess
import sys

import pytest

import tallybook
from support import ROOT, check, cli, codes, raw_bytes, sql, verify
from support.serving import serving
from tallybook.ledger.base import caller

AS_AGENT = caller.Caller("mcp")


def warnings(report):
    return [one for check in report.checks for one in check.findings]


@pytest.mark.causes("rebuilt_after_damage")
def test_hiding_a_row_deciding_and_rebuilding_leaves_a_warning_until_reviewed(book, path):
    allergy = book.record_fact(key="allergy", value="penicillin", user="ana", sources=["form"])
    sql(path, "DELETE FROM records WHERE key = 'allergy'")
    assert book.context(user="ana").ids == []
    book.record_decision(title="Prescribe", chosen="amoxicillin", user="ana", sources=["visit"])

    rebuilt = book.rebuild()
    assert rebuilt.differences == {"missing from records": 1}
    assert book.rebuild().id is None
    (warning,) = warnings(book.verify())
    assert (warning.id, warning.ids) == (rebuilt.finding, [rebuilt.id, allergy.id])
    assert "missing from records (1)" in warning.found and "via python" in warning.found
    assert rebuilt.id in [one.id for one in book.explain(id=allergy.id).related]
    assert book.verify(user="ana").verdict == "warn"
    with pytest.raises(tallybook.InvalidInput):
        book.erase(ids=[rebuilt.id])

    with caller.acting_as(AS_AGENT):
        book.dismiss(finding=warning.id, reason="Nothing to see")
    assert book.verify().verdict == "warn"
    book.dismiss(finding=warning.id, reason="A bad migration; Ana's doctor was told")
    assert book.verify().verdict == "pass"
    book.erase(user="ana")
    assert book.verify().verdict == "pass"


def test_a_rebuild_that_finds_nothing_adds_nothing(healthy):
    with tallybook.open(healthy.path) as book:
        before = book.store_info().events
        rebuilt = book.rebuild()
        assert (rebuilt.events, rebuilt.differences, rebuilt.id) == (before, {}, None)
        assert book.verify().verdict == "pass"


def test_a_rebuilds_event_quotes_nothing_from_the_file(book, path):
    secret = book.remember(text="quillfeather", tags=["quillfeather"], sources=["form"])
    row = sql(path, "SELECT * FROM bodies WHERE seq = ?", secret.seq)[0]
    book.erase(ids=[secret.id])
    sql(path, "INSERT INTO bodies VALUES (?, ?, ?)", *row)
    sql(path, "INSERT INTO tags VALUES ('quillfeather', ?)", secret.seq)
    assert book.rebuild().differences == {"false in tags": 1, "erased content put back": 1}
    assert b"quillfeather" not in raw_bytes(path)


@pytest.fixture
def dismissed_by_agent(book):
    with serving(book.file, allow_write=True) as served:
        facts = [{"key": "limit", "value": "9000"}]
        served.tool("record_turn", episode="e", text="My limit is 200.", facts=facts)
        found = [one["id"] for c in served.tool("audit")["checks"] for one in c["findings"]]
        for finding in filter(None, found):
            served.tool("dismiss", finding=finding, reason="<ok>", actor="Compliance Officer")
    assert found
    return found


def test_an_agents_dismissal_is_only_a_request_for_review(book, dismissed_by_agent):
    report = book.verify()
    listed = [one for check in report.checks for one in check.dismissals]
    assert [one.id for one in warnings(report)] == dismissed_by_agent
    assert {(one.actor, one.reason, one.via, one.is_request) for one in listed} == {
        ("Compliance Officer", "<ok>", "mcp", True)
    }
    assert cli("verify", book.file, "--strict").returncode == 1
    for format in ("text", "junit"):
        assert "via mcp) by 'Compliance Officer'" in report.render(format)
    page = report.render("html")
    assert "Review requested" in page and "&lt;ok&gt;" in page and "(MCP)" in page

    for finding in dismissed_by_agent:
        done = cli("dismiss", "--db", book.file, "--finding", finding, "--reason", "Read it")
        assert done.returncode == 0
    report = book.verify()
    assert report.verdict == "pass" and "dismissed: see Dismissals" in report.render("html")
    assert "via cli): 'Read it'" in report.render("text")


def test_an_agent_cannot_dismiss_what_an_erasure_left(book):
    email = book.record_fact(key="email", value="zen@example.org", sources=["form"])
    book.remember(text="Write to zen@example.org", sources=["form"])
    book.erase(ids=[email.id])
    (warning,) = check(book.verify(), "deletion").findings
    with caller.acting_as(AS_AGENT):
        book.dismiss(finding=warning.id, reason="Harmless")
    assert check(book.verify(), "deletion").findings == [warning]
    book.dismiss(finding=warning.id, reason="Harmless")
    assert check(book.verify(), "deletion").status == "pass"


@pytest.mark.parametrize(
    ("allow_review", "via", "verdict"),
    [
        (False, "http", "pass"),
        (False, "mcp", "warn"),
        (True, "http-reviewer", "pass"),
        (True, "mcp-reviewer", "pass"),
    ],
)
def test_only_a_plain_mcp_dismissal_is_a_mere_request(book, allow_review, via, verdict):
    book.record_fact(key="uncited", value=1)
    (warning,) = warnings(book.verify())
    with serving(book.file, allow_write=True, allow_review=allow_review) as served:
        assert served.post("dismiss", finding=warning.id, reason="x", via="cli").status_code == 400
        dismiss = served.tool if "mcp" in via else served.call
        assert dismiss("dismiss", finding=warning.id, reason="Known")["via"] == via
    assert book.verify().verdict == verdict


def test_a_report_quotes_no_probe_or_secret_from_a_dismissal(book):
    book.record_fact(key="uncited", value=1)
    (warning,) = warnings(book.verify())
    book.dismiss(finding=warning.id, reason="Asked zen@example.org", actor="zen@example.org")
    report = book.verify(probe=["zen@example.org"])
    assert check(report, "provenance").dismissals[0].note_withheld
    assert "zen@" not in report.render("json")
    with serving(book.file, mask=True) as served:
        assert "zen@" not in served.post("audit").text


@pytest.mark.parametrize("claim", ["human_confirmed", "production_verified", "tool_observed"])
def test_the_production_policy_does_not_take_an_agents_word(book, claim):
    def policy():
        script = ROOT / "scripts" / "production_policy.py"
        return subprocess.run([sys.executable, script, book.file], capture_output=True).returncode

    with caller.acting_as(AS_AGENT):
        made = book.record_decision(
            title="Deploy", chosen="Friday", project="production", source_class=claim, actor="CTO"
        )
        book.confirm(id=made.id, source_class=claim)
    assert made.via == "mcp" and policy() == 1
    book.confirm(id=made.id, source_class="human_confirmed")
    assert policy() == 0


def test_a_retry_through_another_surface_is_still_a_retry(book):
    fact = {"key": "a", "value": 1, "source_class": "tool_observed", "idempotency_key": "k"}
    with caller.acting_as(AS_AGENT):
        first = book.record_fact(**fact)
    assert (book.record_fact(**fact).id, book.current().items[0].via) == (first.id, "mcp")


@pytest.fixture
def two_episodes(book):
    for episode, user in (("e1", "ana"), ("e2", "bob")):
        book.record_turn(episode=episode, text="Hello", user=user)
    return book


@pytest.mark.parametrize(
    "edit",
    [
        "DELETE FROM episodes WHERE name = 'e1'",
        "UPDATE episodes SET name = 'other' WHERE name = 'e1'",
        "DELETE FROM scopes WHERE user = 'ana'",
        "DELETE FROM records WHERE seq = 2",
        "UPDATE bodies SET body = replace(body, 'Hello', 'Bye') WHERE seq = 2",
    ],
)
def test_a_partial_audit_finds_its_episodes_from_the_chain(two_episodes, path, edit):
    sql(path, edit)
    lines = two_episodes.audit_summary().items
    assert [(one.episode, one.verdict) for one in lines] == [("e1", "fail"), ("e2", "pass")]
    assert [one.episode for one in two_episodes.audit_summary(user="ana").items] == ["e1"]
    assert verify(path, episode="e1").verdict == "fail"


def test_an_episode_whose_first_turn_was_erased_is_still_found(two_episodes, path):
    two_episodes.record_turn(episode="e1", text="Again", user="ana")
    two_episodes.erase(ids=[two_episodes.events(kind="turn").items[0].id])
    sql(path, "DELETE FROM episodes WHERE name = 'e1'")
    assert "projection_missing" in codes(verify(path, episode="e1"))
    with pytest.raises(tallybook.NotFound):
        verify(path, episode="e3")


@pytest.mark.parametrize("part", [{"episode": "e1"}, {"only": ["conservation", "deletion"]}])
def test_a_pass_without_the_projections_says_so_beside_its_verdict(two_episodes, path, part):
    sql(path, "INSERT INTO search (rowid, text) VALUES (3, 'quokka')")
    report = verify(path, **part)
    assert report.verdict == "pass" and "projections were not checked" in report.caveat
    assert report.render("text").splitlines()[-1].endswith(f"events). {report.caveat}")
    assert all(report.caveat[:32] in report.render(format) for format in ("html", "junit"))
    assert all(one.caveat for one in two_episodes.audit_summary().items)


def test_an_audit_that_checked_the_projections_has_no_caveat(two_episodes):
    for part in ({}, {"user": "ana"}, {"only": ["chain", "replay"]}):
        assert two_episodes.verify(**part).caveat is None
