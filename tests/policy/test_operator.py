import asyncio

import pytest

from hilbot import InvalidRequest, Policy, SetupError, SlackHandler
from hilbot.policy_file import load_policy_file
from hilbot.slack.directory.cache import Cache
from tests.harness import kinds

RULES = """
[[policy]]
channel = "#approvals"
action = "delete_*"
approvers = ["@oncall"]
quorum = 2
remind_every = "30m"

[[policy]]
action = "pay"
require_requester = true
"""


@pytest.fixture
def rules(slack, tmp_path, monkeypatch):
    path = tmp_path / "hilbot.toml"
    path.write_text(RULES)
    monkeypatch.setenv("HILBOT_CONFIG", str(path))
    return path


async def test_a_caller_cannot_loosen_the_operators_policy(slack, rules, anyone):
    loose = Policy(quorum=1, allow_guests=True)
    asking = asyncio.create_task(anyone.approve("Delete_Bucket", policy=loose))
    card = await slack.card("Delete_Bucket")

    for person in (slack.guest, slack.carol, slack.alice, slack.bob):
        await person.click(card, "Approve")

    assert (await asking).by == (slack.alice.id, slack.bob.id)
    assert kinds() == ["refused", "refused", "approve", "approve"]


async def test_a_caller_can_tighten_it(slack, rules, human):
    slack.add_group("oncall", [slack.alice, slack.bob, slack.carol])
    asking = asyncio.create_task(
        human.approve("delete_bucket", policy=Policy([slack.bob.id, slack.carol.id]))
    )
    card = await slack.card("delete_bucket")

    for person in (slack.alice, slack.bob, slack.carol):
        await person.click(card, "Approve")

    assert (await asking).by == (slack.bob.id, slack.carol.id)


async def test_other_channels_and_actions_are_left_alone(slack, rules, human):
    for handler, action in ((human, "read_logs"), (SlackHandler("#general"), "delete_bucket")):
        asking = asyncio.create_task(handler.approve(action))
        await slack.carol.click(await slack.card(action), "Approve")
        assert await asking


async def test_a_requester_can_be_required(slack, rules, anyone):
    with pytest.raises(InvalidRequest, match=r"requires a requester.*policy 2"):
        await anyone.approve("pay")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("quorum", "qourum", "policy 1: unknown key 'qourum'. Did you mean quorum"),
        ("[[policy]]", "[[policies]]", "unknown key 'policies'"),
        ("= 2", '= "2"', "policy 1: quorum must be a whole number"),
        ("= true", '= "yes"', "policy 2: require_requester must be true or false"),
        ('"30m"', '"soon"', "policy 1: remind_every is 'soon'"),
        ('"#approvals"', "#approvals", "line 3"),
        ("quorum = ", "quorum =\u00a0", r"It reads 'quorum =\\xa02'"),
        ('"#approvals"', '"#aprovals"', "policy 1: There is no channel #aprovals"),
        ('"#approvals"', '"DEPLOYS"', 'policy 1: Write the channel as "#deploys"'),
        ('"@oncall"', '"@on-call"', "policy 1: There is no user group @on-call"),
        ('"delete_*"', '"delete_*, drop_*"', "policy 1: action must be one name"),
    ],
)
async def test_a_slip_stops_the_start_and_names_the_place(slack, rules, human, old, new, words):
    rules.write_text(RULES.replace(old, new))

    with pytest.raises(SetupError, match=words):
        await human.say("Hello")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_file_reads_the_same_from_any_editor(rules, encoding):
    expected = load_policy_file(rules).rulebook.rules
    rules.write_bytes(RULES.replace("\n", "\r\n").encode(encoding))

    assert load_policy_file(rules).rulebook.rules == expected
    assert expected[0].policy.remind_every == 1800


async def test_a_rule_follows_its_channels_name_and_takes_brackets_as_they_are(slack, rules, monkeypatch):
    rules.write_text(RULES.replace("delete_*", "deploy[prod]"))
    monkeypatch.setattr(Cache, "fresh", lambda *_: None)
    await SlackHandler("#general").say("Started.")
    slack._workspace.channels["C0APPROVALS"].name = "approvals-old"
    slack._workspace.channels[slack.add_channel("new")].name = "approvals"

    asking = asyncio.create_task(SlackHandler("#approvals").approve("deploy[prod]"))

    assert (await slack.card("0 of 2")).channel == "C0NEW"
    asking.cancel()
