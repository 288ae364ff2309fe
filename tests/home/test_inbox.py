"""App Home and the slash command: what is listed, and that it stays true."""

import asyncio

import pytest
from slack_sdk.web.async_client import AsyncWebClient

from hilbot import Policy, SlackHandler
from hilbot.slack.render.home import PARTIAL


@pytest.fixture
async def start(slack):
    """Starts a request, and returns its card, which shows the text."""
    tasks = []

    async def start(asking, text):
        tasks.append(asyncio.ensure_future(asking))
        return await slack.card(text)

    yield start
    slack.faults.clear()
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


async def shows(slack, person, text):
    await slack.until(lambda: text in person.current_home.text)
    return person.current_home.text


async def test_pages_begin_with_what_closes_next(slack, start):
    human = SlackHandler("#approvals", run_id="billing-7")
    await asyncio.gather(*(start(human.ask(f"Patient {n:02}?"), f"Patient {n:02}?") for n in range(20)))
    await start(human.ask("Later?", timeout=7200), "Later?")
    await start(human.approve("refund", {"amount": 250}, timeout=600), "refund")

    await slack.alice.home()
    first = await shows(slack, slack.alice, "22 requests")
    row = first[first.index("refund") : first.index("Later?")]
    assert all(part in row for part in ("250", "Closes", "asked", "#approvals", "billing-7"))
    assert "As of" in first and first.index("Later?") < first.index("Patient")
    await slack.alice.click_in_home("Next")
    second = slack.alice.current_home.text
    assert "Showing 21 to 22" in second
    assert all((f"Patient {n:02}?" in first) != (f"Patient {n:02}?" in second) for n in range(20))
    assert "and 12 more" in (await slack.alice.slash("/hilbot")).text

    await slack.bob.click(await slack.card("refund"), "Reject")
    await shows(slack, slack.alice, "Showing 21 to 21")
    await slack.bob.reply(await slack.card("Later?"), "#21 yes")
    assert "Next" not in await shows(slack, slack.alice, "20 requests")


async def test_home_follows_changes_through_a_rate_limit_and_spares_those_they_do_not_concern(slack, start):
    await start(SlackHandler("#general").ask("First?"), "First?")
    for person in (slack.alice, slack.bob):
        await person.home()
        await shows(slack, person, "First?")
    slack.faults.rate_limit("views.publish")
    calls = len(slack.calls)

    await start(SlackHandler("#general", policy=Policy(approvers=[slack.alice.id])).ask("Second?"), "Second?")

    await shows(slack, slack.alice, "Second?")
    refused, published = [call for call in slack.calls[calls:] if call.method == "views.publish"]
    assert published.time - refused.time >= 1
    assert {call.arguments["user_id"] for call in (refused, published)} == {slack.alice.id}


@pytest.mark.parametrize("method", ["users.info", "users.conversations"])
async def test_a_failed_look_up_is_said_and_then_mended(slack, start, method):
    await start(SlackHandler("#general").ask("Deploy?"), "Deploy?")
    slack.faults.rate_limit(method, times=None)

    for view in (await slack.alice.home(), await slack.alice.slash("/hilbot")):
        assert PARTIAL in view.text and "Nothing is waiting" not in view.text

    slack.faults.clear()
    assert PARTIAL not in await shows(slack, slack.alice, "Deploy?")


async def test_missing_optional_scopes_leave_the_rest_listed(slack, start, timings):
    timings.directory = 0
    slack.add_group("finance", [slack.alice])
    await start(SlackHandler(slack.alice.id).ask("Hers?"), "Hers?")
    await start(SlackHandler(slack.bob.id).ask("His?"), "His?")
    await start(SlackHandler("#general", policy=Policy(approvers=["@finance"])).ask("Pay?"), "Pay?")
    await start(SlackHandler("#general").ask("Deploy?"), "Deploy?")
    slack.scopes -= {"im:write", "usergroups:read"}

    await slack.alice.home()

    text = await shows(slack, slack.alice, "At least 2 requests")
    assert [word for word in ("Hers?", "His?", "Pay?", "Deploy?") if word in text] == ["Hers?", "Deploy?"]


