import asyncio

import pytest

from hilbot import SetupError, SlackHandler, connect
from tests.harness import ServerInThread, audit, kinds
from tests.operating.tools import command, notes, pending


async def new_token(name="deployer"):
    return (await command("token", "create", name))[1].strip()


async def test_a_wait_ends_and_the_cards_go_unless_the_name_has_a_token(slack, database):
    tokens = {name: await new_token(name) for name in ("replaced", "fired")}
    with ServerInThread(hilbot_revoke_grace_seconds=0) as server:
        await new_token("replaced")
        first_id = notes("token_created")[0].data["id"]
        for name, revoked in (("replaced", first_id), ("fired", "fired")):
            async with connect(url=server.url, token=tokens[name]) as connection:
                human = SlackHandler("#approvals", run_id=name, connection=connection)
                asking = asyncio.create_task(human.approve(f"deploy_{name}", key="k"))
                card = await slack.card(f"deploy_{name}")

                assert (await command("token", "revoke", revoked))[0] == 0

                with pytest.raises(SetupError, match="revoked"):
                    await asyncio.wait_for(asking, 10)  # Its poll would last for 20.
        await slack.until(lambda: "token was revoked" in card.text)

    assert [row["Asker"] for row in await pending()] == ["replaced"]
    assert [event.asker for event in notes("token_revoked")] == ["replaced", "fired"]
    assert (
        notes("token_revoked")[0].data["id"] == first_id and "@" in notes("token_revoked")[0].data["operator"]
    )
    assert not any(secret in str(audit(None)) for secret in tokens.values())


async def test_an_approval_given_just_after_a_revocation_waits_for_a_new_token(slack, timings):
    timings.revocation = 3600  # So that the click comes first.

    async def approve(token):
        async with connect(url=server.url, token=token) as connection:
            return await SlackHandler("#approvals", run_id="job", connection=connection).approve(
                "ship", key="k"
            )

    with ServerInThread(hilbot_revoke_grace_seconds=900) as server:
        asking = asyncio.create_task(approve(await new_token()))
        card = await slack.card("ship")
        told = (await command("token", "revoke", "deployer"))[2]
        assert "within 900 seconds" in told and "hilbot cancel --asker deployer" in told
        await slack.alice.click(card, "Approve")

        with pytest.raises(SetupError, match="revoked"):
            await asking
        assert (await approve(await new_token())).approved
    assert kinds() == ["approve"]
