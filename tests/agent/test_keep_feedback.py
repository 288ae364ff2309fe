import asyncio

from hilbot import Supervisor

COMMANDS = ["retry writer: shorter", "retry nobody: lost", "retry writer: warmer"]
PROMPTS = [
    "Write\n\nCurrent output:\nDraft 0\n\nFeedback: shorter",
    "Write\n\nCurrent output:\nDraft 1\n\nEarlier feedback:\n- shorter\n\nFeedback: warmer",
]


def supervisor(prompts, **options):
    def writer(prompt):
        prompts.append(prompt)
        return f"Draft {len(prompts)}"

    return Supervisor(agents=[writer], keep_feedback=True, **options)


async def test_a_retry_gets_the_current_output_and_all_feedback():
    prompts, typed = [], iter([*COMMANDS, "continue"])

    final = await supervisor(prompts, input_fn=lambda _: next(typed)).supervise("Draft 0", task="Write")

    assert (final, prompts) == ("Draft 2", PROMPTS)


async def test_it_does_in_slack_too(slack, anyone):
    prompts = []
    reviewing = asyncio.create_task(supervisor(prompts, handler=anyone).supervise("Draft 0", task="Write"))
    card = await slack.card("Draft 0")

    for command in COMMANDS:
        await slack.alice.reply(card, command)
    await slack.alice.click(await slack.card("Draft 2"), "Continue")

    assert (await reviewing, prompts) == ("Draft 2", PROMPTS)
