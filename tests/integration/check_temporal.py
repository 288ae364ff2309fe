"""The Temporal example, on a real development server."""

import asyncio
import base64
import os
import socket
import subprocess
import sys

from tests.adapters.examples import example
from tests.harness import ServerInThread, free_port, kinds
from tests.integration.offline import bare_environment
from tests.integration.tools import Tool


class CondaTool(Tool):
    def install_commands(self):
        return [
            ["micromamba", "create", "--quiet", "--yes", "-p", "./env", "-c", "conda-forge", *self.packages]
        ]


class Library(Tool):
    """A folder for PYTHONPATH, beside what hilbot's own environment has."""

    def install_commands(self):
        return [[sys.executable, "-m", "pip", "install", "--quiet", "--target", ".", *self.packages]]


SERVER = CondaTool("temporal-server", ("temporalio-cli=1.7.0",))
SDK = Library("temporal-sdk", ("temporalio==1.38.0",))


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


async def test_the_workflow_sleeps_until_the_webhook_signals_it(slack, tmp_path, monkeypatch):
    port, hook, config = free_port(), free_port(), tmp_path / "hilbot.toml"
    config.write_text(
        f'[[webhook]]\nurl = "http://127.0.0.1:{hook}/hilbot"\nsecret_env = "WORKER_WEBHOOK_SECRET"'
    )
    monkeypatch.setenv("WORKER_WEBHOOK_SECRET", "whsec_" + base64.b64encode(os.urandom(32)).decode())
    command = [SERVER.folder / "env/bin/temporal", "server", "start-dev", "--headless", f"--port={port}"]
    command += ["--ip=127.0.0.1", "--dynamic-config-value", "frontend.enableServerVersionCheck=false"]
    with (
        subprocess.Popen(command, env=bare_environment(tmp_path / "home")) as temporal,
        ServerInThread(hilbot_config=config) as server,
    ):
        try:
            async with asyncio.timeout(60):
                while not is_listening(port):
                    await asyncio.sleep(0.1)
            remote = {"HILBOT_URL": server.url, "HILBOT_TOKEN": server.token(), "PYTHONPATH": str(SDK.folder)}
            async with example("temporal_workflow.py", f"127.0.0.1:{port}", hook, **remote) as script:
                await slack.alice.click(await script.card(slack, "refund"), "Approve")

                assert await script.output() == "Refunded 250 on A-17.\n"
        finally:
            temporal.terminate()
    assert kinds("HIL_EXECUTION") == ["claimed", "succeeded"]
