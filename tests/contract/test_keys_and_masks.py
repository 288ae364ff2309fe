"""A key releases only the real values that were approved, whatever the masks hide or once hid."""

import asyncio
from dataclasses import dataclass, field

import pytest
from pydantic import SecretStr

from hilbot import ApprovalUsed, Conflict, SlackHandler
from hilbot.agent.connection.connection import client_of
from hilbot.core.kinds import Approval
from hilbot.core.masked_input import slow_digest
from hilbot.core.protocol import NewRequest, Run
from tests.harness import audit
from tests.store.released.history import sql


@dataclass
class Login:
    pin: str = field(repr=False)


@pytest.fixture
def human(connection):
    return SlackHandler("#approvals", run_id="job", connection=connection)


def rotate(human, arguments, **options):
    return asyncio.create_task(human.authorize("rotate", arguments, key="k", **options))


async def approved(slack, human, arguments):
    asking = asyncio.create_task(human.approve("rotate", arguments, key="k"))
    await slack.alice.click(await slack.card("rotate"), "Approve")
    assert await asking


@pytest.mark.parametrize(
    "call",
    [
        lambda secret: {"password": secret},
        lambda secret: {"sh": f"mysql -p{secret}"},
        lambda s: {"a": Login(s)},
    ],
    ids=["name", "text", "marked"],
)
async def test_another_masked_value_is_asked_about_again(slack, human, call):
    await approved(slack, human, call("hunter2"))
    assert (await human.approve("rotate", call("hunter2"), key="k")).replayed

    other = rotate(human, call("hunter3"))
    await slack.alice.click(await slack.card("a masked value may have changed"), "Reject")

    assert (await other).outcome == "rejected"
    assert (await rotate(human, call("hunter4"))).outcome == "rejected"


async def test_an_open_card_for_other_values_gives_way(slack, human):
    first = rotate(human, {"password": "hunter2"})
    await slack.card("rotate")
    second = rotate(human, {"password": "hunter3"})
    assert (await first).outcome == "withdrawn"

    await slack.alice.click(await slack.card("a masked value may have changed"), "Approve")

    assert (await second).arguments == {"password": "hunter3"}


async def test_a_call_that_ran_is_not_taken_for_one_with_other_values(slack, human):
    await approved(slack, human, {"password": "hunter2"})
    await human.report(await rotate(human, {"password": "hunter2"}))
    with pytest.raises(ApprovalUsed):
        await rotate(human, {"password": "hunter2"})

    other = rotate(human, {"password": "hunter3"})
    card = await slack.card("a masked value may have changed")
    assert "has already run" in card.text
    await slack.alice.click(card, "Approve")
    assert await other


async def test_a_secret_str_may_change_under_one_key(slack, human):
    await approved(slack, human, {"login": SecretStr("old"), "password": "hunter2"})

    assert (await rotate(human, {"login": SecretStr("new"), "password": "hunter2"})).replayed


async def test_what_is_stored_cannot_confirm_a_guess(slack, human):
    await approved(slack, human, {"password": "hunter2"})

    stored = str([sql("SELECT * FROM hilbot_requests"), audit(None), slack.calls])

    assert "hunter2" not in stored
    assert slow_digest({"password": "hunter2"}, "job", "k") not in stored


async def test_a_client_that_leaves_masking_to_the_hub_is_bound_too(slack, connection):
    async def opened(password):
        content = Approval(action="rotate", arguments={"password": password})
        new = NewRequest(run=Run(id="job", channel="#approvals"), content=content, key="k")
        async with client_of(connection).watch(new) as watch:
            return watch.state.id

    first, again, other = [await opened(password) for password in ("hunter2", "hunter2", "hunter3")]

    assert first == again != other


async def test_a_key_for_values_that_its_client_masked_releases_no_others(slack, connection):
    def under_the_key(**arguments):
        content = Approval(action="swap", arguments=arguments)
        return client_of(connection).open(
            NewRequest(run=Run(id="job", channel="#approvals"), content=content, key="k")
        )

    await under_the_key(token="USDC", password="[masked]")
    await slack.alice.click(await slack.card("swap"), "Approve")
    await slack.message("Approved swap")
    assert (await under_the_key(token="USDC", password="[masked]")).decision.outcome == "approved"

    for token in ("BTC", "USDC"):
        with pytest.raises(Conflict):
            await under_the_key(token=token, password="real")
