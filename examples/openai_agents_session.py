"""An OpenAI Agents SDK agent whose session is a ledger. Needs `tallybook[openai-agents]`.

The model is scripted, so this runs offline. Leave `model=` out to use OpenAI's.
"""

import asyncio
import tempfile

from agents import Agent, Runner, function_tool, set_tracing_disabled
from agents.testing import ScriptedModel, assistant_message, function_call

import tallybook
from tallybook.adapters.openai_agents import TallybookSession

set_tracing_disabled(True)
model = ScriptedModel(
    [
        [function_call("forecast", {"city": "Ghent"}, call_id="call-1")],
        [assistant_message("It will rain.", item_id="message-1")],
        [assistant_message("Yes, take one.", item_id="message-2")],
    ]
)


@function_tool
def forecast(city: str) -> str:
    """Tomorrow's weather in a city."""
    return f"Rain in {city}"


async def main(path: str) -> None:
    agent = Agent(name="Assistant", model=model, tools=[forecast])
    async with tallybook.open_async(path) as book:
        ana = book.scoped(user="ana")
        for text in ("I live in Ghent. What is the weather tomorrow?", "Do I need an umbrella?"):
            result = await Runner.run(agent, text, session=TallybookSession(ana, "monday"))
            print(f"{text} -> {result.final_output}")
        print(f"The model was sent {len(model.last_call.input)} items, the tool call included.")

        # What she said of herself becomes facts, which outlast the session.
        await book.extract()
        print("Facts:", [fact.text for fact in (await ana.current()).items])
        print("Audit:", (await book.verify()).verdict)


with tempfile.TemporaryDirectory() as folder:
    asyncio.run(main(f"{folder}/book.db"))
