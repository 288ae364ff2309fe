"""Peers that judge shell lines. Each reads a file of calls, runs none, and prints which it would allow."""

import json
import sys
from pathlib import Path


def _shell_calls() -> list[dict]:
    return json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))


def dippy() -> None:
    sys.path.insert(0, str(Path(sys.argv[2]) / "src"))
    from dippy.core.analyzer import analyze
    from dippy.core.config import Config

    found = [analyze(call["tool_input"]["command"], Config(), Path(call["cwd"])) for call in _shell_calls()]
    print(json.dumps([decision.action == "allow" for decision in found]))


def nah() -> None:
    from nah.bash import classify_command
    from nah.paths import set_project_root

    allowed = []
    for call in _shell_calls():
        # Its hook runs in the call's folder, which is not on this machine. This stands in for the project.
        set_project_root(here := str(Path.cwd()))
        command = call["tool_input"]["command"].replace(call["project"], here)
        allowed.append(classify_command(command).final_decision == "allow")
    print(json.dumps(allowed))
