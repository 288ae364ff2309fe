"""The supervisor away from Slack."""

import asyncio
import queue
from collections import defaultdict
from functools import partial

import pytest

from hilbot import HilbotError, InputTimeout, InvalidRequest, SupervisionStopped, Supervisor, run_context
from hilbot.testing import AutoApproveHandler, scripted_inputs
from tests.agent.people import SILENCE, Answers
from tests.text.samples import TOKEN


def search(q: str):
    return f"Found {q}"


async def calc(a: int, b: int = 1):
    return a / b


def writer(prompt):
    return f"<{prompt}>"


async def results(*commands, **options):
    """What each command showed, and the final output."""
    events = []
    options = {"tools": [search, calc], "agents": [writer]} | options
    typing = scripted_inputs([*commands, "continue"])
    final = await Supervisor(input_fn=typing, on_event=events.append, **options).supervise("Draft")
    return [event["result"] for event in events[:-1]], final


@pytest.mark.parametrize("source", ["input_fn", "ainput_fn", "handler"])
async def test_every_command_gives_one_event(source):
    typed = [
        "",
        "hello",
        "retry writer: shorter",
        "store plan",
        "search(AI news)",
        "calc(6, b=3)",
        "continue",
    ]
    person, events = Answers(*typed), []
    sources = {"input_fn": scripted_inputs(typed), "ainput_fn": person.get_input, "handler": person}
    supervisor = Supervisor(
        tools=[search, calc],
        agents=[writer],
        store={"plan": "Three parts"},
        on_event=events.append,
        **{source: sources[source]},
    )

    with run_context("run-7"):
        final = await supervisor.supervise("Draft", task="Write")

    assert final == "<Write\n\nFeedback: shorter>"
    assert [e["kind"] for e in events] == ["empty", "unknown", "retry", "store", "tool", "tool", "continue"]
    assert [e["command"] for e in events] == typed
    assert [e["result"] for e in events[2:]] == [final, "Three parts", "Found AI news", "2.0", final]
    assert "calc(a, b=1)" in events[1]["result"]
    assert {(e["type"], e["agent_name"], e["run_id"]) for e in events} == {
        ("HIL_DECISION", "supervisor", "run-7")
    }


async def test_the_person_sees_each_output_and_is_offered_no_choice_to_fall_back_on():
    person = Answers("retry writer", "store blank", "continue: Mine")

    final = await Supervisor(agents=[writer], store={"blank": ""}, handler=person).supervise("Draft")

    assert final == "Mine"
    assert "Draft" in person.prompts[0] and "Store keys: blank" in person.prompts[0]
    assert "<Draft>" in person.prompts[1]
    assert (person.prompts[2], person.choices) == ("(empty)", [None] * 3)


async def test_unclear_orders_do_not_end_it_and_stop_does():
    person = Answers("continued failures worry me, stop", "continue after Bob checks", "stop: Off topic")

    with pytest.raises(SupervisionStopped) as stopped:
        await Supervisor(handler=person).supervise("Draft")

    assert stopped.value.reason == "Off topic"
    assert "continue: <text>" in person.prompts[2]


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("calc(1, 0)", "calc failed with ZeroDivisionError"),
        ("calc(1, 2, 3)", "was not called"),
        ("calc(1, b=len('a'))", "plain values"),
        ("calc('1', 2)", "a must be a whole number"),
        ("nothing(1)", "no tool named"),
        ("retry editor: x", "Name one of: writer"),
        ("store plan", "no store"),
    ],
)
async def test_a_failure_is_shown_and_the_output_stays(command, shown):
    (result,), final = await results(command)

    assert shown in result
    assert final == "Draft"


@pytest.mark.parametrize(
    ("agent", "shown"),
    [(lambda _: 1 / 0, "ZeroDivision"), (lambda _: None, "nothing"), (lambda _: "x" * 1_000_001, "1 MB")],
)
async def test_a_failed_retry_keeps_the_output(agent, shown):
    (result,), final = await results("retry writer", agents={"writer": agent})

    assert (shown in result, final) == (True, "Draft")


@pytest.mark.parametrize(
    ("command", "final"),
    [
        ("retry WRITER", "writer got Draft"),
        ("retry Bob", "Bob got Draft"),
        ("retry BOB", "Draft"),
        ("retry llama3: a: b", "llama3 got Draft\n\nFeedback: a: b"),
        ("retry llama3:8b", "llama3:8b got Draft"),
        ("retry llama3:8b: a: b", "llama3:8b got Draft\n\nFeedback: a: b"),
    ],
)
async def test_an_agent_is_named_exactly_or_by_a_unique_match(command, final):
    names = ["writer", "Bob", "bob", "llama3", "llama3:8b"]
    agents = {name: partial("{} got {}".format, name) for name in names}

    assert (await results(command, agents=agents))[1] == final


