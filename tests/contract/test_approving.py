import asyncio

import pytest

from hilbot import InvalidRequest, Policy, SlackHandler
from tests.harness import audit, kinds

SECRET = "hunter2-correct-horse"


async def test_approve_shows_the_whole_call_and_takes_one_click(slack, anyone):
    asking = asyncio.create_task(anyone.approve("delete_bucket", {"name": "logs"}, reason="Unused since May"))
    card = await slack.card("delete_bucket")
    assert all(words in card.text for words in ("name", "logs", "Unused since May"))

    await slack.alice.click(card, "Approve")

    decision = await asking
    assert decision and decision.arguments == {"name": "logs"} and not decision.edited
    await slack.message("HIL_DECISION approve", thread=card)
    assert audit()[0].shown["arguments"] == {"name": "logs"}


async def test_a_rejections_note_reaches_the_agent(slack, anyone):
    asking = asyncio.create_task(anyone.approve("deploy"))

    await slack.alice.click(await slack.card("deploy"), "Reject with note")
    await (await slack.alice.modal()).submit({"Note": "Not on a Friday"})

    decision = await asking
    assert not decision and (decision.outcome, decision.comment) == ("rejected", "Not on a Friday")


async def test_an_edit_keeps_types_and_secrets_and_is_audited(slack, anyone):
    arguments = {"days": 30, "table": "users", "password": SECRET}
    asking = asyncio.create_task(anyone.approve("purge", arguments, editable=True))
    card = await slack.card("purge")
    await slack.alice.click(card, "Edit")
    modal = await slack.alice.modal()
    assert list(modal.fields) == ["days", "table"]

    assert list(await modal.submit({"days": "a week"})) == ["days"]
    assert await modal.submit({"days": "7"}) == {}

    decision = await asking
    assert decision.edited and decision.arguments == {**arguments, "days": 7}
    assert (audit()[0].data["before"], audit()[0].data["after"]) == ({"days": 30}, {"days": 7})
    await slack.message("HIL_DECISION edit")
    assert SECRET not in str([audit(None), slack.calls])


async def test_a_quorum_takes_different_people(slack, anyone):
    asking = asyncio.create_task(anyone.approve("deploy", policy=Policy(["@oncall"], quorum=2)))
    card = await slack.card("deploy")
    assert "S0ONCALL" in card.mentions

    await slack.alice.click(card, "Approve")
    await slack.alice.reply(card, "approve")
    assert "already counted" in await slack.alice.private_notice()
    await slack.card("1 of 2")
    await slack.bob.click(card, "Approve")

    assert (await asking).by == (slack.alice.id, slack.bob.id)


async def test_one_rejection_ends_a_quorum(slack, anyone):
    asking = asyncio.create_task(anyone.approve("deploy", policy=Policy(quorum=2)))
    card = await slack.card("deploy")

    await slack.alice.click(card, "Approve")
    await slack.bob.reply(card, "reject: not now")

    assert ((await asking).outcome, (await asking).by) == ("rejected", (slack.bob.id,))


async def test_an_edit_resets_votes_and_voids_older_buttons_and_modals(slack, anyone):
    asking = asyncio.create_task(
        anyone.approve("pay", {"amount": 10}, editable=True, policy=Policy(quorum=2))
    )
    card = await slack.card("pay")
    before = card.snapshot()
    await slack.alice.click(card, "Approve")
    await slack.carol.click(card, "Edit")
    old_modal = await slack.carol.modal()

    await slack.bob.click(card, "Edit")
    await (await slack.bob.modal()).submit({"amount": "9000"})
    await slack.alice.click(before, "Approve")
    await old_modal.submit()

    assert "has changed" in await slack.alice.private_notice()
    assert "has changed" in old_modal.text
    assert kinds() == ["approve", "edit", "refused", "refused"]
    await slack.card("9000")
    await slack.alice.reply(card, "approve")
    decision = await asking
    assert (decision.arguments, decision.by) == ({"amount": 9000}, (slack.bob.id, slack.alice.id))


async def test_a_typed_approval_names_its_card_once_there_were_several(slack, anyone):
    first = asyncio.create_task(anyone.approve("read_logs"))
    await slack.alice.reply(await slack.card("read_logs"), "yes")
    assert await first
    second = asyncio.create_task(anyone.approve("drop_table"))
    card = await slack.card("drop_table")

    await slack.bob.reply(card, "yes")
    assert "#2 approve" in await slack.bob.private_notice()
    assert not second.done()

    await slack.bob.reply(card, "#2 approve")
    assert await second


