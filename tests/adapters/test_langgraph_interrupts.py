import asyncio
import operator
from decimal import Decimal
from typing import Annotated, Literal, TypedDict

import langsmith
import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt
from pydantic import BaseModel, field_validator

from hilbot import InputTimeout, InvalidRequest, SlackHandler
from hilbot.adapters.langgraph import run
from tests.adapters.examples import WAIT_SECONDS, example
from tests.adapters.reviewing import cards, with_a_deadline
from tests.harness import audit

langsmith.configure(enabled=False)

THREAD = {"configurable": {"thread_id": "release"}}
NEW = {"answers": []}


class State(TypedDict):
    answers: Annotated[list, operator.add]


def graph_of(*nodes, saved=True):
    """The nodes run side by side, and each gives a list of answers."""
    builder = StateGraph(State)
    for number, node in enumerate(nodes):
        builder.add_node(f"node-{number}", lambda state, node=node: {"answers": node()})
        builder.add_edge(START, f"node-{number}")
    return builder.compile(checkpointer=InMemorySaver() if saved else None)


def start(graph, human, input=NEW, config=THREAD):
    async def answers():
        return (await run(graph, input, config, handler=human))["answers"]

    return asyncio.create_task(answers())


def two_questions():
    return [interrupt("Name?"), interrupt("Colour?")]


async def send_text(slack, card, text):
    await slack.alice.reply(card, text)
    await slack.alice.click(await slack.alice.private_message(), "Send as text")


async def test_parallel_interrupts_go_on_as_each_is_answered_and_are_posted_once(slack, human):
    running = start(graph_of(two_questions, lambda: [interrupt("Size?")]), human)
    size = await slack.card("Size?")

    for question, answer in [("Name?", "Ada"), ("Colour?", "blue")]:
        card = await slack.card(question)
        await send_text(slack, card, f"{card.text.split()[0]} {answer}")
    await send_text(slack, size, f"{size.text.split()[0]} large")

    assert (await running, cards()) == (["Ada", "blue", "large"], 3)


@pytest.mark.parametrize(
    ("value", "schema", "label", "answer"),
    [
        ({"question": "Which?", "options": [1, 2]}, None, "2", 2),
        ({"prompt": "Which?", "choices": [None, "x"]}, None, "null", None),
        ({"prompt": "Which?", "choices": [{}, "x"]}, None, "{}", {}),
        ("Which?", bool, "no", False),
        ("Which?", Literal["eu", "us"], "us", "us"),
    ],
)
async def test_a_choice_resumes_with_its_own_value(slack, human, value, schema, label, answer):
    running = start(graph_of(lambda: [interrupt(value, response_schema=schema)]), human)

    await slack.alice.click(await slack.card("Which?"), label)

    assert await running == [answer]


async def test_all_of_an_interrupts_value_is_shown(slack, human):
    running = start(graph_of(lambda: [interrupt({"prompt": "Send it?", "draft": "Dear **Ada**"})]), human)

    await send_text(slack, await slack.card("Dear **Ada**"), "Send")

    assert await running == ["Send"]


async def fill(slack, card, values):
    await slack.alice.click(card, "Fill in")
    assert not await (await slack.alice.modal()).submit(values)


async def test_a_schema_is_a_form_and_what_it_refuses_is_asked_again(slack, human):
    class Expense(BaseModel):
        amount: Decimal
        team: str

        @field_validator("team")
        @classmethod
        def exists(cls, team):
            if team != "ops":
                raise ValueError("no such team")
            return team

    def node():
        return [
            interrupt("Details?", response_schema=Expense).amount,
            interrupt("Days?", response_schema=int),
        ]

    running = start(graph_of(node), human)

    await fill(slack, await slack.card("Details?"), {"Amount": "1.10", "Team": "opps"})
    await fill(slack, await slack.card("no such team"), {"Amount": "1.10", "Team": "ops"})
    await fill(slack, await slack.card("Days?"), {"Answer": 3})

    assert await running == [Decimal("1.10"), 3]


