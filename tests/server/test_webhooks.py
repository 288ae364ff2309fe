"""Webhooks, sent to receivers of the tests' own."""

import asyncio
import base64
import json

import aiohttp
import pytest
from aiohttp import web
from standardwebhooks import Webhook as Verifier

from hilbot import Policy, SetupError, SlackHandler, Supervisor, connect
from hilbot.core.audit import GENESIS, digest_of, link
from hilbot.core.webhooks import GIVE_UP_SECONDS, Webhook
from hilbot.policy_file import read_policy_file
from hilbot.policy_file.webhooks import with_secret
from tests.harness import Clock, ServerInThread, audit, hilbot

SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()


class Receiver:
    def __init__(self):
        self.tries, self.taken, self.status, self.awake = [], [], {}, asyncio.Event()

    async def handle(self, request):
        payload = Verifier(SECRET).verify(await request.read(), dict(request.headers))
        self.tries.append((request.path, request.headers["webhook-id"]))
        if request.path == "/slow":
            await self.awake.wait()
        if (status := self.status.get(request.path, 204)) == 204:
            self.taken.append(payload)
        return web.Response(status=status, headers={"Location": "/elsewhere"})


@pytest.fixture
async def receiver(slack, tmp_path, monkeypatch):
    receiving, app = Receiver(), web.Application()
    app.router.add_post("/{name}", receiving.handle)
    runner = web.AppRunner(app)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()

    def configure(**extras):
        address = f"http://127.0.0.1:{runner.addresses[0][1]}"
        tables = (
            f'[[webhook]]\nurl = "{address}/{n}"\nsecret_env = "HOOK"\n{more}\n' for n, more in extras.items()
        )
        (tmp_path / "hilbot.toml").write_text("".join(tables))

    receiving.configure = configure
    monkeypatch.setenv("HILBOT_CONFIG", str(tmp_path / "hilbot.toml"))
    monkeypatch.setenv("HOOK", SECRET)
    yield receiving
    receiving.awake.set()
    await runner.cleanup()


async def decide(slack, connection, action="refund", **options):
    human = SlackHandler(run_id=action, connection=connection)
    asking = asyncio.create_task(human.approve(action, {"iban": "DE89"}, key="order-17", **options))
    await slack.alice.click(card := await slack.card(action), "Approve")
    if options:
        await slack.bob.click(card, "Approve")
    return await asking


async def test_a_decision_is_announced_once_with_ids_alone(slack, receiver, database_url):
    receiver.configure(slow="", worker='asker = "support"')
    settings = {"hilbot_database_url": database_url}
    with ServerInThread(**settings) as server, ServerInThread(**settings):
        for name in ("other", "support"):
            async with connect(url=server.url, token=server.token(name)) as connection:
                decision = await decide(slack, connection, f"refund-{name}", policy=Policy(quorum=2))
        await slack.until(lambda: receiver.taken)

    [payload] = receiver.taken
    assert payload["type"] == "request.decided"
    assert payload["data"] == {
        "request_id": decision.request_id,
        "run_id": "refund-support",
        "key": "order-17",
        "asker": "support",
        "kind": "approval",
        "outcome": "approved",
    }


async def test_an_ending_whose_records_cross_a_page_is_announced_once(slack, receiver, monkeypatch):
    async def writer(task):
        await asyncio.Event().wait()

    monkeypatch.setattr("hilbot.store.followers.PAGE", 1)
    receiver.configure(worker="")
    async with connect() as connection:
        supervisor = Supervisor(agents=[writer], handler=SlackHandler(run_id="review", connection=connection))
        reviewing = asyncio.create_task(supervisor.supervise("First draft"))
        card = await slack.card("First draft")
        for task in ("shorter", "kinder"):  # Each command that is left has a record of its own.
            await slack.alice.reply(card, f"retry writer: {task}")
        await slack.until(lambda: len(audit("HIL_COMMAND")) == 2)
        reviewing.cancel()
        await slack.message("withdrawn")
        await decide(slack, connection)
        await slack.until(lambda: len({payload["data"]["run_id"] for payload in receiver.taken}) == 2)

    assert sorted(payload["data"]["run_id"] for payload in receiver.taken) == ["refund", "review"]