@pytest.mark.parametrize("uploads_work", [True, False])
async def test_a_long_call_cannot_be_approved_until_all_of_it_is_in_the_thread(slack, anyone, uploads_work):
    if not uploads_work:
        slack.faults.error("files.getUploadURLExternal", "file_uploads_disabled", times=None)
    upload = slack.faults.hold("files.getUploadURLExternal")
    slack.faults.rate_limit("files.getUploadURLExternal", times=0 if uploads_work else 1, retry_after=2)
    asking = asyncio.create_task(
        anyone.approve("run_sql", {"sql": "SELECT 1;\n" * 1500 + "DROP TABLE users;"})
    )
    card = await slack.message("Too long for a card")

    await slack.alice.reply(card, "approve")
    assert "refused" in await slack.alice.private_notice()
    assert "Approve" not in card.buttons
    upload.release()
    await slack.alice.click(card, "Approve")

    assert await asking
    shown = "".join(m.text + b"".join(m.files.values()).decode() for m in slack.thread(card))
    assert "DROP TABLE users" in shown


async def test_a_time_out_does_not_approve(slack, anyone):
    await anyone.say("Starting.")
    decision = await anyone.approve("deploy", timeout=1)

    assert not decision and decision.outcome == "timed_out"


@pytest.mark.parametrize(
    ("policy", "words"),
    [
        (Policy(["@oncall"], quorum=3), "can never be met"),
        (Policy(["UALICE"]), "can never be met"),
        (Policy(["UGUEST"]), "can never be met"),
        (Policy(["@oncal"]), "Did you mean @oncall"),
        (Policy(["UNOBODY"]), "Nobody in this workspace"),
    ],
)
async def test_a_policy_that_can_never_be_met_is_an_error_at_the_call(slack, connection, policy, words):
    human = SlackHandler(requester=slack.alice.id, connection=connection)
    with pytest.raises(InvalidRequest, match=words):
        await human.approve("deploy", policy=policy)
    assert slack.messages() == []


async def test_a_yes_to_a_colleague_approves_nothing_in_a_thread_that_people_began(slack, connection):
    root = await slack.bob.post("#approvals", "Are you seeing the errors too?")
    asking = asyncio.create_task(SlackHandler(thread_ts=root.ts, connection=connection).approve("drop_table"))
    card = await slack.card("drop_table")

    await slack.alice.reply(card, "yes")
    assert "approved nothing" in await slack.alice.private_notice()
    await slack.carol.reply(card, "Approve")

    assert (await asking).by == (slack.carol.id,)


async def test_joining_a_thread_by_one_of_its_replies_numbers_cards_in_one_series(slack, connection):
    root = await slack.bob.post("#approvals", "Please look")
    reply = await slack.bob.reply(root, "Here")
    waits = []
    for action, place in (("read_logs", root), ("drop_table", reply)):
        waits.append(
            asyncio.create_task(SlackHandler(thread_ts=place.ts, connection=connection).approve(action))
        )
        await slack.card(action)

    await slack.alice.reply(root, "#1 approve")
    await slack.alice.reply(root, "#2 reject")

    assert [decision.approved for decision in await asyncio.gather(*waits)] == [True, False]


async def test_an_approval_posted_through_an_app_is_refused_and_audited(slack, anyone):
    asking = asyncio.create_task(anyone.approve("deploy"))

    await slack.alice.reply(await slack.card("deploy"), "approve", via_app=True)

    assert [(event.kind, event.person.id) for event in audit()] == [("refused", slack.alice.id)]
    asking.cancel()


async def test_a_requester_who_does_not_exist_is_an_error(slack, connection):
    with pytest.raises(InvalidRequest, match="Nobody in this workspace"):
        await SlackHandler(requester="UALICEE", connection=connection).approve("deploy")


@pytest.mark.parametrize("method", ["approve", "authorize", "ask"])
def test_a_forgotten_await_is_no_approval(human, method):
    unawaited = getattr(human, method)("deploy")

    with pytest.raises(TypeError, match=f"`await` before {method}"):
        bool(unawaited)
    unawaited.close()
