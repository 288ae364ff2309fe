"""The manual's Python examples run, and its links and lists match the product."""

import ast
import asyncio
import inspect
import re
from pathlib import Path

import pytest
import typer

import hilbot
from hilbot.agent.blocking import start_thread
from hilbot.cli import app
from hilbot.core import errors
from hilbot.settings import Settings
from tests import harness

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FOR_CONTRIBUTORS = [ROOT / "CONTRIBUTING.md", ROOT / "SECURITY.md", ROOT / "tests/chaos/README.md"]
BLOCKS = [
    pytest.param(code, id=f"{page.stem}-{number}")
    for page in PAGES
    for number, code in enumerate(re.findall(r"^```python\n(.*?)^```", page.read_text(), re.M | re.S), 1)
]
EXCERPTS = [block for block in BLOCKS if block.values[0].startswith("# examples/")]
ENTRIES = {"Amount": "12.50", "Spent On": "2026-05-04", "Score": "4", "Verdict": "ship"}


async def answer_every_card(slack):
    answered = set()

    def waiting():
        return [m for m in slack.messages() if m not in answered and "Who may decide" in m.text]

    while True:
        card = (await slack.until(waiting, timeout=3600))[0]
        answered.add(card)
        if "Fill in" in card.buttons:
            await slack.alice.click(card, "Fill in")
            modal = await slack.alice.modal()
            assert (
                await modal.submit({label: ENTRIES[label] for label in modal.fields if label in ENTRIES})
                == {}
            )
        elif card.buttons and card.buttons[0] != "Answer":
            for person in (slack.alice, slack.bob) if "0 of 2" in card.text else (slack.alice,):
                await person.click(card, card.buttons[0])
        else:
            await slack.alice.reply(card, "ok")


def run(code):
    names = {"__name__": "__main__"}
    started = eval(compile(code, "<docs>", "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names)
    if inspect.iscoroutine(started):
        asyncio.run(started)
    return names


@pytest.mark.parametrize("code", [block for block in BLOCKS if block not in EXCERPTS])
async def test_an_example_runs(slack, human, code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    answering = asyncio.create_task(answer_every_card(slack))
    running = asyncio.wrap_future(start_thread(lambda: run(code)))

    done, _ = await asyncio.wait([answering, running], return_when=asyncio.FIRST_COMPLETED)

    answering.cancel()
    names = done.pop().result()
    for name in names:
        if name.startswith("test_"):
            await names[name](slack, human)
    if "check" in names:  # The recipe with which an auditor checks an export.
        await human.record("approve")
        export = (await harness.hilbot("audit", "export"))[1]
        Path("export.jsonl").write_text(export)
        assert names["check"]("export.jsonl") in export.splitlines()[1]


@pytest.mark.parametrize("code", EXCERPTS)
def test_an_excerpt_is_from_its_example(code):
    name, *lines = (line.strip() for line in code.splitlines() if line.strip() not in ("", "..."))
    remaining = (line.strip() for line in (ROOT / name.removeprefix("# ")).read_text().splitlines())

    assert [line for line in lines if line not in remaining] == []


@pytest.mark.parametrize("page", PAGES + FOR_CONTRIBUTORS, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", page.read_text())
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


def test_the_reference_lists_every_name_setting_and_command():
    reference = (ROOT / "docs/reference.md").read_text()
    classes = (hilbot.SlackHandler, hilbot.Supervisor, hilbot.HumanInputTool)
    methods = [name for each in classes for name in vars(each) if not name.startswith("_")]
    codes = [each.code for each in vars(errors).values() if hasattr(each, "code")]
    settings = [name.upper() for name in Settings.model_fields]
    commands = typer.main.get_command(app).commands
    nested = [f"{name} {each}" for name, group in commands.items() for each in getattr(group, "commands", ())]
    names = [*hilbot.__all__, *methods, *codes, *settings, *commands, *nested]

    assert [name for name in names if not re.search(rf"`{name}\b", reference)] == []


def test_the_table_of_decisions_lists_every_field():
    table = (ROOT / "docs/asking.md").read_text().partition("## Decisions")[2].partition("\n## ")[0]

    assert [name for name in hilbot.Decision.__dataclass_fields__ if f"`{name}`" not in table] == []


def test_the_package_shows_only_its_public_names_and_modules():
    shown = {name for name in dir(hilbot) if name[0] != "_" and not inspect.ismodule(getattr(hilbot, name))}

    assert shown == set(hilbot.__all__)
