"""Files over plain HTTP, as a client in another language sends them."""

import json
from io import BytesIO

import aiohttp


async def test_the_server_keeps_the_limits_and_each_tokens_files_apart(slack, server):
    async def call(token, path, method="POST", **body):
        headers = {"Authorization": f"Bearer {token}"}
        async with aiohttp.request(method, f"{server.url}/v1/{path}", headers=headers, **body) as response:
            return response.status, await response.text()

    async def unsized():
        yield bytes(10_000_001)

    mine, theirs, put = server.token("mine"), server.token("theirs"), "files?run_id=r1&name=a.txt"
    for body in (BytesIO(bytes(10_000_001)), unsized()):
        status, text = await call(mine, put, data=body)
        assert (status, "over 10 MB" in text) == (413, True)

    file = json.loads((await call(mine, put, data=b"abc"))[1])
    new = {"id": "request-1", "run": {"id": "r1", "channel": "#approvals"}}
    new["content"] = {"kind": "question", "prompt": "Fine?"}
    for token, files, cause in [
        (mine, [file] * 11, "at most 10"),
        (mine, [{**file, "size": 4}], "holds no file"),
        (theirs, [file], "holds no file"),
    ]:
        status, text = await call(token, "requests", json={**new, "attachments": files})
        assert (status, cause in text) == (400, True)

    await call(mine, "requests", json={**new, "attachments": [file], "accepts_files": True})
    await slack.alice.reply(await slack.card("Fine?"), "see this", file=("b.txt", b"reply"))
    (sent,) = json.loads((await call(mine, "requests/request-1", "GET"))[1])["attachments"]
    path = f"requests/request-1/files/{sent['sha256']}"
    assert await call(mine, path, "GET") == (200, "reply")
    assert (await call(theirs, path, "GET"))[0] == 404
