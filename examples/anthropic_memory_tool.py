"""Claude's memory tool, with its files in a ledger. Needs `tallybook[anthropic]`.

The model is scripted, so this runs offline. For Claude, use `anthropic.Anthropic()`.
"""

import tempfile

import anthropic
import httpx2

import tallybook
from tallybook.adapters.anthropic import TallybookMemoryTool

FILE = "/memories/ana.md"
script = [
    {"command": "view", "path": "/memories"},
    {"command": "create", "path": FILE, "file_text": "Ana drinks tea."},
    {"command": "str_replace", "path": FILE, "old_str": "tea", "new_str": "coffee"},
]


def scripted_model(request: httpx2.Request) -> httpx2.Response:
    block, stop_reason = {"type": "text", "text": "Coffee it is."}, "end_turn"
    if script:
        use = {"type": "tool_use", "id": f"use-{len(script)}", "name": "memory"}
        block, stop_reason = use | {"input": script.pop(0)}, "tool_use"
    message = {"role": "assistant", "content": [block], "stop_reason": stop_reason, "usage": {}}
    return httpx2.Response(200, json=message)


offline = httpx2.Client(transport=httpx2.MockTransport(scripted_model))
client = anthropic.Anthropic(api_key="unused", base_url="http://127.0.0.1", http_client=offline)

with tempfile.TemporaryDirectory() as folder, tallybook.open(f"{folder}/book.db") as book:
    memory = TallybookMemoryTool(book.scoped(user="ana"))
    answer = client.beta.messages.tool_runner(
        model="scripted",
        max_tokens=1000,
        tools=[memory],
        messages=[{"role": "user", "content": "I drink tea. No, make that coffee."}],
    ).until_done()
    print(answer.content[0].text)

    for version in memory.history(FILE):
        print(f"{version.state}: {version.text}")
    print("Audit:", book.verify().verdict)
