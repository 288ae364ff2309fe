"""Short ways to write Block Kit, and to see a call refused."""

import pytest
from slack_sdk.errors import SlackApiError

APPROVALS = "C0APPROVALS"


def plain(text):
    return {"type": "plain_text", "text": text}


def section(text, **fields):
    return {"type": "section", "text": {"type": "mrkdwn", "text": text, **fields}}


def button(label, **fields):
    return {"type": "button", "text": plain(label), "action_id": label.lower(), **fields}


def option(label):
    return {"text": plain(label), "value": label.lower()}


def actions(*elements):
    return {"type": "actions", "elements": list(elements)}


def rich(*leaves, kind="section"):
    return {"type": "rich_text", "elements": [{"type": f"rich_text_{kind}", "elements": list(leaves)}]}


def field(label, kind, *, optional=False, **element):
    return {
        "type": "input",
        "block_id": label.lower(),
        "label": plain(label),
        "optional": optional,
        "element": {"type": kind, "action_id": "value", **element},
    }


def modal(*blocks, title="Expense"):
    return {
        "type": "modal",
        "callback_id": "form",
        "title": plain(title),
        "submit": plain("Save"),
        "blocks": blocks,
    }


async def post(api, *blocks, text="fallback", **arguments):
    return await api.chat_postMessage(channel=APPROVALS, text=text, blocks=list(blocks) or None, **arguments)


async def refusal(call):
    with pytest.raises(SlackApiError) as raised:
        await call
    return raised.value.response