async def test_split_votes_and_unjoined_public_channels_are_listed_and_archived_ones_are_not(slack, start):
    named = Policy(approvers=[slack.alice.id, slack.guest.id, slack.bob.id], allow_guests=True)
    slack.add_channel("ops", members=[slack.bob])
    slack.add_channel("board", private=True, members=[slack.bob])
    slack.add_channel("old")
    cases = {"Named?": "#ops", "Private?": "#board", "Archived?": "#old"}
    for text, channel in cases.items():
        await start(SlackHandler(channel, policy=named).ask(text), text)
    await start(SlackHandler("#ops").ask("Unnamed?"), "Unnamed?")
    two = SlackHandler("#general", policy=Policy(quorum=2))
    split = await start(two.ask("Split?", choices=["a", "b"]), "Split?")
    voted = await start(two.ask("Voted?", choices=["a", "b"]), "Voted?")
    for person, card, choice in (
        (slack.alice, split, "a"),
        (slack.bob, split, "b"),
        (slack.alice, voted, "a"),
    ):
        await person.click(card, choice)
    slack.bob.archive("#old")

    text = (await slack.alice.home()).text

    assert [word for word in (*cases, "Unnamed?", "Split?", "Voted?") if word in text] == ["Named?", "Split?"]
    assert "the vote is split" in text
    assert "Nothing is waiting" in (await slack.guest.home()).text


async def test_a_replica_leaves_home_to_the_one_that_published_last(slack, start):
    await start(SlackHandler("#general").ask("First?"), "First?")
    await slack.alice.home()
    await shows(slack, slack.alice, "First?")
    await AsyncWebClient(slack.env["SLACK_BOT_TOKEN"], base_url=slack.api_url).views_publish(
        user_id=slack.alice.id, view={"type": "home", "blocks": []}
    )

    await start(SlackHandler("#general").ask("Second?"), "Second?")

    await slack.until(lambda: any(call.result.get("error") == "hash_conflict" for call in slack.calls))
    assert slack.alice.current_home.text == ""
    assert "Second?" in (await slack.alice.home()).text


async def test_help_is_given_for_help_and_for_an_unknown_word(slack, server):
    helped, unknown = await slack.alice.slash("/hilbot Help"), await slack.alice.slash("/hilbot approve all")

    assert "reject: why" in helped.text and "does not know" not in helped.text
    assert unknown.text == f"/hilbot does not know that word, and did nothing.\n{helped.text}"
    assert "Nothing is waiting" in (await slack.alice.slash("/hilbot list")).text


async def test_redraws_for_many_people_are_paced(slack, start, monkeypatch, timings):
    monkeypatch.setenv("HILBOT_PACING", "1")
    timings.home_pace = (3600, 2)
    people = [slack.alice, slack.bob, slack.carol]
    await start(SlackHandler("#general").ask("First?"), "First?")
    for person in people:
        await person.home()
    settled = [call for call in slack.calls if call.method == "views.publish"]

    await start(SlackHandler("#general").ask("Second?"), "Second?")
    await shows(slack, slack.alice, "Second?")
    await shows(slack, slack.bob, "Second?")
    await slack.carol.click_in_home("Refresh")

    redraws = [call for call in slack.calls if call.method == "views.publish"][len(settled) :]
    assert ["hash" in call.arguments for call in redraws] == [True, True, False]
    assert "Second?" in slack.carol.current_home.text


async def test_a_change_is_followed(slack, start):
    human = SlackHandler("#approvals")
    first, *_ = [await start(human.approve(f"deploy-{n}"), f"deploy-{n}") for n in range(3)]
    await slack.alice.home()
    await shows(slack, slack.alice, "3 requests")

    await start(human.approve("restart"), "restart")
    await shows(slack, slack.alice, "4 requests")
    await slack.bob.click(first, "Reject")
    await shows(slack, slack.alice, "3 requests")
