"""POST /v1/allowances approves by rule, or does nothing at all."""

import aiohttp
import pytest

from tests.harness import ServerInThread, audit, kinds

RULES = '[[allow]]\naction = "read"\n\n[[deny]]\naction = "drop"\nmessage = "No."\n'


@pytest.fixture
async def allowance(slack, tmp_path, monkeypatch):
    (tmp_path / "rules.toml").write_text(RULES)
    monkeypatch.setenv("HILBOT_CONFIG", str(tmp_path / "rules.toml"))
    with ServerInThread() as server:
        async with aiohttp.ClientSession(headers={"Authorization": f"Bearer {server.token('a')}"}) as session:

            async def post(action, token="my-token", **fields):
                body = {"run": {"id": "r"}, "content": {"kind": "approval", "action": action}, **fields}
                url = f"{server.url.rstrip('/')}/v1/allowances?token={token}"
                async with session.post(url, json=body, raise_for_status=True) as response:
                    return (await response.json())["request"]

            yield post


async def test_an_allowed_call_is_claimed_once_and_a_retry_changes_nothing(allowance):
    first = await allowance("read", id="request-1", key="k")

    assert first["use"] == {"token": "my-token", "status": "claimed"}
    assert await allowance("read", id="request-1", key="k") == first
    assert await allowance("read", id="request-1", key="k", token="other-token") is None
    assert await allowance("read", id="request-2", key="k") is None
    assert (kinds(), kinds("HIL_EXECUTION")) == (["allow"], ["claimed"])


async def test_a_call_is_claimed_in_the_transaction_that_allows_it(allowance):
    await allowance("read")

    assert len({event.at for event in audit(None) if event.request_id}) == 1


async def test_any_other_call_leaves_no_trace(allowance):
    before = audit(None)

    assert await allowance("write") is None
    assert await allowance("drop") is None
    assert await allowance("read", policy={"quorum": 2}) is None
    assert audit(None) == before
