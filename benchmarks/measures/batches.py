"""What 25 like refunds cost an approver, with `batch=True` and at Slack's pace."""

import asyncio
import sys
from collections.abc import AsyncIterator

from hilbot.settings import isolated_environment

from ..hilbot_setups import drained
from ..plan import Plan
from ..processes import output_of
from ..report import Row
from ..timed_sandbox import TimedSandbox

_REFUNDS = 25
_AGENT = (sys.executable, "-m", "benchmarks.agents.refunding", str(_REFUNDS))


async def measure(plan: Plan) -> AsyncIterator[Row]:
    folder, decisions = plan.new_folder(), 0

    async def approve_whatever_comes() -> None:
        nonlocal decisions
        while True:
            card = await slack.card(timeout=120)
            decisions += 1
            await slack.alice.click(card, card.buttons[0])
            await slack.until(lambda card=card: not card.buttons, timeout=120)

    with TimedSandbox() as slack:
        variables = slack.env | isolated_environment(folder)
        del variables["HILBOT_PACING"]
        approver = asyncio.create_task(approve_whatever_comes())
        try:
            paid = int(await output_of("the refunding agent", _AGENT, folder, variables))
            await drained(folder)
        finally:
            approver.cancel()
        messages = sum(call.method == "chat.postMessage" for call in slack.calls)
    yield Row.judged(
        f"{_REFUNDS} like refunds, with batch=True",
        f"paid {paid}, decisions {decisions}, messages {messages}",
        "1 decision, ≤ 3 messages",
        (paid, decisions) == (_REFUNDS, 1) and messages <= 3,
    )
