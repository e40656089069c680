"""/mcp, through the client of the official SDK."""

import asyncio
import json

import httpx2
import jsonschema
import mcp
import pytest
from mcp.client.streamable_http import streamable_http_client

from graphs import Graph, generate_communities, make_session_request


def run_agent(daemon, script, token=None, mode="auto"):
    """Runs `script(client)` with a connected client."""

    async def connect_and_run():
        headers = {"Authorization": f"Bearer {token or daemon.token}"}
        async with (
            httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as http_client,
            mcp.Client(streamable_http_client(daemon.url + "/mcp", http_client=http_client), mode=mode) as client,
        ):
            await script(client)

    asyncio.run(connect_and_run())


async def call_tool(client, name, **arguments):
    result = await client.call_tool(name, arguments)
    assert not result.is_error, result.content[0].text
    return json.loads(result.content[0].text)


async def get_tool_error(client, name, **arguments):
    result = await client.call_tool(name, arguments)
    assert result.is_error
    return result.content[0].text


@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_agent_finds_seed_crawls_and_labels(daemon, mode, version):
    nodes = "id,text\na,otter diets\nb,otter dens\nc,brick walls\n"
    source = {"type": "graph", "graph": daemon.post("graphs", {"nodes": nodes, "edges": "a,b\nb,c\n"})["id"]}

    async def script(client):
        assert client.protocol_version == version
        tools = (await client.list_tools()).tools
        for tool in tools:
            jsonschema.Draft202012Validator.check_schema(tool.input_schema)
        assert "openalex" in [item["name"] for item in (await call_tool(client, "list_sources"))["sources"]]
        seed = (await call_tool(client, "search_source", source=source, query="diets"))["nodes"][0]["id"]
        session = (await call_tool(client, "create_session", source=source, seeds=[seed], judge="human"))["id"]
        for _ in range(3):
            daemon.wait_for_state(f"sessions/{session}", "waiting", "finished")
            node = (await call_tool(client, "get_review_queue", session=session, limit=1))["nodes"][0]
            label = "target" if "otter" in node["text"] else "other"
            await call_tool(client, "add_decision", session=session, node=node["id"], label=label)
        targets = await call_tool(client, "search_nodes", session=int(session), label="target")
        assert [node["id"] for node in targets["nodes"]] == ["a", "b"]
        assert (await call_tool(client, "get_session", session=session))["others"] == 1
        assert 'did you mean "label"' in await get_tool_error(client, "search_nodes", session=session, lable="target")
        assert "no session" in await get_tool_error(client, "get_session", session=f"{session}/spec")
        assert "session is required" in await get_tool_error(client, "pause_session")
        with pytest.raises(mcp.MCPError, match='did you mean "get_node"'):
            await client.call_tool("get_nodes", {})

    run_agent(daemon, script, mode=mode)


def test_read_only_token_gets_short_results_and_changes_nothing(daemon, start_server):
    graph = Graph(generate_communities(), texts={"t0": "insulin " * 50000})
    session = daemon.start_session(**make_session_request(start_server(graph), budget={"nodes": 80}))
    daemon.wait_for_state(session)

    async def script(client):
        tools = (await client.list_tools()).tools
        assert {tool.name for tool in tools} >= {"get_session", "search_nodes"}
        assert all(tool.annotations.read_only_hint for tool in tools)
        assert "read-only" in await get_tool_error(client, "add_decision", session="1", node="t0", label="other")
        assert len((await call_tool(client, "search_nodes", session="1"))["nodes"]) == 10
        first_page = await call_tool(client, "search_nodes", session="1", limit=1000)
        second_page = await call_tool(client, "search_nodes", session="1", limit=50, after=first_page["next"])
        assert (len(first_page["nodes"]), len(second_page["nodes"]), "next" in second_page) == (50, 30, False)
        text = (await call_tool(client, "get_node", session="1", id="t0"))["text"]
        assert text == "insulin " * 2500 + "…"

    run_agent(daemon, script, token=daemon.get("tokens/read")["token"])
    assert daemon.get(f"{session}/labels")["labels"] == []


def test_transport_rejects_invalid_requests(daemon):
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    assert daemon.request("POST", "/mcp", message, {"Authorization": ""}).status == 401
    assert daemon.request("GET", "/mcp").status == 405
    for version, expected_code in [("1999-01-01", -32022), ("2026-07-28", -32020)]:
        response = daemon.request("POST", "/mcp", message, {"MCP-Protocol-Version": version})
        assert (response.status, response.json["error"]["code"]) == (400, expected_code)
    assert daemon.post("/mcp", message | {"method": "prompts/list"})["error"]["code"] == -32601
