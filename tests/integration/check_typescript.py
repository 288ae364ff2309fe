"""The TypeScript example, compiled against types that are generated with default settings, and run."""

import asyncio
import json
import shutil
import subprocess

from hilbot.server.routes import document
from tests.harness import kinds
from tests.integration.offline import bare_environment
from tests.integration.tools import CHECKOUT, NodeTool

TYPESCRIPT = NodeTool(
    "typescript",
    ("openapi-typescript@7.13.0", "openapi-fetch@0.17.0", "typescript@5.9.3", "@types/node@20.19.43"),
)


async def test_the_example_compiles_and_runs_its_call_once(slack, server, tmp_path):
    shutil.copy(CHECKOUT / "examples/approve.ts", tmp_path)
    (tmp_path / "node_modules").symlink_to(TYPESCRIPT.folder / "node_modules")
    (tmp_path / "package.json").write_text('{"type": "module"}')
    (tmp_path / "openapi.json").write_text(json.dumps(document()))
    environment = bare_environment(tmp_path / "home", HILBOT_URL=server.url, HILBOT_TOKEN=server.token())
    for program, *arguments in (
        ["openapi-typescript", "openapi.json", "-o", "hilbot.d.ts"],
        ["tsc", "--strict", "--target", "es2022", "--module", "preserve", "approve.ts"],
    ):
        subprocess.run([TYPESCRIPT.program(program), *arguments], cwd=tmp_path, env=environment, check=True)

    def run():
        return subprocess.check_output(["node", "approve.js"], cwd=tmp_path, env=environment, text=True)

    running = asyncio.create_task(asyncio.to_thread(run))
    await slack.alice.click(await slack.card("refund"), "Approve")

    assert await running == "Refunding { amount: 250 }\n"
    assert await asyncio.to_thread(run) == ""
    assert kinds("HIL_EXECUTION") == ["claimed", "succeeded"]
