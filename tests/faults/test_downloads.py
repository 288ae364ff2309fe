"""What Slack's file host may answer in place of a person's file."""

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from hilbot.slack.client.api import SlackApi, SlackFailure
from hilbot.slack.client.files import download


def serving(handler):
    app = web.Application()
    app.router.add_get("/{name}", handler)
    return TestServer(app)


async def test_only_the_file_itself_is_taken_and_the_token_goes_nowhere_else():
    visits = []

    async def elsewhere(request):
        visits.append(request.headers.get("Authorization"))
        return web.Response()

    async def host(request):
        name = request.match_info["name"]
        if name == "moved":
            raise web.HTTPFound(other.make_url("/a"))
        if name in ("circle", "refused"):
            raise web.HTTPFound("/circle" if name == "circle" else "/?redir=%2Frefused")
        if name == "endless":
            return web.Response(body=bytes(10_000_001))
        return web.Response(text="Sign in", content_type="text/html")

    async with serving(elsewhere) as other, serving(host) as slack:
        api = SlackApi("xoxb-test", str(slack.make_url("/api/")))
        async with api.session:
            for url, error in [
                (other.make_url("/a"), "not_hosted"),
                (slack.make_url("/moved"), "bad_redirect"),
                (slack.make_url("/circle"), "bad_redirect"),
                (slack.make_url("/refused"), "missing_scope"),
                (slack.make_url("/page"), "missing_scope"),
                (slack.make_url("/endless"), "too_large"),
            ]:
                with pytest.raises(SlackFailure, match=error):
                    await download(api, {"url_private": str(url), "mimetype": "text/csv", "size": 1})

    assert visits == []


async def test_a_signed_address_is_followed_without_the_token(monkeypatch):
    tokens = []

    async def signed(request):
        tokens.append(request.headers.get("Authorization"))
        return web.Response(body=b"%PDF")

    async def host(request):
        tokens.append(request.headers.get("Authorization"))
        raise web.HTTPFound(other.make_url("/a"))

    async with serving(signed) as other, serving(host) as slack:
        monkeypatch.setattr("hilbot.slack.client.files._SIGNED_FILES", str(other.make_url("/")))
        api = SlackApi("xoxb-test", str(slack.make_url("/api/")))
        async with api.session:
            assert await download(api, {"url_private_download": str(slack.make_url("/a"))}) == b"%PDF"

    assert tokens == ["Bearer xoxb-test", None]
