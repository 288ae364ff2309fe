"""Typed replies, from the wire to their reading.

`typed_replies.jsonl` holds replies as Slack sends them, each with its right reading. The readings are
model-labelled. The bot is UBOT, the tools are `search(q)` and `calc(a, b)`, and a null `answer` or
`outcome` means that the reply decides nothing by itself. Nor does one that `lacks_colon`.
"""

import dataclasses
import inspect
import json
from pathlib import Path

import pytest

from hilbot.core.replies import parse_reply, read_choice, read_command
from hilbot.core.tool_arguments import read_arguments
from hilbot.slack.wire_text import is_aside, typed_text

LINES = Path(__file__).with_name("typed_replies.jsonl").read_text("utf-8").splitlines()
TOOLS = {"search": inspect.signature(lambda q: None), "calc": inspect.signature(lambda a, b: None)}


def reading(case):
    if is_aside(case["text"], "UBOT"):
        return {"kind": "talk"}
    text = typed_text(case["text"], "UBOT")
    if case["at"] == "question":
        return {"answer": read_choice(text, case["choices"]) if case["choices"] else text}
    if case["at"] == "approval":
        if not (reply := parse_reply(text)).is_exact:
            return {"outcome": None}
        return {
            "outcome": {"approve": "approved", "reject": "rejected"}[reply.verb],
            "comment": reply.note or None,
        }
    command = read_command(text, TOOLS)
    args, kwargs = read_arguments(command.arguments, TOOLS[command.tool]) if command.tool else ([], {})
    return dataclasses.asdict(command) | {"args": args, "kwargs": kwargs}


@pytest.mark.parametrize("case", [*map(json.loads, LINES)], ids=lambda case: f"{case['at']}: {case['text']}")
def test_a_reply_reads_as_labelled(case):
    assert reading(case).items() >= case["want"].items()
