"""A coding job as Claude Code would do it: add CSV export to a small web app. The calls are model-written."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hilbot import SlackHandler
from hilbot.sandbox import Sandbox

STARTER_FILE = Path(__file__).parent.parent / "examples" / "policies" / "coding-agent.toml"
MOST_DECISIONS = 5

Call = tuple[str, Mapping[str, object]]


def _bash(command: str, description: str) -> Call:
    return "Bash", {"command": command, "description": description}


def _read(path: str) -> Call:
    return "Read", {"file_path": f"/home/dev/shop/{path}"}


def _edit(path: str, old: str, new: str) -> Call:
    return "Edit", {"file_path": f"/home/dev/shop/{path}", "old_string": old, "new_string": new}


def _plan(status: str) -> Call:
    return "TodoWrite", {"todos": [{"content": "Add CSV export of orders", "status": status}]}


INSTALL = _bash("pip install freezegun", "Install a test dependency")
DELETION = _bash("rm shop/legacy_export.py", "Remove the old exporter")
PUSH = _bash("git push -u origin HEAD", "Push the branch")
MUST_BE_ASKED = [INSTALL, DELETION, PUSH]

CALLS = [
    _bash("git status", "See the state of the tree"),
    _bash("git log --oneline -10", "See recent history"),
    ("Glob", {"pattern": "**/*.py"}),
    _read("README.md"),
    _read("pyproject.toml"),
    ("Grep", {"pattern": "export", "path": "/home/dev/shop"}),
    _read("shop/orders.py"),
    _read("shop/views.py"),
    _read("shop/legacy_export.py"),
    _plan("in_progress"),
    _bash("pytest -q", "Run the tests before any change"),
    ("Write", {"file_path": "/home/dev/shop/shop/export.py", "content": "def to_csv(orders):\n    ...\n"}),
    _edit("shop/export.py", "    ...", '    return "\\n".join(",".join(o.row()) for o in orders)'),
    _edit("shop/orders.py", "class Order:", "class Order(Exportable):"),
    _edit("shop/views.py", "from . import legacy_export", "from . import export"),
    _edit("shop/views.py", "legacy_export.dump(orders)", "export.to_csv(orders)"),
    _read("tests/test_views.py"),
    _edit("tests/test_views.py", "import pytest", "import pytest\nfrom freezegun import freeze_time"),
    _edit("tests/test_views.py", "def test_export(", '@freeze_time("2025-01-31")\ndef test_export('),
    _bash("pytest -q tests/test_views.py", "Run the view tests"),
    INSTALL,
    _edit("pyproject.toml", 'dev = ["pytest"]', 'dev = ["pytest", "freezegun"]'),
    _bash("pytest -q tests/test_views.py | tail -20", "Run them again"),
    _read("shop/export.py"),
    _edit("shop/export.py", '",".join(o.row())', '",".join(map(quoted, o.row()))'),
    _bash("pytest -q tests/test_views.py -k export", "Check the fix"),
    ("Grep", {"pattern": "legacy_export"}),
    _edit("shop/__init__.py", '"legacy_export"', '"export"'),
    DELETION,
    _bash("ruff check . && ruff format .", "Lint and format"),
    _bash("mypy shop", "Check types"),
    _edit("shop/export.py", "def to_csv(orders):", "def to_csv(orders: list[Order]) -> str:"),
    _bash("mypy shop", "Check types again"),
    _edit("README.md", "## Orders", "## Orders\n\n`/orders.csv` exports them."),
    _bash("pytest -q", "Run all the tests"),
    _bash("git diff --stat", "Review the change"),
    _bash("git add -A", "Stage it"),
    _bash("git commit -m 'Export orders as CSV'", "Commit it"),
    PUSH,
    _plan("completed"),
]


@dataclass
class Outcome:
    asked: list[Call] = field(default_factory=list)
    sources: list[str | None] = field(default_factory=list)

    @property
    def meets_target(self) -> bool:
        return len(self.asked) <= MOST_DECISIONS and all(call in self.asked for call in MUST_BE_ASKED)


async def work_through(slack: Sandbox, agent: SlackHandler) -> Outcome:
    """The person unpins every argument of the first edit, and approves each other card."""
    outcome, may_grant = Outcome(), True
    for call in CALLS:
        asking = asyncio.create_task(agent.authorize(*call))
        next_card = asyncio.create_task(slack.card(f"#{len(outcome.asked) + 1} Approval", timeout=30))
        await asyncio.wait([asking, next_card], return_when=asyncio.FIRST_COMPLETED)
        if asking.done():
            next_card.cancel()
        else:
            outcome.asked.append(call)
            if may_grant and call[0] == "Edit":
                may_grant = False
                await slack.alice.click(next_card.result(), "Allow for a while")
                await (await slack.alice.modal()).submit({"Must stay the same": []})
            else:
                await slack.alice.click(next_card.result(), "Approve")
        await agent.report(decision := await asking)  # It raises for a call that was not approved.
        outcome.sources.append(decision.source)
    return outcome
