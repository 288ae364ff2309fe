"""`hilbot pending`, `cancel` and `reassign`."""

import asyncio

import pytest

from hilbot import Pending, Policy, SlackHandler, connect
from hilbot.cli.requests import _paragraph
from tests.harness import audit, hilbot, kinds
from tests.operating.tools import command, notes, pending


@pytest.fixture
async def served(server):
    async with connect(url=server.url, token=server.token()) as connection:
        yield connection


async def test_an_operator_cancels_in_their_own_name(slack, database, served):
    human = SlackHandler("#approvals", run_id="job", connection=served)
    asking = asyncio.create_task(human.approve("refund", key="order-7"))
    card = await slack.card("refund")
    (row,) = await pending()
    assert (row["Key"], row["State"], row["Age"][-1]) == ("order-7", "open", "s")
    assert "asker agent · run job · key order-7" in _paragraph([*row.values()])

    assert (await command("cancel", row["Id"][:8], "--reason", "<!channel> duplicate"))[0] == 0

    decision = await asking
    assert decision.outcome == "withdrawn" and "An operator" in decision.comment
    await slack.until(lambda: "duplicate" in card.text)
    (event,) = notes("cancelled")
    assert event.data["request"] == row["Id"] and event.data["operator"] in audit()[0].data["reason"]
    assert not card.mentions and await pending() == []
    code, _, err = await command("cancel", row["Id"])
    assert code == 2 and "already ended: withdrawn" in err and len(notes("cancelled")) == 1


async def test_an_unused_approval_is_listed_until_it_is_used_or_cancelled(slack, database, served):
    human = SlackHandler("#approvals", run_id="job", wait=False, connection=served)
    for action in ("used", "cancelled", "untracked"):
        with pytest.raises(Pending):
            await (human.approve if action == "untracked" else human.authorize)(action, key=action)
        card = await slack.card(f"{action}")
        await slack.alice.click(card, "Approve")
        await slack.until(lambda card=card: "Approve" not in card.buttons)
    rows = await pending()
    assert [(row["Key"], row["State"]) for row in rows] == [
        (key, "approved, unused") for key in ("used", "cancelled")
    ]
    assert await pending("--open") == []
    assert (await human.authorize("used", key="used")).approved

    code, _, err = await command("cancel", *(row["Id"] for row in rows))

    assert code == 2 and "its call may have run" in err and await pending() == []
    with pytest.raises(Pending):  # As with any approval that has lapsed, people are asked again.
        await human.authorize("cancelled", key="cancelled")
    assert (await command("audit", "verify"))[0] == 0


async def test_a_deputy_decides_and_other_terms_stay(slack, database, served):
    policy = Policy([slack.alice.id, slack.bob.id], quorum=2)
    human = SlackHandler("#approvals", policy=policy, connection=served)
    asking = asyncio.create_task(human.approve("pay"))
    card = await slack.card("pay")
    await slack.alice.click(card, "Approve")
    await slack.carol.click(card, "Approve")
    await slack.carol.private_notice()

    for words in ("may now decide", "may already decide"):
        code, _, err = await command(
            "reassign", "--for", slack.bob.id, "--to", slack.carol.id, "--reason", "Away"
        )
        assert code == 0 and words in err

    assert slack.carol.id in (await slack.message("as a deputy")).mentions
    await slack.until(lambda: slack.carol.id in str(card.blocks))
    await slack.carol.click(card, "Approve")
    assert (await asking).by == (slack.alice.id, slack.carol.id)
    assert kinds() == ["approve", "refused", "approve"]
    assert [(event.data["deputies"], event.data["reason"]) for event in notes("reassigned")] == [
        (slack.carol.id, "Away")
    ]
    assert (await hilbot("audit", "verify", "--slack"))[0] == 0


async def test_a_deputy_may_edit_but_not_into_another_policy(slack, tmp_path, monkeypatch):
    rules = tmp_path / "hilbot.toml"
    rules.write_text(
        f'[[policy]]\napprovers = ["{slack.alice.id}", "{slack.bob.id}"]\n'
        f'[[policy]]\nwhen = "args.amount > 100"\napprovers = ["{slack.bob.id}"]\n'
    )
    monkeypatch.setenv("HILBOT_CONFIG", str(rules))
    human = SlackHandler("#approvals")
    for amount, decider in ((20, slack.carol), (500, slack.bob)):
        asking = asyncio.create_task(human.approve(f"pay_{amount}", {"amount": 10}, editable=True))
        card = await slack.card(f"pay_{amount}")
        await command("reassign", (await pending())[0]["Id"], "--to", slack.carol.id)

        await slack.carol.click(card, "Edit")
        await (await slack.carol.modal()).submit({"amount": str(amount)})
        if decider is slack.bob:
            await slack.until(lambda card=card: "Edited" in card.text)
            await slack.bob.click(card, "Approve")

        assert (await asking).by == (decider.id,)


async def test_mistakes_change_nothing(slack, served):
    places = ("#approvals", slack.alice.id)
    for place in places:
        human = SlackHandler(place, run_id="job", requester=slack.bob.id, wait=False, connection=served)
        with pytest.raises(Pending):
            await human.approve("pay", key=place, policy=Policy([slack.alice.id]))
    public, direct = (row["Id"] for row in await pending())

    for arguments, words in [
        (["cancel"], "Give ids"),
        (["cancel", "--asker", ""], "Give ids"),
        (["cancel", "--asker", "nobody"], "has no open request"),
        (["cancel", public, "%%%%%%"], "There is no request"),
        (["cancel", public[:2]], "first 6 characters"),
        (["reassign", "--to", slack.carol.id], "Give ids"),
        (["reassign", public, "--to", ""], "is empty"),
        (["reassign", public, "--to", "@oncal"], "Did you mean @oncall"),
        (["reassign", public, "--to", slack.guest.id], "could not decide"),
        (["reassign", public, "--to", slack.bob.id], "could not decide"),
        (["reassign", direct, "--to", slack.carol.id], "direct message"),
        (["reassign", "--for", slack.carol.id, "--to", "@oncall"], "No open request names"),
    ]:
        code, _, err = await command(*arguments)
        assert code == 2 and words in err, arguments
    assert audit("HIL_NOTE") == []

    assert (await command("cancel", "--asker", "agent"))[0] == 0
    assert kinds() == ["withdrawn", "withdrawn"]


async def test_a_reassigned_call_leaves_its_shared_card(slack):
    human = SlackHandler("#approvals", policy=Policy([slack.alice.id]), batch=True)
    asking = asyncio.gather(*(human.approve("pay", {"to": name}, key=name) for name in ("acme", "zenith")))
    shared = await slack.card("zenith")
    chosen = next(row["Id"] for row in await pending() if row["Key"] == "acme")

    await command("reassign", chosen, "--to", slack.carol.id)

    own = await slack.until(
        lambda: next(
            (each for each in slack.thread(shared) if "Approve" in each.buttons and each != shared), None
        )
    )
    await slack.carol.click(own, "Approve")
    await slack.alice.reply(shared, "reject")
    assert [(each.outcome, each.by) for each in await asking] == [
        ("approved", (slack.carol.id,)),
        ("rejected", (slack.alice.id,)),
    ]
