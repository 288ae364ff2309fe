"""A large request is stored once."""

import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import func, select

from hilbot import InvalidRequest, Policy, Supervisor
from hilbot.core import change
from hilbot.core.kinds import Approval, Form, Question
from hilbot.core.masking import MASK
from hilbot.core.request import Request
from hilbot.core.wire import LARGE
from hilbot.hub.door import off_loop
from hilbot.store import audit_write, erasure, schema
from tests.harness import audit, hilbot, opened_store

ROWS = [7] * 40_000
PROSE = "plain " * (LARGE // 5)


def stored(column):
    with opened_store() as store:
        return store.read(lambda tx: tx.run(select(func.coalesce(func.sum(func.length(column)), 0))).scalar())


async def approvable(slack):
    card = await slack.card()
    await slack.until(lambda: "Approve" in card.buttons)
    return card


async def test_votes_claims_and_reports_do_not_copy_the_arguments(slack, anyone):
    arguments = {"rows": ROWS, "password": "hunter22"}
    asking = asyncio.create_task(anyone.authorize("import", arguments, policy=Policy(quorum=2)))
    card = await approvable(slack)

    await slack.alice.click(card, "Approve")
    await slack.bob.click(card, "Approve")
    await anyone.report(await asking)

    await slack.message("Approved import.", thread=card)
    await slack.message("The call succeeded", thread=card)
    [file] = [sent.decode() for message in slack.thread(card) for sent in message.files.values()]
    assert (file.count("7"), "hunter22" in file) == (len(ROWS), False)
    assert audit("HIL_REQUEST")[0].shown["arguments"] == {"rows": ROWS, "password": MASK}
    assert [event.shown for event in audit()] == [None, None]
    size = 2 * len(ROWS)
    assert stored(schema.requests.c.state) < 5000
    assert size < stored(schema.contents.c.content) < size + 5000
    assert size < stored(schema.audit.c.rest) < size + 10_000


async def test_an_edit_is_recorded_whole_and_can_be_found_and_erased(slack, anyone):
    arguments = {"table": "users", "rows": [*ROWS, "Ada Lovelace"]}
    asking = asyncio.create_task(anyone.approve("import", arguments, editable=True, key="once"))
    await slack.alice.click(await approvable(slack), "Edit")

    assert not await (await slack.alice.modal()).submit({"table": "people"})

    edited = arguments | {"table": "people"}
    assert (await asking).arguments == edited
    assert audit()[0].shown["arguments"] == edited
    assert (await anyone.approve("import", arguments, editable=True, key="once")).arguments == edited
    await slack.message("Edited and approved import")
    with opened_store() as store:
        rows = list(erasure.request_rows(store, None))
        assert json.loads(rows[0].state)["content"]["arguments"] == arguments
        store.write(lambda tx: erasure.remove_requests(tx, [rows[0].id], pruned=False))
    assert stored(schema.contents.c.content) == 0


async def test_a_repeat_of_a_large_rejected_call_is_known(slack, anyone):
    for warning in ("", "ejected"):
        asking = asyncio.create_task(anyone.approve("write", {"content": PROSE}))
        await slack.alice.click(await slack.card(warning), "Reject")
        assert not await asking
    assert audit("HIL_REQUEST")[1].data["rejected_before"] == 1


async def test_the_report_has_what_was_shown_even_without_the_record_that_holds_it(slack, human):
    asking = asyncio.create_task(human.approve("write", {"path": "ledger.txt", "content": PROSE}))
    await slack.alice.click(await approvable(slack), "Approve")
    await asking

    for only in ([], ["--kind", "approve"]):
        _, page, _ = await hilbot("audit", "export", "--format", "html", "--by", "record", *only)
        assert (page.count("ledger.txt"), "as shown in record 1" in page) == (1, not only)


async def test_a_long_choice_is_picked_by_its_number(slack, anyone):
    choices = [f"{word} {PROSE}" for word in ("one", "two")]
    asking = asyncio.create_task(anyone.ask("Which?", choices=choices))

    await slack.alice.reply(await slack.card(), "2")

    assert (await asking).value == choices[1]


async def test_a_long_output_is_recorded_once_for_each_revision(slack, anyone):
    async def writer(prompt):
        return f"Second {PROSE}"

    supervisor = Supervisor(handler=anyone, agents=[writer])
    supervising = asyncio.create_task(supervisor.supervise(f"First {PROSE}", task="Write"))
    await slack.alice.reply(await slack.card("First"), "retry writer: again")

    await slack.alice.click(await slack.card("Second"), "Continue")

    await supervising
    assert [event.shown and event.shown["output"][:6] for event in audit()] == [None, "Second"]


def test_a_record_is_announced_without_its_large_content_whatever_its_data_holds(slack):
    decoy = {"after": {"seq": 1, "shown": {"a": 1}, "type": "x"}}
    fields = {"at": "", "type": "HIL_DECISION", "kind": "edit", "asker": "", "run_id": "", "channel": ""}
    shown = {"arguments": {"seq": 1, "shown": None, "text": PROSE * 8, "type": "y"}}
    with opened_store() as store:
        store.migrate()
        store.write(lambda tx: audit_write.append(tx, **fields, data=decoy, shown=shown))
        event, _ = store.read(lambda tx: audit_write.get(tx, 1))
    assert (event.data, event.shown, audit()[0].shown) == (decoy, None, shown)


async def test_too_many_values_are_refused(slack, anyone):
    with pytest.raises(InvalidRequest, match=r"50,000 JSON values\. Send the data as a file"):
        await anyone.approve("import", {"rows": [{"id": 1}] * 25_000})
    assert not slack.messages()


@pytest.mark.parametrize(
    ("content", "patch", "is_masked"),
    [
        (Question(prompt="Is password=hunter22 right?"), {}, False),
        (Approval(action="run", arguments={"line": "ls"}), {"line": "login password=hunter22"}, True),
        (Approval(action="set", arguments={"name": "A", "value": "hunter22"}), {"name": "PASSWORD"}, True),
        (Form(prompt="?", fields=[{"name": "password=hunter22", "label": "A", "type": "text"}]), {}, True),
    ],
    ids=["an earlier release's", "an edit", "an edited label", "a field's name"],
)
def test_the_record_masks_what_the_door_did_not(content, patch, is_masked):
    place = {"id": "a", "asker": "a", "run_id": "a", "channel": "C", "thread_id": "t", "number": 1}
    request = Request(**place, opened_at=0, content=content, patch=patch, is_masked=is_masked)

    recorded = json.dumps(change.masked_for_record(change.shown_by(request), request))

    assert MASK in recorded and "hunter22" not in recorded


async def test_large_work_is_done_even_when_pools_take_no_more():
    pool = ThreadPoolExecutor()
    asyncio.get_running_loop().set_default_executor(pool)
    assert await off_loop(PROSE, threading.current_thread) is not threading.current_thread()

    pool.shutdown()

    assert await off_loop(PROSE, threading.current_thread) is threading.current_thread()
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor())


async def test_huge_calls_are_masked_one_at_a_time_and_a_small_one_passes_them(slack, anyone, monkeypatch):
    entered, may_go_on, for_storage = [], threading.Event(), Approval.for_storage

    def held(approval):
        if approval.action == "import":
            entered.append(approval)
            may_go_on.wait(10)
        return for_storage(approval)

    monkeypatch.setattr(Approval, "for_storage", held)
    monkeypatch.setattr("hilbot.hub.keys.MAX_TEXT_BYTES", len(PROSE) // 2)
    calls = [anyone.approve("import", {"text": PROSE, "part": part}, timeout=0.01) for part in (1, 2)]
    asking = asyncio.gather(*calls)
    await slack.until(lambda: entered)

    await anyone.approve("refund", timeout=0.01)
    assert len(entered) == 1
    may_go_on.set()
    assert [decision.outcome for decision in await asking] == ["timed_out"] * 2
