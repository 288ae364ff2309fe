import asyncio

import pytest
from lazybridge import Agent, ContentGuard, Envelope, EventType, GuardAction, Memory, Session, Store
from lazybridge.core.types import ImageContent
from lazybridge.testing import MockAgent, scripted_inputs

from hilbot import InvalidRequest, SlackHandler, SupervisionStopped, run_context
from hilbot.adapters._shared import digest
from hilbot.adapters.lazybridge import SupervisorEngine, supervisor_agent
from tests.adapters.examples import example
from tests.harness import audit, kinds


def calc(a: int, b: int = 10) -> int:
    """Add two numbers."""
    return a + b


def decisions(session):
    return [event["payload"] for event in session.events.query(event_type=EventType.HIL_DECISION)]


@pytest.fixture
def researcher():
    return MockAgent(["first draft", "second draft"], name="researcher", default_cost_usd=0.25)


@pytest.fixture
def writer():
    return MockAgent(lambda env: f"Article from {env.task}", name="writer")


@pytest.fixture
def session():
    with Session() as opened:
        yield opened


async def test_each_command_lands_once_in_the_session_and_the_thread(
    slack, anyone, researcher, writer, session, tmp_path, capsys
):
    store = Store(db=str(tmp_path / "store.db"))
    store.write("budget", {"eur": 40})
    engine = SupervisorEngine(tools=[calc], agents=[researcher], store=store, handler=anyone)
    pipeline = Agent.chain(researcher, Agent(engine=engine, name="editor", session=session), writer)
    running = asyncio.create_task(pipeline.run("AI safety"))
    card = await slack.card("first draft")
    for words in ("researcher", "calc(a, b=10)", "budget"):
        assert words in card.text

    for command in ("store budget", "calc(1, 2)", "continued failures worry me", "retry researcher: shorter"):
        await slack.alice.reply(card, command)
    await slack.bob.click(await slack.card("second draft"), "Continue")

    assert (await running).text() == "Article from second draft"
    assert researcher.last_call.task == "first draft\n\nFeedback: shorter"
    made = decisions(session)
    assert [event["kind"] for event in made] == kinds() == ["store", "tool", "unknown", "retry", "continue"]
    assert "40" in made[0]["result"]
    assert (made[1]["agent_name"], made[1]["command"], made[1]["result"]) == ("editor", "calc(1, 2)", "3")
    assert [event["person"]["id"] for event in made] == [slack.alice.id] * 4 + [slack.bob.id]
    events = session.events.query(run_id=session.events.query()[0]["run_id"])
    assert [event["event_type"] for event in events] == ["agent_start", *["hil_decision"] * 5, "agent_finish"]
    assert capsys.readouterr().out == ""


async def test_a_sync_call_with_no_handler_asks_in_slack_each_time(slack, researcher, writer):
    pipeline = Agent.chain(researcher, supervisor_agent(), writer)
    for draft in ("first draft", "second draft"):
        running = asyncio.create_task(asyncio.to_thread(pipeline, "AI safety"))
        card = await slack.card(draft)
        await slack.alice.reply(card, f"continue: my {draft}")

        assert (await running).text() == f"Article from my {draft}"
        assert card.thread_ts is None


async def test_a_sync_call_works_inside_a_running_loop(slack, human, researcher, writer):
    async def person():
        await slack.alice.click(await slack.card("first draft"), "Continue")

    clicking = asyncio.get_running_loop().run_in_executor(None, lambda: asyncio.run(person()))

    result = Agent.chain(researcher, supervisor_agent(handler=human), writer)("AI safety")

    assert result.text() == "Article from first draft"
    await clicking


