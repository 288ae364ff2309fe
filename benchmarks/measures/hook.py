"""`hilbot hook` for a shell call that the starter file allows, beside nah's hook for the same call.

The figure is the median time of the whole process, with bytecode cached. Each is installed from its wheel in
an environment that holds nothing else. hilbot's commands and settings are those that `hilbot hook install`
writes. Its hooks before and after the call each commit to a server. nah asks no server, and with its default
settings it opens no socket, so it runs without `confined.py`, whose imports would slow it.
"""

import json
import os
import shlex
import statistics
import subprocess
import time
from collections.abc import AsyncIterator

from ..hilbot_setups import STARTER_FILE, server_with_rules
from ..peers import NAH, installed_hilbot
from ..plan import Plan
from ..processes import NotMeasured, output_of
from ..report import Row, milliseconds

_CALLS_A_ROUND = 3


async def measure(plan: Plan) -> AsyncIterator[Row]:
    folder, project = plan.new_folder(), plan.new_folder()
    call = {"session_id": "s", "cwd": str(project), "tool_name": "Bash"}
    call["tool_input"] = {"command": "git status"}
    hilbot = installed_hilbot(plan.new_folder())
    variables = {"HOME": str(folder), "PATH": os.defpath, "CLAUDE_PROJECT_DIR": str(project)}
    async with server_with_rules(folder, STARTER_FILE.read_text()) as remote:
        shell = variables | remote | {"PYTHONPATH": ""}
        await output_of("hilbot hook install", [hilbot, "hook", "install"], project, shell)
        hooks = json.loads((project / ".claude/settings.json").read_text())["hooks"]
        commands = {event: shlex.split(groups[0]["hooks"][0]["command"]) for event, groups in hooks.items()}
        turns = {
            "nah": ([NAH.program("nah"), "_claude-hook"], "PreToolUse", b'"allow"'),
            "before": (commands["PreToolUse"], "PreToolUse", b'"allow"'),
            "after": (commands["PostToolUse"], "PostToolUse", b""),
        }
        times = {name: [] for name in turns}
        for number in range(1 + plan.sizes.rounds * _CALLS_A_ROUND):
            for name, (command, event, expected) in turns.items():  # In turns, so a slow spell falls on all.
                stdin = json.dumps(call | {"hook_event_name": event, "tool_use_id": f"call-{number}"})
                began = time.perf_counter()
                done = subprocess.run(
                    command, input=stdin.encode(), capture_output=True, cwd=project, env=variables, timeout=60
                )
                times[name].append(time.perf_counter() - began)
                if done.returncode or done.stderr or expected not in done.stdout:
                    raise NotMeasured(
                        f"The {name} hook failed: {(done.stderr or done.stdout).decode()[-300:]}"
                    )

    nah, before, after = (statistics.median(taken[1:]) for taken in times.values())
    for title, seconds, limit in (("before", before, 0.5), ("before and after", before + after, 1)):
        figure = f"{milliseconds(seconds)} against {milliseconds(nah)}"
        yield Row.compared(
            f"The hook {title} an allowed call", figure, seconds / nah, limit, f"nah {NAH.version}'s one hook"
        )
