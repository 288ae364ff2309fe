"""No secret that an agent sends is stored or shown in clear, and the agent still gets its own values back."""

import asyncio
import hashlib
from typing import Literal

import aiohttp
import pytest
from pydantic import BaseModel, Field

from hilbot import Attachment, Conflict, InvalidRequest, SlackHandler, Supervisor
from hilbot.hub import door
from hilbot.hub.door import Door
from tests.contract.test_secret_answers import database_bytes
from tests.harness import audit, outbox_size
from tests.text.samples import TOKEN

OTHER = TOKEN[:-4] + "z9Y8"
CHOICES = [f"use {TOKEN}", f"use {OTHER}", "neither"]


@pytest.fixture
def human(connection):
    return SlackHandler("#approvals", run_id="job", title=f"Rotate {TOKEN}", connection=connection)


@pytest.fixture
def call(server):
    headers = {"Authorization": f"Bearer {server.token()}"}

    async def send(path, method="POST", **body):
        async with aiohttp.request(method, f"{server.url}/v1/{path}", headers=headers, **body) as response:
            assert response.ok, await response.text()
            return await response.json(content_type=None)

    return send


def shared(slack):
    return {name: content for message in slack.messages() for name, content in message.files.items()}


def in_slack(slack):
    return repr(slack.calls).encode() + b"".join(shared(slack).values())


async def assert_no_secret(slack):
    assert b"ghp_" not in database_bytes()
    await slack.until(lambda: not outbox_size())
    assert b"[masked]" in in_slack(slack) and b"ghp_" not in in_slack(slack)


async def test_a_choice_comes_back_real_and_so_does_its_replay(slack, human):
    asking = asyncio.create_task(human.ask(f"Replace {TOKEN}?", CHOICES, default=CHOICES[0], key="k"))
    await slack.alice.click(await slack.card("Replace"), "use [masked] (2)")

    assert (await asking).value == CHOICES[1]
    again = await human.ask(f"Replace {TOKEN}?", CHOICES, default=CHOICES[0], key="k")
    assert (again.value, again.replayed) == (CHOICES[1], True)
    await assert_no_secret(slack)


@pytest.mark.parametrize("choices", [None, CHOICES])
async def test_a_default_comes_back_real(slack, human, choices):
    assert (await human.ask("Which?", choices, default=CHOICES[1], timeout=1)).value == CHOICES[1]
    await assert_no_secret(slack)


@pytest.mark.parametrize("prompt", [f"Revoke {OTHER}?", "Revoke [masked]?"])
async def test_a_key_gives_no_answer_about_another_secret(slack, human, prompt):
    asking = asyncio.create_task(human.ask(f"Revoke {TOKEN}?", ["yes", "no"], key="k"))
    await slack.alice.click(await slack.card("Revoke"), "yes")
    await asking
    with pytest.raises(Conflict):
        await human.ask(f"Keep {TOKEN}?", ["yes", "no"], key="k")

    other = asyncio.create_task(human.ask(prompt, ["yes", "no"], key="k"))
    await slack.alice.click(await slack.card("a masked value may have changed"), "no")

    assert (await other).value == "no"


async def test_a_forms_option_comes_back_real(slack, human):
    class Pick(BaseModel):
        one: Literal[TOKEN, OTHER] = Field(TOKEN, description=f"Now {TOKEN}")
        note: str

    asking = asyncio.create_task(human.form(f"After {TOKEN}", Pick))
    await slack.alice.click(await slack.card("After"), "Fill in")
    await (await slack.alice.modal()).submit({"One": "[masked] (2)", "Note": "[masked]"})

    assert (await asking).value == Pick(one=OTHER, note="[masked]")
    await assert_no_secret(slack)


async def test_a_review_keeps_its_real_outputs_across_a_restart(slack, human):
    prompts = []

    async def writer(prompt):
        prompts.append(prompt)
        return f"Second {OTHER}"

    def peek():
        return f"Saw {TOKEN}"

    supervisor = Supervisor(
        handler=human, agents=[writer], tools=[peek], keep_feedback=True, store={TOKEN: "", "plan": OTHER}
    )
    first = asyncio.create_task(supervisor.supervise(f"First {TOKEN}", task="Write", key="k"))
    card = await slack.card("First")
    for command in ("peek()", "store plan", "retry writer: again"):
        await slack.alice.reply(card, command)
    second = await slack.card("Second")
    first.cancel()
    resumed = asyncio.create_task(supervisor.supervise(f"First {TOKEN}", task="Write", key="k"))
    await slack.alice.click(second, "Continue")

    assert await resumed == f"Second {OTHER}"
    assert f"First {TOKEN}" in prompts[0]
    await assert_no_secret(slack)


