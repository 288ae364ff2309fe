"""The Web API's methods and refusals, through the real slack_sdk."""

import aiohttp
import pytest
from slack_sdk.web.async_client import AsyncWebClient

from tests.sandbox.blocks import APPROVALS, actions, button, post, refusal, section

TAG = {"event_type": "tag", "event_payload": {"id": "1"}}


@pytest.mark.parametrize(
    ("token", "error"),
    [(None, "not_authed"), ("xoxb-wrong", "invalid_auth"), ("xapp-sandbox", "not_allowed_token_type")],
)
async def test_only_the_bot_token_is_taken(slack, token, error):
    assert (await refusal(AsyncWebClient(token, base_url=slack.api_url).auth_test()))["error"] == error


async def test_a_missing_scope_is_named(slack, api):
    slack.scopes.remove("chat:write")
    refused = await refusal(post(api))

    assert (refused["error"], refused["needed"]) == ("missing_scope", "chat:write")


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"bot": False}, "not_in_channel"),
        ({"archived": True}, "is_archived"),
        ({"private": True, "bot": False}, "channel_not_found"),
    ],
)
async def test_a_channel_can_refuse_a_post(slack, api, options, error):
    channel = slack.add_channel("other", **options)

    assert (await refusal(api.chat_postMessage(channel=channel, text="Hi")))["error"] == error


async def test_a_post_takes_a_name_and_an_update_does_not(api):
    posted = await api.chat_postMessage(channel="#approvals", text="Hi")
    update = api.chat_update(channel="#approvals", ts=posted["ts"], text="Bye")

    assert posted["channel"] == APPROVALS
    assert (await refusal(update))["error"] == "channel_not_found"


async def test_the_bot_changes_only_its_own_messages(slack, api):
    ts = (await slack.alice.post("#approvals", "Mine")).ts

    assert (await refusal(api.chat_update(channel=APPROVALS, ts=ts, text="x")))[
        "error"
    ] == "cant_update_message"
    assert (await refusal(api.chat_delete(channel=APPROVALS, ts=ts)))["error"] == "cant_delete_message"


async def test_an_update_without_blocks_drops_them_and_keeps_metadata(slack, api):
    posted = await post(api, section("Old"), metadata=TAG)
    await api.chat_update(channel=APPROVALS, ts=posted["ts"], text="New")

    (message,) = slack.messages()
    assert (message.text, message.blocks, message.metadata) == ("New", [], TAG)


async def test_metadata_is_read_back_only_on_request(api):
    await post(api, metadata=TAG)

    bare = await api.conversations_history(channel=APPROVALS)
    whole = await api.conversations_history(channel=APPROVALS, include_all_metadata=True)
    assert (bare["messages"][0]["metadata"], whole["messages"][0]["metadata"]) == ({"event_type": "tag"}, TAG)


async def test_a_reply_to_a_deleted_parent_lands_in_the_channel(api):
    parent = (await post(api))["ts"]
    await api.chat_delete(channel=APPROVALS, ts=parent)

    assert "thread_ts" not in (await post(api, thread_ts=parent))["message"]
    assert (await refusal(post(api, thread_ts="12")))["error"] == "invalid_thread_ts"
    assert (await refusal(api.conversations_replies(channel=APPROVALS, ts=parent)))[
        "error"
    ] == "thread_not_found"


async def test_replies_come_in_pages_that_each_repeat_the_parent(api):
    root = (await post(api, text="root"))["ts"]
    first, *_ = [await post(api, text=text, thread_ts=root) for text in "abcd"]

    pages = await api.conversations_replies(channel=APPROVALS, ts=root, oldest=first["ts"], limit=2)

    texts = [[message["text"] for message in page["messages"]] async for page in pages]
    assert texts == [["root", "b", "c"], ["root", "d"]]


async def test_history_is_newest_first_and_holds_only_replies_sent_to_the_channel(api):
    root = (await post(api, text="root"))["ts"]
    await post(api, text="quiet", thread_ts=root)
    await post(api, text="loud", thread_ts=root, reply_broadcast=True)

    pages = await api.conversations_history(channel=APPROVALS, limit=1)

    assert [message["text"] async for page in pages for message in page["messages"]] == ["loud", "root"]
    assert (await refusal(api.conversations_history(channel=APPROVALS, cursor="?")))[
        "error"
    ] == "invalid_cursor"


async def test_a_notice_in_a_thread_shows_only_once_that_has_replies(slack, api):
    root = await slack.alice.post("#approvals", "Start")
    await api.chat_postEphemeral(channel=APPROVALS, user="UBOB", text="Lost", thread_ts=root.ts)
    await slack.alice.reply(root, "More")
    await api.chat_postEphemeral(channel=APPROVALS, user="UBOB", text="Seen", thread_ts=root.ts)

    assert await slack.bob.private_notice() == "Seen"


async def test_the_directory_tells_people_apart(slack, api):
    guest, outsider, robot = [
        (await api.users_info(user=person.id))["user"]
        for person in (slack.guest, slack.outsider, slack.robot)
    ]

    assert (guest["is_restricted"], outsider["team_id"], robot["is_bot"]) == (True, "T0OUTSIDE", True)
    assert (await api.usergroups_users_list(usergroup="S0ONCALL"))["users"] == ["UALICE", "UBOB"]


async def test_a_dm_is_named_by_its_person(slack, api):
    dm = (await api.conversations_open(users=slack.bob.id))["channel"]["id"]
    await api.chat_postMessage(channel=dm, text="Psst")

    assert [message.text for message in slack.messages(slack.bob.id)] == ["Psst"]


async def test_a_file_is_uploaded_to_a_thread_and_served_as_plain_text(slack, api):
    root = await slack.alice.post("#approvals", "Start")
    await api.files_upload_v2(channel=APPROVALS, thread_ts=root.ts, filename="a.html", content="<b>é</b>")

    assert slack.thread(root)[1].files == {"a.html": "<b>é</b>".encode()}
    url = slack.calls[-1].result["files"][0]["permalink"]
    async with aiohttp.request("GET", url) as response:
        assert (response.content_type, await response.text()) == ("text/plain", "<b>é</b>")


async def test_a_file_cannot_be_shared_before_its_bytes_arrive(api):
    ticket = await api.files_getUploadURLExternal(filename="a.txt", length=2)
    completing = api.files_completeUploadExternal(files=[{"id": ticket["file_id"]}], channel_id=APPROVALS)

    assert (await refusal(completing))["error"] == "file_not_found"


@pytest.mark.parametrize("headers", [{"Origin": "http://elsewhere.test"}, {"Host": "elsewhere.test"}])
async def test_other_sites_are_refused(slack, headers):
    async with aiohttp.request("GET", f"{slack.url}screen", headers=headers) as response:
        assert response.status == 403


async def test_a_failed_wait_shows_what_is_there_instead(slack, api):
    await post(api, section("Deploy?"), actions(button("Go")))
    await refusal(post(api, section("")))

    with pytest.raises(AssertionError, match=r"(?s)'Ship\?'.*Deploy\?.*invalid_blocks.*No bot is connected"):
        await slack.card("Ship?", timeout=0.01)
