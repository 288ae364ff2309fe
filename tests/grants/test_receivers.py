"""A grant on a method stays with its object."""

import asyncio
from functools import partial

import pytest

from hilbot import ApprovalDenied, ApprovalUsed, require_approval
from hilbot.agent.approval.calls import Call
from hilbot.agent.approval.parameters import Parameters
from hilbot.agent.approval.receivers import token_of
from tests.grants.test_grants import CARD, handler


class Database:
    def wipe(self): ...

    def __call__(self): ...

    def __eq__(self, other):
        return isinstance(other, Database)

    def __bool__(self):
        return False


def receiver(function, *args):
    return Call(Parameters.of(function, frozenset(), frozenset()), args, {}).arguments.receiver


def test_an_object_is_known_however_its_method_is_reached():
    one, other = Database(), Database()
    ways = [(Database.wipe, one), (one.wipe,), (one,), (partial(Database.wipe, one),), (partial(one.wipe),)]
    assert {receiver(*way) for way in ways} == {token_of(one)} != {token_of(other)}
    assert receiver(lambda: None) is receiver(partial(lambda name: None, one)) is None


def test_an_object_that_takes_anothers_address_does_not_take_its_token():
    assert len({token_of(Database()) for _ in range(20)}) == 20
    assert len({token_of(object()) for _ in range(20)}) == 20


async def test_a_grant_covers_only_its_object_and_a_key_is_rejoined_from_any(slack, connection):
    class Store:
        @require_approval(handler(connection), key=lambda self: self.key)
        async def wipe(self, name):
            return self

    staging, prod = Store(), Store()
    staging.key = prod.key = "first"
    asking = asyncio.create_task(staging.wipe("logs"))
    await slack.alice.click(await slack.card(CARD), "Allow for a while")
    await (await slack.alice.modal()).submit({})
    await slack.message("wipe on the same object as card #1")
    assert await asking is staging
    with pytest.raises(ApprovalUsed):
        await prod.wipe("logs")

    staging.key = prod.key = None
    assert await staging.wipe("logs") is staging
    asking = asyncio.create_task(prod.wipe("logs"))
    await slack.alice.click(await slack.card(CARD), "Reject")
    with pytest.raises(ApprovalDenied):
        await asking
