"""`hilbot demo` and `hilbot sandbox`, in real Chromium. HILBOT_SCREENSHOTS names a folder for pictures."""

import asyncio
import os
import shlex

from hilbot.core.timings import timings
from tests.browser import picture, visit
from tests.harness import hilbot
from tests.processes import START_SECONDS

WITHOUT_THE_RULES_EXTRA = """
import runpy, sys
sys.modules.update(dict.fromkeys(["cel_expr_python", "tree_sitter", "tree_sitter_bash"]))
runpy.run_module("hilbot", run_name="__main__")
"""


async def test_the_demo_from_start_to_end(slack, processes, page):
    demo = await processes.python(
        "-c", WITHOUT_THE_RULES_EXTRA, "demo", SLACK_BOT_TOKEN="", HILBOT_URL="http://127.0.0.1:1"
    )
    visitor = await visit(page, (await demo.line()).split()[-1])
    await demo.says("plain functions")

    await visitor.sees("Notes on the cache rollout", within=visitor.thread)
    await picture(page, "start")
    await visitor.reply("retry writer: shorter")
    await visitor.sees("HIL_DECISION retry", within=visitor.thread)
    await (
        visitor.message("#1 Review")
        .filter(has_text="The new cache")
        .get_by_role("button", name="Continue")
        .wait_for()
    )
    await visitor.reply("store plan")
    await visitor.sees("Gather the facts", within=visitor.thread)
    await picture(page, "supervising")
    await visitor.reply("continue")
    await visitor.sees("HIL_DECISION continue", within=visitor.thread)
    await visitor.sees("Who is it for?", within=visitor.thread)
    await asyncio.sleep(timings.reading)  # Any sooner, the press is taken for a double tap.
    await visitor.click("Engineering")
    await visitor.sees("HIL_DECISION input", within=visitor.thread)

    await visitor.click("Edit")
    await visitor.fill({"pin_for_days": "7"})
    await picture(page, "editing")
    await visitor.press("Approve")
    await visitor.sees("1 of 2 approvals")
    await visitor.sees("HIL_DECISION edit", within=visitor.thread)
    await picture(page, "approving")
    await visitor.act_as(slack.bob)
    await visitor.click("Approve")

    await visitor.sees("to Engineering, pinned for 7 days", within=visitor.thread)
    await picture(page, "end")

    await visitor.sees("A rule denied drop_table", within=visitor.thread)
    await visitor.sees("3 allowed by the rule reading is safe", within=visitor.thread)
    await visitor.sees("+ CACHE = True", within=visitor.thread)
    await picture(page, "coding")
    await asyncio.sleep(timings.reading)
    await visitor.click("Allow edits for 10m")
    await visitor.sees("Made 3 of 3 edits, 2 under a grant", within=visitor.thread)
    await visitor.click("Choose…")
    await visitor.dialog.get_by_role("checkbox", name="amount: 900").check()
    await visitor.fill({"Decision": ["Reject ticked, approve the rest"]})
    await picture(page, "choosing")
    await visitor.press("Decide")
    await visitor.sees("Credited 54 EUR", within=visitor.thread)
    await visitor.sees("Over the budget “log pages”", within=visitor.thread)
    await picture(page, "budget")
    await visitor.click("Stop run")
    await visitor.sees("I was stopped", within=visitor.thread)
    await picture(page, "stopped")
    await demo.says("> report.html")
    [command] = (shlex.split(line) for line in demo.errors.splitlines() if "report.html" in line)
    code, report, _ = await hilbot(*command[2:-2], **dict([command[0].split("=", 1)]))
    assert code == 0 and "pin_for_days: " in report and "The agent reported success" in report
    assert await demo.stop() == 0
    assert slack.calls == []


async def test_the_sandbox_outlasts_a_stop_of_the_run_at_the_first_step(processes, page):
    demo = await processes.python("-m", "hilbot", "demo")
    visitor = await visit(page, (await demo.line()).split()[-1])
    await visitor.sees("Notes on the cache rollout", within=visitor.thread)

    await visitor.reply("stop run")

    await demo.says("The demo is over")
    await page.reload()
    await visitor.sees("The run was stopped", within=visitor.thread)


async def test_the_demo_runs_in_the_workspace_that_the_tokens_are_for(slack, processes):
    demo = await processes.python("-m", "hilbot", "demo", "--slack")

    await slack.alice.reply(await slack.card("Notes on", timeout=START_SECONDS), "stop: seen enough")

    assert await demo.ended() == 0 and "seen enough" in demo.errors
    assert not os.path.exists(os.environ["HILBOT_DATABASE_URL"].removeprefix("sqlite:///"))


async def test_the_demo_with_no_token_says_so_and_does_not_use_a_server(slack, server):
    remote = {"HILBOT_URL": server.url, "HILBOT_TOKEN": server.token()}

    code, _, err = await hilbot("demo", "--slack", SLACK_BOT_TOKEN="", **remote)

    assert code == 2 and "SLACK_BOT_TOKEN is not set" in err
    assert slack.messages() == []


async def test_an_unchanged_agent_reaches_the_sandbox_through_what_it_prints(processes, page):
    sandbox = await processes.python("-m", "hilbot", "sandbox")
    environment = {}
    while "HILBOT_PACING" not in environment:
        command, setting = shlex.split(await sandbox.line())
        environment.update([setting.split("=", 1)] if command == "export" else [])
    agent = await processes.agent(
        "print(asyncio.run(SlackHandler().get_input('Go?', ['go'])))", **environment
    )

    visitor = await visit(page, environment["SLACK_API_URL"].removesuffix("api/"), phone=True)
    await visitor.click("go")

    assert await agent.line() == "go"
