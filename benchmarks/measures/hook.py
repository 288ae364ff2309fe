"""`hilbot hook` for a call that a rule allows, beside a bare Python script that makes one HTTP call."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import AsyncIterator

from ..hilbot_setups import server_with_rules
from ..plan import Plan
from ..processes import NotMeasured
from ..report import Row, milliseconds

_RULES = '[[allow]]\nname = "status"\naction = "Bash"\ncommand = ["git status"]\n'
_BARE = """
import json, os, sys, urllib.request
json.load(sys.stdin)
print(urllib.request.urlopen(os.environ["HILBOT_URL"] + "/healthz").status)
"""
_HOOK = [sys.executable, "-P", "-m", "hilbot", "hook"]
_CALL = {"session_id": "s", "cwd": "/srv/app", "tool_name": "Bash", "tool_input": {"command": "git status"}}
_CALLS_A_ROUND = 5


async def measure(plan: Plan) -> AsyncIterator[Row]:
    folder = plan.new_folder()
    turns = {
        "bare": ([sys.executable, "-c", _BARE], "PreToolUse", b"200"),
        "before": (_HOOK, "PreToolUse", b'"allow"'),
        "after": (_HOOK, "PostToolUse", b""),
    }
    times = {name: [] for name in turns}
    async with server_with_rules(folder, _RULES) as remote:
        # Bytecode is kept, as it is for an installed package.
        variables = remote | {"HOME": str(folder), "PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
        variables["CLAUDE_PROJECT_DIR"] = _CALL["cwd"]
        for number in range(1 + plan.sizes.rounds * _CALLS_A_ROUND):
            for name, (command, event, expected) in turns.items():  # In turns, so a slow spell falls on all.
                stdin = json.dumps(
                    _CALL | {"hook_event_name": event, "tool_use_id": f"call-{number}"}
                ).encode()
                began = time.perf_counter()
                done = subprocess.run(command, input=stdin, capture_output=True, cwd=folder, env=variables)
                times[name].append(time.perf_counter() - began)
                if done.returncode or done.stderr or expected not in done.stdout:
                    raise NotMeasured(f"The {name} process failed: {done.stderr.decode()[-300:]}")

    bare, before, after = (statistics.median(taken[1:]) for taken in times.values())
    yield Row("A bare Python script with one HTTP call", milliseconds(bare))
    yield Row.compared("The hook: an allowed call", milliseconds(before), before / bare, 2, "the bare script")
    yield Row("The hook: recording how the call ended", milliseconds(after))
