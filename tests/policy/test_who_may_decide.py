"""People against ways of acting, through the sandbox."""

import asyncio

import pytest
from pydantic import BaseModel

from hilbot import Policy, SlackHandler, Supervisor
from tests.harness import audit


class Note(BaseModel):
    text: str


def supervise(human):
    agents = {"writer": lambda task: "New draft"}
    return Supervisor(
        agents=agents, tools={"ping": lambda: "pong"}, store={"plan": 1}, handler=human
    ).supervise("Draft")


START = {
    "question": lambda human: human.ask("Region?", ["eu", "us"]),
    "approval": lambda human: human.approve("purge", {"days": 30}, editable=True),
    "form": lambda human: human.form("Details", Note),
    "supervision": supervise,
}


def click(label):
    return lambda person, card: person.click(card, label)


def typed(text):
    return lambda person, card: person.reply(card, text)


def through_modal(label, values):
    async def act(person, card):
        await person.click(card, label)
        try:
            modal = await person.modal(timeout=0)  # It is opened before the click is acknowledged.
        except AssertionError:
            return
        await modal.submit(values)

    return act


# The request, the way of acting, and the kind of decision that it makes.
WAYS = {
    "choice button": ("question", click("eu"), "input"),
    "typed answer": ("question", typed("eu"), "input"),
    "approve button": ("approval", click("Approve"), "approve"),
    "reject button": ("approval", click("Reject"), "reject"),
    "typed approve": ("approval", typed("approve"), "approve"),
    "typed reject": ("approval", typed("reject: no"), "reject"),
    "note modal": ("approval", through_modal("Reject with note", {"Note": "No"}), "reject"),
    "edit modal": ("approval", through_modal("Edit", {"days": "7"}), "edit"),
    "form modal": ("form", through_modal("Fill in", {"Text": "Hello"}), "input"),
    "continue button": ("supervision", click("Continue"), "continue"),
    "stop button": ("supervision", click("Stop"), "stop"),
    "retry modal": ("supervision", through_modal("Retry", {"Feedback": "shorter"}), "retry"),
    "continue": ("supervision", typed("continue"), "continue"),
    "stop": ("supervision", typed("stop: enough"), "stop"),
    "retry": ("supervision", typed("retry writer: shorter"), "retry"),
    "store": ("supervision", typed("store plan"), "store"),
    "tool": ("supervision", typed("ping()"), "tool"),
}

# The policy, those whom it refuses with the words that they are told, and one whom it lets through.
PEOPLE = {
    "default": (None, {"guest": "Guests", "outsider": "another organisation"}, "carol"),
    "group": (Policy(["@oncall"]), {"carol": "not among the approvers", "guest": "Guests"}, "bob"),
    "named person": (Policy(["UCAROL"]), {"alice": "not among the approvers"}, "carol"),
    "guests": (Policy(allow_guests=True), {"outsider": "another organisation"}, "guest"),
    "outsiders": (Policy(allow_external=True), {"guest": "Guests"}, "outsider"),
}


@pytest.fixture
async def start(slack):
    tasks = []

    async def begin(request, **options):
        tasks.append(asyncio.create_task(START[request](SlackHandler(**options))))
        return await slack.card()

    yield begin
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


def decisions():
    return [(event.kind, event.person and event.person.id) for event in audit()]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("people", PEOPLE)
async def test_one_check_covers_every_way_of_acting(slack, start, people, way):
    (policy, refused, allowed), (request, act, kind) = PEOPLE[people], WAYS[way]
    card = await start(request, policy=policy)

    for name, words in refused.items():
        await act(getattr(slack, name), card)
        assert words in await getattr(slack, name).private_notice()
    await act(getattr(slack, allowed), card)

    expected = [
        *(("refused", getattr(slack, name).id) for name in refused),
        (kind, getattr(slack, allowed).id),
    ]
    await slack.until(lambda: len(decisions()) >= len(expected))
    assert decisions() == expected


@pytest.mark.parametrize("way", WAYS)
async def test_a_bot_decides_nothing(slack, start, way):
    request, act, _ = WAYS[way]

    await act(slack.robot, await start(request))

    assert {kind for kind, _ in decisions()} <= {"refused"}
    assert audit("HIL_COMMAND") == []


@pytest.mark.parametrize("way", [way for way, (request, _, _) in WAYS.items() if request == "approval"])
@pytest.mark.parametrize("allowed", [False, True])
async def test_a_requester_may_reject_and_not_approve(slack, start, way, allowed):
    request, act, kind = WAYS[way]
    card = await start(request, requester=slack.alice.id, policy=Policy(allow_self_approval=allowed))

    await act(slack.alice, card)

    assert decisions() == [(kind if allowed or kind == "reject" else "refused", slack.alice.id)]


@pytest.fixture
def short_memory(timings):
    timings.directory = 0


async def test_a_modal_is_checked_again_when_it_is_submitted(slack, short_memory, start):
    card = await start("approval", policy=Policy(["@oncall"]))
    await slack.alice.click(card, "Edit")
    modal = await slack.alice.modal()
    slack.add_group("oncall", [slack.bob])

    errors = await modal.submit({"days": "1"})

    assert "not among the approvers" in errors["days"]
    assert decisions() == [("refused", slack.alice.id)]


@pytest.mark.parametrize("method", ["users.info", "usergroups.users.list"])
async def test_a_failed_look_up_refuses_and_says_so(slack, short_memory, start, method):
    card = await start("approval", policy=Policy(["@oncall"]))
    slack.faults.http_error(method, times=None)

    await slack.alice.click(card, "Approve")
    assert "Try again" in await slack.alice.private_notice()
    slack.faults.clear()
    await slack.alice.click(card, "Approve")

    assert decisions() == [("refused", slack.alice.id), ("approve", slack.alice.id)]


async def test_each_refusal_is_audited_and_only_the_first_is_posted(slack, start):
    card = await start("approval")

    for _ in range(3):
        await slack.guest.click(card, "Approve")
    await slack.alice.click(card, "Reject")

    await slack.message("HIL_DECISION reject")
    assert [kind for kind, _ in decisions()] == ["refused"] * 3 + ["reject"]
    assert "".join(message.text for message in slack.thread(card)).count("HIL_DECISION refused") == 1
