"""Budgets, and `now` in conditions."""

import asyncio
import random
import re
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import pytest
from sqlalchemy import event, select

from hilbot import Policy, SetupError, SlackHandler, connect
from hilbot.agent.snapshot import Snapshot
from hilbot.core.budgets import Ledger
from hilbot.core.calls import Call
from hilbot.core.rulings import choose
from hilbot.policy_file import read_policy_file
from hilbot.store import budgets, schema
from tests.harness import Clock, audit, hilbot, opened_store

ROOT = Path(__file__).parents[2]
MANUAL = re.search(r"```toml\n(.*?)```", (ROOT / "docs/budgets.md").read_text(), re.DOTALL)[1]
NIGHTS = re.search(
    r'```toml\n(\[\[policy]]\nname = "out of hours".*?)```', (ROOT / "docs/rules.md").read_text(), re.DOTALL
)[1]
DAY = 86_400


@pytest.fixture
def rules(slack, database_url, tmp_path, monkeypatch):
    path = tmp_path / "hilbot.toml"
    path.write_text(MANUAL)
    monkeypatch.setenv("HILBOT_CONFIG", str(path))
    monkeypatch.setenv("HILBOT_DATABASE_URL", database_url)
    return path


def matches(text=MANUAL, at=None, **arguments):
    content = Snapshot(arguments).approval("refund", None, False).for_storage()
    return read_policy_file(text).rulebook.match(Call(content, at=at))


def refund(connection, amount=50, order="A-17", run="job", **options):
    human = SlackHandler("#approvals", run_id=run, connection=connection)
    return asyncio.create_task(human.approve("refund", {"order": order, "amount": amount}, **options))


async def refused(slack, asking, words):
    card = await slack.card(words)
    text = card.text
    await slack.alice.click(card, "Reject")
    assert not await asking
    return text


def stored(table):
    with opened_store() as store:
        return store.read(lambda tx: tx.run(select(table)).all())


async def test_parallel_refunds_through_two_bots_stop_at_the_limit(slack, rules):
    async with connect() as one, connect() as other:
        assert await refund(one, order="B-2") and await refund(other, order="B-2")
        calls = [refund(each) for each in (one, other) * 4]
        await slack.until(lambda: len(audit("HIL_REQUEST")) == 2 + 8)
        assert [event.kind for event in audit("HIL_DECISION")] == ["allow"] * (2 + 2)
        for call in calls:
            call.cancel()
        await asyncio.gather(*calls, return_exceptions=True)


async def test_the_card_says_why_a_call_cannot_be_counted(slack, rules):
    async with connect() as connection:
        await refused(slack, refund(connection, order=None), "cannot count this call: args.order is missing")


async def test_a_total_outlasts_a_restart_a_new_limit_and_an_erasure_and_then_slides(slack, rules):
    clock = Clock()
    async with connect(clock=clock) as connection:
        assert await refund(connection, order="zoe@example.com")
        clock.skipped = 3600
        assert await refund(connection, order="Zoe@example.com ")
    back = datetime.fromtimestamp(min(row.at for row in stored(schema.charges)) + DAY + 60, UTC)
    assert (await hilbot("audit", "erase", "--run", "job", "--reason", "Asked", "--yes"))[0] == 0
    assert "zoe" not in str(stored(schema.charges) + stored(schema.budget_totals)).lower()
    rules.write_text(MANUAL.replace("100", "120"))

    async with connect(clock=clock) as connection:
        text = await refused(
            slack, refund(connection, order="zoe@example.com", run="next"), "Over the budget"
        )
        assert (
            f"100 allowed so far, and this asks for 50. Room comes back by {back:%Y-%m-%d %H:%M} UTC" in text
        )
        assert "The limit is 120 of args.amount in 24h for each args.order" in text
        clock.skipped = DAY + 1
        assert (await refund(connection, order="zoe@example.com", run="next")).source == "rule"
    assert [row.total for row in stored(schema.budget_totals)] == ["100"]


async def test_a_grant_is_held_to_a_budget_and_a_persons_approval_is_not_counted(slack, rules):
    rules.write_text('[[budget]]\nname = "calls"\naction = "refund"\nlimit = 1\nwindow = "1h"')
    async with connect() as connection:
        asking = refund(connection, policy=Policy(grant_for=3600))
        await slack.alice.click(await slack.card("refund"), "Allow for a while")
        await (await slack.alice.modal()).submit()
        assert await asking
        assert (await refund(connection, policy=Policy(grant_for=3600))).source == "grant"
        await refused(slack, refund(connection, policy=Policy(grant_for=3600)), "The limit is 1 call in 1h")


