"""A grant stays with its objects: a method's own, and those among its ticked arguments."""

import asyncio
import io
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from ipaddress import ip_address

import pytest
from pydantic import BaseModel, HttpUrl

from hilbot import ApprovalDenied, ApprovalUsed, require_approval
from hilbot.agent.parameters import BoundCall, Parameters, token_of
from hilbot.agent.snapshot import Snapshot
from tests.grants.test_grants import CARD, handler


class Database:
    def wipe(self): ...

    def __call__(self): ...

    def __eq__(self, other):
        return isinstance(other, Database)

    def __bool__(self):
        return False


def receiver(function, *args):
    return BoundCall(Parameters.of(function, frozenset(), frozenset()), args, {}).arguments.receiver


def test_an_object_is_known_however_its_method_is_reached():
    one, other = Database(), Database()
    ways = [(Database.wipe, one), (one.wipe,), (one,), (partial(Database.wipe, one),), (partial(one.wipe),)]
    assert {receiver(*way) for way in ways} == {token_of(one)} != {token_of(other)}
    assert receiver(lambda: None) is receiver(partial(lambda name: None, one)) is None


def test_a_built_in_method_has_its_object_and_a_built_in_function_has_none():
    file = io.StringIO()
    assert receiver(file.write, "x") == token_of(file) and receiver(abs, 1) is None


def test_objects_that_look_alike_are_told_apart_wherever_they_stand():
    a, b = Database(), Database()
    values = [a, b, [a, b], [b, a], [a, b, a], [a, b, b], {"x": a, "y": b}, {"y": a, "x": b}]
    tokens = [Snapshot({"db": value, "n": 1}).approval("wipe", None, False).objects for value in values * 2]

    assert tokens[:8] == tokens[8:] and len({each["db"] for each in tokens}) == 8
    assert not any("n" in each for each in tokens)


def objects_in(value):
    return Snapshot({"value": value}).approval("wipe", None, False).objects


class Page(BaseModel):
    url: HttpUrl


@pytest.mark.parametrize("value", [Page(url="https://example.com"), ip_address("10.0.0.1"), Fraction(1, 3)])
def test_a_value_that_is_shown_whole_is_not_tied_to_its_object(value):
    assert objects_in(value) == {}


class Client(BaseModel):
    _host: str = "staging"


@dataclass
class Pool:
    def __post_init__(self):
        self.host = "staging"


@pytest.mark.parametrize("kind", [Client, Pool])
def test_a_record_with_private_state_is_tied_to_its_object_and_still_copied(kind):
    one, other = kind(), kind()

    assert objects_in(one) == objects_in(one) != objects_in(other)
    assert Snapshot({"value": one}).patched({})["value"] is not one


async def test_a_grant_covers_only_the_object_that_a_ticked_argument_held(slack, connection):
    @require_approval(handler(connection))
    async def wipe(db):
        return db

    staging, prod = Database(), Database()
    asking = asyncio.create_task(wipe(staging))
    await slack.alice.click(await slack.card(CARD), "Allow for a while")
    await (await slack.alice.modal()).submit({})
    await slack.message("db is the same object as on card #1")
    assert await asking is await wipe(staging) is staging

    asking = asyncio.create_task(wipe(prod))
    await slack.alice.click(await slack.card(CARD), "Reject")
    with pytest.raises(ApprovalDenied):
        await asking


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
