"""Grants, from the button to what Slack and the record show."""

import asyncio
import json
from contextlib import ExitStack

import pytest

from hilbot import Attachment, Pending, Policy, SlackHandler, connect
from hilbot.agent.connection.http import Remote
from hilbot.core.kinds import Approval
from hilbot.core.protocol import NewRequest, Run
from hilbot.core.results import Claim
from tests.harness import Clock, ServerInThread, audit, hilbot, kinds, outbox_size

RULES = """
[[policy]]
name = "pushes"
command = ["git push"]
grant_for = "5m"

[[deny]]
name = "no drops"
when = "has(args.table) && args.table == 'users'"
"""
FOR_A_WHILE = Policy(grant_for=900)
CARD = "Who may decide"  # A grant's line and a tally have buttons too.
PINS = "Must stay the same"


@pytest.fixture(autouse=True)
def rules(slack, tmp_path, monkeypatch):
    path = tmp_path / "hilbot.toml"
    path.write_text(RULES)
    monkeypatch.setenv("HILBOT_CONFIG", str(path))
    return path


def handler(connection, policy=FOR_A_WHILE, channel="#approvals", **options):
    return SlackHandler(channel, connection=connection, policy=policy, run_id="job", **options)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def link(server, clock):
    server.bot.hub.clock = clock
    with connect(url=server.url, token=server.token()) as opened:
        yield opened


async def grant(slack, agent, action, arguments, values=None, *, by=None):
    """Returns the line that states it."""
    person, earlier = by or slack.alice, set(slack.messages())
    asking = asyncio.create_task(agent.approve(action, arguments))
    await person.click(await slack.card(CARD), "Allow for a while")
    assert await (await person.modal()).submit(values) == {}
    assert ((await asking).approved, (await asking).source) == (True, "person")
    return await slack.until(
        lambda: next((m for m in slack.messages() if "Revoke" in m.buttons and m not in earlier), None)
    )


async def is_asked(slack, asking):
    """Whether the call gets a card, which is then rejected."""
    asking, card = asyncio.create_task(asking), asyncio.create_task(slack.card(CARD))
    await asyncio.wait([asking, card], return_when=asyncio.FIRST_COMPLETED)
    if asking.done():
        card.cancel()
    else:
        await slack.bob.click(card.result(), "Reject")
        await slack.until(lambda: "Reject" not in card.result().buttons)
    return (await asking).source == "person"


def endings():
    return [event.data["why"] for event in audit("HIL_NOTE") if event.kind == "grant_ended"]


async def test_a_grant_covers_what_its_words_say_and_each_use_is_recorded(slack, connection):
    agent = handler(connection)
    asking = asyncio.create_task(agent.approve("refund", {"order": "A-17", "amount": 20}))
    await slack.alice.click(await slack.card("refund"), "Allow for a while")
    modal = await slack.alice.modal()
    assert modal.fields == {PINS: ["order", "amount"], "For": "15 minutes", "Most calls": None}
    assert "whole number" in (await modal.submit({"Most calls": "a few"}))["Most calls"]
    assert await modal.submit({PINS: ["amount"], "For": "5 minutes", "Most calls": " 2 "}) == {}
    assert (await asking).approved
    line = await slack.message("Allowed for a while")
    assert all(words in line.text for words in ("order is anything", "amount is 20", "5 minutes, until"))

    assert await is_asked(slack, agent.approve("refund", {"order": "B", "amount": 21}))
    first = await agent.authorize("refund", {"order": "B", "amount": 20})
    last = await agent.authorize("refund", {"order": "C", "amount": 20})
    assert await is_asked(slack, agent.approve("refund", {"order": "D", "amount": 20}))

    assert (first.source, first.by, last.approved) == ("grant", (), True)
    assert first.rule in line.text
    uses = [event.data for event in audit() if event.kind == "allow"]
    assert [(use["rule"], use["use"], use["granted_by"]["id"]) for use in uses] == [
        (first.rule, number, slack.alice.id) for number in (1, 2)
    ]
    await slack.message("It was used up.")
    await slack.message(f"2 allowed under the grant {first.rule}")
    assert (await hilbot("audit", "verify", "--slack"))[0] == 0


async def test_a_prefix_passes_no_other_policy_and_no_compound_line(slack, link):
    agent = handler(link)
    line = await grant(
        slack, agent, "Bash", {"command": "pytest -q a.py"}, {"command": "Starts with: pytest"}
    )

    assert 'command starts with "pytest"' in line.text
    assert (await agent.approve("Bash", {"command": "pytest b.py"})).source == "grant"
    assert await is_asked(slack, agent.approve("Bash", {"command": "pytest && git push"}))
    assert await is_asked(slack, agent.approve("Bash", {"command": "pytest"}, policy=Policy(grant_for=901)))


