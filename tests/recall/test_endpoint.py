import socket
import threading

import msgspec
import pytest

from support.model_server import completion, model_server
from tallybook import InvalidInput
from tallybook.recall.endpoint import Endpoint, ModelFailed, ModelUnavailable


@pytest.fixture
def no_network(monkeypatch):
    for name in ("socket", "getaddrinfo", "gethostbyname"):
        monkeypatch.setattr(socket, name, lambda *_: pytest.fail("the network was used"))


@pytest.mark.parametrize("host", ["localhost:11434", "LOCALHOST", "127.0.0.1:8080", "[::1]:80"])
def test_loopback_needs_no_flag(no_network, host):
    assert Endpoint(url=f"http://{host}/v1", model="m").is_local


@pytest.mark.parametrize(
    "host", ["models.invalid", "192.0.2.1", "localhost.invalid", "127.0.0.1.invalid"]
)
def test_any_other_host_needs_the_flag(no_network, host):
    fields = {"url": f"https://{host}/v1", "model": "m"}
    with pytest.raises(InvalidInput, match="leave the machine"):
        Endpoint(**fields)
    with pytest.raises(InvalidInput, match="leave the machine"):
        msgspec.convert(fields, Endpoint)
    assert not Endpoint(**fields, allow_remote=True).is_local


@pytest.mark.parametrize(
    "url",
    ["localhost:11434", "file:///v1", "http://a:b@localhost", "http://localhost:x", "http://"],
)
def test_what_is_no_plain_web_address_is_refused(no_network, url):
    with pytest.raises(InvalidInput, match="`url`"):
        Endpoint(url=url, model="m", allow_remote=True)


@pytest.mark.parametrize("ending", ["", "/v1", "/v1/", "/v1/chat/completions"])
def test_a_chat_sends_the_model_the_schema_and_the_key(monkeypatch, ending):
    monkeypatch.setenv("TALLYBOOK_API_KEY", "k-123\n")
    with model_server(lambda body: completion("{}")) as (url, asked):
        endpoint = Endpoint(url=url.removesuffix("/v1") + ending, model="m")
        assert endpoint.chat("Do this", "to that", {"type": "object"}) == "{}"
    ((path, headers, body),) = asked
    assert (path, headers["Authorization"]) == ("/v1/chat/completions", "Bearer k-123")
    assert [one["content"] for one in body["messages"]] == ["Do this", "to that"]
    assert body["model"] == "m"
    assert body["response_format"]["json_schema"]["schema"] == {"type": "object"}


def test_vectors_come_in_the_order_of_their_texts():
    data = [{"index": 1, "embedding": [2]}, {"index": 0, "embedding": [1]}]
    with model_server(lambda body: (200, {"data": data})) as (url, _):
        assert Endpoint(url=url, model="m").embed(["a", "b"]) == [[1], [2]]
        with pytest.raises(ModelFailed, match="2 vectors for 1"):
            Endpoint(url=url, model="m").embed(["a"])


def test_text_follows_no_redirect_and_no_proxy(monkeypatch):
    with model_server(lambda body: completion("")) as (elsewhere, reached):
        monkeypatch.setenv("http_proxy", elsewhere)
        monkeypatch.setenv("no_proxy", "")
        with (
            model_server(lambda body: (307, {}, ("Location", elsewhere))) as (url, _),
            pytest.raises(ModelUnavailable, match="307"),
        ):
            Endpoint(url=url, model="m").chat("", "private")
    assert reached == []


@pytest.mark.parametrize(
    ("answer", "failure", "said"),
    [
        ((429, {"error": "slow down"}), ModelUnavailable, "slow down"),
        ((401, {}), ModelUnavailable, "TALLYBOOK_API_KEY"),
        ((400, {"error": "too long"}), ModelFailed, "too long"),
        ((200, ["hello"]), ModelFailed, "OpenAI API"),
        (completion('{"fa', "length"), ModelFailed, "ran out of room"),
    ],
)
def test_a_failure_says_whether_another_request_could_succeed(answer, failure, said):
    with model_server(lambda body: answer) as (url, _), pytest.raises(failure, match=said) as found:
        Endpoint(url=url, model="m").chat("", "")
    assert found.type is failure


def test_a_silent_server_times_out():
    over = threading.Event()
    with model_server(lambda body: over.wait(5) and completion("")) as (url, _):
        with pytest.raises(ModelFailed, match="did not answer within"):
            Endpoint(url=url, model="m", timeout_seconds=0.05).chat("", "")
        over.set()
