import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from datetime import date
from decimal import Decimal

import pytest

from hilbot import ApprovalDenied, ApprovalUsed, InvalidRequest, Pending, SlackHandler, require_approval
from tests.harness import audit, kinds
from tests.text.samples import TOKEN


async def test_an_async_call_runs_once_approved_and_its_success_is_recorded(slack, anyone):
    dropped = []

    @require_approval(anyone, reason=lambda name: f"{name} is unused")
    async def drop_table(name, /, *copies, cascade=False, **options):
        dropped.append((name, copies, cascade, options))
        return "done"

    calling = asyncio.create_task(drop_table("logs", "logs_old", wait=5))
    card = await slack.card("drop_table")
    for shown in ('name: "logs"', 'copies: ["logs_old"]', "cascade: false", "wait: 5", "logs is unused"):
        assert shown in card.text
    assert dropped == []

    await slack.alice.click(card, "Approve")

    assert await calling == "done"
    assert dropped == [("logs", ("logs_old",), False, {"wait": 5})]
    assert kinds("HIL_EXECUTION") == ["claimed", "succeeded"]
    await slack.message("HIL_EXECUTION succeeded", thread=card)


def test_a_sync_call_works_with_no_loop_and_inside_one(slack, anyone):
    double = require_approval(anyone)(lambda number: number * 2)

    async def approve_both():
        for number in (1, 2):
            await slack.alice.click(await slack.card(f"number: {number}"), "Approve")

    async def inside_a_loop():
        return double(2)

    with ThreadPoolExecutor() as pool:
        person = pool.submit(asyncio.run, approve_both())
        assert (double(1), asyncio.run(inside_a_loop())) == (2, 4)
        person.result()
    assert kinds("HIL_EXECUTION") == ["claimed", "succeeded"] * 2


async def test_a_rejection_raises_with_the_note(slack, anyone):
    ran = []
    calling = asyncio.create_task(asyncio.to_thread(require_approval(anyone)(ran.append), 1))

    await slack.bob.reply(await slack.card("append"), "reject: Still in use")

    with pytest.raises(ApprovalDenied, match="rejected: Still in use") as denied:
        await calling
    assert (ran, denied.value.decision.by, kinds("HIL_EXECUTION")) == ([], ("UBOB",), [])


async def test_a_time_out_approves_nothing(slack, anyone):
    ran = []
    await anyone.say("Starting.")  # So that the short time-out does not also cover the start.

    with pytest.raises(ApprovalDenied, match="timed out"):
        await asyncio.to_thread(require_approval(anyone, timeout=1)(ran.append), 1)

    assert (ran, kinds()) == ([], ["timeout"])


async def test_an_edit_keeps_types_and_real_secrets(slack, anyone):
    @require_approval(anyone, editable=True)
    async def pay(amount, due, tags, password, header, retries=3):
        return amount, due, tags, password, header, retries

    calling = asyncio.create_task(pay(Decimal("10.50"), date(2030, 1, 1), ("a",), "hunter2", f"Key {TOKEN}"))
    card = await slack.card("pay")
    await slack.alice.click(card, "Edit")
    modal = await slack.alice.modal()
    assert list(modal.fields) == ["amount", "due", "tags", "retries"]
    assert list(await modal.submit({"retries": "many"})) == ["retries"]

    assert await modal.submit({"amount": "9.99", "due": "2030-02-02", "tags": '["b"]', "retries": 1}) == {}

    assert await calling == (Decimal("9.99"), date(2030, 2, 2), ("b",), "hunter2", f"Key {TOKEN}", 1)
    await slack.message("HIL_EXECUTION succeeded", thread=card)
    everything = str([call.arguments for call in slack.calls]) + str(audit(None))
    assert "9.99" in everything and "hunter2" not in everything and TOKEN not in everything


async def test_one_approval_releases_one_call(slack, anyone):
    dropped = []

    @require_approval(anyone, key=lambda name: f"drop-{name}")
    async def drop(name):
        dropped.append(name)

    racing = asyncio.gather(drop("logs"), drop("logs"), return_exceptions=True)
    await slack.alice.click(await slack.card("drop"), "Approve")

    assert {type(result) for result in await racing} == {type(None), ApprovalUsed}
    with pytest.raises(ApprovalUsed):
        await drop("logs")
    assert (dropped, len(audit("HIL_REQUEST"))) == (["logs"], 1)


