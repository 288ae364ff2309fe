"""The real Claude Code, Codex and Gemini CLI, with their own prompts off, and the hook as it is installed."""

import asyncio
import json
import sys
from asyncio.subprocess import DEVNULL, PIPE, STDOUT
from contextlib import asynccontextmanager

import pytest

from tests.harness import ServerInThread, audit, free_port, kinds
from tests.integration.offline import bare_environment
from tests.integration.scripted_models import scripted_model
from tests.integration.tools import CHECKOUT, NodeTool

CLAUDE = NodeTool("claude-code", ("@anthropic-ai/claude-code@2.1.358",))
CODEX = NodeTool("codex", ("@openai/codex@0.177.3",))
GEMINI = NodeTool("gemini-cli", ("@google/gemini-cli@0.72.0",))
WAIT_SECONDS = 60

pytestmark = pytest.mark.timeout(300)


class Laptop:
    """A new home folder and project, with one agent."""

    def __init__(self, agent, folder, server):
        self.agent, self.project = agent, folder / "project"
        self.project.mkdir()
        self.prompts = False
        self.environment = bare_environment(
            folder / "home", HILBOT_URL=server.url, HILBOT_TOKEN=server.token("laptop")
        )
        self.settings = folder / f"home/.{agent}" / ("config.toml" if agent == "codex" else "settings.json")
        self.settings.parent.mkdir()
        if agent == "gemini":
            self.settings.write_text(json.dumps({"security": {"auth": {"selectedType": "gemini-api-key"}}}))

    async def install(self, *options):
        await self._run(sys.executable, "-m", "hilbot", "hook", "install", "--agent", self.agent, *options)

    @asynccontextmanager
    async def working_on(self, *commands):
        """Gives the model. At the end of the block, the agent has finished."""
        async with scripted_model(*commands) as model, asyncio.TaskGroup() as group:
            command, variables = self._start(model.url)
            group.create_task(self._run(*command, **variables))
            yield model

    def read(self, path):
        """A call of the agent's own tool. Codex has none, and reads in its `workdir`."""
        if self.agent == "codex":
            return "exec_command", {"cmd": f"cat {path.name}", "workdir": str(path.parent)}
        return "Read" if self.agent == "claude" else "read_file", {"file_path": str(path)}

    def write(self, name):
        if self.agent == "codex":
            return "apply_patch", f"*** Begin Patch\n*** Add File: {name}\n+new\n*** End Patch\n"
        tool = "Write" if self.agent == "claude" else "write_file"
        return tool, {"file_path": str(self.project / name), "content": "new"}

    def made(self):
        return sorted(path.name for path in self.project.glob("[!.]*"))

    def _start(self, url):
        if self.agent == "claude":
            variables = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "unused"}
            command = [CLAUDE.program("claude"), "-p", "Go.", "--permission-mode", "default"]
            command += [] if self.prompts else ["--allowedTools", "Bash"]
            return command, variables | {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        if self.agent == "codex":
            provider = f'model_providers.scripted={{name="scripted", base_url="{url}/v1"}}'
            command = [CODEX.program("codex"), "exec", "--skip-git-repo-check", "-s", "danger-full-access"]
            return [*command, "-c", provider, "-c", "model_provider=scripted", "-m", "gpt-5.5", "Go."], {}
        variables = {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "unused"}
        command = [GEMINI.program("gemini"), "--yolo", "--skip-trust", "-m", "gemini-2.5-flash", "-p", "Go."]
        return command, variables

    async def _run(self, *command, **variables):
        process = await asyncio.create_subprocess_exec(
            *command,
            cwd=self.project,
            env=self.environment | variables,
            stdin=DEVNULL,
            stdout=PIPE,
            stderr=STDOUT,
        )
        try:
            print((await process.communicate())[0].decode())
        finally:
            if process.returncode is None:
                process.kill()
                await process.wait()
        assert process.returncode == 0


@pytest.fixture(params=["claude", "codex", "gemini"])
def laptop(request, slack, tmp_path, monkeypatch):
    monkeypatch.setenv("HILBOT_CONFIG", str(CHECKOUT / "examples/policies/coding-agent.toml"))
    with ServerInThread() as server:
        yield Laptop(request.param, tmp_path, server)


async def test_rules_and_people_decide_and_each_end_is_recorded(laptop, slack):
    await laptop.install("--user", "--editable")
    commands = [
        "echo allowed",
        "git push -f; touch denied",
        "cp /dev/null rejected",
        "cp /dev/null draft",
        "cp /dev/null last; exit 3",
    ]

    async with laptop.working_on(*commands) as model:
        await slack.alice.reply(await slack.card("null rejected", timeout=WAIT_SECONDS), "reject: not today")
        await slack.alice.click(await slack.card("null draft", timeout=WAIT_SECONDS), "Edit")
        await (await slack.alice.modal()).submit({"command": "touch edited"})
        last = await slack.card("null last", timeout=WAIT_SECONDS)
        await slack.alice.reply(last, "tell: mind the cache")
        await slack.message("mind the cache")
        await slack.alice.click(last, "Approve")

    assert laptop.made() == ["edited", "last"]
    assert kinds() == ["allow", "deny", "reject", "edit", "approve"]
    assert all(
        words in model.heard for words in ["shared history", "not today", "edited this call", "the cache"]
    )
    endings = [event.kind for event in audit("HIL_EXECUTION") if event.kind != "claimed"]
    assert endings == ["succeeded", "succeeded", "failed"]


async def test_reads_pass_and_one_press_covers_edits_but_not_settings_or_other_folders(
    laptop, slack, tmp_path
):
    (laptop.project / "notes").write_text("in the project")
    (outside := tmp_path / "elsewhere").mkdir()
    (outside / "diary").write_text("kept private")
    await laptop.install("--user")
    for name in ("HILBOT_URL", "HILBOT_TOKEN"):  # As Gemini CLI does under GitHub Actions.
        del laptop.environment[name]
    calls = [laptop.read(laptop.project / "notes"), *map(laptop.write, ["first", "second", "hilbot.toml"])]
    # Gemini CLI's own tool refuses a path outside before any hook.
    calls += [f"cat {outside}/diary" if laptop.agent == "gemini" else laptop.read(outside / "diary")]

    async with laptop.working_on(*calls, "git push origin +main") as model:
        await slack.alice.click(await slack.card("first", timeout=WAIT_SECONDS), "Allow edits for 1h")
        await slack.alice.click(await slack.card("hilbot.toml", timeout=WAIT_SECONDS), "Reject")
        await slack.alice.click(await slack.card("diary", timeout=WAIT_SECONDS), "Reject")

    assert laptop.made() == ["first", "notes", "second"]
    assert "in the project" in model.heard and "kept private" not in model.heard
    assert kinds() == ["allow", "approve", "allow", "reject", "reject", "deny"]


@pytest.mark.parametrize("laptop", ["claude"], indirect=True)
async def test_only_prompts_leaves_alone_what_the_agent_allows(laptop, slack):
    await laptop.install("--user", "--only-prompts")
    laptop.prompts = True

    async with laptop.working_on("echo unasked", "cp /dev/null asked"):
        await slack.alice.click(await slack.card("null asked", timeout=WAIT_SECONDS), "Approve")

    assert (laptop.made(), kinds()) == (["asked"], ["approve"])
    assert kinds("HIL_EXECUTION") == ["claimed", "succeeded"]


async def test_a_time_out_blocks(laptop):
    await laptop.install("--user", "--timeout", "2s")

    async with laptop.working_on("touch late") as model:
        pass

    assert laptop.made() == [] and "timed out" in model.heard


async def test_a_server_that_is_down_blocks(laptop):
    await laptop.install("--user")
    laptop.environment["HILBOT_URL"] = f"http://127.0.0.1:{free_port()}"

    async with laptop.working_on("touch unasked") as model:
        pass

    assert laptop.made() == [] and "out of reach" in model.heard


async def test_a_hook_that_cannot_start_blocks(laptop, tmp_path):
    await laptop.install("--user")
    laptop.environment["PYTHONHOME"] = str(tmp_path / "gone")

    async with laptop.working_on("touch unasked") as model:
        pass

    assert laptop.made() == [] and "hook" in model.heard


async def test_without_the_hook_the_call_runs(laptop):
    """So it is the hook that blocks in the others."""
    async with laptop.working_on("touch unasked"):
        pass

    assert laptop.made() == ["unasked"]
