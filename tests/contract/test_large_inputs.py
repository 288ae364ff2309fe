"""A large request is stored once, and nothing that a click waits behind reads through it."""

import asyncio
import json
import threading

import pytest
from sqlalchemy import func, select

from hilbot import Policy, Supervisor
from hilbot.core.audit import canonical
from hilbot.core.kinds import Approval, Form
from hilbot.core.masking import MASK, data, text
from hilbot.core.packing import Packed, packed, unpacked
from hilbot.core.sizes import LARGE
from hilbot.core.slow_work import NeedsWork, outside_transaction, with_results
from hilbot.store import audit_write, requests, schema
from hilbot.store.erasure import content
from tests.harness import audit, hilbot, opened_store

ROWS = [7] * 40_000
PROSE = "plain " * (LARGE // 5)


@pytest.fixture
def slow_work(monkeypatch):
    """The names of the threads on which much was masked or parsed."""
    threads = []

    def watch(owner, name, size_of):
        work = getattr(owner, name)

        def watched(*given):
            if size_of(*given) > 30_000:
                threads.append(threading.current_thread().name)
            return work(*given)

        monkeypatch.setattr(owner, name, watched)

    watch(data._Masker, "_items", lambda _, items, __: len(items))
    watch(text, "_masked", len)
    watch(Approval, "from_stored", len)
    monkeypatch.setattr(text, "_found_clean", set())
    return threads


def stored(column):
    with opened_store() as store:
        return store.read(lambda tx: tx.run(select(func.coalesce(func.sum(func.length(column)), 0))).scalar())


def assert_kept_aside(threads):
    """The test's own thread is the agent's."""
    assert set(threads) - {threading.current_thread().name} == {"hilbot-worker"}


async def approvable(slack):
    card = await slack.card()
    await slack.until(lambda: "Approve" in card.buttons)
    return card


async def test_votes_claims_and_reports_neither_read_nor_copy_the_arguments(slack, anyone, slow_work):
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
    assert size < stored(schema.audit.c.body) < size + 10_000
    assert_kept_aside(slow_work)


async def test_an_edit_is_recorded_whole_and_can_be_found_and_erased(slack, anyone, slow_work):
    arguments = {"table": "users", "rows": [*ROWS, "Ada Lovelace"]}
    asking = asyncio.create_task(anyone.approve("import", arguments, editable=True, key="once"))
    await slack.alice.click(await approvable(slack), "Edit")

    assert not await (await slack.alice.modal()).submit({"table": "people"})

    edited = arguments | {"table": "people"}
    assert (await asking).arguments == edited
    assert audit()[0].shown["arguments"] == edited
    assert (await anyone.approve("import", arguments, editable=True, key="once")).arguments == edited
    await slack.message("Edited and approved import")
    assert_kept_aside(slow_work)
    with opened_store() as store:
        rows = list(content.request_rows(store, None))
        assert json.loads(rows[0].state)["content"]["arguments"] == arguments
        store.write(lambda tx: content.remove_requests(tx, [rows[0].id], pruned=False))
    assert stored(schema.contents.c.content) == 0


async def test_lists_of_many_requests_leave_out_large_content(slack, human):
    asking = asyncio.create_task(human.approve("write", {"content": PROSE}))
    await approvable(slack)
    lists = [
        lambda tx: requests.briefly_among(tx, requests.all_open_ids(tx)),
        lambda tx: requests.changed_since(tx, 0)[1],
        lambda tx: requests.page(tx, "local", ended=False, run_id=None, key=None, after=(0, ""), limit=9)[0],
    ]

    with opened_store() as store:
        for [request] in map(store.read, lists):
            assert (request.content.action, request.state().kind) == ("write", "approval")
            with pytest.raises(json.JSONDecodeError):
                _ = request.arguments
    await slack.alice.click(await slack.card(), "Approve")
    assert (await asking).arguments == {"content": PROSE}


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


async def test_a_long_choice_is_picked_by_its_number(slack, anyone, slow_work):
    choices = [f"{word} {PROSE}" for word in ("one", "two")]
    asking = asyncio.create_task(anyone.ask("Which?", choices=choices))

    await slack.alice.reply(await slack.card(), "2")

    assert (await asking).value == choices[1]
    assert_kept_aside(slow_work)


async def test_a_long_output_is_recorded_once_for_each_revision(slack, anyone, slow_work):
    async def writer(prompt):
        return f"Second {PROSE}"

    supervisor = Supervisor(handler=anyone, agents=[writer])
    supervising = asyncio.create_task(supervisor.supervise(f"First {PROSE}", task="Write"))
    await slack.alice.reply(await slack.card("First"), "retry writer: again")

    await slack.alice.click(await slack.card("Second"), "Continue")

    await supervising
    assert [event.shown and event.shown["output"][:6] for event in audit()] == [None, "Second"]
    assert_kept_aside(slow_work)


def test_packed_content_reads_like_the_content_itself():
    fields = [{"name": "a", "label": "A", "type": "text"}]
    for whole in (Form(prompt=PROSE, fields=fields), Approval(action="a", arguments={"rows": ROWS})):
        small = packed(whole)
        assert isinstance(small, Packed) and isinstance(small, type(whole)) and small == whole
        assert all(getattr(small, name) == value for name, value in whole)
        assert (small.model_dump(), small.model_dump_json()) == (whole.model_dump(), whole.model_dump_json())
        assert (packed(small) is small, unpacked(small), hasattr(small, "other")) == (True, whole, False)


def test_a_transaction_is_not_run_again_without_end():
    results, runs = {}, 0
    while True:
        runs += 1
        try:
            assert with_results(results, lambda _: outside_transaction(object(), int, PROSE), None) == 0
            break
        except NeedsWork as need:
            results[need.key] = need.work()
    assert runs == 21


def test_a_record_is_announced_without_its_large_content_whatever_its_data_holds(slack):
    decoy = {"after": {"seq": 1, "shown": {"a": 1}, "type": "x"}}
    fields = {"at": "", "type": "HIL_DECISION", "kind": "edit", "asker": "", "run_id": "", "channel": ""}
    shown = {"arguments": {"seq": 1, "shown": None, "text": PROSE * 8, "type": "y"}}
    with opened_store() as store:
        store.migrate()
        store.write(lambda tx: audit_write.append(tx, **fields, data=decoy, shown_json=canonical(shown)))
        event, _ = store.read(lambda tx: audit_write.get(tx, 1))
    assert (event.data, event.shown, audit()[0].shown) == (decoy, None, shown)
