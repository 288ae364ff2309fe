"""Pipes an event into `hilbot hook`, as Claude Code does, and shows the reply."""

import json
import subprocess
import sys
import uuid

event = {
    "hook_event_name": "PreToolUse",
    "session_id": str(uuid.uuid4()),
    "cwd": "/srv/app",
    "tool_name": "Bash",
    "tool_input": {"command": "git push --force"},
    "tool_use_id": "toolu_01",
}
subprocess.run([sys.executable, "-m", "hilbot", "hook"], input=json.dumps(event), text=True, check=True)
