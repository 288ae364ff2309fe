"""Personal tokens and `ask_in`, under the rules that the manual gives a team."""

import asyncio
import re
from contextlib import ExitStack
from pathlib import Path

import pytest

from hilbot import Policy, SlackHandler, connect
from hilbot.core.errors import Forbidden, InvalidRequest
from tests.harness import ServerInThread, audit, hilbot, make_token, outbox_size

MANUAL = (Path(__file__).parents[2] / "docs/team.md").read_text()
RULES = re.search(r"```toml\n(.*?)```", MANUAL, re.S)[1]
PUSH = {"command": "git push origin main"}
CARD = "Who may decide"


@pytest.fixture
def team(slack, tmp_path, monkeypatch):
    """Starts a server with these rules, and gives a handler with Carol's personal token."""
    slack.add_group("platform", [slack.alice, slack.carol])
    slack.add_channel("agent-approvals")
    with ExitStack() as stack:

        def start(rules=RULES, channels=(), person=slack.carol.id, **options):
            (tmp_path / "hilbot.toml").write_text(rules)
            monkeypatch.setenv("HILBOT_CONFIG", str(tmp_path / "hilbot.toml"))
            server = stack.enter_context(ServerInThread())
            monkeypatch.delenv("HILBOT_CHANNEL")
            token = make_token("carol", channels, person=person)
            link = stack.enter_context(connect(url=server.url, token=token))
            return SlackHandler(connection=link, run_id="job", **options)

        yield start


async def asked(slack, agent, action, arguments, **options):
    asking = asyncio.create_task(agent.approve(action, arguments, **options))
    return asking, await slack.card(CARD)


async def test_the_person_is_asked_in_their_dm_whoever_the_caller_names(slack, team):
    asking, card = await asked(slack, team(requester=slack.bob.id), "Bash", {"command": "rm -r build"})
    await slack.carol.click(card, "Approve")

    assert card.channel.startswith("D")
    assert (await asking).approved
    assert {event.requester for event in audit()} == {slack.carol.id}


async def test_the_person_alone_decides_in_a_channel(slack, team):
    asking, card = await asked(slack, team(channel="#general"), "Bash", {"command": "rm -r build"})
    await slack.alice.click(card, "Approve")
    assert "not among the approvers" in await slack.alice.private_notice()
    await slack.carol.click(card, "Approve")

    assert (await asking).approved


async def test_a_risky_call_goes_to_the_team_and_the_runs_thread_hears(slack, team):
    asking, card = await asked(slack, team(policy=Policy(allow_self_approval=True)), "Bash", PUSH)
    line = await slack.message("card #1 in #agent-approvals")
    await slack.until(lambda: line.permalink in card.links)
    await slack.carol.click(card, "Approve")
    assert "someone else must approve" in await slack.carol.private_notice()
    await slack.alice.click(card, "Approve")

    assert (await asking).approved
    assert line.channel.startswith("D")
    assert card in slack.messages("#agent-approvals")
    await slack.message("Approved Bash", thread=line)
    await slack.message("Approved Bash", thread=card)
    assert (await hilbot("audit", "verify", "--slack"))[0] == 0


@pytest.mark.parametrize("in_dm", [True, False])
async def test_stop_run_works_in_both_threads(slack, team, in_dm):
    agent = team()
    asking, card = await asked(slack, agent, "Bash", PUSH)
    line = await slack.message("card #1 in #agent-approvals")
    await (slack.carol.reply(line, "stop run") if in_dm else slack.alice.reply(card, "stop run"))

    await asyncio.gather(asking, return_exceptions=True)
    assert [(event.kind, event.data["source"]) for event in audit()] == [("reject", "stop")]
    for root in (line, card):
        await slack.message("The agent is refused from its next call on", thread=root)


async def test_the_person_lifts_their_own_stop_and_not_the_teams(slack, team):
    agent = team()
    asking, own = await asked(slack, agent, "Bash", {"command": "rm -r build"})
    await slack.carol.reply(own, "stop run")
    await asking
    await slack.carol.reply(own, "resume run")
    await slack.message("lifted", thread=own)

    asking = asyncio.create_task(agent.approve("Bash", PUSH))
    await slack.alice.reply(card := await slack.card("git push"), "stop run")
    await asking
    await slack.carol.reply(own, "resume run")
    assert "only a stop that you alone asked for" in await slack.carol.private_notice()
    assert (await agent.approve("Bash", PUSH)).source == "stop"

    await slack.alice.reply(card, "resume run")
    await slack.message("lifted", thread=card)
    await agent.check()


async def test_a_token_that_is_limited_to_channels_follows_its_card(slack, team):
    agent = team(channels=["C0GENERAL"], channel="#general")
    asking, card = await asked(slack, agent, "Bash", PUSH)
    await slack.alice.click(card, "Approve")

    assert (await asking).approved
    await agent.check()
    with pytest.raises(Forbidden):
        await SlackHandler("#agent-approvals", connection=agent.connection).say("Hello")


async def test_a_private_channel_wins_among_several(slack, team):
    slack.add_channel("security", private=True, members=[slack.alice])
    agent = team(RULES + '[[policy]]\naction = "Bash"\nask_in = "#security"')
    asking, card = await asked(slack, agent, "Bash", PUSH)
    await slack.alice.click(card, "Approve")

    assert (await asking).approved
    assert card in slack.messages("#security")
    assert slack.messages("#agent-approvals") == []


