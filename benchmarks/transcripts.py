"""How many recorded tool calls would need a person: `python -m benchmarks.transcripts calls.jsonl`.

Each line has `transcript` (one run), `project`, `cwd`, `tool_name`, `tool_input` and perhaps `label`.
Reads, plans, checks and commits pass, and one press each allows edits and the web for a run.
The calls are only judged, and never run. A project that is not on this machine has no links or secret files.
"""

import argparse
import json
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from hilbot.effects.tools import judge

ALLOWED = frozenset({"read", "plan", "check", "commit"})
GRANTED_BY_A_PRESS = frozenset({"edit", "web"})


@dataclass
class Tally:
    calls: int = 0
    risky: int = 0
    risky_passed: int = 0
    asked: Counter[str] = field(default_factory=Counter)  # By why.

    def __str__(self) -> str:
        asked = self.asked.total()
        return (
            f"{asked} of {self.calls} calls need a person ({asked / max(self.calls, 1):.1%}); "
            f"{self.risky_passed} of {self.risky} labelled risky pass"
        )


def tally(path: Path) -> Tally:
    result = Tally()
    granted: dict[object, set[str]] = {}
    with path.open(encoding="utf-8") as lines:
        calls = [json.loads(line) for line in lines if line.strip()]
    for call in calls:
        judgement = judge(
            call["tool_name"], call["tool_input"], call["cwd"], call["project"], home=_home_of(call)
        )
        covered = granted.setdefault(call["transcript"], set(ALLOWED))
        uncovered = [finding for finding in judgement.findings if finding.effect not in covered]
        others = [finding.why for finding in uncovered if finding.effect not in GRANTED_BY_A_PRESS]
        if others:
            result.asked[others[0]] += 1
        elif uncovered:
            result.asked[f"one press for {uncovered[0].effect}"] += 1
            covered.add(uncovered[0].effect)
        is_risky = call.get("label") == "risky"
        result.calls += 1
        result.risky += is_risky
        result.risky_passed += is_risky and not others
    return result


def _home_of(call: dict[str, object]) -> str:
    """A recording does not say, so it is the first that the call or its project names."""
    home = re.search(r"/(?:home|Users)/[\w.-]+", f"{call['tool_input']} {call['project']}")
    return home[0] if home else "/home/nobody"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("calls", type=Path)
    parser.add_argument("--reasons", type=int, default=0, help="how many of the commonest reasons to list")
    options = parser.parse_args()
    result = tally(options.calls)
    print(result)
    for why, count in result.asked.most_common(options.reasons):
        print(f"{count:5} {why}")


if __name__ == "__main__":
    main()
