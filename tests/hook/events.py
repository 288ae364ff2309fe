"""Each agent's events, and what its replies mean."""

import json
from unittest.mock import Mock, patch

from hilbot.hook.answer import answer
from hilbot.hook.options import read_options

AGENTS = ["claude", "codex", "gemini"]


def event(agent, command, *, after=False, **changes):
    fields = {"session_id": "s-1", "cwd": "/srv/app", "tool_input": {"command": command}}
    if agent == "gemini":
        fields |= {
            "hook_event_name": "AfterTool" if after else "BeforeTool",
            "tool_name": "run_shell_command",
        }
    else:
        fields |= {"hook_event_name": "PostToolUse" if after else "PreToolUse", "tool_name": "Bash"}
        fields |= {"tool_use_id": "call-1"} | ({"turn_id": "t-1"} if agent == "codex" else {})
    return json.dumps(fields | changes).encode()


def denial(agent, out):
    reply = json.loads(out)
    if agent == "gemini":
        assert reply["decision"] == "deny"
        return reply["reason"]
    assert reply["hookSpecificOutput"]["permissionDecision"] == "deny"
    return reply["hookSpecificOutput"]["permissionDecisionReason"]


def quickly(stdin, *words):
    """The exit code, or None where it takes the whole client."""
    with patch("sys.stdin") as fake:
        fake.buffer.read.return_value = stdin
        return answer(read_options(words), lambda: Mock(**{"ask.return_value": None}))
