"""The HTTP API, as a client in another language meets it."""

import asyncio
import gzip
import hashlib
import hmac
import json
import time

import aiohttp
import jsonschema
import pytest

from hilbot import SetupError, SlackHandler, connect
from hilbot.server import routes
from hilbot.store import tokens
from tests.harness import ServerInThread, audit, opened_store

QUESTION = {"content": {"kind": "question", "prompt": "Region?", "choices": ["eu", "us"]}}


async def call(server, token, method, path, body=None, **options):
    """The status, and the answer as JSON if it is."""
    headers = {"Authorization": f"Bearer {token}", **options.pop("headers", {})}
    async with (
        aiohttp.ClientSession() as session,
        session.request(method, server.url + path, json=body, headers=headers, **options) as response,
    ):
        is_json = response.content_type == "application/json"
        return response.status, await (response.json() if is_json else response.text())


async def test_a_request_is_opened_and_waited_for_as_the_document_says(slack, server):
    token = server.token("deploy-agent")
    _, document = await call(server, "", "GET", "/openapi.json")

    def check(value, name):
        jsonschema.validate(value, {**document, "$ref": f"#/components/schemas/{name}"})

    _, opened = await call(server, token, "POST", "/v1/requests", QUESTION)
    waiting = asyncio.create_task(call(server, token, "GET", f"/v1/requests/{opened['id']}?wait=60"))
    card = await slack.card("Region?")
    await slack.alice.click(card, "us")
    status, answered = await waiting

    assert (status, opened["decision"], answered["decision"]["value"]) == (200, None, "us")
    assert "deploy-agent" in card.text and audit()[0].asker == "deploy-agent"
    check(QUESTION, "NewRequest")
    check(answered, "RequestState")
    check((await call(server, token, "GET", "/v1/requests/no-such-request"))[1], "Error")


async def test_a_retried_call_opens_nothing_new(slack, server):
    token, body = server.token(), {**QUESTION, "id": "my-own-id"}

    answers = await asyncio.gather(*(call(server, token, "POST", "/v1/requests", body) for _ in range(5)))

    assert {(status, state["id"]) for status, state in answers} == {(200, "my-own-id")}
    assert len(audit("HIL_REQUEST")) == 1


async def test_a_token_sees_only_its_own_requests_and_cannot_decide(slack, server):
    mine, other = server.token("mine"), server.token("other")
    approval = {"id": "my-own-id", "content": {"kind": "approval", "action": "deploy"}}
    await call(server, mine, "POST", "/v1/requests", approval)
    path, claim = "/v1/requests/my-own-id", {"token": "claim-token"}

    for method, suffix, body in [("GET", "", None), ("DELETE", "", None), ("POST", "/claim", claim)]:
        assert (await call(server, other, method, path + suffix, body))[0] == 404
    assert (await call(server, other, "POST", "/v1/requests", approval))[0] == 409
    assert (await call(server, mine, "POST", f"{path}/claim", claim))[0] == 400
    assert (await call(server, mine, "POST", f"{path}/result", {**claim, "status": "succeeded"}))[0] == 400
    assert (await call(server, mine, "POST", "/v1/requests", {**approval, "decision": {}}))[0] == 400
    assert (await call(server, mine, "POST", "/v1/reports", {"run": {}, "kind": "approve"}))[0] == 204

    assert (await call(server, mine, "GET", path))[1]["decision"] is None
    assert audit() == []


async def test_a_token_can_be_limited_to_channels(slack, server):
    async with connect(url=server.url, token=server.token(channels=["C0APPROVALS"])) as connection:
        await SlackHandler("#approvals", connection=connection).say("Allowed.")
        for elsewhere in ("#general", slack.alice.id):
            with pytest.raises(SetupError, match="may not use"):
                await SlackHandler(elsewhere, connection=connection).ask("Here?")


async def test_replacing_a_token_orphans_nothing(slack, server):
    old = server.token("agent")
    _, opened = await call(
        server, old, "POST", "/v1/requests", {**QUESTION, "run": {"id": "job"}, "key": "k"}
    )
    with opened_store() as store:
        store.write(lambda tx: tokens.revoke(tx, "agent"))

    assert (await call(server, old, "GET", f"/v1/requests/{opened['id']}"))[0] == 401
    async with connect(url=server.url, token=server.token("agent")) as connection:
        asking = asyncio.create_task(
            SlackHandler(run_id="job", connection=connection).ask("Region?", ["eu", "us"], key="k")
        )
        await slack.alice.click(await slack.card("Region?"), "eu")
        assert (await asking).request_id == opened["id"]


def approval_of(arguments):
    return b'{"content": {"kind": "approval", "action": "x", "arguments": {"a": %s}}}' % arguments


