"""After a gap, more deadlines fall due than Slack lets the bot read threads."""

import asyncio

from hilbot import SlackHandler, connect
from hilbot.hub import timers
from hilbot.sandbox.state import fault_plan
from hilbot.store import schema, threads
from tests.harness import Clock, ServerInThread, opened_store, outbox_size


def reads(slack):
    return [call for call in slack.calls if call.method == "conversations.replies"]


def write(work):
    with opened_store() as store:
        store.write(work)


async def test_deadlines_take_turns_and_leave_reads_for_clicks(slack, monkeypatch, timings):
    monkeypatch.setitem(fault_plan.CALLS_A_MINUTE, "conversations.replies", 8)
    timings.read_pace = (3600, 3)
    monkeypatch.setattr(timers, "_PAGE", 4)
    with ServerInThread() as server:
        clock = server.bot.hub.clock = Clock()
        server.bot.intake.reads._paced = True  # Posts are not, so that the test is quick.
        async with connect(url=server.url, token=server.token()) as connection:

            def ask(prompt, **options):
                return asyncio.create_task(SlackHandler(connection=connection).ask(prompt, **options))

            timed = [ask(f"Timed {number}?", timeout=100, default="default") for number in range(10)]
            cards = [await slack.card(f"Timed {number}?") for number in range(10)]
            clicked = ask("Clicked?", choices=["go"])
            card = await slack.card("Clicked?")
            await slack.until(lambda: not outbox_size())
            slack.faults.drop_events()
            for each in cards:
                await slack.alice.reply(each, "typed")
            slack.faults.drop_events(False)
            slack.faults.limit_by_tier()
            write(threads.mark_gaps)
            unaffected = ask("After the gap?", timeout=110, default="default")
            await slack.faults.redeliver(await slack.card("After the gap?"))
            await slack.until(lambda: not outbox_size())

            clock.skipped = 120
            assert (await unaffected).value == "default"
            await slack.alice.click(card, "go")
            await slack.until(clicked.done)
            assert len(reads(slack)) == 3 + 1

            clock.skipped = 120 + 100  # A wait for a turn outlasts the grace for a thread that is refused.
            write(lambda tx: tx.run(schema.paces.delete().filter_by(bucket="thread reads")))
            await slack.until(lambda: sum(task.done() for task in timed) == 6)
            clock.skipped = 1000
            endings = [(each.outcome, each.value) for each in await asyncio.gather(*timed)]

    assert sorted(endings) == [("answered", "typed")] * 6 + [("timed_out", None)] * 4
    assert {call.status for call in reads(slack)} == {200}
