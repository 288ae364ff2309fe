"""Edits follow the types that a function, or a tool's schema, declares."""

import asyncio
from datetime import date
from decimal import Decimal
from enum import Enum
from typing import Annotated, Literal

import pytest
from pydantic import AfterValidator, BaseModel, Field

from hilbot import ApprovalDenied, InvalidRequest, Policy, SlackHandler, require_approval
from tests.harness import audit, kinds


async def opened(slack, person, button="Edit"):
    await person.click(await slack.card("pay"), button)
    return await person.modal()


async def test_an_edit_follows_the_functions_annotations(slack, anyone):
    @require_approval(anyone, editable=True)
    async def pay(to: str, amount: float, env: Literal["staging", "prod"], ref: str | None):
        return to, amount, env, ref

    paying = asyncio.create_task(pay("Ada", 250, "staging", None))
    modal = await opened(slack, slack.alice)

    with pytest.raises(Exception, match="no option 'production'"):
        await modal.submit({"env": "production"})
    assert set(await modal.submit({"to": None})) == {"to"}
    assert await modal.submit({"to": "Bob ", "amount": "99.5", "env": "prod", "ref": "12345"}) == {}
    assert await paying == ("Bob", 99.5, "prod", "12345")


class Env(Enum):
    TEST = "test"
    STAGING = "staging"
    PROD = "prod"


async def test_an_enum_is_edited_among_the_members_that_are_declared(slack, anyone):
    @require_approval(anyone, editable=True)
    async def pay(env: Env, copy: Literal[Env.TEST, Env.STAGING], backup: Env | None, plain):
        return env, copy, backup, plain

    paying = asyncio.create_task(pay(Env.TEST, Env.TEST, Env.TEST, Env.TEST))
    modal = await opened(slack, slack.alice)

    with pytest.raises(Exception, match="no option"):
        await modal.submit({"copy": "Env.PROD"})
    edits = {"env": "Env.PROD", "copy": "Env.STAGING", "backup": "null", "plain": "Env.PROD"}
    assert await modal.submit(edits) == {}
    assert await paying == (Env.PROD, Env.STAGING, None, Env.PROD)


async def test_an_enum_needs_no_schema(slack, human):
    asking = asyncio.create_task(human.approve("pay", {"env": Env.TEST, "n": 1}, editable=True))

    assert await (await opened(slack, slack.alice)).submit({"env": "Env.PROD", "n": 2}) == {}

    assert (await asking).arguments == {"env": Env.PROD, "n": 2}


async def test_edited_values_arrive_as_their_declared_types(slack, human):
    @require_approval(human, editable=True)
    async def pay(
        client: asyncio.Event, fee: Annotated[Decimal, Field(gt=0)], on: "date | None", **days: date | None
    ):
        return fee, on, days

    paying = asyncio.create_task(pay(asyncio.Event(), 5, None, due=date(2030, 1, 1)))
    modal = await opened(slack, slack.alice)

    assert await modal.submit({"fee": 0}) == {"fee": "Enter more than 0."}
    assert await modal.submit({"fee": "0.10", "on": "2030-01-31", "due": None}) == {}
    assert await paying == (Decimal("0.10"), date(2030, 1, 31), {"due": None})


async def test_an_edit_that_only_a_validator_can_refuse_does_not_run(slack, human):
    def even(number):
        assert number % 2 == 0, "it must be even"
        return number

    @require_approval(human, editable=True)
    async def pay(seats: Annotated[int, AfterValidator(even)]):
        pytest.fail("It ran.")

    paying = asyncio.create_task(pay(2))
    await (await opened(slack, slack.alice)).submit({"seats": 3})

    with pytest.raises(ApprovalDenied, match=r"did not run.*must be even"):
        await paying
    assert kinds("HIL_EXECUTION") == ["claimed", "failed"]


class Payment(BaseModel):
    amount: float = Field(le=500)
    password: str = Field(pattern="^[a-z]+$")


async def test_a_schema_checks_edits_and_leaves_the_key_and_the_audit_as_they_were(slack, anyone):
    def ask(**options):
        return anyone.approve("pay", {"amount": 250, "password": "hunter"}, editable=True, key="k", **options)

    asking = asyncio.ensure_future(ask(schema=Payment.model_json_schema()))
    modal = await opened(slack, slack.alice)

    assert await modal.submit({"amount": 501}) == {"amount": "Enter 500 or less."}
    assert await modal.submit({"amount": 99.5}) == {}
    assert (await asking).arguments == {"amount": 99.5, "password": "hunter"}
    assert (await ask()).replayed
    assert "argument_schema" not in audit()[0].shown


async def test_a_bad_schema_is_named(slack, human, caplog):
    with pytest.raises(InvalidRequest, match="schema must be"):
        await human.approve("pay", editable=True, schema=Payment)

    asking = asyncio.create_task(human.approve("pay", {"n": 1}, editable=True, schema={"required": True}))
    await (await opened(slack, slack.alice)).submit({"n": 2})

    assert (await asking).arguments == {"n": 2}
    assert "schema is invalid" in caplog.text


@pytest.fixture
async def paying(slack):
    human = SlackHandler("#approvals", policy=Policy(quorum=2))
    return asyncio.create_task(human.approve("pay", {"amount": 250, "to": "Ada"}, editable=True))


async def test_each_edit_is_credited_to_its_maker_and_a_trailing_space_locks_nothing(slack, paying):
    await (await opened(slack, slack.alice)).submit({"amount": 100, "to": "Eve "})
    await slack.card("250 → 100")
    await (await opened(slack, slack.bob)).submit({"to": "Max"})
    text = (await slack.card('"Eve" → "Max"')).text

    parts = ["Edited by alice", "250 → 100", '"Ada" → "Eve"', "Edited by bob", '"Eve" → "Max"']
    assert sorted(parts, key=text.index) == parts
    await slack.carol.click(await slack.card("pay"), "Approve")
    assert (await paying).arguments == {"amount": 100, "to": "Max"}


@pytest.mark.parametrize("how", ["open modal", "old note button", "old button"])
async def test_a_rejection_counts_though_someone_edited_meanwhile(slack, paying, how):
    old = (await slack.card("pay")).snapshot()
    note = await opened(slack, slack.bob, "Reject with note") if how == "open modal" else None
    await (await opened(slack, slack.alice)).submit({"amount": 100})

    if how != "open modal":
        await slack.bob.click(old, "Reject" if how == "old button" else "Reject with note")
    if how != "old button":
        await (note or await slack.bob.modal()).submit({"Note": "Fraud"})

    decision = await paying
    assert (decision.outcome, decision.comment) == ("rejected", None if how == "old button" else "Fraud")
