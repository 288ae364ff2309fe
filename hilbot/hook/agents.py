"""How each coding agent is told of a verdict, and how it says that a call has ended."""

import json
import os
import re
from abc import ABC, abstractmethod
from contextlib import suppress
from typing import Any

from .claude_protocol import protocol

Event = dict[str, Any]
Ending = tuple[str, str]  # A result's status, and its detail.

_TRANSCRIPT_TAIL_BYTES = 2_000_000
_SUCCEEDED = ("succeeded", "")
_IN_BACKGROUND = ("unknown", "It goes on in the background.")


class Agent(ABC):
    name: str
    title: str
    before_events: tuple[str, ...]
    after_events: tuple[str, ...]
    default_timeout = "9m"  # With the grace, it is within the agent's own default limit.

    @abstractmethod
    def reply(self, event: Event, verdict: Any) -> dict[str, Any] | None:
        """What to print before a call, if anything."""

    @abstractmethod
    def ending(self, event: Event) -> Ending:
        """How the call ended, by an after-call event."""

    @abstractmethod
    def project(self, event: Event) -> str | None:
        """The folder in which the run began. The event's `cwd` is wherever the model has gone since."""

    def judged_input(self, event: Event) -> dict[str, Any]:
        """The call's input, with what only the event says about it."""
        return dict(event["tool_input"])

    def takes_edits(self, event: Event) -> bool:
        return True

    def after_reply(self, notice: str) -> dict[str, Any] | None:
        """What to print after a call, given what the model was to be told about its approval."""
        return None


class Claude(Agent):
    name, title = "claude", "Claude Code"
    before_events = ("PreToolUse", "PermissionRequest")
    after_events = ("PostToolUse", "PostToolUseFailure")

    def reply(self, event: Event, verdict: Any) -> dict[str, Any] | None:
        return dict(protocol.hook_reply(event, verdict))

    def project(self, event: Event) -> str | None:
        return os.environ.get("CLAUDE_PROJECT_DIR")

    def ending(self, event: Event) -> Ending:
        response = _object(event.get("tool_response"))
        if event.get("is_interrupt") or response.get("interrupted"):
            return "unknown", "It was interrupted."
        if event["hook_event_name"] == "PostToolUseFailure":
            return "failed", str(event.get("error") or "")
        return _IN_BACKGROUND if response.get("backgroundTaskId") else _SUCCEEDED


class Codex(Agent):
    """It takes a reply with a field that it does not support for a failed hook, and runs the call."""

    name, title = "codex", "Codex"
    before_events = ("PreToolUse", "PermissionRequest")
    after_events = ("PostToolUse",)

    def reply(self, event: Event, verdict: Any) -> dict[str, Any] | None:
        reply = protocol.hook_reply(event, verdict)["hookSpecificOutput"]
        if "decision" in reply:
            reply["decision"].pop("interrupt", None)
        elif verdict.input is not None and "updatedInput" not in reply:
            del reply["permissionDecision"]  # "allow" is only for edits.
            if not verdict.message:
                return None
        return {"hookSpecificOutput": reply}

    def project(self, event: Event) -> str | None:
        """A call's `workdir` becomes the event's `cwd`, and the hook's own. The transcript has the first."""
        with (
            suppress(OSError, ValueError, LookupError, TypeError),
            open(event["transcript_path"], "rb") as file,
        ):
            if (first := json.loads(file.readline()))["type"] == "session_meta":
                return str(first["payload"]["cwd"])
        return None

    def judged_input(self, event: Event) -> dict[str, Any]:
        """It prompts before a command leaves the sandbox or reaches a host, and no field says which."""
        leaves = (event["hook_event_name"], event["tool_name"]) == ("PermissionRequest", "Bash")
        return super().judged_input(event) | ({"dangerouslyDisableSandbox": True} if leaves else {})

    def takes_edits(self, event: Event) -> bool:
        return bool(event["hook_event_name"] != "PermissionRequest")

    def ending(self, event: Event) -> Ending:
        response = event.get("tool_response")
        if isinstance(response, dict) and "content" in response:  # An MCP tool's result.
            return ("failed", "The tool gave an error.") if response.get("isError") else _SUCCEEDED
        item = _completed_item(event)
        if item.get("status") == "completed":
            return _SUCCEEDED
        if item.get("status") == "failed":
            return "failed", f"Exit code {item['exit_code']}" if "exit_code" in item else ""
        return "unknown", "Codex did not say how it ended."


class Gemini(Agent):
    name, title = "gemini", "Gemini CLI"
    before_events = ("BeforeTool",)
    after_events = ("AfterTool",)
    default_timeout = "30s"

    def reply(self, event: Event, verdict: Any) -> dict[str, Any] | None:
        if verdict.input is None:
            ending = {"continue": False, "stopReason": verdict.message} if verdict.ends_run else {}
            return {"decision": "deny", "reason": verdict.message, **ending}
        if repr(verdict.input) == repr(event["tool_input"]):
            return {"decision": "allow"}
        edit = {"hookEventName": "BeforeTool", "tool_input": verdict.input}
        return {"decision": "allow", "hookSpecificOutput": edit}

    def project(self, event: Event) -> str | None:
        return os.environ.get("GEMINI_PROJECT_DIR")

    def ending(self, event: Event) -> Ending:
        response = _object(event.get("tool_response"))
        if error := response.get("error"):
            return "failed", str(_object(error).get("message", error))
        if event["tool_name"] != "run_shell_command":
            return _SUCCEEDED
        text = str(response.get("llmContent"))
        if event["tool_input"].get("is_background"):
            return _IN_BACKGROUND
        if "Output: " not in text[:100]:  # Cancelled, timed out, or sent to the background.
            return "unknown", "It did not run to its end."
        failures = re.findall(r"^(?:Exit Code|Signal): \w+$", text[-300:], re.MULTILINE)
        return ("failed", failures[-1]) if failures else _SUCCEEDED

    def after_reply(self, notice: str) -> dict[str, Any] | None:
        """It has no way to tell the model anything before a call that it allows."""
        context = {"hookEventName": "AfterTool", "additionalContext": notice}
        return {"hookSpecificOutput": context} if notice else None


AGENTS: dict[str, Agent] = {agent.name: agent for agent in (Claude(), Codex(), Gemini())}


def sender_of(event: Event, named: str | None) -> Agent:
    """The agent that sent `event`. A reply in another's shape could let the call through."""
    gemini = AGENTS["gemini"]
    if event.get("hook_event_name") in gemini.before_events + gemini.after_events:
        return gemini
    return AGENTS.get(named or "") or AGENTS["codex" if "turn_id" in event else "claude"]


def _completed_item(event: Event) -> dict[str, Any]:
    """Codex gives the hook a call's output alone. Its status is near the end of the transcript."""
    with suppress(OSError, LookupError, TypeError), open(event["transcript_path"], "rb") as transcript:
        transcript.seek(max(transcript.seek(0, os.SEEK_END) - _TRANSCRIPT_TAIL_BYTES, 0))
        for line in reversed(transcript.readlines()):
            if b'"item_completed"' in line:
                with suppress(ValueError, LookupError):  # The first line is cut, and the last may be.
                    if (item := json.loads(line)["payload"]["item"])["id"] == event["tool_use_id"]:
                        return _object(item)
    return {}


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