async def test_an_unused_approval_gives_its_amount_back_and_a_late_agent_pays_again(slack, rules):
    clock = Clock()
    async with connect(clock=clock) as connection:
        human = SlackHandler("#approvals", run_id="job", connection=connection)
        for key in "ab":
            assert await refund(connection, key=key, will_claim=True)
        clock.skipped = 600
        await slack.until(lambda: not stored(schema.charges))
        assert (await refund(connection)).source == "rule"
        late = await human.authorize("refund", {"order": "A-17", "amount": 50}, key="a")
        await human.report(late, "The bank is down.")
        await refused(slack, refund(connection, key="b", will_claim=True), "100 allowed so far")


@pytest.mark.parametrize(("will_claim", "left"), [(True, 0), (False, 1)])
async def test_a_lapse_gives_back_only_what_is_known_not_to_have_run(slack, rules, will_claim, left):
    clock, options = Clock(), {"key": "a", "will_claim": will_claim, "policy": Policy(use_within=5)}
    async with connect(clock=clock) as connection:
        assert await refund(connection, **options)
        clock.skipped = 10
        assert await refund(connection, **options)
    assert len(stored(schema.charges)) == 1 + left


@pytest.mark.parametrize(
    "arguments",
    [
        *({"order": "A", "amount": amount} for amount in (-1, "5", True, None, [5], float("nan"), 2**70)),
        *(
            {"order": order, "amount": 5}
            for order in ("", " \u200b", None, ["A"], True, "xoxb-1234567890-abcdefghij")
        ),
        {"order": "A", "amount": Decimal("Infinity")},
        {"order": "A"},
        {"amount": 5},
    ],
)
def test_what_cannot_be_counted_needs_a_person(arguments):
    assert matches(**arguments).uncounted[1].startswith("args.")


def test_spellings_of_one_key_share_a_total():
    keys = [matches(order=order, amount=1).charges[0].key for order in (17, 17.0, "17", " １７", "18")]
    assert keys[:4] == [keys[0]] * 4 and keys[4] != keys[0]


def test_sums_are_exact():
    ledger, text = Ledger(), MANUAL.replace("100", "0.3")
    amounts = 0.1, Decimal("0.10"), 0.1, 1e-300
    fits = [ledger.spend(matches(text, order="A", amount=each).charges, 0) is None for each in amounts]
    assert fits == [True, True, True, False]


def test_the_store_and_a_replay_agree_with_a_plain_sum(database_url):
    dice, ledger, allowed = random.Random(1), Ledger(), []
    calls = [(dice.choice("AB"), dice.choice([0, 0.1, 7.77, 30, 101])) for _ in range(300)]
    charges = {call: matches(order=call[0], amount=call[1]).charges[0] for call in set(calls)}

    def work(tx):
        now = 0
        for number, call in enumerate(calls):
            charge, now = charges[call], now + dice.choice([0, 0, 600, 3600, DAY // 4])
            spent = sum(c.amount for at, c in allowed if c.key == charge.key and at > now - DAY)
            fits = spent + charge.amount <= 100
            assert (ledger.spend([charge], now) is None) == fits
            assert budgets.total_if_full(tx, charge, now) == (None if fits else spent)
            if fits:
                budgets.add(tx, charge, str(number), now)
                allowed.append((now, charge))
            else:
                room_at = budgets.room_at(tx, charge, spent)
                assert room_at is None if charge.amount > 100 else now < room_at <= now + DAY

    with opened_store(database_url) as store:
        store.migrate()
        store.write(work)


def test_a_call_takes_no_more_statements_after_many_others(database_url):
    charge, statements = matches(order="A", amount=0.01).charges[0], []

    def work(tx):
        event.listen(tx.connection, "before_execute", lambda *_: statements.append(1))
        for number, now in enumerate([*[0] * 200, 2 * DAY]):
            statements.clear()
            assert budgets.total_if_full(tx, charge, now) is None
            budgets.add(tx, charge, str(number), now)
            assert len(statements) <= (70 if now else 6)  # Only a page of the old ones is cleared.

    with opened_store(database_url) as store:
        store.migrate()
        store.write(work)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('name = "refunds for one order"', "", "needs a name"),
        ("limit = 100", 'limit = "1,000"', "without quotes"),
        ("limit = 100", "limit = nan", "above 0"),
        ("limit = 100", "limit = 0", "above 0"),
        ('sum = "args.amount"\nper = "args.order"\nlimit = 100', "limit = 1.5", "whole calls"),
        ('"24h"', "24", "window is 24"),
        ('"24h"', '"1M"', "window is '1M'"),
        ('sum = "args.amount"', 'sum = "amount"', 'such as "args.amount"'),
        ('"args.order"', '"order"', "per must name"),
        ("window", "windows", "Did you mean window"),
        ("args.amount > 0", "now.getHours('Berlin') > 8", "not a time zone"),
        (
            '<= 50"',
            '<= 50 && now.getHours() > 8"\nmatch = [{ args = { amount = 1 } }]',
            "give the example a time",
        ),
    ],
)
def test_a_mistake_names_its_fix(old, new, words):
    with pytest.raises(SetupError, match=words):
        read_policy_file(MANUAL.replace(old, new))


