"""A command-line agent that speaks MCP, with no model: it opens Settings and taps whatever the instruction names.

agents:
  cli: {provider: mcp, command: ["{python}", examples/mcp_agent.py, "{instruction}"]}
"""

import asyncio
import json
import os
import re
import sys

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


async def main(instruction):
    url, token = os.environ["PHONESHELL_MCP_URL"], os.environ["PHONESHELL_MCP_TOKEN"]
    http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=300, trust_env=False)
    async with http, Client(streamable_http_client(url, http_client=http)) as phone:
        result = await phone.call_tool("open_app", {"name": "Settings"})
        tapped = {"Settings"}
        while True:
            rows = re.findall(r'\[(\d+)\] (?:Cell|Button) "([^",]+)', result.content[0].text)
            named = [(number, text) for number, text in rows if text in instruction and text not in tapped]
            if not named:
                break
            number, text = named[0]
            tapped.add(text)
            result = await phone.call_tool("tap", {"id": int(number)})
        await phone.call_tool("done", {"answer": "I tapped what the task named.", "success": len(tapped) > 1})
    print(json.dumps({"total_cost_usd": 0}))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
