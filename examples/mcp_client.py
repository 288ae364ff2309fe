"""Starts `hilbot mcp`, and calls its two tools as a model would."""

import asyncio
import os
import sys

from mcp import Client, StdioServerParameters

# A stdio server does not inherit the environment, so it must be given its settings.
settings = {name: value for name, value in os.environ.items() if name.startswith(("SLACK_", "HILBOT_"))}
server = StdioServerParameters(command=sys.executable, args=["-m", "hilbot", "mcp"], env=settings)


async def main() -> None:
    async with Client(server) as client:
        question = {"prompt": "Which bucket can go?", "choices": ["logs", "backups"]}
        answer = await client.call_tool("human_input", question)
        if answer.is_error:
            print(answer.content[0].text)
            return

        action = {"action": "delete_bucket", "arguments": {"name": answer.content[0].text}}
        approval = await client.call_tool("request_approval", action)
        print(approval.content[0].text if approval.is_error else approval.structured_content["message"])


asyncio.run(main())
