"""Lists and calls every tool of `memrepo mcp` with the official Python client.

Usage: python mcp_client.py PATH_TO_MEMREPO
"""

import asyncio
import json
import tempfile
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters
from mcp.types import TextContent

from common import binary_argument, expect, scratch_env

# The client's modes, and the revision that each must arrive at.
REVISIONS = {"legacy": "2025-11-25", "auto": "2026-07-28"}
TIMEOUT_SECONDS = 30
DECISION = "billing.store-cents"
FINDING = "billing.float-sums-drift"


def ids(nodes: list[dict[str, Any]]) -> list[str]:
    return sorted(node["id"] for node in nodes)


class Tools:
    """Calls tools, and keeps track of which ones have succeeded."""

    def __init__(self, client: Client) -> None:
        self.client = client
        self.called: set[str] = set()

    async def prose(self, tool: str, /, **arguments: object) -> str:
        result = await self.client.call_tool(tool, arguments)
        match result.content:
            case [TextContent(text=text)] if not result.is_error:
                self.called.add(tool)
                return text
        raise AssertionError(f"{tool} {arguments} gave {result}")

    async def call(self, tool: str, /, **arguments: object) -> Any:
        return json.loads(await self.prose(tool, **arguments))


async def record(tools: Tools) -> None:
    for label, kind, slug in [
        ("Store cents", "decision", DECISION),
        ("Float sums drift", "finding", FINDING),
    ]:
        made = await tools.call(
            "remember", label=label, domain="billing", node_kind=kind, tags="money"
        )
        expect(made["node"]["id"], slug)

    revised = await tools.call("revise", id=DECISION, why_matters="Exact sums")
    expect(revised["why_matters"], "Exact sums")
    expect(revised["node"]["why_matters"], "Exact sums")
    expect(len((await tools.call("revisions", id=DECISION))["revisions"]), 2)

    added = await tools.call("remind", action="add", name="Audit", due="2099-01-01")
    expect(added["reminder"]["label"], "Audit")


async def link(tools: Tools) -> None:
    expect(ids(await tools.call("suggest_connections", id=DECISION)), [FINDING])
    edge = await tools.call(
        "connect", from_memory=DECISION, to_memory=FINDING, relationship="caused_by"
    )
    between = await tools.call("why_connected", from_id=DECISION, to_id=FINDING)
    expect(between["edges"], [edge])
    expect((await tools.call("visualise", domain="billing"))["edge_count"], 1)
    ranked = await tools.call("significance", domain="billing")
    expect(ids(ranked["structural"]), [FINDING])

    await tools.prose("disconnect", id=edge["id"])
    expect((await tools.call("recall", id=DECISION))["edges"], [])


async def look_up(tools: Tools) -> None:
    expect(ids((await tools.call("search", query="drift"))["nodes"]), [FINDING])
    expect((await tools.call("orient", domain="billing"))["live_nodes"], 2)
    history = await tools.call("history", domain="billing")
    expect(ids(history["nodes"]), [FINDING, DECISION])
    expect("billing" in (await tools.call("domains"))["domains"], True)


async def forget(tools: Tools) -> None:
    await tools.prose("forget", id=DECISION, reason="Replaced")
    await tools.prose("forget_all", items=[{"id": FINDING, "reason": "Fixed"}])
    archived = await tools.call("audit", mode="archived")
    expect(ids(archived["nodes"]), [FINDING, DECISION])
    expect((await tools.client.call_tool("recall", {"id": DECISION})).is_error, True)


async def check(binary: Path, mode: str, home: str) -> None:
    # The client adds only a few variables of its own, none of which names a store.
    env = scratch_env(home)
    server = StdioServerParameters(command=str(binary), args=["mcp"], env=env, cwd=home)
    async with Client(
        server, mode=mode, read_timeout_seconds=TIMEOUT_SECONDS
    ) as client:
        expect(client.protocol_version, REVISIONS[mode])
        listed = {tool.name for tool in (await client.list_tools()).tools}
        tools = Tools(client)
        for step in (record, link, look_up, forget):
            await step(tools)
        expect(tools.called, listed)
    print(f"{REVISIONS[mode]}: called all {len(listed)} tools")


def main() -> None:
    binary = binary_argument(__doc__)
    for mode in REVISIONS:
        with tempfile.TemporaryDirectory() as home:
            asyncio.run(check(binary, mode, home))


if __name__ == "__main__":
    main()
