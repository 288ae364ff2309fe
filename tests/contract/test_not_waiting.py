"""`wait=False`: the call comes back for its decision."""

import pickle

import pytest

from hilbot import ApprovalUsed, InvalidRequest, Pending, SlackHandler, Supervisor, require_approval
from tests.harness import audit, hilbot


async def test_a_guarded_call_is_pending_until_decided_and_then_runs_once(slack, connection):
    paid = []

    @require_approval(SlackHandler(run_id="order-17", wait=False, connection=connection), key="refund")
    async def refund(amount):
        paid.append(amount)

    for _ in range(2):
        with pytest.raises(Pending) as pending:
            await refund(250)
    assert [pickle.loads(pickle.dumps(pending.value)).request_id] == [
        e.request_id for e in audit("HIL_REQUEST")
    ]
    await slack.alice.click(await slack.card("refund"), "Approve")
    assert paid == []

    await refund(250)
    with pytest.raises(ApprovalUsed):
        await refund(250)
    assert paid == [250]


@pytest.mark.parametrize(("run_id", "key"), [("order-17", None), (None, "refund")])
async def test_a_request_that_could_never_be_found_again_is_refused(slack, run_id, key):
    with pytest.raises(InvalidRequest, match="a key, and name its run"):
        await SlackHandler(run_id=run_id, wait=False).approve("refund", key=key)


def test_wait_is_no_length_of_time_and_a_review_must_wait():
    with pytest.raises(InvalidRequest, match="use timeout"):
        SlackHandler(wait=30)
    with pytest.raises(InvalidRequest, match="cannot have wait=False"):
        Supervisor(handler=SlackHandler(wait=False))


async def test_a_script_exits_5_while_pending(slack, server):
    remote = {"HILBOT_URL": server.url, "HILBOT_TOKEN": server.token()}
    command = ["ask", "Which region?", "-c", "eu", "--no-wait", "--run-id", "deploy", "--key", "region"]

    assert (await hilbot(*command, **remote))[:2] == (5, "")
    await slack.alice.click(await slack.card("Which region?"), "eu")

    assert (await hilbot(*command, **remote))[:2] == (0, "eu\n")
