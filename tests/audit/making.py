"""Records to check: made directly, or lived through the sandbox."""

import asyncio
import os
from contextlib import suppress
from datetime import date
from typing import Literal

from pydantic import BaseModel
from sqlalchemy import text, update

from hilbot import ApprovalDenied, Policy, SlackHandler, Supervisor, connect, require_approval
from hilbot.core.audit import GENESIS, digest_of, link
from hilbot.hub import tallies
from hilbot.store import audit_write, outbox
from hilbot.store.audit_rows import WHOLE, read
from hilbot.store.schema import audit
from tests.harness import opened_store

ALICE = {"id": "UALICE", "name": "Alice Adams"}
BOB = {"id": "UBOB", "name": "bob"}


def event(**fields):
    return {
        "at": "2026-03-01T12:00:00.000000+00:00",
        "type": "HIL_DECISION",
        "kind": "approve",
        "asker": "agent",
        "run_id": "deploy",
        "channel": "C0APPROVALS",
        **fields,
    }


def week():
    """Record n is from noon on n March. Odd ones are of the run `deploy`, and even ones of `refund`."""
    kinds = ["opened", "opened", "approve", "reject", "approve", "approve", "timeout"]
    people = [None, None, ALICE, BOB, BOB, ALICE, None]
    return [
        event(
            at=f"2026-03-0{n}T12:00:00.000000+00:00",
            type="HIL_REQUEST" if kind == "opened" else "HIL_DECISION",
            kind=kind,
            run_id="deploy" if n % 2 else "refund",
            person=person,
            shown={"kind": "approval", "action": "pay", "arguments": {"amount": n * 100, "to": "Zoë"}},
        )
        for n, (kind, person) in enumerate(zip(kinds, people, strict=True), 1)
    ]


def append(*events):
    with opened_store() as store:
        store.migrate()
        store.write(lambda tx: [audit_write.append(tx, **fields) for fields in events])


def sql(*statements):
    with opened_store() as store:
        store.write(lambda tx: [tx.run(text(statement)) for statement in statements])


def rehash(first=1, last=10**9):
    """What someone who knows the recipe does after a change."""

    def work(tx):
        previous = GENESIS
        for row in map(read, tx.run(WHOLE.order_by(audit.c.seq)).all()):
            if first <= row.seq <= last:
                digest = digest_of(row.salt, row.body)
                values = {"digest": digest, "previous": previous, "hash": link(previous, digest)}
                as_bytes = {name: bytes.fromhex(value) for name, value in values.items()}
                tx.run(update(audit).where(audit.c.seq == row.seq).values(as_bytes))
                previous = values["hash"]
            else:
                previous = row.hash

    with opened_store() as store:
        store.write(work)


async def all_posted(slack, url=None):
    with opened_store(url) as store:
        while await asyncio.to_thread(store.write, tallies._count_next_page):  # The bot may be yet to.
            pass
        await slack.until(lambda: store.read(outbox.is_empty), timeout=30)


def decide(slack, *prompts, channel="#approvals", url=None, thread_ts=None):
    """Each prompt is a run of two records, which Alice answers. Returns the cards."""

    async def lived():
        cards = []
        with connect(database_url=url or os.environ["HILBOT_DATABASE_URL"]) as connection:
            for prompt in prompts:
                human = SlackHandler(channel, connection=connection, thread_ts=thread_ts)
                asking = asyncio.create_task(human.ask(prompt, ["go", "stop"]))
                cards.append(await slack.card(prompt, timeout=30))
                await slack.alice.click(cards[-1], "go")
                await asking
                await all_posted(slack, url)
        return cards

    return asyncio.run(lived())


class Expense(BaseModel):
    amount: float
    category: Literal["travel", "meals"]
    spent_on: date
    note: str | None = None


async def a_working_day(slack):
    """Every kind of request, with an edit, a quorum, refusals, a rejection and a time-out."""
    with connect() as connection:

        def run(name, **options):
            return SlackHandler("#approvals", run_id=name, connection=connection, **options)

        deploy, refund = run("deploy-42", requester=slack.carol.id), run("refund-1187")

        @require_approval(
            deploy, policy=Policy(["@oncall"], quorum=2), editable=True, reason="The canary passed at 14:05."
        )
        async def roll_out(service: str, replicas: int, script: str, db_password: str):
            return "done"

        asking = asyncio.create_task(deploy.ask("Which region goes first?", ["eu-west-1", "us-east-1"]))
        await slack.alice.click(await slack.card("Which region"), "eu-west-1")
        await asking

        @require_approval(refund, reason="The customer says that the parcel never came.")
        async def send_refund(order: int, amount: str, receipt: str): ...

        refunding = asyncio.create_task(send_refund(1187, "940.00", "receipt\u202efdp.exe"))
        refund_card = await slack.card("send_refund")

        rolling = asyncio.create_task(roll_out("checkout", 12, "set -e\n./migrate --to 0042", "hunter2"))
        card = await slack.card("roll_out")
        for _ in range(2):
            await slack.guest.click(card, "Approve")
            await slack.guest.private_notice()
        await slack.alice.click(card, "Edit")
        await (await slack.alice.modal()).submit({"replicas": 6})
        await all_posted(slack)
        await slack.bob.click(card, "Approve")
        await rolling

        await slack.bob.reply(refund_card, "reject: the carrier has a signature for it")
        with suppress(ApprovalDenied):
            await refunding

        expenses = run("expenses-march")
        filling = asyncio.create_task(expenses.form("Details of the Berlin trip", Expense))
        card = await slack.card("Berlin")
        await slack.carol.click(card, card.buttons[0])
        modal = await slack.carol.modal()
        assert not await modal.submit({"Amount": 412.5, "Category": "travel", "Spent On": "2026-03-04"})
        await filling
        await expenses.ask("File it today?", ["yes", "no"], timeout=1, default="no", key="file")

        def search(query: str):
            return "Database cost is down 18%."

        supervisor = Supervisor(tools=[search], handler=run("weekly-update"))
        reviewing = asyncio.create_task(supervisor.supervise("Latency fell from 840 ms to 310 ms."))
        card = await slack.card("Latency fell")
        await slack.alice.reply(card, "search(cost)")
        await slack.message("down 18%", thread=card)
        await slack.alice.reply(card, "continue")
        await reviewing
        await all_posted(slack)
