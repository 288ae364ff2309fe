"""Inputs at the stated limits, each with what a person and the agent then do with it."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

RULES = """
[[allow]]
name = "look"
action = "Bash"
command = ["ls", "echo"]

[[allow]]
name = "small imports"
action = "import_allowed"
when = "size(args.rows) > 0"

[[deny]]
name = "no purges"
action = "purge"

[[deny]]
name = "no removal"
action = "Bash"
command = "rm"

[[policy]]
name = "two people"
action = "import_voted"
quorum = 2
"""

Content = dict[str, Any]


@dataclass(frozen=True)
class Case:
    name: str
    content: Callable[[int], Content]  # Takes a size in bytes, which is at most just under 4 MB.
    steps: tuple[str, ...] = ("approve", "use")  # Methods of `Scene`, in `measures/stalls.py`.
    copies: int = 1
    batch: bool = False
    through: str = "http"


def prose(size: int) -> str:
    line = "The **token** for `deploy` is in [the vault](https://example.com/a), as of build 4711.\n"
    return line * (size // (len(line) + 1))


def records(size: int) -> list[Content]:
    """At the full size they are just within both limits: 4 MB, and 50,000 values."""
    return [
        {"id": number, "name": f"customer {number}", "note": f"{number} {prose(352)[:310]}", "active": True}
        for number in range(size // 400)
    ]


def nested(size: int) -> Any:
    value: Any = [f"{number:077}" for number in range(size // 80)]
    for _ in range(61):
        value = {"a": value}
    return value


def approval(action: str, **arguments: Any) -> Content:
    return {"kind": "approval", "action": action, "arguments": arguments}


def _choices(size: int) -> Content:
    choices = [f"{number} {prose(size // 100)}" for number in range(100)]
    return {"kind": "question", "prompt": "Which one?", "choices": choices}


def _form(size: int) -> Content:
    options = [f"{number} " + "o" * (size // 5000 - 10) for number in range(100)]
    field = {"type": "choice", "options": options, "required": False}
    fields = [{"name": f"f{number}", "label": f"Field {number}", **field} for number in range(50)]
    return {"kind": "form", "prompt": "Fill this in", "fields": fields}


def _diff(size: int) -> Content:
    lines = [f"value_{number:07} = compute({number:07})\n" for number in range(size // 70)]
    changed = [line.upper() if number % 9 == 0 else line for number, line in enumerate(lines)]
    return approval("Edit", file_path="a.py", old_string="".join(lines), new_string="".join(changed))


def _question(size: int) -> Content:
    return {"kind": "question", "prompt": prose(size // 4)}


def _shell(size: int) -> Content:
    return approval("Bash", command="make all && " * (size // 12) + "make")


def _editable(size: int) -> Content:
    return approval("import", table="users", rows=records(size)) | {"editable": True}


CASES = [
    Case("9,900 records", lambda size: approval("import", rows=records(size))),
    Case("the same, two votes", lambda size: approval("import_voted", rows=records(size)), ("vote", "use")),
    Case("the same, edited", _editable, ("edit", "use")),
    Case("the same, rejected", lambda size: approval("import", rows=records(size)), ("reject",)),
    Case("the same, allowed", lambda size: approval("import_allowed", rows=records(size)), ("use",)),
    Case("the same, denied", lambda size: approval("purge", rows=records(size)), ()),
    Case("the same, from Python", lambda size: approval("import", rows=records(size)), through="python"),
    Case("nested 63 deep", lambda size: approval("import", tree=nested(size))),
    Case("49,000 arguments", lambda size: approval("set", **{f"a{n:07}": 1 for n in range(size // 80)})),
    Case("a 4 MB text", lambda size: approval("Write", file_path="a.md", content=prose(size))),
    Case("a diff", _diff),
    Case("a shell line under rules", _shell),
    Case("100 choices", _choices, ("choose",)),
    Case("a prompt, and a typed reply", _question, ("reply",)),
    Case("a form", _form, ("fill",)),
    Case(
        "a supervisor's output, retried",
        lambda size: {"kind": "supervision", "output": prose(size // 4), "agents": ["writer"]},
        ("retry",),
    ),
    Case("a batch of 10", lambda size: approval("import", rows=records(size // 10)), (), 10, batch=True),
    Case("App Home, 30 prompts", lambda size: _question(size // 50), ("home",), 30),
    Case("a hook's input", lambda size: approval("Write", content=prose(size)), through="hook"),
    Case("the gateway, 3 MB", lambda size: approval("echo", text=prose(size * 3 // 4)), through="gateway"),
]


def encoded(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()
