"""The makers' TypeScript client gets the same answers from their servers through the gateway as directly."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.adapters.test_gateway import listening
from tests.harness import free_port, kinds, make_token
from tests.integration.tools import NodeTool

MCP = NodeTool(
    "mcp-servers",
    (
        "@modelcontextprotocol/sdk@1.32.3",
        "@modelcontextprotocol/server-filesystem@2026.8.31",
        "@modelcontextprotocol/server-everything@2026.8.31",
    ),
)
GATEWAY = [sys.executable, "-m", "hilbot", "gateway"]


async def answers(server, tmp_path, **connection):
    shutil.rmtree(folder := tmp_path / "files", ignore_errors=True)
    for name in ("first", "second"):
        (folder / name).mkdir(parents=True)
    plan = json.dumps({"server": server, "folder": str(folder), **connection})
    command = ["node", tmp_path / "mcp_client.mjs", plan]
    return json.loads(await asyncio.to_thread(subprocess.check_output, command, env=os.environ, timeout=80))


@pytest.mark.parametrize("over", ["stdio", "http"])
@pytest.mark.parametrize("name", ["filesystem", "everything"])
async def test_the_answers_are_the_same(slack, tmp_path, monkeypatch, name, over):
    shutil.copy(Path(__file__).with_name("mcp_client.mjs"), tmp_path)
    (tmp_path / "node_modules").symlink_to(MCP.folder / "node_modules")
    (tmp_path / "hilbot.toml").write_text('[[allow]]\nname = "all"\naction = "*"')
    monkeypatch.setenv("HILBOT_CONFIG", str(tmp_path / "hilbot.toml"))
    server = [str(MCP.program(f"mcp-server-{name}"))]

    direct = await answers(name, tmp_path, command=server)
    if over == "stdio":
        guarded = await answers(name, tmp_path, command=[*GATEWAY, "--", *server])
    else:
        port, token = free_port(), make_token("comparer")
        async with listening(port, *GATEWAY, f"--port={port}", "--trust-roots", "--", *server):
            guarded = await answers(name, tmp_path, url=f"http://127.0.0.1:{port}/mcp", token=token)

    dict(direct)["capabilities"].pop("tasks", None)  # The one thing that the gateway withholds here.
    for tool in dict(guarded)["tools"]["tools"]:  # And the one thing that it adds.
        if (schema := tool.get("outputSchema", {})).get("additionalProperties") is False:
            assert schema["properties"].pop("hilbot_notice") == {"type": "string"}
    for through, expected in zip(guarded, direct, strict=True):
        assert through == expected
    proof = {"filesystem": ["line 2", "Access denied"], "everything": ["Sampled", "Typed", "files/first"]}
    assert all(words in json.dumps(guarded) for words in proof[name])
    assert "succeeded" in kinds("HIL_EXECUTION")