@pytest.mark.parametrize(
    ("error", "kind", "warning"),
    [
        (OSError(f"Refused {TOKEN}"), "failed", "and failed"),
        (asyncio.CancelledError(), "unknown", "may have run"),
    ],
)
async def test_a_call_that_did_not_succeed_is_recorded_and_needs_a_new_approval(
    slack, anyone, error, kind, warning
):
    errors = [error]

    @require_approval(anyone, key="deploy")
    async def deploy():
        if errors:
            raise errors.pop()
        return "deployed"

    first = asyncio.create_task(deploy())
    await slack.alice.click(await slack.card("deploy"), "Approve")
    with pytest.raises(type(error)):
        await first
    assert type(error).__name__ in (await slack.message(f"HIL_EXECUTION {kind}")).text

    second = asyncio.create_task(deploy())
    await slack.alice.click(await slack.card(warning), "Approve")

    assert await second == "deployed"
    assert kinds("HIL_EXECUTION") == ["claimed", kind, "claimed", "succeeded"]
    assert TOKEN not in str(audit(None))


async def test_a_sync_failure_is_recorded_and_raised(slack, anyone):
    calling = asyncio.create_task(asyncio.to_thread(require_approval(anyone)(lambda n: 1 / n), 0))

    await slack.alice.click(await slack.card("n: 0"), "Approve")

    with pytest.raises(ZeroDivisionError):
        await calling
    assert kinds("HIL_EXECUTION") == ["claimed", "failed"]


async def test_only_a_claimed_approval_can_be_reported(slack, anyone):
    asking = asyncio.create_task(anyone.approve("drop"))
    await slack.alice.click(await slack.card("drop"), "Approve")

    with pytest.raises(InvalidRequest, match="authorize"):
        await anyone.report(await asking)


async def test_a_decision_made_elsewhere_is_recorded_as_the_agents_word(slack, anyone):
    await anyone.for_run("job-9").record("continue", command="continue", result=f"Sent with {TOKEN}")

    assert "did not witness" in (await slack.message("HIL_REPORTED")).text
    (event,) = audit("HIL_REPORTED")
    assert (event.run_id, event.data["result"], kinds()) == ("job-9", "Sent with [masked]", [])


async def test_a_method_that_tools_share_can_be_given_its_tools_name(slack, human):
    class Refund:
        @require_approval(human, action="refund")
        async def _run(self, order):
            return order

    calling = asyncio.create_task(Refund()._run("A-17"))
    card = await slack.card("refund")
    await slack.alice.click(card, "Approve")

    assert await calling == "A-17" and "_run" not in card.text
    with pytest.raises(InvalidRequest, match="action must be a name"):
        require_approval(human, action=" ")


@pytest.mark.parametrize("retries", [1, 2])
async def test_a_retrys_card_is_withdrawn_when_the_first_call_succeeds(slack, anyone, retries):
    async def attempt(number):
        asking = asyncio.create_task(anyone.authorize("pay", key="k"))
        return asking, await slack.card(f"#{number} ")

    started = []
    for number in range(1, retries + 1):
        asking, card = await attempt(number)
        await slack.alice.click(card, "Approve")
        started.append(await asking)
        await slack.until(lambda card=card: "Approve" not in card.buttons)
    asking, card = await attempt(retries + 1)
    assert "may have run" in card.text

    await anyone.report(started[0])

    with pytest.raises(ApprovalUsed):
        await asking
    await slack.until(lambda: "has now succeeded" in card.text and "Approve" not in card.buttons)
    with pytest.raises(ApprovalUsed):
        await anyone.authorize("pay", key="k")
    assert kinds("HIL_EXECUTION").count("claimed") == retries


@pytest.mark.parametrize("error", [None, "The bank refused it."])
async def test_an_approved_retry_runs_only_if_the_first_call_has_not_succeeded(slack, connection, error):
    anyone, worker = (
        SlackHandler("#approvals", run_id="job", connection=connection, wait=wait) for wait in (True, False)
    )
    asking = asyncio.create_task(anyone.authorize("pay", key="k"))
    await slack.alice.click(await slack.card("pay"), "Approve")
    first = await asking
    with pytest.raises(Pending):
        await worker.authorize("pay", key="k")
    await slack.alice.click(card := await slack.card("may have run"), "Approve")
    await slack.until(lambda: "Approve" not in card.buttons)

    await anyone.report(first, error)

    with nullcontext() if error else pytest.raises(ApprovalUsed):
        assert await worker.authorize("pay", key="k")
