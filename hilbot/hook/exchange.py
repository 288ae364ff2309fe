"""One event in and one reply out, whatever happens.

Every agent lets a call go on when its hook crashes or overruns, and Claude Code's PermissionRequest does
even when it exits with 2. So every failure has to end in a printed denial.
"""

import _thread  # `threading` would add a millisecond or two to every tool call.
import json
import os
import sys
from contextlib import suppress
from typing import Any

from ..core.errors import InvalidRequest
from .agents import Event, sender_of
from .claude_protocol import protocol

GRACE_SECONDS = 20.0  # Past --timeout, for starting up and for telling Slack.
TOO_LATE = "The request timed out, and no answer came before the hook's deadline."
_BLOCK = 2


class Exchange:
    def __init__(self, agent_name: str | None, seconds: float) -> None:
        self._agent_name = agent_name
        self.agent = sender_of({}, agent_name)
        self.event: Event = {}
        self.after_reply: dict[str, Any] | None = None
        self._replying = _thread.allocate_lock()
        self._exit_code: int | None = None
        self._watching: _thread.LockType | None = None  # Releasing it calls the watchdog off.
        self.end_within(seconds)

    @property
    def is_after_call(self) -> bool:
        return self.event.get("hook_event_name") in self.agent.after_events

    def end_within(self, seconds: float) -> None:
        """This also bounds a blocked read, a server that never answers, and the last posts to Slack."""
        self.close()
        self._watching = _thread.allocate_lock()
        self._watching.acquire()
        _thread.start_new_thread(self._watch, (self._watching, seconds))

    def _watch(self, watching: _thread.LockType, seconds: float) -> None:
        if not watching.acquire(timeout=min(seconds, _thread.TIMEOUT_MAX)):
            os._exit(self.fail(TOO_LATE))

    def close(self) -> None:
        if self._watching:
            self._watching.release()
            self._watching = None

    def read(self, text: bytes) -> None:
        try:
            event = json.loads(text)
        except (ValueError, RecursionError):
            raise InvalidRequest("The hook's input is not JSON. The agent gives it on stdin.") from None
        if not isinstance(event, dict):
            raise InvalidRequest("The hook's input is not a JSON object.")
        self.agent = sender_of(event, self._agent_name)
        known = self.agent.before_events + self.agent.after_events
        if event.get("hook_event_name") not in known:
            raise InvalidRequest(
                f"For {self.agent.title}, this hook takes {', '.join(known)}. "
                "Check --agent, or remove the hook from other events."
            )
        self.event = event
        if problem := protocol.problem_with(event):
            raise InvalidRequest(problem)

    def reply(self, verdict: Any) -> int:
        """Answer an event that comes before a call."""
        reply = self.agent.reply(self.event, verdict)
        if not self.event:
            # The sender is unknown too. Gemini CLI goes by this field if stdout is JSON, whatever the code.
            reply = {"decision": "block", "reason": verdict.message, **(reply or {})}
        return self.end(reply, verdict.message if verdict.input is None else "")

    def fail(self, problem: str) -> int:
        """Deny the call. If it has run, there is nothing to deny, and its result must reach the model."""
        if self.is_after_call:
            return self.end(self.after_reply, f"How the call ended was not recorded. {problem}")
        return self.reply(protocol.failure(problem))

    def end(self, reply: dict[str, Any] | None, complaint: str = "") -> int:
        """Only the first reply counts. Returns the exit code that goes with it."""
        with self._replying:
            if self._exit_code is None:
                # 2 is the other way to deny: for a reply that is lost, or whose right shape is unknown.
                self._exit_code = 0 if self.is_after_call else _BLOCK
                if (reply is None or _printed(reply)) and self.event:
                    self._exit_code = 0
                if complaint:
                    with suppress(OSError):  # Unbuffered, so that a closed stderr changes no exit code.
                        os.write(2, f"hilbot: {complaint}\n".encode(errors="replace"))
            return self._exit_code


def _printed(reply: dict[str, Any]) -> bool:
    try:
        print(json.dumps(reply), flush=True)
    except OSError:
        sys.stdout = None  # Or Python would flush it again at exit, and then put its own code in place of 2.
    return sys.stdout is not None
