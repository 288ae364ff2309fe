"""`HumanEngine`'s UI, and the exporter."""

import asyncio
import textwrap
from datetime import date

import pytest
from lazybridge import Agent, EventType, Session
from lazybridge.ext import hil
from lazybridge.testing import scripted_inputs
from pydantic import BaseModel, Field, SecretStr, field_validator

from hilbot import ConsoleHandler, InvalidRequest, run_context
from hilbot.adapters.lazybridge import SlackChannel, SlackExporter, SlackUI, human_agent, supervisor_agent
from tests.adapters.examples import example
from tests.harness import audit, kinds


class Payment(BaseModel):
    cents: int = Field(alias="euros", title="Euros")
    due: date
    pin: SecretStr
    note: str = "none"

    @field_validator("cents")
    @classmethod
    def _from_euros(cls, euros):
        if euros > 100:
            raise ValueError("is over the limit")
        return euros * 100


async def test_a_reply_is_the_human_engines_output(slack, human):
    agent = Agent(engine=hil.HumanEngine(ui=SlackUI(human)), name="reviewer")
    running = asyncio.create_task(agent.run("Which title?"))

    await slack.alice.reply(await slack.card("Which title?"), "On Safety")

    assert (await running).text() == "On Safety"


async def test_a_model_output_is_a_form_whose_values_arrive_as_submitted(slack, human):
    running = asyncio.create_task(human_agent(handler=human, output=Payment).run("Payment details"))
    for prompt, euros in [("Payment details", 500), ("over the limit", 12)]:
        await slack.alice.click(await slack.card(prompt), "Fill in")
        assert not await (await slack.alice.modal()).submit(
            {"Euros": euros, "Due": "2030-01-31", "Pin": "4711"}
        )

    payment = (await running).payload

    assert type(payment) is Payment
    assert (payment.cents, payment.due, payment.note) == (1200, date(2030, 1, 31), "none")
    assert payment.pin.get_secret_value() == "4711"


async def test_the_time_out_and_default_hold_for_text_and_forms(slack, human):
    await human.say("Starting.")
    filled = '{"euros": 1, "due": "2030-01-31", "pin": "0"}'
    agents = [
        human_agent(handler=human, timeout=2, default="skip"),
        human_agent(handler=human, timeout=2, default=filled, output=Payment),
        human_agent(handler=human, timeout=2),
        human_agent(handler=human, timeout=2, output=Payment),
    ]

    text, form, *failed = await asyncio.gather(*(agent.run("Anyone?") for agent in agents))

    assert (text.text(), form.payload.cents) == ("skip", 100)
    assert [result.error.type for result in failed] == ["InputTimeout"] * 2
    assert kinds() == ["timeout"] * 4


@pytest.mark.parametrize("part", [SlackUI, SlackChannel, SlackExporter])
def test_a_handler_that_is_not_slacks_is_refused(part):
    with pytest.raises(InvalidRequest, match="needs a SlackHandler"):
        part(ConsoleHandler())


async def test_the_exporter_posts_only_what_was_decided_elsewhere(slack, human):
    class Kiosk:
        async def prompt(self, task, **_):
            return "typed at the kiosk"

    session = Session(exporters=[SlackExporter(human)])
    pipeline = Agent.chain(
        supervisor_agent(handler=human, session=session, name="in_slack"),
        human_agent(handler=human, session=session, name="also_in_slack"),
        hil.human_agent(ui=Kiosk(), session=session, name="kiosk"),
        hil.supervisor_agent(input_fn=scripted_inputs(["continue"]), session=session, name="native"),
        supervisor_agent(input_fn=scripted_inputs(["continue"]), session=session, name="scripted"),
    )
    with run_context("report-7"):
        running = asyncio.create_task(pipeline.run("the draft"))
    card = await slack.card("the draft")
    await slack.alice.reply(card, "continue: Which title?")
    await slack.alice.reply(await slack.card("Question"), "On Safety")
    await running
    assert len(session.events.query(event_type=EventType.HIL_DECISION)) == 5
    session.close()

    assert kinds() == ["continue", "input"]
    assert [event.data["agent_name"] for event in audit("HIL_REPORTED")] == ["kiosk", "native", "scripted"]
    assert "The agent reported this" in (await slack.message("typed at the kiosk", thread=card)).text


async def test_one_exporter_gives_each_session_its_thread(slack):
    exporter, ids = SlackExporter(), []
    for result in ({"rows": 3}, None):
        with Session(exporters=[exporter]) as session:
            session.emit(EventType.HIL_DECISION, {"kind": "approve", "result": result})
            ids.append(session.session_id)

    reported = [(event.run_id, event.data["result"]) for event in audit("HIL_REPORTED")]
    assert reported == [(ids[0], '{"rows": 3}'), (ids[1], "")]


def test_an_export_that_fails_is_logged(slack, caplog, monkeypatch):
    monkeypatch.delenv("HILBOT_CHANNEL")
    with Session(exporters=[SlackExporter()]) as session:
        session.emit(EventType.HIL_DECISION, {"kind": "approve"})

    assert "was not posted" in caplog.text and "No channel" in caplog.text


async def test_a_decision_in_a_scripts_last_line_is_still_posted(slack, tmp_path):
    source = """
        from lazybridge import EventType, Session
        from hilbot.adapters.lazybridge import SlackExporter

        Session(exporters=[SlackExporter()]).emit(EventType.HIL_DECISION, {"kind": "input", "result": "late"})
    """
    (tmp_path / "script.py").write_text(textwrap.dedent(source))

    async with example(tmp_path / "script.py") as script:
        await script.output()

    assert "HIL_REPORTED" in (await slack.message("late")).text
