"""Policies that would do something other than their writer expects."""

import asyncio

import pytest

from hilbot import InvalidRequest, Policy, SetupError
from tests.harness import hilbot


@pytest.fixture
def rules(slack, tmp_path, monkeypatch):
    path = tmp_path / "hilbot.toml"
    monkeypatch.setenv("HILBOT_CONFIG", str(path))
    return lambda lines: path.write_text(f"[[policy]]\n{lines}\n")


def escalating_to(name):
    return Policy(["UALICE"], escalate_after=600, escalate_to=[name], allow_guests=True)


@pytest.mark.parametrize(
    "lines",
    ['approvers = ["@oncall"]', 'approvers = ["@oncall"]\nescalate_to = ["UCAROL"]\nescalate_after = "1h"'],
)
async def test_escalating_to_someone_whom_the_operator_refuses_is_an_error(slack, rules, human, lines):
    rules(lines)

    with pytest.raises(InvalidRequest, match=r"escalate_to names UCAROL.*policy 1"):
        await human.approve("pay", policy=escalating_to("UCAROL"))
    assert slack.messages() == []


async def test_so_is_escalating_to_a_guest_whom_only_the_caller_allows(slack, rules, human):
    rules("confirm = true")

    with pytest.raises(InvalidRequest, match="escalate_to names"):
        await human.approve("pay", policy=escalating_to(slack.guest.id))


@pytest.mark.parametrize("name", ["UBOB", "@oncall", "UCAROL"])
async def test_escalating_to_those_whom_it_allows_by_then_is_not(slack, rules, human, name):
    rules('approvers = ["@oncall"]\nescalate_to = ["UCAROL"]\nescalate_after = "5m"')
    asking = asyncio.create_task(human.approve("pay", policy=escalating_to(name)))

    await slack.alice.click(await slack.card("pay"), "Approve")

    assert await asking


async def test_an_empty_list_of_approvers_stops_the_start(rules, human):
    rules("approvers = []")

    code, out, _ = await hilbot("doctor")

    assert code != 0 and "policy 1: approvers is empty" in out
    with pytest.raises(SetupError, match="policy 1: approvers is empty"):
        await human.say("Hello")


async def test_a_dict_is_no_way_round_that(slack, human):
    with pytest.raises(InvalidRequest, match="policy is a dict"):
        await human.approve("pay", policy={"approvers": []})