async def test_a_store_is_a_mapping_or_has_read_and_is_never_changed():
    class Notes:
        async def read(self, key):
            return {"plan": {"parts": 3}}.get(key)

    mapping = defaultdict(list, plan={"parts": 3})
    for store in (mapping, Notes()):
        (found, missing), _ = await results("store plan", "store other", store=store)

        assert found == '{\n  "parts": 3\n}'
        assert "nothing under the key 'other'" in missing
    assert list(mapping) == ["plan"]


async def test_tools_come_in_many_shapes():
    class Lookup:
        name = "lookup"

        def __init__(self):
            self.parameters = {"properties": {"id": {"type": "integer"}}, "required": ["id"]}

        async def execute(self, **kwargs):
            return repr(kwargs)

    def loop(q):
        items = [q]
        items.append(items)
        return items

    loop.__annotations__["q"] = "the words to find"

    shown, _ = await results("lookup(7)", "calc(8)", "loop(a)", tools=[Lookup(), partial(calc, b=4), loop])

    assert shown == ["{'id': 7}", "2.0", "['a', [...]]"]


async def test_secrets_are_masked_for_the_person_and_kept_in_the_output():
    store = {"api_key": "abc", "config": {"password": "hunter2"}}

    shown, final = await results(
        "store api_key", "store config", "retry writer", store=store, agents={"writer": lambda _: TOKEN}
    )

    assert shown == ["[masked]", '{\n  "password": "[masked]"\n}', "[masked]"]
    assert final == TOKEN


async def test_a_time_out_takes_the_default_as_nobodys_command():
    events = []
    supervisor = Supervisor(
        handler=Answers(SILENCE), timeout=0.01, default="continue", on_event=events.append
    )

    assert await supervisor.supervise("Draft") == "Draft"
    assert [(e["kind"], e["person"], e["timed_out"]) for e in events] == [("continue", None, True)]


@pytest.mark.parametrize(("default", "kinds"), [(None, []), ("retry writer", ["retry"]), ("ok", ["unknown"])])
async def test_with_no_default_that_ends_it_a_time_out_raises(default, kinds):
    events, person = [], Answers(SILENCE, SILENCE)
    options = {"timeout": 0.01, "default": default, "on_event": events.append}

    with pytest.raises(InputTimeout):
        await Supervisor(agents=[writer], handler=person, **options).supervise("Draft")

    assert [event["kind"] for event in events] == kinds


async def test_a_blocked_input_fn_times_out_and_its_read_serves_the_next_prompt():
    keyboard = queue.Queue()
    supervisor = Supervisor(input_fn=lambda _: keyboard.get(), timeout=0.01)
    with pytest.raises(InputTimeout):
        await supervisor.supervise("First")

    supervisor.timeout = None
    second = asyncio.create_task(supervisor.supervise("Second"))
    for _ in range(10):  # It reaches the read within a few turns of the loop.
        await asyncio.sleep(0)
    keyboard.put("continue")

    assert await second == "Second"


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ({"handler": AutoApproveHandler()}, "not commands"),
        ({"input_fn": scripted_inputs([])}, "ran out|ended"),
        ({"input_fn": lambda _: next(iter([]))}, "ended"),
        ({"ainput_fn": lambda _: None}, "NoneType"),
    ],
)
async def test_a_source_that_never_gives_an_order_is_an_error(source, words):
    with pytest.raises(HilbotError, match=words):
        await Supervisor(**source).supervise("Draft")


async def test_a_failing_listener_loses_no_decision(caplog):
    async def listener(event):
        raise RuntimeError("The listener broke")

    assert await Supervisor(handler=Answers("continue"), on_event=listener).supervise("Draft") == "Draft"
    assert "The listener broke" in caplog.text


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"tools": search}, "Give a list"),
        ({"tools": [lambda: 1]}, "no name"),
        ({"tools": [search, search]}, "Two tools"),
        ({"tools": {"a": 1}}, "cannot be called"),
        ({"agents": {1: writer}}, "a string"),
        ({"agents": {"a": "text"}}, "cannot be called"),
        ({"store": ["plan"]}, "cannot be read"),
        ({"input_fn": ["continue"]}, "Give a function"),
        ({"on_event": []}, "Give a function"),
        ({"input_fn": input, "handler": Answers()}, "not both"),
        ({"handler": "#approvals"}, "not a handler"),
        ({"default": True}, "Give a command"),
        ({"timeout": 0}, "positive"),
    ],
)
def test_bad_options_are_refused_at_once(options, words):
    with pytest.raises(InvalidRequest, match=words):
        Supervisor(**options)


async def test_continue_with_no_colon_replaces_the_output_once_it_is_confirmed():
    answers = ["continue after Bob checks", "no", "y", "continue Back at ten", "y"]

    assert await Supervisor(input_fn=scripted_inputs(answers)).supervise("Draft") == "Back at ten"
