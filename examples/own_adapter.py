"""An adapter for a framework whose tools are async functions with a JSON Schema."""

import asyncio

from hilbot import ApprovalDenied, SlackHandler
from hilbot.adapters.calls import GatedCall, with_defaults


def guarded(tool, schema, human):
    async def run(**given):
        call = GatedCall(human, tool.__name__, with_defaults(given, schema), editable=True, schema=schema)
        try:
            claimed = await call.claim()  # RunStopped passes through, and ends the run.
        except ApprovalDenied as denial:
            return str(denial)  # It tells the model why, with the person's note.
        async with claimed:  # The thread learns how the call ended.
            result = await tool(**claimed.arguments)
        return f"{result}\n{claimed.notice}".strip()

    return run


async def refund(order: str, amount: int = 40) -> str:
    return f"Refunded {amount} on {order}."


SCHEMA = {
    "type": "object",
    "properties": {"order": {"type": "string"}, "amount": {"type": "integer", "default": 40}},
}

print(asyncio.run(guarded(refund, SCHEMA, SlackHandler(timeout=600))(order="A-17")))