async def chunks():
    for _ in range(5):
        yield b" " * 1_000_000


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ({"data": b"{"}, 400, "Invalid JSON"),
        ({"data": b"\xff"}, 400, "Invalid JSON"),
        ({"data": b"[]"}, 400, "object"),
        ({"body": {"content": {"kind": "question", "promt": "?"}}}, 400, "promt"),
        ({"body": {**QUESTION, "policy": {"quorom": 2}}}, 400, "quorom"),
        ({"data": approval_of(b"[" * 100 + b"]" * 100)}, 400, "64 deep"),
        ({"data": approval_of(b"[" * 100_000 + b"]" * 100_000)}, 400, "recursion limit"),
        (
            {"data": approval_of(b"[" + b"7," * 50_000 + b"7]")},
            400,
            "50,000 JSON values. Send the data as",
        ),
        ({"data": approval_of(b"NaN")}, 400, "NaN"),
        ({"data": approval_of(b'"\\ud800"')}, 400, "Invalid JSON"),
        ({"data": chunks}, 413, "4 MB"),
        ({"data": gzip.compress(b" " * 9_000_000), "headers": {"Content-Encoding": "gzip"}}, 413, "4 MB"),
        ({"body": {**QUESTION, "run": {"channel": "#nowhere"}}}, 422, "no channel"),
        ({"body": QUESTION, "headers": {"Authorization": "Bearer wrong"}}, 401, "hilbot token create"),
    ],
    ids=range(14),
)
async def test_a_bad_call_gets_a_clear_refusal(slack, server, options, status, words):
    options = {name: value() if callable(value) else value for name, value in options.items()}

    got, answer = await call(server, server.token(), "POST", "/v1/requests", **options)

    assert got == status and words in answer["error"]["message"]
    assert audit(None) == []


async def test_a_flood_from_one_token_is_refused_and_spares_the_others(slack):
    with ServerInThread(hilbot_max_open=3) as server:
        token = server.token()
        answers = [await call(server, token, "POST", "/v1/requests", QUESTION) for _ in range(4)]

        assert [status for status, _ in answers] == [200, 200, 200, 429]
        assert answers[-1][1]["error"]["code"] == "too_many_requests"
        assert (await call(server, server.token("other"), "POST", "/v1/requests", QUESTION))[0] == 200

        await call(server, token, "DELETE", f"/v1/requests/{answers[0][1]['id']}")
        assert [(await call(server, token, "POST", "/v1/requests", QUESTION))[0] for _ in range(2)] == [
            200,
            429,
        ]


async def test_secrets_from_a_client_that_does_not_mask_are_masked(slack, server):
    approval = {"kind": "approval", "action": "login", "arguments": {"password": "hunter2"}}

    await call(server, server.token(), "POST", "/v1/requests", {"content": approval})

    await slack.card("login")
    assert "hunter2" not in str([slack.calls, audit(None)])


async def test_readiness_follows_slack_and_metrics_count_decisions(slack, server):
    await call(server, server.token(), "POST", "/v1/requests", QUESTION)
    assert "hilbot_open_requests 1.0" in (await call(server, "", "GET", "/metrics"))[1]
    await slack.alice.click(await slack.card("Region?"), "eu")
    assert 'hilbot_decisions_total{kind="input"} 1.0' in (await call(server, "", "GET", "/metrics"))[1]
    assert await call(server, "", "GET", "/readyz") == (200, {"database": True, "slack": True})

    slack.faults.http_error("apps.connections.open", times=None)
    await slack.faults.disconnect()

    assert await call(server, "", "GET", "/readyz") == (503, {"database": True, "slack": False})
    assert (await call(server, "", "GET", "/healthz"))[0] == 200


@pytest.fixture
def over_http(slack, monkeypatch):
    monkeypatch.delenv("SLACK_APP_TOKEN")
    with ServerInThread(slack_signing_secret=slack.signing_secret) as server:
        slack.deliver_to(f"{server.url}/slack/events")
        yield server


async def test_clicks_modals_replies_and_commands_work_over_signed_http(slack, over_http):
    async with connect(url=over_http.url, token=over_http.token()) as connection:
        human = SlackHandler(connection=connection)
        asking = asyncio.create_task(human.approve("purge", {"days": 30}, editable=True))
        card = await slack.card("purge")
        await slack.guest.reply(card, "approve")
        assert "Guests" in await slack.guest.private_notice()
        assert "purge" in (await slack.alice.slash("/hilbot")).text
        await slack.alice.click(card, "Edit")
        modal = await slack.alice.modal()
        assert await modal.submit({"days": "x"})
        await modal.submit({"days": "7"})

        assert (await asking).arguments == {"days": 7}


@pytest.mark.parametrize(
    ("age", "secret", "status"), [(0, None, 200), (0, "wrong", 401), (400, None, 401), ("soon", None, 401)]
)
async def test_a_bad_or_stale_slack_signature_gets_401(slack, over_http, age, secret, status):
    body = json.dumps({"type": "url_verification", "challenge": "echo this"})
    timestamp = age if isinstance(age, str) else str(int(time.time()) - age)
    digest = hmac.new(
        (secret or slack.signing_secret).encode(), f"v0:{timestamp}:{body}".encode(), hashlib.sha256
    )
    headers = {"X-Slack-Request-Timestamp": timestamp, "X-Slack-Signature": f"v0={digest.hexdigest()}"}

    got, answer = await call(over_http, "", "POST", "/slack/events", data=body, headers=headers)

    assert got == status and ("echo this" in str(answer)) == (status == 200)


def test_the_document_leaves_out_what_only_hilbots_own_commands_send():
    text = json.dumps(routes.document())

    assert "findings" in text
    assert [word for word in ("ehears", '"parts"', "beyond_prefix") if word in text] == []
