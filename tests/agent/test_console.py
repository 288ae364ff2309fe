"""The terminal, from real processes whose stdin is a pipe, a file or a pseudo-terminal."""

import asyncio
import io
import os
import pty
from asyncio.subprocess import DEVNULL, PIPE
from contextlib import asynccontextmanager

import pytest

from hilbot import ConsoleHandler, HilbotError
from tests import forked

PRELUDE = """
import asyncio, os, signal
from hilbot import *

def ask(prompt, choices=None, timeout=None, **options):
    tool = HumanInputTool(handler=ConsoleHandler(**options), timeout=timeout)
    try:
        print(asyncio.run(tool.execute(prompt=prompt, choices=choices)))
    except ToolError as error:
        print(error)
"""
TIMED_OUT = "Human input request timed out"


class Program:
    def __init__(self, process, keyboard):
        self.process, self._keyboard = process, keyboard

    def type(self, text):
        os.write(self._keyboard, text.encode())

    async def shows(self, text):
        return (await self.process.stderr.readuntil(text.encode())).decode()

    async def printed(self):
        return (await self.process.stdout.readline()).decode().rstrip("\n")


@asynccontextmanager
async def started(code, stdin):
    process = await asyncio.create_subprocess_exec(
        *forked.python(), "-u", "-c", PRELUDE + code, stdin=stdin, stdout=PIPE, stderr=PIPE
    )
    try:
        yield process
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()


async def run(code, typed=None, stdin=PIPE):
    async with started(code, stdin) as process:
        out, err = await process.communicate(typed and typed.encode())
    return out.decode().splitlines(), err.decode()


@pytest.fixture(params=["pipe", "terminal"])
def program(request):
    """Runs code whose stdin stays open, as a person's does."""
    stdin, keyboard = os.pipe() if request.param == "pipe" else reversed(pty.openpty())

    @asynccontextmanager
    async def running(code):
        async with started(code, stdin) as process:
            yield Program(process, keyboard)

    yield running
    os.close(stdin)
    os.close(keyboard)


async def test_the_question_goes_to_stderr_and_a_lenient_handler_takes_the_first_choice():
    out, err = await run("ask('Go?', ['yes', 'no'], strict=False);" * 2 + "ask('Who?')", "No\nhm\n Zoë ")

    assert out == ["no", "yes", "Zoë"]
    assert err.startswith("\nGo?\nChoices: yes, no\n> ")
    assert err.count("Taking the first: yes") == 1


async def test_an_invalid_choice_is_asked_again_and_the_end_of_input_is_never_a_choice():
    out, err = await run("ask('Go?', ['yes', 'no']); ask('Sure?', ['yes'])", "nope\n\nno\n")

    assert out[0] == "no" and "stdin ended" in out[1]
    assert err.count("That is not a choice") == 2


async def test_stdin_can_be_a_file_or_nothing(tmp_path):
    (tmp_path / "answers").write_text("one\ntwo\n")
    with (tmp_path / "answers").open() as answers:
        assert (await run("ask('A?'); ask('B?')", stdin=answers))[0] == ["one", "two"]
    assert "stdin ended" in (await run("ask('A?', ['yes'])", stdin=DEVNULL))[0][0]


async def test_answers_that_come_together_are_taken_in_order(program):
    async with program("ask('A?'); ask('B?'); print(input())") as running:
        running.type("one\ntwo\nthree\n")

        assert [await running.printed() for _ in range(3)] == ["one", "two", "three"]


async def test_a_timed_out_read_takes_no_later_answer_and_does_not_hold_the_exit(program):
    code = "ask('A?', timeout=.05); ask('B?'); ask('C?', timeout=.05); print(input()); ask('D?', timeout=.05)"
    async with program(code) as running:
        assert await running.printed() == TIMED_OUT
        await running.shows("B?\n> ")
        running.type("for B\n")
        assert [await running.printed(), await running.printed()] == ["for B", TIMED_OUT]
        running.type("the program's own\n")
        assert [await running.printed(), await running.printed()] == ["the program's own", TIMED_OUT]

        assert await running.process.wait() == 0


async def test_a_late_yes_does_not_answer_the_next_question(program):
    code = "import select; ask('A?', timeout=.05); select.select([0], [], []); ask('B?', ['yes', 'no'])"
    async with program(code) as running:
        assert await running.printed() == TIMED_OUT
        running.type("yes\n")
        assert "ignored" in await running.shows("B?")
        running.type("no\n")

        assert await running.printed() == "no"


async def test_half_a_line_does_not_block_the_loop(program):
    async with program("import select; select.select([0], [], []); ask('A?', timeout=.2)") as running:
        running.type("half\x04")  # On a terminal, Ctrl-D sends what there is.

        assert await running.printed() == TIMED_OUT
        assert await running.process.wait() == 0


async def test_a_supervisor_and_a_guard_work_on_the_terminal():
    code = """
def calc(a: int, b: int): return a + b
agents = {"writer": lambda prompt: prompt.split()[-1].upper()}
supervisor = Supervisor(tools=[calc], agents=agents, store={"plan": "Three parts"})
print(asyncio.run(supervisor.supervise("Draft")))
for _ in range(2):
    try:
        require_approval(ConsoleHandler())(lambda name: print("dropped", name))("logs")
    except ApprovalDenied:
        print("denied")
try:
    asyncio.run(supervisor.supervise("Draft"))
except SupervisionStopped as stop:
    print(stop.reason)
"""
    typed = "what\n\nretry writer: shorter\ncalc(20, 22)\nstore plan\ncontinue\nhm\nyes\nstop: off topic\n"

    out, err = await run(code, typed)

    assert out == ["SHORTER", "denied", "dropped logs", "off topic"]
    assert all(shown in err for shown in ("calc(a, b)", "\n42\n", "Three parts", 'name = "logs"'))


async def test_questions_asked_at_once_take_turns_and_escape_codes_are_shown(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("one\ntwo\n"))

    answers = await asyncio.gather(ConsoleHandler().get_input("A\x1b[2K?"), ConsoleHandler().get_input("B?"))

    assert answers == ["one", "two"]
    assert capsys.readouterr().err == "\nA\\u001b[2K?\n> \nB?\n> "


async def test_input_that_is_not_text_is_a_clear_error(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"\xff\n"), "utf-8"))

    with pytest.raises(HilbotError, match="Cannot read stdin"):
        await ConsoleHandler().get_input("A?")
