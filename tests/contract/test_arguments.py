"""What a guarded call shows of its arguments, and what its function then gets."""

import asyncio
import functools

import pytest

from hilbot import InvalidRequest, SlackHandler, require_approval
from tests.harness import audit


@pytest.fixture
def human(slack):
    return SlackHandler("#approvals")


async def delete_bucket(bucket, *more, force=False, **options):
    return bucket, more, force, options


async def approved(slack, call, words):
    running = asyncio.create_task(call)
    card = await slack.card(words)
    await slack.alice.click(card, "Approve")
    return card, await running


def nested(depth, leaf="bottom"):
    return functools.reduce(lambda inner, _: [inner], range(depth), leaf)


async def test_a_partial_shows_what_it_has_fixed_and_that_cannot_be_edited(slack, anyone):
    fixed = functools.partial(delete_bucket, "prod-backups", region="eu")
    running = asyncio.create_task(require_approval(anyone, editable=True)(fixed)())
    card = await slack.card("delete_bucket")
    assert "prod-backups" in card.text and "eu" in card.text

    await slack.alice.click(card, "Edit")
    modal = await slack.alice.modal()
    assert not {"bucket", "region"} & set(modal.fields)
    await modal.submit({})

    assert await running == ("prod-backups", (), False, {"region": "eu"})


async def test_nothing_hides_behind_layers_of_partials_and_wrappers(slack, human):
    inner = functools.partial(delete_bucket, "a", "b", region="eu")

    @functools.wraps(inner)
    async def logged(*args, **kwargs):
        return await inner(*args, **kwargs)

    guard = require_approval(human, when=lambda bucket: bucket == "a")
    _, result = await approved(slack, guard(functools.partial(logged, "c", force=True))("d"), "Approval")

    assert result == ("a", ("b", "c", "d"), True, {"region": "eu"})
    shown = audit()[0].shown["arguments"]
    assert (shown["bucket"], shown["more (fixed)"], shown["more"]) == ("a", ["b", "c"], ["d"])
    assert (shown["force"], shown["region"]) == (True, "eu")


async def test_a_partial_still_writes_to_the_object_that_it_holds(slack, human):
    async def note(log, line):
        log.append(line)

    log = []
    await approved(slack, require_approval(human)(functools.partial(note, log))("hello"), "note")

    assert log == ["hello"]


async def test_an_omitted_argument_is_named_and_passes_untouched_and_unseen(slack, anyone):
    @require_approval(anyone, omit=["session"])
    async def refund(session, amount):
        session["refunded"] = amount

    session = {"customer": "Ingrid"}
    session["self"] = session
    running = asyncio.create_task(refund(session, 5))
    card = await slack.card("refund")
    session["changed"] = "meanwhile"
    await slack.alice.click(card, "Approve")
    await running

    assert session["refunded"] == 5
    assert "not shown: session" in card.text
    assert audit()[0].shown["omitted"] == ["session"]
    assert "Ingrid" not in str([slack.calls, audit(None)])


async def test_a_revealed_argument_is_shown_everywhere_and_can_be_edited(slack, anyone):
    @require_approval(anyone, reveal="token", editable=True)
    async def sell(token, password):
        return token, password

    running = asyncio.create_task(sell("dogecoin", "hunter2"))
    card = await slack.card("sell")
    assert "dogecoin" in card.text
    await slack.alice.click(card, "Edit")
    modal = await slack.alice.modal()
    assert list(modal.fields) == ["token"]
    await modal.submit({"token": "litecoin"})

    assert await running == ("litecoin", "hunter2")
    [edit] = audit()
    assert edit.shown["arguments"] == {"token": "litecoin", "password": "[masked]"}
    assert (edit.shown["revealed"], edit.shown["masked"]) == (["token"], ["password"])
    assert (edit.data["before"], edit.data["after"]) == ({"token": "dogecoin"}, {"token": "litecoin"})
    assert '"dogecoin" → "litecoin"' in (await slack.message("HIL_DECISION edit")).text
    await slack.message('Edited by alice\ntoken: "dogecoin" → "litecoin"')
    assert "hunter2" not in str([slack.calls, audit(None)])


async def test_the_card_shows_what_must_be_judged_and_hides_passwords(slack, human):
    judged = {
        "resource": "arn:aws:secretsmanager:eu-west-1:123456789012:secret:*",
        "sql": "DELETE FROM sessions WHERE token=token",
        "code": "token = ADMIN_TOKEN",
        "fromToken": "ETH",
        "secret": "billing",
    }
    commands = ["curl -u user:{} x", "mysql -p{} shop", "aws configure set aws_secret_access_key {}"]
    hidden = {f"command{n}": command.format("hunter2") for n, command in enumerate(commands)}

    card, _ = await approved(slack, human.approve("delete_secret", judged | hidden), "delete_secret")

    shown = [*judged.values(), *(command.format("[masked]") for command in commands)]
    assert [text for text in shown if text not in card.text] == []
    assert sorted(audit()[0].shown["arguments"].values()) == sorted(shown)
    assert "hunter2" not in str([slack.calls, audit(None)])


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"omit": ["sesion"]}, "omit names 'sesion', .* session, token"),
        ({"reveal": ["tokn"]}, "reveal names 'tokn'"),
        ({"omit": "token", "reveal": "token"}, "both omit and reveal"),
        ({"reveal": True}, "reveal takes the names"),
    ],
)
def test_a_wrong_name_is_refused_when_the_function_is_decorated(options, problem):
    with pytest.raises(InvalidRequest, match=problem):
        require_approval(SlackHandler("#approvals"), **options)(lambda session, token: None)


async def test_arguments_may_reach_the_limits_of_depth_and_digits(slack, anyone):
    arguments = {"tree": nested(64), "number": -(10**4299 - 1)}
    asking = asyncio.create_task(anyone.approve("plant", arguments, key="once"))

    await slack.alice.click(await slack.card("plant"), "Reject")

    assert (await asking).arguments == audit()[0].shown["arguments"] == arguments


@pytest.mark.parametrize(
    ("value", "problem"),
    [
        (nested(65), "nested over 64 deep"),
        (10**5000, "over 4,299 digits"),
        ({10**5000: 1}, "Pass it as text"),
    ],
    ids=["deep", "number", "key"],
)
async def test_an_argument_over_a_limit_is_refused_by_name(value, problem):
    with pytest.raises(InvalidRequest, match=f"The argument 'size' .*{problem}"):
        await SlackHandler("#approvals").approve("grow", {"size": value})
