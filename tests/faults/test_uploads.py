"""Slack says `ok` to an upload, and shares it late or never."""

import asyncio

import pytest

from hilbot import Attachment, SetupError
from tests.pictures import chart

LONG = {"sql": "select 1;\n" * 900 + "drop table users;"}


@pytest.fixture(autouse=True)
def short_waits(timings):
    timings.first_file_look = 0.1
    timings.file_share = 0.5


@pytest.fixture
def patient(short_waits, timings):
    timings.file_share = 60


def uploads_made(slack):
    return sum(call.method == "files.completeUploadExternal" for call in slack.calls)


async def test_a_late_share_is_found_with_no_event_and_holds_up_nothing(slack, human, patient):
    late = slack.faults.hold_shares()
    asking = asyncio.create_task(human.approve("migrate", attachments=[Attachment("plan.png", chart())]))
    card = await slack.message("migrate")
    await slack.until(lambda: uploads_made(slack))
    await human.say("Meanwhile.")
    await slack.until(lambda: "Meanwhile." in slack.thread(card)[-1].text)
    assert "Approve" not in card.buttons

    slack.faults.drop_events()
    late.release()

    await slack.alice.click(card, "Approve")
    assert await asking
    assert uploads_made(slack) == 1


async def test_text_that_is_never_shared_is_posted_before_approve_appears(slack, human):
    slack.faults.drop_shares(times=None)
    asking = asyncio.create_task(
        human.approve("run", LONG, attachments=[Attachment("why.md", "A clean-up.")])
    )
    card = await slack.message("why.md")

    await slack.until(lambda: "Approve" in card.buttons)

    posted = "".join(message.text for message in slack.thread(card)[1:])
    assert "drop table users;" in posted
    assert "A clean-up." in posted
    await slack.alice.click(card, "Approve")
    assert await asking


async def test_an_image_that_is_never_shared_ends_an_approval_but_not_a_question(slack, human):
    slack.faults.drop_shares(times=None)
    picture = [Attachment("plan.png", chart())]
    asking = asyncio.create_task(human.ask("Which?", ["left", "right"], attachments=picture))
    card = await slack.card("Which?")

    with pytest.raises(SetupError, match=r"did not show plan\.png"):
        await human.approve("build", attachments=picture)

    await slack.until(lambda: any("plan.png could not be shown" in m.text for m in slack.thread(card)))
    await slack.alice.click(card, "left")
    assert (await asking).value == "left"


async def test_an_upload_whose_response_is_lost_is_shared_once(slack, human):
    slack.faults.drop_events()
    slack.faults.lose_response("files.completeUploadExternal")
    asking = asyncio.create_task(human.approve("build", attachments=[Attachment("plan.png", chart())]))

    await slack.alice.click(await slack.card("build"), "Approve")

    assert await asking
    assert uploads_made(slack) == 1
