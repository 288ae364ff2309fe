"""What the hook before a call leaves for the hook after it, which is another process. It holds no input."""

import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ..core.masking import mask, mask_text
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
        line = mask_text(detail.strip().partition("\n")[0]).encode(errors="replace").decode()
        cut = line if len(line) <= _LONGEST_DETAIL else f"{line[:_LONGEST_DETAIL]}…"
        return {"token": self.token, "status": status, "detail": cut}


def leave(event: Event, receipt: PendingResult) -> None:
    """`event` has the input that will run. With no place to write, the call only goes unreported."""
    with suppress(OSError, RuntimeError):
        path = _paths(event)[0]
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.write_text(json.dumps(receipt))
        if path.name.startswith("00"):  # Now and then, clear those of calls whose end never came.
            for other in path.parent.iterdir():
                if other.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    other.unlink()


def find(event: Event) -> PendingResult | None:
    for path in _paths(event):
        with suppress(OSError, ValueError, TypeError):
            return PendingResult(*json.loads(path.read_text()))
    return None


def discard(event: Event) -> None:
    for path in _paths(event):
        with suppress(OSError):
            path.unlink()
            return


def _paths(event: Event) -> list[Path]:
    """Gemini CLI gives calls no id, and Claude Code's PermissionRequest gives none either."""
    folder = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "hilbot", "calls")
    names = filter(None, [event.get("tool_use_id"), [event["tool_name"], mask(event["tool_input"])]])
    return [folder / protocol.digest(event["session_id"], name) for name in names]
