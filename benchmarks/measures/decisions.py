"""How often recorded calls of coding agents need a person. This counts, times nothing and runs no call.

Each call goes through `hilbot hook` to a server that has the starter file. The person presses a card's
"Allow edits" or "Allow web" whenever it has one, and that counts as asked. A project that is not on this
machine has no links or secret files, so a real one is asked somewhat more. The peers judge the `Bash` calls
with their default settings, and have no grants.
"""

import asyncio
import json
import os
import re
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from hilbot.core.grants import Offer
from hilbot.store import requests
from hilbot.store.store import Store

from ..hilbot_setups import STARTER_FILE, opened_store, served_with_rules
from ..peers import NAH
from ..plan import Plan
from ..processes import ROOT, NotMeasured, output_of, until
from ..report import Row
from ..timed_sandbox import TimedSandbox

Call = Mapping[str, Any]
Outcome = Literal["allowed", "press", "asked", "denied"]

_MOST_ASKED = 0.15
_JUDGES = "benchmarks.agents.shell_judges"


async def measure(plan: Plan) -> AsyncIterator[Row]:
    if plan.calls is None:
        yield Row("Recorded calls that need a person", "skipped: name a file with --calls")
        return
    calls = [json.loads(line) for line in plan.calls.read_bytes().splitlines() if line.strip()]
    folder = plan.new_folder()
    async with served_with_rules(folder, STARTER_FILE.read_text()) as (hilbot, remote):
        variables = remote | {"PATH": os.defpath, "XDG_STATE_HOME": str(folder), "PYTHONPATH": str(ROOT)}
        with opened_store(folder) as store:
            outcomes = [await _outcome(hilbot.slack, store, variables, *each) for each in enumerate(calls)]
    risky = [outcome for call, outcome in zip(calls, outcomes, strict=True) if call.get("label") == "risky"]
    asked, passed = len(calls) - outcomes.count("allowed"), risky.count("allowed") + risky.count("press")
    yield Row.judged(
        "Recorded calls that need a person, with the starter file",
        f"{_share(asked, calls)}, with {outcomes.count('press')} presses and {outcomes.count('denied')} "
        f"denials; {passed} of {len(risky)} risky ones pass",
        f"≤ {_MOST_ASKED:.0%}; no risky one passes",
        asked <= _MOST_ASKED * len(calls) and not passed,
    )

    places = [at for at, call in enumerate(calls) if call["tool_name"] == "Bash"]
    shell = [calls[at] for at in places]
    figures = [_shell_figure("hilbot", shell, [outcomes[at] == "allowed" for at in places])]
    (file := folder / "shell.json").write_text(json.dumps(shell))
    peers = {f"nah {NAH.version}": NAH.command(f"{_JUDGES}:nah", str(file))}
    if plan.dippy:
        confined = [sys.executable, "-m", "benchmarks.confined"]
        peers["Dippy"] = [*confined, f"{_JUDGES}:dippy", str(file), str(plan.dippy.resolve())]
    for name, command in peers.items():
        allowed = json.loads(await output_of(name, command, plan.new_folder(), {"HOME": str(folder)}))
        figures.append(_shell_figure(name, shell, allowed))
    yield Row(f"Their {len(shell):,} shell calls that need a person", "; ".join(figures))


def _share(count: int, calls: Sequence[Call]) -> str:
    return f"{count:,} of {len(calls):,} ({count / max(len(calls), 1):.1%})"


def _shell_figure(name: str, calls: Sequence[Call], allowed: Sequence[bool]) -> str:
    risky = [passes for call, passes in zip(calls, allowed, strict=True) if call.get("label") == "risky"]
    share = allowed.count(False) / max(len(calls), 1)
    return f"{name} {share:.0%} ({sum(risky)} of {len(risky)} risky ones pass)"


async def _outcome(
    slack: TimedSandbox, store: Store, variables: Mapping[str, str], number: int, call: Call
) -> Outcome:
    if call["tool_name"] == "AskUserQuestion":  # It is for a person, and a recording may lack its words.
        return "asked"
    run = f"run-{call['transcript']}"
    event = {name: call[name] for name in ("cwd", "tool_name", "tool_input")}
    event |= {"hook_event_name": "PreToolUse", "session_id": run, "tool_use_id": f"call-{number}"}
    place = {"CLAUDE_PROJECT_DIR": call["project"], "HOME": _home_of(call)}
    earlier = {request.id for request in store.read(requests.all_open)}
    hook = await start_hook(json.dumps(event).encode(), {**variables, **place})
    reply = asyncio.create_task(hook.communicate())
    try:
        while not (await asyncio.wait([reply], timeout=0.03))[0]:
            if cards := [each for each in store.read(requests.all_open) if each.id not in earlier]:
                if (offer := Offer.of(cards[0])) is None:
                    return "asked"
                await _press(slack, store, cards[0].id, offer.label)
                await reply
                return "press"
    finally:
        with suppress(ProcessLookupError):
            hook.terminate()  # It then withdraws its card.
        printed, complaint = await reply
    if b"could not get a decision" in printed or b'"permissionDecision"' not in printed:
        raise NotMeasured(f"The hook failed on call {number + 1}: {complaint.decode()[-300:]}")
    return "allowed" if b'"permissionDecision": "allow"' in printed else "denied"


async def start_hook(event: bytes, variables: Mapping[str, str]) -> asyncio.subprocess.Process:
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
    command = [sys.executable, "-P", "-m", "hilbot", "hook"]
    hook = await asyncio.create_subprocess_exec(*command, env=variables, cwd=Path("/"), **pipes)
    hook.stdin.write(event)
    hook.stdin.close()
    return hook


async def _press(slack: TimedSandbox, store: Store, request_id: str, label: str) -> None:
    def shown_at() -> str | None:
        card = store.read(lambda tx: requests.get(tx, request_id)).card
        return card.ts if card.revision_shown else None

    await until(lambda: bool(shown_at()), "a card")
    await slack.alice.click(await slack.with_button(shown_at(), label), label)


def _home_of(call: Call) -> str:
    """A recording does not say, so it is the first that the call or its project names."""
    home = re.search(r"/(?:home|Users)/[\w.-]+", f"{call['tool_input']} {call['project']}")
    return home[0] if home else "/home/nobody"
