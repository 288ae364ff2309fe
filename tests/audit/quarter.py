"""Varied requests, lived through the sandbox: every way to decide one, and every way for a call to end."""

import asyncio
from contextlib import suppress
from decimal import Decimal

from hilbot import ApprovalDenied, Policy, SlackHandler, Supervisor, connect, require_approval
from tests.audit.making import all_posted

RULES = """
[[allow]]
name = "small refunds"
action = "refund"
when = "args.amount <= 50"

[[deny]]
name = "no drops"
action = "drop_*"
message = "Open a migration ticket."
"""


async def a_quarter(slack):
    slack.add_channel("payments")
    with connect() as connection:

        def run(name, channel="#approvals", **options):
            return SlackHandler(channel, run_id=name, connection=connection, **options)

        await _release(slack, run)
        await _refunds(slack, run("refunds", title="Support queue"))
        await _cleanup(slack, run)
        await _mailing(slack, run("mailing", batch=True))
        await _review(slack, run("weekly"))
        await all_posted(slack)


async def _decided(slack, call, text, person, button="Approve"):
    calling = asyncio.ensure_future(call)
    await person.click(await slack.card(text), button)
    return await calling


async def _release(slack, run):
    about = {"title": "Release 4.2", "requester": slack.carol.id}

    @require_approval(run("release", **about), policy=Policy(["@oncall"]), reason="The canary passed.")
    async def deploy_prod(service: str, db_password: str): ...

    @require_approval(run("release", "#payments", **about))
    async def pay_vendor(vendor: str, amount: Decimal):
        raise ConnectionError("The bank did not answer.")

    paying = asyncio.create_task(pay_vendor("Acme", Decimal("1200.50")))
    await _decided(slack, deploy_prod("checkout", "hunter2"), "deploy_prod", slack.alice)
    with suppress(ConnectionError):
        await _decided(slack, paying, "pay_vendor", slack.bob)
    own = run("release", **about).approve("flush_cache", policy=Policy(allow_self_approval=True))
    await _decided(slack, own, "flush_cache", slack.carol)
    await _decided(slack, run("release").authorize("rotate_keys"), "rotate_keys", slack.bob)


async def _refunds(slack, human):
    @require_approval(human, editable=True, policy=lambda order, amount: Policy(quorum=1 + (amount > 50)))
    async def refund(order: str, amount: int): ...

    await refund("A-1", -20)
    refunding = asyncio.create_task(refund("A-17", 90))
    card = await slack.card("A-17")
    await slack.guest.click(card, "Approve")
    await slack.carol.click(card, "Approve")
    await slack.alice.click(card, "Edit")
    await (await slack.alice.modal()).submit({"amount": 9000})
    await all_posted(slack)
    await slack.bob.reply(card, "approve")
    await refunding

    closing = asyncio.create_task(human.approve("close_account", {"id": 7}))
    await slack.bob.reply(await slack.card("close_account"), "reject: the customer still has a balance")
    await closing
    await all_posted(slack)
    await human.approve("close_account", {"id": 7}, timeout=0.5)


async def _cleanup(slack, run):
    human = run("cleanup", policy=Policy(grant_for=900))
    await human.approve("drop_table", {"table": "users"})
    asking = asyncio.create_task(human.approve("vacuum", {"table": "orders"}))
    await slack.alice.click(await slack.card("vacuum"), "Allow for a while")
    await (await slack.alice.modal()).submit({})
    await asking
    await human.report(await human.authorize("vacuum", {"table": "orders"}))

    @require_approval(human)
    async def reindex(): ...

    reindexing = asyncio.create_task(reindex())
    await slack.bob.reply(await slack.card("reindex"), "stop run: wrong database")
    with suppress(ApprovalDenied):
        await reindexing


async def _mailing(slack, human):
    sending = asyncio.gather(*(human.approve("send_email", {"to": to}) for to in ("ops", "legal")))
    card = await slack.card("send_email")
    await slack.bob.click(card, next(label for label in card.buttons if label.startswith("Approve all")))
    await sending


async def _review(slack, human):
    await _decided(slack, human.ask("Which audience?", ["board", "staff"]), "audience", slack.carol, "staff")
    reviewing = asyncio.create_task(Supervisor(handler=human).supervise("Latency fell to 310 ms."))
    await slack.alice.reply(await slack.card("Latency fell"), "continue")
    await reviewing