async def test_a_failing_endpoint_is_tried_again_after_a_restart_and_shows(slack, receiver):
    receiver.configure(worker="")
    receiver.status["/worker"] = 307
    with ServerInThread() as server:
        async with connect(url=server.url, token=server.token()) as connection:
            await decide(slack, connection)
        await slack.until(lambda: len(receiver.tries) > 1)
        async with aiohttp.ClientSession() as http, http.get(f"{server.url}/metrics") as response:
            lines = [
                line for line in (await response.text()).splitlines() if line.startswith("hilbot_webhook")
            ]
    assert [line.split()[-1] for line in lines] == ["1.0", "1.0", "0.0"]
    assert "HTTP 307" in (await hilbot("doctor"))[1]

    receiver.status.clear()
    clock = Clock()
    clock.skipped = 86_400
    async with connect(clock=clock) as connection:
        await SlackHandler(connection=connection).say("Back")
        await slack.until(lambda: receiver.taken)

    assert len(set(receiver.tries)) == 1  # One id, and the redirect was not followed.


async def test_gone_ends_a_message_and_holds_up_no_other(slack, receiver):
    receiver.configure(worker="")
    receiver.status["/worker"] = 410
    async with connect() as connection:
        await decide(slack, connection, "first")
        await slack.until(lambda: receiver.tries)
        receiver.status.clear()
        await decide(slack, connection, "second")
        await slack.until(lambda: receiver.taken)

    assert [payload["data"]["run_id"] for payload in receiver.taken] == ["second"]
    assert "given up: 1" in (await hilbot("doctor"))[1]


async def test_the_audit_feed_has_the_whole_chain_in_order(slack, receiver, database_url, monkeypatch):
    monkeypatch.setenv("HILBOT_DATABASE_URL", database_url)
    receiver.configure()
    async with connect() as connection:
        await decide(slack, connection, "before")
    receiver.configure(siem='events = "audit"')
    receiver.status["/siem"] = 410
    async with connect(clock=(clock := Clock())) as connection:
        await decide(slack, connection, "after")
        await slack.until(lambda: receiver.tries)
        receiver.status.clear()
        clock.skipped = 30 * 86_400
        await slack.until(lambda: len(receiver.taken) == len(audit(None)))

    previous = GENESIS
    for seq, record in enumerate((payload["data"] for payload in receiver.taken), 1):
        assert (record["seq"], record["event"]) == (seq, json.loads(record["body"]))
        assert record["hash"] == (previous := link(previous, digest_of(record["salt"], record["body"])))


def test_a_decision_is_tried_for_three_days():
    webhook, age, tries = Webhook("here", "https://example.com", "HOOK"), 0, 1
    while pause := webhook.pause(tries, age, gone=False):
        age, tries = age + pause, tries + 1

    assert GIVE_UP_SECONDS <= age < 4 * 86_400 and tries < 20


GOOD = 'url = "https://example.com/x"\nsecret_env = "HOOK"\n'


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ('url = "example.com"\nsecret_env = "HOOK"', "url must be a whole address"),
        ('url = "https://example.com:port"\nsecret_env = "HOOK"', "url must be a whole address"),
        ('url = "https://example.com"\nsecret_env = "whsec_abc"', "name of the variable"),
        (GOOD + 'events = "all"', '"decided" or "audit"'),
        (GOOD + 'events = "audit"\nasker = "a"', "Remove asker"),
        (GOOD + 'secret = "x"', "Did you mean secret_env"),
        (f"{GOOD}[[webhook]]\n{GOOD}", "webhook 2: an earlier one"),
        (GOOD.replace("HOOK", "UNSET_HOOK"), "UNSET_HOOK is not set"),
        (GOOD, "at least 24 bytes"),
    ],
)
def test_a_mistake_names_its_place(slack, monkeypatch, table, words):
    monkeypatch.setenv("HOOK", "hunter2!")

    with pytest.raises(SetupError, match=words):
        [with_secret(webhook) for webhook in read_policy_file(f"[[webhook]]\n{table}").webhooks]
