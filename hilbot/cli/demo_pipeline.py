"""The demo's agents, which are plain functions, and the pipeline that a person supervises."""

import re

from .. import (
    ApprovalDenied,
    Connection,
    Policy,
    SlackHandler,
    SupervisionStopped,
    Supervisor,
    require_approval,
)
from .terminal import tell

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


async def run_pipeline(connection: Connection, quorum: int) -> bool:
    """Returns False if the person stopped it."""
    human = SlackHandler(run_id="demo", title="Write up the cache rollout", connection=connection)
    tell("The agents here are plain functions that respond to feedback. No model is called.\n")
    tell("1. Review the researcher's notes. In the card's thread, try these, then `continue`:")
    tell("     retry researcher: more    retry writer: shorter    store plan    search(cost)")
    supervisor = Supervisor(agents=[researcher, writer], tools=[search], store=STORE, handler=human)
    try:
        reviewed = await supervisor.supervise(researcher("the cache rollout"))
    except SupervisionStopped as stop:
        tell(f"\n{stop}")
        return False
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
    return True
