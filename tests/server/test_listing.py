"""`GET /v1/requests`, and a claim that says whether it won."""

import aiohttp

from tests.harness import ServerInThread


async def test_a_token_pages_through_its_own_requests(slack, database_url):
    with ServerInThread(hilbot_database_url=database_url) as server:
        mine, other = server.token("mine"), server.token("other")
        async with aiohttp.ClientSession(server.url) as http:

            async def call(method, path="", token=mine, **options):
                headers = {"Authorization": f"Bearer {token}"}
                async with http.request(method, f"/v1/requests{path}", headers=headers, **options) as answer:
                    return await answer.json()

            async def keys(**filters):
                page = await call("GET", params={"limit": 2, **filters})
                rest = await keys(**filters | {"after": page["next"]}) if page["next"] else []
                return [request["key"] for request in page["requests"]] + rest

            ids = {}
            for key in "abcdefgh":
                body = {"run": {"id": f"run-{key > 'f'}"}, "key": key}
                body["content"] = {"kind": "approval", "action": f"do_{key}"}
                ids[key] = (await call("POST", json=body, token=other if key == "h" else mine))["id"]
            for key in "ec":
                await call("DELETE", f"/{ids[key]}")
            await slack.alice.click(await slack.card("do_a"), "Approve")

            assert sorted(await keys()) == list("bdfg")
            assert await keys(status="ended") == list("eca")
            assert (await keys(run_id="run-True"), await keys(key="d")) == (["g"], ["d"])
            assert (await call("GET", params={"after": "x"}))["error"]["code"] == "invalid_request"
            claims = [
                await call("POST", f"/{ids['a']}/claim", json={"token": token})
                for token in ("first-token", "second-token", "first-token")
            ]
            assert [claim["won"] for claim in claims] == [True, False, True]
