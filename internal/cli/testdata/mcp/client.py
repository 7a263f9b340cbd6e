"""Lists and calls with the official Python client: client.py REVISION (URL | COMMAND...)."""

import asyncio
import json
import os
import sys

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import ElicitResult


async def main(revision, target, *args):
    asked = []

    async def confirm(context, params):
        asked.append(params.message)
        return ElicitResult(action="accept", content={"allow": True})

    if args:
        server = StdioServerParameters(command=target, args=list(args), env=dict(os.environ))
    else:
        headers = {"Authorization": "Bearer " + os.environ["TANGRAM_GEN_MCP_TOKEN"]}
        server = streamable_http_client(target, http_client=httpx2.AsyncClient(headers=headers, trust_env=False))
    mode = "legacy" if revision == "2025-11-25" else "auto"
    async with Client(server, mode=mode, elicitation_callback=confirm) as client:
        tools = await client.list_tools()
        found = await client.call_tool("books_list", {"title": "Moby"})
        borrowed = await client.call_tool("books_borrow", {"id": "b1", "days": 14})
        report = {
            "revision": client.protocol_version,
            "tools": [tool.name for tool in tools.tools],
            "before": found.structured_content["result"][0]["status"],
            "asked": asked,
            "after": borrowed.structured_content["result"]["status"],
        }
    print(json.dumps(report, separators=(",", ":")))


asyncio.run(main(*sys.argv[1:]))