@pytest.mark.parametrize(
    ("call", "verdict", "why"),
    [
        ("amount=10 order=A", "Allowed", "would be charged 10. The limit is 20 of args.amount"),
        ("amount=30 order=A", "A person", "more than the whole limit"),
        ("amount=10", "A person", "args.order is missing"),
    ],
)
async def test_check_explains_a_budget(tmp_path, call, verdict, why):
    (path := tmp_path / "draft.toml").write_text(MANUAL.replace("100", "20"))
    out = (await hilbot("policy", "check", "-f", str(path), "refund", *call.split()))[1]
    assert out.startswith(verdict) and why in out


async def test_a_replay_keeps_totals_and_time_as_the_record_has_them(slack, rules):
    rules.write_text('[[allow]]\naction = "refund"')
    clock = Clock()
    async with connect(clock=clock) as connection:
        for clock.skipped in (0, 0, 0, 0, 2 * DAY, 9 * DAY):
            assert await refund(connection)
    until = datetime.fromtimestamp(clock() - DAY, UTC).isoformat()
    rules.write_text(MANUAL.replace("args.amount > 0", f"now < timestamp('{until}')"))

    out = (await hilbot("policy", "replay"))[1]

    assert "3 would be allowed, 0 denied and 3 asked" in out
    assert "The budget “refunds for one order” would send 2 calls to a person" in out


def test_the_starter_leaves_no_refund_to_just_anyone():
    starter = (ROOT / "examples/policies/refunds.toml").read_text()
    for amount in (20, 999):
        found = matches(starter, order="A", amount=amount, currency="USD")
        assert found.charges and any(rule.policy.approvers for rule in found.policies)
        assert (choose(found) is None) == (amount == 999)


@pytest.mark.parametrize(
    ("time", "applies"),
    [("03-27T07:30", False), ("03-27T06:30", True), ("03-28T12:00", True), ("03-30T06:30", False)],
)
def test_now_follows_a_zone_and_its_summer_time(time, applies):
    at = datetime.fromisoformat(f"2026-{time}Z").timestamp()
    assert bool(matches(NIGHTS.replace("deploy", "refund"), at=at).policies) == applies


@pytest.mark.parametrize("has_deny", [False, True])
async def test_time_ends_an_approval_only_through_a_deny(slack, rules, has_deny):
    clock = Clock()
    closing = f"timestamp('{datetime.fromtimestamp(clock() + 30, UTC).isoformat()}')"
    allow = f'[[allow]]\nname = "by day"\naction = "refund"\nwhen = "now < {closing}"\n'
    text = allow + f'[[deny]]\naction = "refund"\nwhen = "now >= {closing}"\n' * has_deny
    rules.write_text(text)
    async with connect(clock=clock) as connection:
        assert await refund(connection, key="a", will_claim=True)
    rules.write_text(text + "# Changed.\n" * (not has_deny))
    clock.skipped = 40
    async with connect(clock=clock) as connection:
        decision = await refund(connection, key="a", will_claim=True)
    assert decision.outcome == ("rejected" if has_deny else "approved")
