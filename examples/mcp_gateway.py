"""Uses the reference git server (`pip install mcp-server-git`) through the gateway, on a repository."""

import asyncio
import os
import sys

from mcp import Client, StdioServerParameters

guarded = ["-m", "hilbot", "gateway", "--", sys.executable, "-m", "mcp_server_git"]
server = StdioServerParameters(command=sys.executable, args=guarded, env=dict(os.environ))


async def main(repository: str) -> None:
    async with Client(server) as client:
        for tool, arguments in [("git_add", {"files": ["."]}), ("git_reset", {}), ("git_status", {})]:
            result = await client.call_tool(tool, {"repo_path": repository, **arguments})
            print(result.content[0].text)


asyncio.run(main(sys.argv[1]))