async def test_stop_halts_the_chain(slack, human, researcher, writer, session):
    memory = Memory()
    supervisor = supervisor_agent(handler=human, session=session, memory=memory)
    running = asyncio.create_task(Agent.chain(researcher, supervisor, writer).run("AI safety"))

    await slack.alice.reply(await slack.card("first draft"), "stop: off topic")

    result = await running
    assert (result.ok, result.error.type, result.text()) == (False, "SupervisionStopped", "")
    assert "off topic" in result.error.message
    assert (writer.call_count, memory.messages()) == (0, [])
    assert [event["kind"] for event in decisions(session)] == ["stop"]
    assert "off topic" in session.events.query(event_type=EventType.AGENT_FINISH)[0]["payload"]["error"]


async def test_a_stream_yields_the_final_text_and_raises_on_stop(slack, human):
    async def streamed(task):
        return [chunk async for chunk in supervisor_agent(handler=human).stream(task)]

    going, stopped = asyncio.create_task(streamed("good")), asyncio.create_task(streamed("poor"))
    await slack.alice.click(await slack.card("good"), "Continue")
    await slack.alice.click(await slack.card("poor"), "Stop")

    assert await going == ["good"]
    with pytest.raises(SupervisionStopped):
        await stopped


class Echo:
    async def run(self, env, **_):
        return Envelope(payload=f"Echo of {env.task}")


@pytest.mark.parametrize("side", ["input_fn", "output_fn"])
async def test_a_retry_passes_the_agents_guard(slack, human, side):
    def screen(text):
        return GuardAction.block("No salaries") if "salaries" in text else GuardAction.allow()

    guarded = Agent(engine=Echo(), name="researcher", guard=ContentGuard(**{side: screen}))
    running = asyncio.create_task(supervisor_agent(agents=[guarded], handler=human).run("the draft"))
    card = await slack.card("the draft")

    await slack.alice.reply(card, "retry researcher: list the salaries")
    line = await slack.message("GuardBlocked: No salaries", thread=card)
    await slack.alice.click(card, "Continue")

    assert (await running).text() == "the draft"
    assert "Echo" not in line.text


async def test_a_retry_leaves_the_loop_free_and_its_cost_is_counted(slack, human):
    release = asyncio.Event()

    async def slowly(env):
        await release.wait()
        return "second draft"

    slow = MockAgent(slowly, name="researcher", default_cost_usd=0.25)
    running = asyncio.create_task(supervisor_agent(agents=[slow], handler=human).run("first draft"))
    await slack.alice.reply(await slack.card("first draft"), "retry researcher")
    await slack.until(lambda: audit("HIL_COMMAND"))
    release.set()
    await slack.alice.click(await slack.card("second draft"), "Continue")

    metadata = (await running).metadata
    assert (metadata.nested_cost_usd, metadata.nested_output_tokens) == (0.25, 20)


async def test_tools_of_the_engine_and_the_agent_are_offered_and_never_replace_the_output(
    slack, human, writer, session
):
    broken = MockAgent(RuntimeError("no quota"), name="broken")
    engine = SupervisorEngine(tools=[writer, broken], handler=human)
    supervisor = Agent(engine=engine, tools=[calc], name="supervisor", session=session)
    running = asyncio.create_task(supervisor.run("the draft"))
    card = await slack.card("the draft")

    for command in ("writer(AI news)", "calc(5)", "broken(now)", "continue"):
        await slack.alice.reply(card, command)

    assert (await running).text() == "the draft"
    results = [event["result"] for event in decisions(session)]
    assert results[:2] == ["Article from AI news", "15"]
    assert "no quota" in results[2]


@pytest.mark.parametrize(
    ("default", "text", "error"), [("continue", "draft", None), (None, "", "InputTimeout")]
)
async def test_a_time_out_takes_the_default_or_ends_in_an_error(slack, human, session, default, text, error):
    await human.say("Starting.")

    result = await supervisor_agent(handler=human, timeout=2, default=default, session=session).run("draft")

    assert (result.text(), result.error and result.error.type) == (text, error)
    by_default = [(event["timed_out"], event["person"]) for event in decisions(session)]
    assert by_default == ([(True, None)] if default else [])


