"""What Slack's file host may answer in place of a person's file."""

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from hilbot.slack.client.api import SlackApi, SlackFailure
from hilbot.slack.client.files import download


async def test_only_the_file_itself_is_taken_and_the_token_goes_nowhere_else():
    visits = []

    async def elsewhere(request):
        visits.append(request.headers.get("Authorization"))
        return web.Response()

    async def host(request):
        name = request.match_info["name"]
        if name == "moved":
            raise web.HTTPFound(other.make_url("/a"))
        if name == "endless":
            return web.Response(body=bytes(10_000_001))
        return web.Response(text="Sign in", content_type="text/html")

    def serving(handler):
        app = web.Application()
        app.router.add_get("/{name}", handler)
        return TestServer(app)

    async with serving(elsewhere) as other, serving(host) as slack:
        api = SlackApi("xoxb-test", str(slack.make_url("/api/")))
        async with api.session:
            for url, error in [
                (other.make_url("/a"), "not_hosted"),
                (slack.make_url("/moved"), "missing_scope"),
                (slack.make_url("/page"), "missing_scope"),
                (slack.make_url("/endless"), "too_large"),
            ]:
                with pytest.raises(SlackFailure, match=error):
                    await download(api, {"url_private": str(url), "mimetype": "text/csv", "size": 1})

    assert visits == []
