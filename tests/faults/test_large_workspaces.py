"""Workspaces that are large, free or part of an organisation, under Slack's page sizes and rate tiers."""

import asyncio
from collections import Counter

import pytest

from hilbot import InvalidRequest, Policy, SetupError, SlackHandler
from hilbot.cli.access import slack_api
from hilbot.core.people import Person
from hilbot.sandbox.state.model import Channel
from hilbot.settings import load_settings
from hilbot.slack.directory.people import People
from hilbot.slack.directory.workspace import SlackWorkspace


@pytest.fixture
async def workspace(slack):
    slack.faults.limit_by_tier()
    async with slack_api(load_settings()) as (api, identity):
        yield SlackWorkspace(api, People(api, identity))


def made(slack):
    return Counter(call.method for call in slack.calls)


def add_channels(slack, count):
    """All at once, as `add_channel` wakes the sandbox for each."""
    channels = (Channel(f"C0TEAM{number}", f"team-{number}", has_bot=False) for number in range(count))
    slack._workspace.channels |= {channel.id: channel for channel in channels}


def crowd(slack, count=5000, **traits):
    return [slack.add_person(f"p{number:04}", **traits) for number in range(count)]


async def test_a_forgotten_invite_is_named_without_reading_21000_channels(slack, human):
    add_channels(slack, 21_000)
    slack.faults.limit_by_tier()

    for _ in range(2):  # The second meets the rate limit.
        with pytest.raises(SetupError, match=r"no channel named #team-20999.*/invite @hilbot"):
            await asyncio.wait_for(SlackHandler("#team-20999", connection=human.connection).ask("Go?"), 30)
        slack.faults.rate_limit("conversations.list", times=None, retry_after=60)

    assert made(slack)["conversations.list"] <= 3


async def test_a_rule_finds_a_channel_without_the_bot_or_asks_for_its_id(slack, workspace):
    add_channels(slack, 21_000)

    for number in range(3000, 3010):
        assert (await workspace.channel(f"#team-{number}", joined=False)).id == f"C0TEAM{number}"
    assert made(slack)["conversations.list"] == 4

    for _ in range(2):  # The second meets the rate limit.
        with pytest.raises(SetupError, match=r"/invite @hilbot.*channel's id"):
            await workspace.channel("#team-20999", joined=False)
    assert (await workspace.channel("C0TEAM20999", joined=False)).name == "team-20999"


async def test_a_private_channel_of_5000_gets_card_after_card(slack, human):
    *_, approver, absent = people = crowd(slack)
    slack.add_channel("all-hands", private=True, members=people[:-1])
    add_channels(slack, 3000)  # Which everyone is in.
    slack.faults.limit_by_tier()
    handler = SlackHandler("#all-hands", connection=human.connection)

    for number in range(6):
        asking = asyncio.create_task(handler.approve(f"deploy{number}", {}, policy=Policy([approver.id])))
        await approver.click(await slack.card(f"deploy{number}"), "Approve")
        assert (await asking).approved
    with pytest.raises(InvalidRequest, match=r"can never be met.*p4999 \(UP4999\) is not in this private"):
        await handler.approve("deploy", {}, policy=Policy([absent.id]))

    assert (made(slack)["conversations.members"], made(slack)["users.conversations"]) == (1, 4)


async def test_deciders_are_counted_with_few_calls_whatever_the_policy(slack, workspace):
    people, late = crowd(slack), slack.add_person("zed", external=True)
    channel_id = slack.add_channel("big", private=True, members=[*people[1000:], late])
    channel = await workspace.channel(channel_id)
    mostly_absent = slack.add_group("leads", [*people[:500], people[-1]])

    async def count(policy, enough):
        return await workspace.count_deciders([policy], channel, None, enough)

    assert await asyncio.gather(*(count(Policy(), 2) for _ in range(50))) == [2] * 50
    assert made(slack)["conversations.members"] == 1
    assert not await workspace.can_read(Person(people[0].id, "p", "member"), channel)
    assert await workspace.can_read(Person(people[-2].id, "p", "member"), channel)
    assert made(slack)["conversations.members"] == 1

    assert await count(Policy([late.id], allow_external=True), 1) == 1
    assert await count(Policy([mostly_absent]), 2) == 1
    assert all(call.status == 200 for call in slack.calls)


async def test_a_channel_full_of_guests_leaves_look_ups_for_clicks(slack, workspace):
    member = slack.add_person("zoe")
    channel = slack.add_channel("clients", private=True, members=[*crowd(slack, 300, guest=True), member])

    assert await workspace.count_deciders([Policy()], await workspace.channel(channel), slack.bob.id, 1) == 1
    assert made(slack)["users.info"] <= 30


async def test_someone_who_was_just_invited_counts_at_once(slack, workspace):
    channel = await workspace.channel(slack.add_channel("small", private=True, members=[slack.alice]))
    assert await workspace.count_deciders([Policy([slack.bob.id])], channel, None, 1) == 0

    slack._workspace.channels[channel.id].members.add(slack.bob.id)

    assert await workspace.count_deciders([Policy([slack.bob.id])], channel, None, 1) == 1


async def test_a_free_plan_is_told_to_name_people(slack, human):
    slack.configure(free_plan=True)

    with pytest.raises(SetupError, match=r"paid Slack plan.*member id"):
        await human.approve("deploy", {}, policy=Policy(["@oncall"]))


async def test_an_org_wide_token_is_explained_and_works_with_ids(slack, human):
    slack.configure(org_wide=True)
    with pytest.raises(SetupError, match=r"org-wide token.*one workspace"):
        await human.ask("Go?")

    by_id = SlackHandler("C0APPROVALS", connection=human.connection)
    asking = asyncio.create_task(by_id.approve("deploy", {}, policy=Policy([slack.alice.id])))
    await slack.alice.click(await slack.card("deploy"), "Approve")
    assert (await asking).approved


async def test_a_deactivated_person_is_named_as_the_cause(slack, human):
    left = slack.add_person("dave", deactivated=True)

    with pytest.raises(SetupError, match=r"DM with UDAVE.*deactivated"):
        await SlackHandler(left.id, connection=human.connection).ask("Go?")
    with pytest.raises(InvalidRequest, match=r"can never be met.*dave \(UDAVE\) is deactivated"):
        await human.approve("deploy", {}, policy=Policy([left.id, slack.bob.id], quorum=2))


async def test_calls_keep_their_order_while_their_channel_is_looked_up(workspace):
    """Or calls that an agent makes together could be numbered out of turn."""
    order, calls = [], []

    async def call(number):
        await workspace.channel("#approvals")
        order.append(number)

    while not order:  # One in each round of the loop, so some come just as Slack has answered.
        calls.append(asyncio.create_task(call(len(calls))))
        await asyncio.sleep(0)
    await asyncio.gather(*calls)

    assert order == sorted(order)
