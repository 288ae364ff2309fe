"""`hilbot demo`: a short tour, in the sandbox or in a real workspace."""

import asyncio
import os
import re
import shlex
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from .. import (
    ApprovalDenied,
    Connection,
    Policy,
    RunStopped,
    SlackHandler,
    SupervisionStopped,
    Supervisor,
    require_approval,
)
from ..agent.connection.connection import connect, connect_with
from ..coding import effects_of
from .sandbox import Browser, Port, running_sandbox
from .terminal import run, tell


def demo(
    slack: Annotated[
        bool, typer.Option("--slack", help="Run in the real workspace that your tokens are for.")
    ] = False,
    channel: Annotated[str | None, typer.Option(help="Default: HILBOT_CHANNEL.")] = None,
    quorum: Annotated[int, typer.Option(min=1, help="How many people must approve the third step.")] = 2,
    port: Port = 0,
    browser: Browser = True,
) -> None:
    """Try a review, a question, an approval, rules, a coding agent, a batch, a budget and a stop."""
    from ..settings import load_settings

    async def play(connection: Connection) -> None:
        async with connection:
            try:
                await run_pipeline(connection, quorum)
                await run_chores(connection)
            except (RunStopped, SupervisionStopped) as stop:
                tell(f"\n{stop}\n")
            if not slack:
                database = shlex.quote(os.environ["HILBOT_DATABASE_URL"])
                tell(
                    "The demo is over, and the thread is its record. For its audit report, run this in "
                    "another terminal, and open the file:\n\n"
                    f"  HILBOT_DATABASE_URL={database} hilbot audit export --format html > report.html\n\n"
                    "Ctrl-C stops the sandbox and deletes its database."
                )
                await asyncio.Future()

    with ExitStack() as stack:
        if slack:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="hilbot-"))
            tell(
                "The demo's made-up decisions stay out of your database, so a later "
                "`hilbot audit verify --slack` needs --skip-thread for its thread, unless you delete that.\n"
            )
            settings = load_settings(
                hilbot_channel=channel,
                hilbot_database_url=f"sqlite:///{folder}/demo.db",
                hilbot_config=RULES,
            )
            settings.hilbot_url = None  # Always an embedded bot, which checks the tokens when it starts.
            connection = connect_with(settings)
        else:
            os.environ.update(stack.enter_context(running_sandbox(port, browser)), HILBOT_CONFIG=str(RULES))
            os.environ.pop("HILBOT_URL", None)
            connection = connect(channel=channel)
        run(play(connection), on_signal=0)


# The demo's agents, which are plain functions, and the pipeline that a person supervises.

FACTS = {
    "latency": "Checkout latency fell from 840 ms to 310 ms after the cache went live.",
    "cost": "Database cost is down 18%, as most reads no longer reach it.",
    "errors": "Errors held steady at 0.2% through the rollout.",
    "risk": "One risk remains: a cold cache after a regional failover.",
    "support": "Support tickets about slow pages halved in two weeks.",
}
STORE = {
    "plan": "1. Gather the facts\n2. Review them with a person\n3. Write it up\n4. Publish",
    "owner": "Platform team",
}
HEADING = "## The new cache: what changed"


def researcher(task: str) -> str:
    """Finds three facts, all of them if told "more", or those whose topic the feedback names."""
    feedback = _feedback(task)
    named = [fact for topic, fact in FACTS.items() if topic.rstrip("s") in feedback]
    everything = re.search(r"more|all|longer|detail", feedback)
    facts = named or list(FACTS.values())[: None if everything else 1 if "short" in feedback else 3]
    missed = _cannot(
        feedback, bool(named or everything or "short" in feedback), f"more, shorter, {', '.join(FACTS)}"
    )
    return "\n".join(["**Notes on the cache rollout**", *(f"- {fact}" for fact in facts)]) + missed


def writer(task: str) -> str:
    """Turns notes into an update: shorter, longer, friendlier or in bullets, as the feedback says."""
    feedback = _feedback(task)
    wishes = set(re.findall(r"short|brief|long|friendl|bullet", feedback))
    facts = re.findall(r"^- (.+)", task, re.MULTILINE) or [task.partition("\n\nFeedback:")[0]]
    facts = facts[:1] if wishes & {"short", "brief"} else list(FACTS.values()) if "long" in wishes else facts
    body = "\n".join(f"- {fact}" for fact in facts) if "bullet" in wishes else " ".join(facts)
    greeting = "Good news, everyone!\n\n" if "friendl" in wishes else ""
    return f"{HEADING}\n{greeting}{body}" + _cannot(
        feedback, bool(wishes), "shorter, longer, friendlier, bullets"
    )


def search(query: str) -> str:
    """Looks through the facts."""
    words = re.findall(r"\w+", query.lower())
    found = [
        fact for topic, fact in FACTS.items() if any(word in f"{topic} {fact.lower()}" for word in words)
    ]
    return "\n".join(found) or f"Nothing found. The topics are {', '.join(FACTS)}."


