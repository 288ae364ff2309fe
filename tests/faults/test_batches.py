"""A shared card on both databases, with senders that claim rows while calls are still joining."""

import asyncio

from hilbot import SlackHandler, connect
from tests.harness import ServerInThread


async def test_calls_through_two_replicas_share_one_card_though_its_post_is_never_answered(
    slack, database_url
):
    slack.faults.lose_response("chat.postMessage")
    with (
        ServerInThread(hilbot_database_url=database_url) as one,
        ServerInThread(hilbot_database_url=database_url) as two,
    ):
        token = one.token()
        async with connect(url=one.url, token=token) as first, connect(url=two.url, token=token) as second:
            humans = [
                SlackHandler("#approvals", run_id="r", batch=True, connection=c) for c in (first, second)
            ]
            for human in humans:
                await human.check()
            asking = asyncio.gather(*(humans[n % 2].approve("refund", {"order": n}) for n in range(10)))
            card = await slack.card("10 × refund")

            await slack.alice.click(card, "Approve all")

            assert all(await asking)
            line = await slack.message("Approved 10 calls.")
            assert slack.messages() == [card, line]
