import asyncio

from hilbot import Policy, SlackHandler, connect
from tests.harness import Clock, hilbot, kinds

HOUR = 3600


def showing(slack, words):
    return [message for message in slack.messages() if words in message.text]


async def test_reminders_and_escalation_survive_a_restart_without_repeating(slack):
    clock = Clock()
    policy = Policy(
        [slack.alice.id], remind_every=HOUR, escalate_after=5 * HOUR, escalate_to=[slack.carol.id]
    )

    def ask(connection):
        human = SlackHandler(run_id="deploy", connection=connection)
        return asyncio.create_task(human.approve("deploy", key="go", policy=policy))

    async with connect(clock=clock) as connection:
        asking = ask(connection)
        card = await slack.card("deploy")
        await slack.carol.click(card, "Approve")
        assert "not among" in await slack.carol.private_notice()
        clock.skipped = 1.1 * HOUR
        assert (await slack.message("Reminder")).mentions == {slack.alice.id}
        asking.cancel()

    clock.skipped = 4.5 * HOUR  # Three reminders fell due while nothing ran.
    async with connect(clock=clock) as connection:
        asking = ask(connection)
        await slack.until(lambda: len(showing(slack, "Reminder")) == 2)
        clock.skipped = 5.1 * HOUR
        assert (await slack.message("Escalated to")).mentions == {slack.carol.id}
        asking.cancel()

    async with connect(clock=clock) as connection:
        asking = ask(connection)
        await slack.connected()
        await slack.carol.click(card, "Approve")
        assert await asking
    assert kinds("HIL_NOTE") == ["reminded", "reminded", "escalated"]
    assert len(showing(slack, "Reminder")) == 2


async def test_each_person_is_shown_what_waits_for_them(slack):
    slack.add_channel("board", private=True, members=[slack.alice])
    asking = asyncio.gather(
        SlackHandler().ask("Open to all?"),
        SlackHandler().approve("page_team", policy=Policy(["@oncall"], quorum=2)),
        SlackHandler("#board").ask("Buy the rival?"),
        SlackHandler(slack.bob.id).ask("Just between us?"),
    )
    texts = ["Open to all?", "page_team", "Buy the rival?", "Just between us?"]
    cards = [await slack.card(text) for text in texts]
    links = [card.permalink for card in cards]
    await slack.bob.click(cards[1], "Approve")
    await slack.message("HIL_DECISION")

    for person, expected in {
        slack.alice: [0, 1, 2],
        slack.bob: [0, 3],
        slack.carol: [0],
        slack.guest: [],
    }.items():
        for view in (await person.home(), await person.slash("/hilbot")):
            assert [number for number, text in enumerate(texts) if text in view.text] == expected
            assert sorted(view.links) == sorted(links[number] for number in expected)
    code, table, _ = await hilbot("pending")
    assert code == 0 and all(link in table for link in links)
    asking.cancel()
