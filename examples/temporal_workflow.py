"""A Temporal workflow that sleeps until hilbot's webhook signals it. Needs `pip install temporalio`.

python temporal_workflow.py 127.0.0.1:7233 8800    # Temporal's address, and the port for the webhook.
"""

import asyncio
import os
import sys
from contextlib import suppress
from datetime import timedelta

from temporalio import activity, workflow
from temporalio.client import Client
from temporalio.worker import Worker

with workflow.unsafe.imports_passed_through():
    from aiohttp import web
    from standardwebhooks import Webhook

    from hilbot import ApprovalDenied, Pending, SlackHandler, require_approval, run_context


@require_approval(SlackHandler(wait=False), key="refund")
async def refund(order: str, amount: int) -> str:
    return f"Refunded {amount} on {order}."


@activity.defn
async def try_refund(order: str) -> str | None:
    with run_context(activity.info().workflow_id):
        try:
            return await refund(order, 250)
        except Pending:
            return None
        except ApprovalDenied as denial:
            return str(denial)


@workflow.defn
class Refund:
    decided = False

    @workflow.signal
    def wake(self) -> None:
        self.decided = True

    @workflow.run
    async def run(self, order: str) -> str:
        limit = timedelta(minutes=3)
        while (
            result := await workflow.execute_activity(try_refund, order, start_to_close_timeout=limit)
        ) is None:
            with suppress(TimeoutError):  # It also looks once a day, in case the webhook was given up.
                await workflow.wait_condition(lambda: self.decided, timeout=timedelta(days=1))
            self.decided = False
        return result


async def main(address: str, port: str) -> None:
    client = await Client.connect(address)

    async def wake(request: web.Request) -> web.Response:
        message = Webhook(os.environ["WORKER_WEBHOOK_SECRET"]).verify(
            await request.read(), dict(request.headers)
        )
        await client.get_workflow_handle(message["data"]["run_id"]).signal(Refund.wake)
        return web.Response(status=204)

    app = web.Application()
    app.router.add_post("/hilbot", wake)
    await (receiver := web.AppRunner(app)).setup()
    await web.TCPSite(receiver, "127.0.0.1", int(port)).start()
    async with Worker(client, task_queue="refunds", workflows=[Refund], activities=[try_refund]):
        print(await client.execute_workflow(Refund.run, "A-17", id="refund-A-17", task_queue="refunds"))
    await receiver.cleanup()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
