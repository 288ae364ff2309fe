import asyncio

import pytest
from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer

from hilbot import HilbotError, HumanInputTool, ToolError, WebUIHandler


@pytest.fixture
async def ends():
    """A handler on a server's WebSocket, and the page's end of it."""
    connected, finished = asyncio.Future(), asyncio.Event()

    async def accept(request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        connected.set_result(WebUIHandler(socket))
        await finished.wait()
        return socket

    app = web.Application()
    app.router.add_get("/", accept)
    async with TestClient(TestServer(app)) as client:
        page = await client.ws_connect("/")
        yield await connected, page
        finished.set()
        await page.close()


async def test_questions_go_to_the_page_one_at_a_time(ends):
    handler, page = ends
    asking = asyncio.gather(handler.get_input("Go?", ["yes", "no"]), handler.get_input("Who?"))

    assert await page.receive_json() == {"type": "input_request", "prompt": "Go?", "choices": ["yes", "no"]}
    await page.send_json({"value": "no"})
    assert await page.receive_json() == {"type": "input_request", "prompt": "Who?", "choices": None}
    await page.send_json({"value": "Ada"})

    assert await asking == ["no", "Ada"]


@pytest.mark.parametrize("reply", [{}, {"value": None}, "yes"])
async def test_a_reply_with_no_value_is_an_error_and_no_choice(ends, reply):
    handler, page = ends
    await page.send_json(reply)

    with pytest.raises(HilbotError, match="no value"):
        await handler.get_input("Go?", ["yes", "no"])


async def test_the_socket_still_works_after_a_time_out(ends):
    handler, page = ends
    with pytest.raises(ToolError, match="timed out"):
        await HumanInputTool(handler=handler, timeout=0.05).execute(prompt="First?")
    asking = asyncio.create_task(handler.get_input("Second?"))

    assert [(await page.receive_json())["prompt"] for _ in range(2)] == ["First?", "Second?"]
    await page.send_json({"value": "two"})

    assert await asking == "two"
