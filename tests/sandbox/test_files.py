import aiohttp
import pytest

from tests.pictures import chart


async def fetch(url, token=None):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    async with aiohttp.request("GET", url, headers=headers, allow_redirects=False) as response:
        return response.status, response.content_type, await response.read()


async def test_an_upload_can_be_shared_late_or_never(slack, api):
    channel = (await slack.alice.post("#approvals", "Start")).channel
    slack.faults.drop_shares()
    late = slack.faults.hold_shares()
    for name in ("never.txt", "late.txt"):
        assert (await api.files_upload_v2(channel=channel, filename=name, content="hi"))["ok"]
    assert len(slack.messages()) == 1

    late.release()

    await slack.until(lambda: len(slack.messages()) > 1)
    assert [message.files for message in slack.messages()] == [{}, {"late.txt": b"hi"}]


@pytest.mark.parametrize(("has_token", "has_scope"), [(True, True), (True, False), (False, True)])
async def test_a_persons_file_takes_the_token_and_the_scope(slack, api, has_token, has_scope):
    root = await slack.alice.post("#approvals", "Start")
    await slack.bob.reply(root, "", files={"chart.png": chart(), "b.txt": b"b"})
    file, _ = (await api.conversations_replies(channel=root.channel, ts=root.ts))["messages"][1]["files"]
    if not has_scope:
        slack.scopes.remove("files:read")

    found = await fetch(file["url_private"], api.token if has_token else None)

    assert found == (200, "image/png", chart()) if has_token and has_scope else found[0] == 302


async def test_the_page_serves_only_a_real_image_as_one(slack, api):
    served = []
    for name, content in {"a.png": chart(), "b.png": b"<b>", "c.svg": b"<svg/>"}.items():
        file = (await api.files_upload_v2(filename=name, content=content))["file"]
        served.append((await fetch(file["permalink"]))[1])

    assert served == ["image/png", "text/plain", "text/plain"]
