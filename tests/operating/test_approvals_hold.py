"""An approval releases its call only while it holds: under the rules in force, and for a trusted name."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from hilbot import Pending, Policy, SlackHandler, connect
from hilbot.core.results import Claim
from tests.harness import ServerInThread, kinds
from tests.operating.test_reloading import reload
from tests.operating.tools import command, notes, pending

ALLOW = '[[allow]]\nname = "refunds"\naction = "refund"\n'
DENY = '[[deny]]\nname = "frozen"\naction = "refund"\n'
OTHER = '[[deny]]\nname = "no drops"\naction = "drop"\n'


@pytest.fixture
def rules(slack, tmp_path, monkeypatch):
    path = tmp_path / "hilbot.toml"
    path.write_text("")
    monkeypatch.setenv("HILBOT_CONFIG", str(path))
    return path


@pytest.fixture
def put_in_force(rules, server):
    async def put(text):
        rules.write_text(text)
        assert await reload(server)

    return put


@asynccontextmanager
async def agent(server, token=None, **options):
    async with connect(url=server.url, token=token or server.token()) as connection:
        yield SlackHandler("#approvals", run_id="job", connection=connection, **options)


async def approved(slack, human, action="refund", arguments=None, *, key="k", will_claim=True):
    asking = asyncio.create_task(human.approve(action, arguments, key=key, will_claim=will_claim))
    await slack.alice.click(card := await slack.card(action), "Approve")
    await slack.until(lambda: "Approve" not in card.buttons)
    decision = await asking
    assert decision.approved
    return decision, card


@pytest.mark.parametrize("how", ["claim", "replay", "plain replay"])
async def test_a_new_deny_takes_back_an_unused_approval(slack, put_in_force, server, how):
    async with agent(server) as human:
        given, card = await approved(slack, human, will_claim=how != "plain replay")
        await put_in_force(DENY)

        if how == "claim":
            state = await human._client.claim(given.request_id, Claim(token="a-late-claim"))
            decision = state.decision
            assert state.use is None
        else:
            decision = await (human.authorize if how == "replay" else human.approve)("refund", key="k")

    assert (decision.outcome, decision.source, decision.rule) == ("rejected", "rule", "frozen")
    assert kinds("HIL_EXECUTION") == ["lapsed"]
    await slack.until(lambda: "forbids it" in card.text)
    result = "not_tracked" if how == "plain replay" else "never_ran"  # A plain approval may have been used.
    assert given.request_id in (await command("audit", "export", "--outcome", result))[1]


@pytest.mark.parametrize("how", ["button", "reply", "shared card"])
async def test_a_card_from_before_a_deny_cannot_release_its_call(slack, put_in_force, server, how):
    async with agent(server, batch=how == "shared card") as human:
        calls = [{"order": order} for order in (["A1", "B2"] if human.batch else ["B2"])]
        asking = asyncio.gather(*(human.approve("refund", call) for call in calls))
        card = await slack.card("B2")
        await put_in_force(DENY + "when = \"args.order == 'B2'\"\n")

        if how == "reply":
            await slack.alice.reply(card, "approve")
        else:
            await slack.alice.click(card, next(label for label in card.buttons if "Approve" in label))

        *others, denied = await asking
    assert (denied.outcome, denied.rule) == ("rejected", "frozen") and all(others)
    await slack.message("forbids it")


@pytest.mark.parametrize(("asked", "edited", "runs"), [(5, 500, False), (500, 5, True)])
async def test_a_rule_judges_the_call_as_it_was_edited(slack, put_in_force, server, asked, edited, runs):
    async with agent(server) as human:
        call = {"arguments": {"amount": asked}, "key": "k", "editable": True}
        asking = asyncio.create_task(human.approve("refund", **call, will_claim=True))
        await slack.alice.click(await slack.card("refund"), "Edit")
        await (await slack.alice.modal()).submit({"amount": edited})
        given = await asking
        await put_in_force(DENY + 'when = "args.amount > 100"\n')

        state = await human._client.claim(given.request_id, Claim(token="a-late-claim"))

    assert (state.use is not None) == runs


async def test_a_new_deny_that_cannot_read_a_masked_value_goes_to_a_person_once(slack, put_in_force, server):
    doubtful, call = DENY + "when = \"args.password == 'root'\"\n", {"password": "hunter2"}
    async with agent(server) as human:
        await approved(slack, human, arguments=call)
        await put_in_force(doubtful)

        asking = asyncio.create_task(human.approve("refund", call, key="k", will_claim=True))
        await slack.alice.click(await slack.card("may forbid this call"), "Approve")
        assert await asking
        await put_in_force(doubtful + OTHER)

        assert await human.authorize("refund", call, key="k")
    assert kinds("HIL_EXECUTION") == ["lapsed", "claimed"]


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        (ALLOW + OTHER, "refunds"),
        (ALLOW + ALLOW.replace("refunds", "any refund"), "refunds"),
        (ALLOW.replace("refunds", "renamed"), "renamed"),
        ("", None),
        (ALLOW + 'when = "args.amount < 5"\n', None),
        (ALLOW + '[[policy]]\naction = "refund"\n', None),
    ],
    ids=["kept", "joined", "renamed", "gone", "narrowed", "overruled"],
)
async def test_a_key_is_allowed_only_by_a_rule_that_still_allows_it(slack, put_in_force, server, text, rule):
    await put_in_force(ALLOW)
    async with agent(server, wait=False) as human:
        assert (await human.approve("refund", {"amount": 9}, key="k")).rule == "refunds"
        await put_in_force(text)

        if rule:
            assert (await human.approve("refund", {"amount": 9}, key="k")).rule == rule
        else:
            with pytest.raises(Pending):
                await human.approve("refund", {"amount": 9}, key="k")
            await slack.card("may have run")


async def test_a_replica_enforces_its_own_rules_on_what_another_approved(slack, rules, server):
    async with agent(server) as human:
        await approved(slack, human)
    rules.write_text(DENY)

    with ServerInThread() as replica:
        async with agent(replica) as human:
            assert (await human.authorize("refund", key="k")).rule == "frozen"


async def given_a_grant(slack, human):
    asking = asyncio.create_task(human.approve("sync", policy=Policy(grant_for=900)))
    await slack.alice.click(await slack.card("sync"), "Allow for a while")
    await (await slack.alice.modal()).submit()
    assert await asking


async def test_a_key_is_not_allowed_by_a_grant_that_has_ended(slack, server):
    async with agent(server) as human:
        await given_a_grant(slack, human)
        human.wait = False
        assert (await human.approve("sync", key="k", policy=Policy(grant_for=900))).source == "grant"
        await command("grants", "revoke", "--all")

        with pytest.raises(Pending):
            await human.approve("sync", key="k", policy=Policy(grant_for=900))


@pytest.mark.parametrize(
    ("steps", "grace", "inherits"),
    [
        (["revoke name", "cancel", "create"], 900, False),
        (["revoke name", "create"], 0, False),
        (["revoke name", "create"], 900, True),
        (["create", "revoke id"], 0, True),
    ],
    ids=["leak", "long revoked", "quickly replaced", "rotation"],
)
async def test_a_new_token_inherits_approvals_and_grants_only_in_a_rotation(slack, steps, grace, inherits):
    with ServerInThread(hilbot_revoke_grace_seconds=grace) as server:
        token = (await command("token", "create", "payer"))[1].strip()
        async with agent(server, token) as human, agent(server) as bystander:
            await approved(slack, human, "refund", key="promised")
            await approved(slack, human, "deploy", key="plain", will_claim=False)
            await approved(slack, bystander, "other")
            await given_a_grant(slack, human)
        commands = {
            "revoke name": ["token", "revoke", "payer"],
            "revoke id": ["token", "revoke", notes("token_created")[0].data["id"]],
            "cancel": ["cancel", "--asker", "payer"],
            "create": ["token", "create", "payer"],
        }
        for step in steps:
            code, out, _ = await command(*commands[step])
            assert code == 0
            token = out.strip() if step == "create" else token

        assert [row["Asker"] for row in await pending()] == ["payer"] * inherits + ["agent"]
        async with agent(server, token, wait=False) as human:
            results = await asyncio.gather(
                human.authorize("refund", key="promised"),
                human.approve("deploy", key="plain"),
                human.approve("sync", key="new", policy=Policy(grant_for=900)),
                return_exceptions=True,
            )
            assert all(each.approved if inherits else isinstance(each, Pending) for each in results)
            human.wait = True
            await approved(slack, human, "later", key="later")
            assert await human.authorize("later", key="later")
