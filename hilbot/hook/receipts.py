"""What the hook before a call leaves for the hook after it, which is another process. It holds no input."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from .agents import Ending, Event
from .claude_protocol import protocol

_KEPT_SECONDS = 86_400
_LONGEST_DETAIL = 300


class PendingResult(NamedTuple):
    request_id: str
    token: str
    notice: str  # For the model.

    def result(self, ending: Ending) -> dict[str, Any]:
        """Only an error's first line is recorded. The rest is the tool's output, which nobody approved."""
        status, detail = ending
        if line := detail.strip().partition("\n")[0]:
            from ..core.masking import mask_text

            line = mask_text(line).encode(errors="replace").decode()
        cut = line if len(line) <= _LONGEST_DETAIL else f"{line[:_LONGEST_DETAIL]}…"
        return {"token": self.token, "status": status, "detail": cut}


def leave(event: Event, receipt: PendingResult) -> None:
    """`event` has the input that will run. With no place to write, the call only goes unreported."""
    with suppress(OSError):
        folder, name = os.path.split(path := next(_paths(event)))
        os.makedirs(folder, mode=0o700, exist_ok=True)
        with open(path, "w") as file:
            json.dump(receipt, file)
        if name.startswith("00"):  # Now and then, clear those of calls whose end never came.
            for other in os.scandir(folder):
                if other.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    os.unlink(other)


def find(event: Event) -> PendingResult | None:
    for path in _paths(event):
        with suppress(OSError, ValueError, TypeError), open(path) as file:
            return PendingResult(*json.load(file))
    return None


def discard(event: Event) -> None:
    for path in _paths(event):
        with suppress(OSError):
            os.unlink(path)
            return


def _paths(event: Event) -> Iterator[str]:
    state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    folder, session = os.path.join(state, "hilbot", "calls"), event["session_id"]
    if event.get("tool_use_id"):
        yield os.path.join(folder, protocol.digest(session, event["tool_use_id"]))
    # Gemini CLI gives calls no id, and nor does a PermissionRequest, to which Codex adds a description.
    from ..core.masking import mask

    shown = mask({name: value for name, value in event["tool_input"].items() if name != "description"})
    yield os.path.join(folder, protocol.digest(session, [event["tool_name"], shown]))
