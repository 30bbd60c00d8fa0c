import json
import os

import anyio
from mcp import Client, StdioServerParameters

from support import TALLYBOOK
from tallybook.memory.proofs.checking import check_proof

LOCAL = {"backup", "restore", "erasure_list", "request_key", "enrol_key", "rotate_key"}


def test_the_read_only_server_signs_proves_and_compares(book, path):
    fact = book.record_fact(key="city", value="Porto")
    server = StdioServerParameters(
        command=TALLYBOOK,
        args=["mcp", "--db", str(path)],
        env={"TALLYBOOK_HOME": os.environ["TALLYBOOK_HOME"]},
    )

    async def review():
        async with Client(server) as client:
            assert not LOCAL & {tool.name for tool in (await client.list_tools()).tools}
            kept = (await client.call_tool("checkpoint", {})).structured_content
            book.record_fact(key="city", value="Ghent")
            since = {"since": kept["text"]}
            proof = await client.call_tool("prove", {"id": fact.id} | since)
            return kept, proof, (await client.call_tool("diff", since)).structured_content

    kept, proof, diff = anyio.run(review)
    for saved in (json.dumps(proof.structured_content), proof.content[0].text):
        proved = check_proof(proof=saved, key=kept["key"], checkpoint=kept["text"])
        assert proved.record.content["value"] == "Porto"
    assert [(one["text"], one["was"]) for one in diff["items"]] == [
        ("city = Ghent", "city = Porto")
    ]