async def test_cancelling_the_pipeline_withdraws_the_card(slack, human, researcher):
    running = asyncio.create_task(Agent.chain(researcher, supervisor_agent(handler=human)).run("AI safety"))
    card = await slack.card("first draft")

    running.cancel()

    await slack.message("HIL_DECISION withdrawn", thread=card)


async def test_the_session_is_the_run_unless_one_is_named(slack, human, session):
    async def supervise(handler, output, shown=None):
        running = asyncio.create_task(supervisor_agent(handler=handler, session=session).run(output))
        await slack.alice.click(await slack.card(shown or output), "Continue")
        await running

    await supervise(human, "same draft")
    await supervise(human, "same draft", "#2")
    await supervise(SlackHandler(run_id="named"), "named draft")
    with run_context("enclosing"):
        await supervise(human, "enclosed draft")

    assert [event.run_id for event in audit()] == [session.session_id] * 2 + ["named", "enclosing"]


async def test_with_a_key_a_restarted_pipeline_rejoins_its_card(slack):
    def start(output):
        supervisor = supervisor_agent(handler=SlackHandler(run_id="report-7"), key="review")
        return asyncio.create_task(supervisor.run(output))

    first = start("the draft")
    card = await slack.card("the draft")
    first.cancel()
    again = start("the draft")
    await slack.alice.reply(card, "continue: final")

    assert (await again).text() == "final"
    assert len(audit("HIL_REQUEST")) == 1
    other = start("another draft")
    await slack.alice.click(await slack.card("another draft"), "Continue")
    assert (await other).text() == "another draft"


async def test_a_key_holds_no_quick_hash_of_a_secret_and_still_tells_outputs_apart(slack):
    def start(output):
        supervisor = supervisor_agent(handler=SlackHandler(run_id="report-7"), key="review")
        return asyncio.create_task(supervisor.run(output))

    for number, output in enumerate(["password=hunter2", "password=hunter3"], 1):
        running = start(output)
        await slack.alice.click(await slack.card(f"#{number} "), "Continue")

        assert (await running).text() == (await start(output)).text() == output
        assert digest(output) not in str(audit(None))


async def test_context_goes_on_as_in_lazybridge_and_attachments_are_named(slack, human):
    memory = Memory()
    chart = ImageContent(base64_data="AAAA", media_type="image/png")
    task = Envelope(task="the draft", context="for the board", images=[chart])
    running = asyncio.create_task(supervisor_agent(handler=human, memory=memory).run(task))
    card = await slack.card("for the board")
    assert "image/png" in card.text

    await slack.alice.click(card, "Continue")

    assert (await running).text() == "the draft\n\nContext:\nfor the board"
    assert "for the board" in memory.text()


def test_lazybridges_own_scripts_work_without_slack(slack, researcher, writer, session):
    script = scripted_inputs(["retry RESEARCHER: more", "retry agent-1: loud", "continue"])
    supervisor = supervisor_agent(agents=[researcher, str.upper], input_fn=script, session=session)

    result = Agent.chain(researcher, supervisor, writer)("AI safety")

    assert result.text() == "Article from FIRST DRAFT\n\nFEEDBACK: LOUD"
    assert decisions(session)[0]["result"] == "second draft"
    assert slack.calls == []


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"handler": "#approvals"}, "not a handler"),
        ({"handler": SlackHandler(), "input_fn": input}, "not both"),
        ({"timeout": -1}, "positive"),
        ({"store": 3}, "store cannot be read"),
        ({"agents": [MockAgent("a"), MockAgent("b")]}, "Two agents"),
    ],
)
def test_a_slip_is_refused_when_the_pipeline_is_built(arguments, words):
    with pytest.raises(InvalidRequest, match=words):
        supervisor_agent(**arguments)


async def test_the_example(slack):
    async with example("lazybridge_supervisor.py") as script:
        await slack.alice.reply(await script.card(slack, "Three risks"), "retry researcher: add sources")
        await slack.alice.click(await script.card(slack, "with sources"), "Continue")

        assert await script.output() == "Article: Three risks, with sources.\n"
