"""How long the largest input holds another person's click.

A call with 9,900 records, just within both limits (4 MB and 50,000 values), is sent over HTTP. A person edits
it, which is the dearest way to approve, and it is claimed and reported. Meanwhile Bob clicks another card,
0.1 s after each acknowledgement. He may not decide it, so each click is a whole transaction with an audit
record, and the card stays open. The figure is his longest wait for an acknowledgement.
"""

import asyncio
import io
import json
import time
from collections.abc import AsyncIterator
from typing import Any

import aiohttp

from ..hilbot_setups import drained, served_with_rules
from ..plan import Plan
from ..processes import NotMeasured
from ..report import Row, milliseconds

_LONGEST_HOLD = 1
_CLICK_EVERY = 0.1
_PATIENCE = 120
_NOTE = ("The **token** for `deploy` is in [the vault](https://example.com/a), as of build 4711.\n" * 4)[:310]


async def measure(plan: Plan) -> AsyncIterator[Row]:
    folder, waits = plan.new_folder(), []
    rows = [
        {"id": number, "name": f"customer {number}", "note": f"{number} {_NOTE}", "active": True}
        for number in range(plan.sizes.input_bytes // 400)
    ]
    large = _approval("large", "import", {"table": "users", "rows": rows})
    async with (
        served_with_rules(folder, "") as (hilbot, remote),
        aiohttp.ClientSession(
            remote["HILBOT_URL"], headers={"Authorization": f"Bearer {remote['HILBOT_TOKEN']}"}
        ) as session,
    ):
        slack = hilbot.slack

        async def call(method: str, path: str, body: bytes = b"") -> Any:
            async with session.request(method, f"/v1/requests{path}", data=io.BytesIO(body)) as response:
                if not response.ok:
                    raise NotMeasured(await response.text())
                return await response.json()

        async def use_the_large_call() -> None:
            path = f"/{(await call('POST', '', large))['id']}"
            card = await slack.card("run large", timeout=_PATIENCE)
            await slack.until(lambda: "Edit" in card.buttons, timeout=_PATIENCE)
            await slack.alice.click(card, "Edit")
            await (await slack.alice.modal()).submit({"table": "people"})
            await call("GET", f"{path}?wait={_PATIENCE}")
            if not (await call("POST", f"{path}/claim", b'{"token": "benchmark"}'))["won"]:
                raise NotMeasured("The claim was lost.")
            await call("POST", f"{path}/result", b'{"token": "benchmark", "status": "succeeded"}')
            await drained(folder)

        await call("POST", "", _approval("other", "deploy", {}, approvers=[slack.alice.id]))
        other = await slack.card("run other", timeout=_PATIENCE)
        await slack.bob.click(other, "Approve")  # So that he has been looked up.
        await slack.settled()
        using = asyncio.create_task(use_the_large_call())
        while not using.done():
            began = time.monotonic()
            await slack.bob.click(other, "Approve")
            waits.append(time.monotonic() - began)
            await asyncio.sleep(_CLICK_EVERY)
        await using
    yield Row.judged(
        f"A click, during someone else's call of {len(large) / 1e6:.1f} MB",
        f"{milliseconds(max(waits))}, the slowest of {len(waits)}",
        f"≤ {_LONGEST_HOLD} s",
        max(waits) <= _LONGEST_HOLD,
    )


def _approval(run: str, action: str, arguments: dict[str, Any], **policy: Any) -> bytes:
    content = {"kind": "approval", "action": action, "arguments": arguments, "editable": True}
    request = {"run": {"id": run}, "content": content, "policy": policy}
    return json.dumps(request, separators=(",", ":")).encode()