def _feedback(task: str) -> str:
    return task.partition("\n\nFeedback:")[2].strip().lower()


def _cannot(feedback: str, understood: bool, known: str) -> str:
    return f"\n\n_I am a plain function, and know only: {known}._" if feedback and not understood else ""


async def run_pipeline(connection: Connection, quorum: int) -> None:
    human = SlackHandler(run_id="demo", title="Write up the cache rollout", connection=connection)
    tell("The agents here are plain functions that respond to feedback. No model is called.\n")
    tell("1. Review the researcher's notes. In the card's thread, try these, then `continue`:")
    tell("     retry researcher: more    retry writer: shorter    store plan    search(cost)")
    supervisor = Supervisor(agents=[researcher, writer], tools=[search], store=STORE, handler=human)
    reviewed = await supervisor.supervise(researcher("the cache rollout"))
    update = reviewed if reviewed.startswith(HEADING) else writer(reviewed)

    tell("2. Answer the question with a button.")
    audience = await human.get_input(
        f"The writer is done.\n\n{update}\n\n**Who is it for?**", ["Engineering", "Everyone"]
    )

    @require_approval(
        human, policy=Policy(quorum=quorum), editable=True, reason="The update is ready to go out."
    )
    async def publish(title: str, audience: str, pin_for_days: int = 3) -> str:
        return f"Published “{title}” to {audience}, pinned for {pin_for_days} days. (Only in this demo.)"

    others = f" It takes {quorum} different people, so then approve as someone else." if quorum > 1 else ""
    tell(f"3. Click Edit, change an argument and approve.{others}")
    try:
        outcome = await publish("The new cache: what changed", audience)
    except ApprovalDenied as denial:
        outcome = f"Nothing was published. {denial}"
    await human.say(outcome)
    print(f"\n{update}\n\n{outcome}\n", flush=True)


# The demo's second half: an agent with many small calls, and the ways to be asked about fewer of them.

RULES = Path(__file__).with_name("demo_rules.toml")

_REGIONS = ("eu_west", "us_east", "ap_south")
_CREDITS = {"A-1041": 12, "A-1057": 8, "A-1062": 15, "A-1078": 900, "A-1090": 10, "A-1093": 9}
_LOG_PAGES, _SECONDS_A_PAGE = 10, 0.5


async def run_chores(connection: Connection) -> None:
    human = SlackHandler(run_id="demo", title="Finish the cache rollout", connection=connection, batch=True)
    try:
        await human.check()
        for chore in (_meet_the_rules, _edit_code, _credit_orders, _read_logs):
            await chore(human)
    except RunStopped:
        await human.say("I was stopped, and make no more calls.")
        raise


async def _meet_the_rules(human: SlackHandler) -> None:
    tell("4. Just watch. One rule allows three reads with no card, and another denies a drop.")
    for metric in ("latency", "cost", "errors"):
        await human.approve("read_metric", {"name": metric})
    await human.approve("drop_table", {"name": "old_cache"})


async def _edit_code(human: SlackHandler) -> None:
    tell("5. A coding agent edits a file. Click Allow edits for 10m, and its other edits need no card.")
    sources = []
    with tempfile.TemporaryDirectory(prefix="hilbot-") as project:
        for region in _REGIONS:
            await human.check()
            edit = {"file_path": f"{region}.py", "old_string": "CACHE = False", "new_string": "CACHE = True"}
            effects = effects_of("Edit", edit, project, project)
            if decision := await human.approve("Edit", edit, effects=effects):
                sources.append(decision.source)
    made = f"Made {len(sources)} of {len(_REGIONS)} edits, {sources.count('grant')} under a grant."
    await human.say(f"{made} (Only in this demo.)")


async def _credit_orders(human: SlackHandler) -> None:
    @require_approval(human, reason="These customers were charged twice while checkout was slow.")
    async def credit(order: str, amount: int, currency: str) -> int:
        return amount

    async def try_to_credit(order: str) -> int:
        try:
            return await credit(order, _CREDITS[order], "EUR")
        except ApprovalDenied:
            return 0

    await human.check()
    tell(f"6. {len(_CREDITS)} credits share a card. One looks wrong: click Choose…, and reject only that.")
    paid = await asyncio.gather(*map(try_to_credit, _CREDITS))
    await human.say(f"Credited {sum(paid)} EUR in all. (Only in this demo.)")


async def _read_logs(human: SlackHandler) -> None:
    await human.check()
    tell("7. The agent now reads logs on and on, until a budget of 5 pages makes it ask.")
    tell("     Click Stop run on the tally, or reply `stop run: enough`.")
    await human.say("Next I will read all the logs, a page at a time.")
    for page in range(1, _LOG_PAGES + 1):
        if not await human.approve("read_log", {"page": page}):
            break
        await asyncio.sleep(_SECONDS_A_PAGE)
    await human.check()