@pytest.mark.parametrize("ask_in", ['ask_in = "#agent-approvals"', ""])
async def test_an_edit_cannot_carry_a_call_past_the_team(slack, team, ask_in):
    agent = team(f'[[policy]]\ncommand = "git push"\napprovers = ["@platform"]\n{ask_in}')
    asking, card = await asked(slack, agent, "Bash", {"command": "git fetch"}, editable=True)
    await slack.carol.click(card, "Edit")
    modal = await slack.carol.modal()
    errors = await modal.submit({next(iter(modal.fields)): "git push"})

    assert "Reject it with a note" in (str(errors) if errors else await slack.carol.private_notice())
    await slack.carol.click(card, "Approve")
    assert (await asking).arguments == {"command": "git fetch"}


async def test_a_grant_from_the_teams_channel_covers_the_run_until_it_is_revoked(slack, team):
    agent = team(RULES + 'grant_for = "1h"')
    asking, card = await asked(slack, agent, "Bash", PUSH)
    await slack.alice.click(card, "Allow for a while")
    await (await slack.alice.modal()).submit()
    await asking

    assert (await agent.approve("Bash", PUSH)).source == "grant"
    await slack.carol.reply(await slack.message("card #1 in #agent-approvals"), "revoke")
    await slack.message("It was revoked")


async def test_a_rejection_by_the_team_is_remembered(slack, team):
    agent = team()
    asking, card = await asked(slack, agent, "Bash", PUSH)
    await slack.alice.reply(card, "reject")
    await asking
    asking = asyncio.create_task(agent.approve("Bash", PUSH))
    await slack.alice.click(await slack.card("was rejected in this run"), "Approve")

    assert (await asking).approved


async def test_erasing_a_run_reaches_both_threads(slack, team):
    asking, card = await asked(slack, team(), "Bash", PUSH)
    await slack.alice.reply(card, "reject: ask Quentin")
    await asking
    await slack.until(
        lambda: sum("Quentin" in each.text for each in slack.messages()) == 4 and not outbox_size()
    )

    code, _, err = await hilbot("audit", "erase", "--run", "job", "--reason", "test", "--yes")

    assert code == 0, err
    left = [each.text for each in slack.messages() if each.user == card.user]
    assert [text for text in left if "Quentin" in text or "Bash" in text] == []


async def test_approvers_with_nowhere_to_be_asked_are_an_error(team):
    with pytest.raises(InvalidRequest, match="give the operator's policy an ask_in"):
        await team('[[policy]]\napprovers = ["@platform"]').approve("Bash", PUSH)


@pytest.mark.parametrize(
    ("more", "kept"), [("", True), ("grant_for = false\nallow_self_approval = false", False)]
)
async def test_a_policy_that_only_says_who_decides_leaves_the_rest(slack, team, more, kept):
    policy = Policy(grant_for=900, allow_self_approval=True)
    rules = f'[[policy]]\napprovers = ["@platform"]\n{more}'
    agent = team(rules, person=None, channel="#general", requester=slack.carol.id, policy=policy)
    asking, card = await asked(slack, agent, "refund", {})

    assert ("Allow for a while" in card.buttons) == kept
    assert ("The requester cannot approve" not in card.text) == kept
    await (slack.carol if kept else slack.alice).click(card, "Approve")
    assert (await asking).approved


async def test_making_personal_tokens(slack):
    assert (await hilbot("token", "create", "carol", "--person", "UCAROL", "--channel", "#general"))[0] == 0
    assert re.search(r"carol\tC0GENERAL, D.*\tUCAROL", (await hilbot("token", "list"))[1])
    assert "different --person" in (await hilbot("token", "create", "carol"))[2]
    assert "no member's id" in (await hilbot("token", "create", "dan", "--person", "@dan"))[2]
    assert "full member" in (await hilbot("token", "create", "gus", "--person", slack.guest.id))[2]


@pytest.mark.parametrize("rules", [RULES, '[[policy]]\ncommand = "git push"\napprovers = ["@platform"]'])
async def test_a_hook_is_installed_only_if_someone_could_approve(slack, tmp_path, monkeypatch, rules):
    slack.add_group("platform", [slack.alice])
    slack.add_channel("agent-approvals")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("HILBOT_CHANNEL")
    (tmp_path / "hilbot.toml").write_text(rules)
    with ServerInThread(hilbot_config=tmp_path / "hilbot.toml") as server:
        laptop = {"HILBOT_URL": server.url, "HILBOT_TOKEN": make_token("carol", person=slack.carol.id)}
        code, _, err = await hilbot("hook", "install", **laptop)

    assert (code == 0) == (tmp_path / ".claude").exists() == (rules == RULES), err
    assert ("nobody could approve" in err) == (rules != RULES)


async def test_the_doctor_fails_if_nobody_could_approve(slack, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert (await hilbot("hook", "install", "--requester", slack.carol.id))[0] == 0
    slack.add_channel("security", private=True, members=[slack.bob])
    (rules := tmp_path / "rules.toml").write_text('[[policy]]\napprovers = ["UALICE"]\nask_in = "#security"')

    code, out, _ = await hilbot("doctor", HILBOT_CONFIG=str(rules))

    assert code != 0
    assert re.findall(r"FAIL (\w+) .* can never be met", out) == ["Policies", "Approvers"]