async def test_a_deny_files_and_an_earlier_rejection_all_beat_a_grant(slack, link):
    agent = handler(link)
    assert await is_asked(slack, agent.approve("vacuum", {"table": "orders"}))
    await grant(slack, agent, "vacuum", {"table": "logs"}, {PINS: []})

    assert (await agent.approve("vacuum", {"table": "carts"})).source == "grant"
    assert (await agent.approve("vacuum", {"table": "users"})).rule == "no drops"
    assert await is_asked(slack, agent.approve("vacuum", {"table": "orders"}))
    files = [Attachment("plan.txt", b"all of it")]
    assert await is_asked(slack, agent.approve("vacuum", {"table": "carts"}, attachments=files))


async def test_no_grant_completes_an_edited_call(slack, server, link):
    await grant(slack, handler(link), "refund", {"amount": 20}, {PINS: []})
    new = NewRequest(
        run=Run(id="job", channel="#approvals"),
        content=Approval(action="refund", arguments={"amount": 9000}),
        policy=FOR_A_WHILE,
    )
    async with Remote.opened(server.url + "/", server.token()) as hub:
        edited = await hub.open(new.model_copy(update={"id": "edited-call", "edited": True}))
        assert (edited.decision, (await hub.open(new)).decision.source) == (None, "grant")


async def test_a_pinned_secret_makes_no_grant_and_an_unpinned_one_stays_hidden(slack, link):
    agent, arguments = handler(link), {"host": "db", "password": "hunter2-hunter2"}
    asking = asyncio.create_task(agent.approve("login", arguments))
    await slack.alice.click(card := await slack.card("login"), "Allow for a while")
    modal = await slack.alice.modal()
    await modal.submit()
    assert (await asking).approved
    assert "the next will be asked" in modal.text
    await slack.until(lambda: "Approve" not in card.buttons)

    await grant(slack, agent, "login", arguments, {PINS: ["host"]})
    assert (await agent.approve("login", arguments | {"password": "other-other"})).source == "grant"
    assert "hunter2" not in repr(audit(None))


async def test_revoking_in_the_thread_takes_back_a_use_that_is_not_claimed(slack, link):
    agent = handler(link, Policy(approvers=[slack.alice.id, slack.bob.id], grant_for=900))
    line = await grant(slack, agent, "sync", {})
    assert (await agent.approve("sync", key="later", will_claim=True)).source == "grant"

    await slack.carol.click(line, "Revoke")
    assert "refused" in await slack.carol.private_notice()
    lagging = line.snapshot()
    await slack.bob.click(line, "Revoke")
    assert slack.bob.id in (await slack.message("grant_ended")).text
    await slack.alice.click(lagging, "Revoke")
    assert "already ended" in await slack.alice.private_notice()

    assert await is_asked(slack, agent.authorize("sync", key="later"))
    assert kinds("HIL_EXECUTION") == ["lapsed"]


@pytest.mark.parametrize(
    ("reply", "state"), [("revoke", "It was revoked."), ("stop run", "Its run was stopped.")]
)
async def test_a_grants_line_shows_that_it_has_ended_and_still_verifies(slack, link, reply, state):
    line = await grant(slack, handler(link), "sync", {})

    await slack.alice.reply(line, reply)

    await slack.until(lambda: line.buttons == [] and outbox_size() == 0)
    assert f"This grant has ended. {state}" in line.text and "sync, with no arguments" in line.text
    code, out, err = await hilbot("audit", "verify", "--slack")
    assert code == 0, out + err


async def test_typing_revoke_ends_the_threads_grants(slack, link):
    agent = handler(link, Policy(approvers=[slack.alice.id, slack.bob.id], grant_for=900))
    line = await grant(slack, agent, "sync", {})

    await slack.carol.reply(line, "revoke")
    assert "refused" in await slack.carol.private_notice()
    for _ in range(2):
        await slack.alice.reply(line, "revoke")

    assert "No grant" in await slack.alice.private_notice()
    assert endings() == ["It was revoked."]
    assert await is_asked(slack, agent.approve("sync"))


async def test_home_lists_a_grant_to_those_who_may_revoke_it(slack, link):
    agent = handler(link, Policy(approvers=[slack.alice.id], grant_for=900))
    await slack.alice.home()
    await grant(slack, agent, "sync", {"folder": "<!channel>"})

    await slack.until(lambda: 'folder is "<!channel>"' in slack.alice.current_home.text)
    assert "sync" not in (await slack.bob.home()).text
    await slack.alice.click_in_home("Revoke")
    await slack.until(lambda: "sync" not in slack.alice.current_home.text)
    assert endings() == ["It was revoked."]


