import asyncio
import json
import random

import pytest
from agents import Agent, RunConfig, Runner, Session, SessionSettings, SQLiteSession, function_tool
from agents.testing import ScriptedModel, assistant_message, function_call

import tallybook
from tallybook.adapters.openai_agents import TallybookSession

PICTURE = {"type": "input_image", "image_url": "data:image/png;base64," + "iVBO" * 400_000}
ITEMS = [
    {"role": "user", "content": "Again"},
    {"role": "user", "content": ""},
    {"role": "developer", "content": " Be brief.\r\n", "type": "message"},
    {"role": "user", "content": [{"type": "input_text", "text": "Où ça ? 🙂"}]},
    {"role": "assistant", "content": [{"type": "refusal", "refusal": "No."}], "id": None},
    {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "gAAA=="},
    {"type": "function_call", "call_id": "c", "name": "f", "arguments": '{"a":\n1}'},
    {"type": "function_call_output", "call_id": "c", "output": "\0 and half of \ud83d"},
    {"type": "message", "role": "assistant", "content": [{"logprobs": [float("-inf"), 2**70]}]},
    {"type": "item_reference", "id": "x", "count": 2**70},
    {"type": "function_call", "arguments": '{"to":"Jos\\u00e9","text":"Hi\\nthere","n":1.0}'},
    {"type": "function_call", "arguments": '{ "spaced" :"oddly\\n", "n": 1.50}'},
    {"type": "function_call_output", "output": json.dumps(["é\n", float("nan")], indent=2)},
    {},
]


@function_tool
def forecast(city: str) -> str:
    return f"Sleet in {city}"


async def converse(session, streamed):
    call = function_call("forecast", {"city": "Tromsø"}, call_id="c1")
    answers = [assistant_message(text, item_id=text) for text in ("Sleet.", "Boots.")]
    model = ScriptedModel([[call], *([answer] for answer in answers)])
    agent = Agent(name="helper", model=model, tools=[forecast])
    options = {"session": session, "run_config": RunConfig(tracing_disabled=True)}
    for question in ("Weather?", "Shoes?"):
        if streamed:
            async for _ in Runner.run_streamed(agent, question, **options).stream_events():
                pass
        else:
            await Runner.run(agent, question, **options)
    return model.last_call.input, await session.get_items()


@pytest.mark.parametrize("streamed", [False, True])
def test_the_model_is_sent_what_the_sdks_own_session_sends(book, streamed):
    session = TallybookSession(book, "chat")
    assert isinstance(session, Session)
    ours = asyncio.run(converse(session, streamed))
    assert ours == asyncio.run(converse(SQLiteSession("chat"), streamed))
    assert [(turn.role, turn.text) for turn in book.events(kind="turn").items] == [
        *(("user", "Weather?"), ("assistant", ""), ("tool", "Sleet in Tromsø")),
        *(("assistant", "Sleet."), ("user", "Shoes?"), ("assistant", "Boots.")),
    ]
    assert book.verify().verdict == "pass"


def test_random_calls_agree_with_the_sdks_own_session(book):
    async def run(rng):
        pairs = [(TallybookSession(book, name), SQLiteSession(name)) for name in "ab"]
        for _ in range(200):
            name, *arguments = rng.choices(
                [
                    ("add_items", rng.choices(ITEMS, k=rng.randint(0, 4))),
                    ("get_items", rng.choice([None, None, -1, 0, 1, 3, 500])),
                    ("pop_item",),
                    ("clear_session",),
                ],
                [8, 8, 6, 1],
            )[0]
            ours, theirs = [await getattr(one, name)(*arguments) for one in rng.choice(pairs)]
            assert json.dumps(ours) == json.dumps(theirs)

    asyncio.run(run(random.Random(3)))
    assert book.verify().verdict == "pass"


def test_an_item_larger_than_a_record_comes_back_whole_or_not_at_all(book):
    large = {"role": "user", "content": [{"type": "input_text", "text": "See this"}, PICTURE]}
    session = TallybookSession(book, "chat")
    asyncio.run(session.add_items([ITEMS[0], large, large]))
    assert asyncio.run(session.get_items(2)) == [large, large]
    assert asyncio.run(session.pop_item()) == large
    book.erase(ids=[book.events(kind="turn").items[5].id], reason="request")
    assert asyncio.run(session.get_items()) == [ITEMS[0]]


@pytest.mark.parametrize("padding", [0, 100_000])
@pytest.mark.parametrize(("name", "field"), [("Marisol", "arguments"), ("José", "output")])
def test_json_escapes_hide_no_name(book, name, field, padding):
    session = TallybookSession(book, "chat")
    said = "." * padding + f"Dear\n{name}"
    asyncio.run(session.add_items([{field: json.dumps({"text": said})}]))
    (found,) = book.subject(identifiers=[name]).items
    book.redact(id=found.record.id, text=name, reason="request")
    redacted = json.dumps({"text": said.replace(name, "[redacted]")})
    assert asyncio.run(session.get_items()) == [{field: redacted}]


def test_settings_give_the_default_limit(book):
    session = TallybookSession(book, "chat", session_settings=SessionSettings(limit=1))
    asyncio.run(session.add_items(ITEMS[:3]))
    assert asyncio.run(session.get_items()) == ITEMS[2:3]
    assert asyncio.run(session.get_items(2)) == ITEMS[1:3]


@pytest.mark.parametrize("bad", ["text", {"output": b"bytes"}])
def test_a_bad_item_adds_nothing(book, bad):
    session = TallybookSession(book, "chat")
    with pytest.raises(tallybook.InvalidInput, match="JSON object"):
        asyncio.run(session.add_items([ITEMS[0], bad]))
    assert asyncio.run(session.get_items()) == []


def test_turns_recorded_otherwise_are_messages_and_a_redacted_one_keeps_its_place(book):
    turn = book.record_turn(episode="chat", text="Ask Marisol", reply="I will")
    book.redact(id=turn.id, text="Marisol", reason="request")
    assert asyncio.run(TallybookSession(book, "chat").get_items()) == [
        {"role": "user", "content": "Ask [redacted]"},
        {"role": "assistant", "content": "I will"},
    ]


def test_users_who_share_a_session_id_share_nothing(book):
    books = [book, book.scoped(user="ana"), book.scoped(user="bo")]
    sessions = [TallybookSession(one, "chat") for one in books]
    for session, item in zip(sessions, ITEMS[::2], strict=False):
        asyncio.run(session.add_items([item]))
    asyncio.run(sessions[1].clear_session())
    assert [asyncio.run(one.get_items()) for one in sessions] == [[ITEMS[0]], [], [ITEMS[4]]]


def test_pops_at_once_each_get_another_item(book):
    async def run():
        session = TallybookSession(book, "chat")
        await session.add_items([{"role": "user", "content": str(n)} for n in range(8)])
        return await asyncio.gather(*(session.pop_item() for _ in range(8)))

    assert sorted(item["content"] for item in asyncio.run(run())) == [*"01234567"]
