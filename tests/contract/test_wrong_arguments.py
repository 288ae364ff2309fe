"""An argument of the wrong type or size is an `InvalidRequest` that names it."""

import asyncio

import pytest
from slack_sdk import WebClient

from hilbot import HumanInputTool, InvalidRequest, Policy, SlackHandler, connect, with_files

HUGE = 10**5000  # Too long for Python to print.


@pytest.mark.parametrize(
    ("words", "call"),
    [
        ("result is of type dict", lambda: SlackHandler().record("continue", result={"a": 1})),
        ("result is of type bytes", lambda: SlackHandler().record("continue", result=b"x")),
        ("command is of type int", lambda: SlackHandler().record("continue", command=5)),
        ("action", lambda: SlackHandler().approve(HUGE)),
        ("timeout must be", lambda: SlackHandler().ask("Go?", timeout=-HUGE)),
        ("wait must be", lambda: SlackHandler(wait=HUGE)),
        ("batch must be", lambda: SlackHandler(batch=[HUGE])),
        ("quorum is more", lambda: Policy(quorum=HUGE)),
        ("quorum must be", lambda: Policy(quorum=-HUGE)),
        ("confirm must be", lambda: Policy(confirm=HUGE)),
        ("not a handler", lambda: HumanInputTool(handler=HUGE)),
        ("text is of type int", lambda: with_files(5, [])),
        ("files must be", lambda: with_files("Here", None)),
        ("files must be", lambda: with_files("Here", ["a.txt"])),
        ("clock must be", lambda: connect(clock=5)),
        ("slack_client must be", lambda: connect(slack_client=WebClient(base_url="http://127.0.0.1:1"))),
    ],
)
async def test_it_is_refused_before_anything_is_sent(slack, words, call):
    with pytest.raises(InvalidRequest, match=words):
        await call()
    assert slack.calls == []


async def test_an_error_that_cannot_be_printed_is_still_reported(slack, human):
    authorizing = asyncio.create_task(human.authorize("count"))
    await slack.alice.click(await slack.card("count"), "Approve")

    await human.report(await authorizing, OverflowError(HUGE))

    assert await slack.message("OverflowError")