async def test_a_time_out_leaves_the_graph_paused_and_the_next_run_asks_again(slack):
    graph = graph_of(lambda: [interrupt("Name?")])
    async with with_a_deadline(slack) as (human, let_pass):
        running = start(graph, human)
        await let_pass(await slack.card("Name?"))
        with pytest.raises(InputTimeout, match="still paused"):
            await running

        running = start(graph, human, None)
        await send_text(slack, await slack.card("#2 "), "Ada")

        assert await running == ["Ada"]


async def test_a_second_driver_never_gives_one_answer_to_the_next_question(slack, human):
    graph = graph_of(two_questions)
    await graph.ainvoke(NEW, THREAD)
    drivers = [start(graph, human, None), start(graph, human, None)]

    await send_text(slack, await slack.card("Name?"), "Ada")
    await send_text(slack, await slack.card("Colour?"), "blue")

    assert await asyncio.gather(*drivers) == [["Ada", "blue"]] * 2


async def test_an_answer_to_a_question_that_was_settled_elsewhere_is_dropped(slack, human):
    graph = graph_of(two_questions)
    running = start(graph, human)
    card = await slack.card("Name?")

    await graph.ainvoke(Command(resume="Grace"), THREAD)
    await send_text(slack, card, "Ada")
    await send_text(slack, await slack.card("Colour?"), "blue")

    assert await running == ["Grace", "blue"]


async def test_new_input_withdraws_the_card_that_it_leaves_behind(slack, human):
    graph = graph_of(lambda: [interrupt("Name?")])
    stopped = start(graph, human)
    old = await slack.card("Name?")
    stopped.cancel()

    running = start(graph, human)

    await slack.message("HIL_DECISION withdrawn", thread=old)
    await send_text(slack, await slack.card("#2 "), "Ada")
    assert await running == ["Ada"]


async def test_a_resume_shows_the_saved_question_though_the_node_would_reword_it(slack, human):
    starts = []

    def node():
        starts.append(1)
        return [interrupt(f"Which name for start {len(starts)}?")]

    graph = graph_of(node)
    stopped = start(graph, human)
    card = await slack.card("start 1")
    stopped.cancel()
    running = start(graph, human, None)

    await send_text(slack, card, "Ada")

    assert (await running, cards()) == (["Ada"], 1)


@pytest.mark.parametrize(("named", "thread_id"), [("mine", "release"), (None, "line\n" * 100)])
async def test_the_handler_may_name_the_run_and_any_thread_id_will_do(slack, named, thread_id):
    config = {"configurable": {"thread_id": thread_id}}
    running = start(graph_of(lambda: [interrupt("Name?")]), SlackHandler(run_id=named), config=config)

    await send_text(slack, await slack.card("Name?"), "Ada")

    assert await running == ["Ada"]
    assert (audit()[0].run_id == "mine") == bool(named)


@pytest.mark.parametrize(
    ("saved", "config", "words"), [(False, THREAD, "checkpointer"), (True, {}, "thread_id")]
)
async def test_a_graph_that_could_not_resume_is_refused_before_it_asks(slack, human, saved, config, words):
    with pytest.raises(InvalidRequest, match=words):
        await start(graph_of(two_questions, saved=saved), human, config=config)
    assert slack.calls == []


async def test_a_killed_process_resumes_on_the_same_card(slack, tmp_path):
    def connections():
        return sum(call.method == "apps.connections.open" for call in slack.calls)

    async with example("langgraph_restart.py", cwd=tmp_path) as script:
        card = await script.card(slack, "Where does 1.4 go?")
        await script.kill()
    before = connections()

    async with example("langgraph_restart.py", cwd=tmp_path) as script:
        await slack.until(lambda: connections() > before, timeout=WAIT_SECONDS)
        await slack.connected()  # As in Slack, a click is lost while no bot listens.
        await slack.alice.click(card, "us")

        assert await script.output() == "Released 1.4 in us.\n"
    assert cards() == 1
