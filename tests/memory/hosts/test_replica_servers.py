"""A server on a replica tells its clients when an answer may be old."""

from datetime import datetime

from support.serving import serving


def test_http_and_mcp_say_how_old_an_answer_is(team):
    b = team.host("b")
    b.join()
    call = {"name": "current", "arguments": {"key": "city"}}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    accept = {"Accept": "application/json, text/event-stream"}

    with b.at_home(), serving(b.path) as served:

        def ask():
            result = served.http.post("/mcp", json=request, headers=accept).json()["result"]
            return served.post("current", key="city"), result["content"][-1]["text"]

        written = team.a.record_fact(key="city", value="Oslo")
        answer, text = ask()
        assert "Tallybook-As-Of" not in answer.headers and "is as of" not in text
        team.postgres.crash()
        answer, text = ask()
    assert answer.json()["items"][0]["value"] == "Oslo"
    assert datetime.fromisoformat(answer.headers["Tallybook-As-Of"]) >= written.recorded_at
    assert text.startswith("This replica is as of")