async def test_a_text_file_is_masked_and_its_key_is_bound_to_the_real_one(slack, human):
    def deploy(token):
        files = [Attachment(f"{TOKEN}.env", f"A=1\r\nGITHUB={token}\r\n")]
        return asyncio.create_task(human.approve("deploy", attachments=files, key="k"))

    asking = deploy(TOKEN)
    await slack.alice.click(await slack.card("deploy"), "Approve")
    assert await asking and (await deploy(TOKEN)).replayed
    assert shared(slack) == {"[masked].env": (masked := b"A=1\r\nGITHUB=[masked]\r\n")}
    assert audit()[0].shown["attachments"][0]["sha256"] == hashlib.sha256(masked).hexdigest()
    assert hashlib.sha256(f"A=1\r\nGITHUB={TOKEN}\r\n".encode()).hexdigest().encode() not in database_bytes()

    other = deploy(OTHER)
    await slack.alice.click(await slack.card("a masked value may have changed"), "Reject")
    assert not await other
    await assert_no_secret(slack)


async def test_all_that_is_sent_over_bare_http_is_masked(slack, call):
    run, said = {"id": "job", "channel": "#approvals", "title": TOKEN}, f"See {TOKEN}"
    file = await call(f"files?run_id=job&name={TOKEN}.txt", data=said.encode())
    field = {"name": "a", "label": said, "type": "text", "hint": said, "initial": said}
    schema = {"properties": {"a": {"description": said, "default": said, "enum": ["x", said]}}}
    contents = {
        "question": {"prompt": said, "choices": CHOICES},
        "approval": {"action": "go", "arguments": {"a": "x"}, "reason": said, "argument_schema": schema},
        "form": {"prompt": said, "fields": [field], "correction": {"errors": {"": said}}},
        "supervision": {"name": said, "output": said, "tools": {"t": f"(a={TOKEN!r})"}, "default": said},
    }
    await call("checks", json={"run": run})
    for kind, content in contents.items():
        new = {"id": f"the-{kind}", "run": run, "content": {"kind": kind, **content}, "attachments": [file]}
        await call("requests", json=new)
    await slack.alice.click(await slack.card("neither"), "use [masked]")
    await slack.alice.click(await slack.card("Approve"), "Approve")
    await call("requests/the-approval/claim", json={"token": "the-claim"})
    await call(
        "requests/the-approval/result", json={"token": "the-claim", "status": "failed", "detail": said}
    )
    slack.faults.hold_shares()  # So that what follows is still in the outbox.
    await call("remarks", json={"run": run, "text": said, "attachments": [file]})
    await call(
        "reports", json={"run": run, "kind": said, "agent_name": said, "command": said, "result": said}
    )

    assert (await call("requests/the-question", "GET"))["decision"]["value"] == CHOICES[0]
    assert (await call("requests/the-supervision", "GET"))["output"] == said
    assert b"ghp_" not in database_bytes() + in_slack(slack)


async def test_what_a_release_stored_unmasked_rejoins_and_is_drawn_masked(slack, human, monkeypatch):
    def ask():
        files = [Attachment("a.txt", f"Has {TOKEN}")]
        return asyncio.create_task(human.ask(f"Revoke {TOKEN}?", CHOICES, attachments=files, key="k"))

    with monkeypatch.context() as released:
        released.setattr(Door, "content", lambda _, sent: (sent, {}))
        released.setattr(door, "mask_file", bytes)
        first = ask()
        card = await slack.card("Revoke")
        await slack.until(lambda: shared(slack))
    assert TOKEN.encode() in database_bytes()
    await slack.alice.reply(card, "2")
    await first

    again = await ask()
    assert (again.value, again.replayed) == (CHOICES[1], True)
    assert shared(slack) == {"a.txt": b"Has [masked]"} and b"ghp_" not in in_slack(slack)


async def test_text_that_masks_would_take_over_the_limit_is_refused(slack, human):
    with pytest.raises(InvalidRequest, match="With its secrets masked, prompt is 1,000,001 bytes"):
        await human.ask("password=hunter2 ".ljust(1_000_000))