async def test_the_command_line_lists_and_revokes(slack, link):
    await grant(slack, agent := handler(link), "sync", {"folder": "a"})
    listed, as_json = await asyncio.gather(hilbot("grants"), hilbot("grants", "list", "--json"))
    name = json.loads(as_json[1])["id"]
    assert name in listed[1] and 'sync, where folder is "a"' in listed[1]

    code, _, error = await hilbot("grants", "revoke", name, "g-typo")
    assert (code != 0, "none was revoked" in error, endings()) == (True, True, [])
    assert (await hilbot("grants", "revoke", name))[0] == 0
    await slack.message("It was revoked.")
    assert await is_asked(slack, agent.approve("sync", {"folder": "a"}))


async def test_a_grant_ends_with_its_time_and_with_a_stop(slack, link, clock):
    agent = handler(link)
    await grant(slack, agent, "sync", {})
    clock.skipped += 900
    await slack.message("Its time ran out.")

    line = await grant(slack, agent, "sync", {})
    await slack.bob.reply(line, "stop run")
    await slack.bob.reply(line, "resume run")
    await slack.message("That stop is lifted.")
    assert await is_asked(slack, agent.approve("sync"))
    assert endings() == ["Its time ran out.", "Its run was stopped."]


async def test_a_grant_outlives_a_restart_but_not_a_change_of_the_rules(slack, rules):
    with connect() as first:
        await grant(slack, handler(first), "sync", {})
    with connect() as second:
        assert (await handler(second).approve("sync")).source == "grant"
    rules.write_text(RULES.replace("users", "people"))
    with connect() as third:
        assert await is_asked(slack, handler(third).approve("sync"))
    assert endings() == ["The operator's rules changed."]


@pytest.mark.parametrize("loses", ["group", "channel"])
async def test_a_grant_ends_with_its_givers_right_but_not_with_an_outage(slack, timings, loses):
    timings.directory = 0
    slack.add_group("leads", [slack.alice, slack.bob])
    channel = slack.add_channel("leads", private=True, members=[slack.alice, slack.bob])
    with connect() as connection:
        agent = handler(connection, Policy(approvers=["@leads"], grant_for=900), "#leads")
        await grant(slack, agent, "sync", {"n": 0}, {PINS: []})
        slack.faults.error(
            "usergroups.users.list" if loses == "group" else "conversations.members", "no_permission"
        )
        assert await is_asked(slack, agent.approve("sync", {"n": 1}))
        assert (await agent.approve("sync", {"n": 2})).source == "grant"

        if loses == "group":
            slack.add_group("leads", [slack.bob])
        else:
            slack._workspace.channels[channel].members.remove(slack.alice.id)
        assert await is_asked(slack, agent.approve("sync", {"n": 3}))
    assert endings() == ["Its giver may no longer approve such calls."]


async def test_the_limit_on_uses_holds_across_replicas(slack, postgres, monkeypatch):
    monkeypatch.setenv("HILBOT_DATABASE_URL", postgres.new_database())
    with ExitStack() as stack:
        servers = [stack.enter_context(ServerInThread()) for _ in range(2)]
        agents = [handler(stack.enter_context(connect(url=s.url, token=s.token()))) for s in servers]
        await grant(slack, agents[0], "sync", {"n": -1}, {PINS: [], "Most calls": 5})
        for agent in agents:
            agent.wait = False
        calls = (agents[n % 2].approve("sync", {"n": n}, key=f"call-{n}") for n in range(16))
        results = await asyncio.gather(*calls, return_exceptions=True)

    assert [result.source for result in results if not isinstance(result, Pending)] == ["grant"] * 5
    assert [event.data["use"] for event in audit() if event.kind == "allow"] == [1, 2, 3, 4, 5]
    assert endings() == ["It was used up."]


async def test_an_approval_that_is_not_used_in_time_lapses_and_is_asked_again(slack, link, clock):
    agent = handler(link, Policy(use_within=60))

    async def approved(key):
        asking = asyncio.create_task(agent.approve("deploy", {"n": key}, key=key, will_claim=True))
        await slack.alice.click(card := await slack.card(key), "Approve")
        await slack.until(lambda: "Approve" not in card.buttons)
        return await asking, card

    await approved("prompt")
    assert (await agent.authorize("deploy", {"n": "prompt"}, key="prompt")).approved
    (_, card), (direct, _) = await approved("tardy"), await approved("direct")
    clock.skipped += 61

    assert await is_asked(slack, agent.authorize("deploy", {"n": "tardy"}, key="tardy"))
    await slack.until(lambda: "was not used in the time" in card.text)
    state = await agent._client.claim(direct.request_id, Claim(token="a-late-claim"))
    assert (state.use, state.decision.outcome, state.decision.lapsed) == (None, "timed_out", True)
    assert kinds("HIL_EXECUTION") == ["claimed", "lapsed", "lapsed"]
