"""What holds for every file in adapters/."""

import ast
import importlib
import sys
from pathlib import Path

import pytest

import hilbot
from hilbot import SetupError
from hilbot.cli import frameworks

FILES = sorted((Path(__file__).parents[2] / "adapters").glob("*.py"))
PUBLIC_TYPES = (hilbot.SlackHandler(), hilbot.Supervisor(), hilbot.HumanInputTool(), hilbot.Connection(None))
PRIVATE = {name for value in PUBLIC_TYPES for name in dir(value) if name[0] == "_" and name[1] != "_"}


def trespasses(source):
    """Where `source` reaches past hilbot's public names."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import(names=names):
                yield from (it.name for it in names if it.name.split(".")[0] in ("hilbot", "adapters"))
            case ast.ImportFrom(module="hilbot", level=0, names=names):
                yield from (it.name for it in names if it.name not in hilbot.__all__)
            case ast.ImportFrom(module=module, level=level):
                if level > 1 or (level == 0 and module.split(".")[0] in ("hilbot", "adapters")):
                    yield module
            case ast.Attribute(value=ast.Name(id="self") | ast.Call(func=ast.Name(id="super"))):
                pass
            case ast.Attribute(attr=name) if name in PRIVATE:
                yield name


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_adapters_use_only_public_names(path):
    assert list(trespasses(path.read_text())) == []


@pytest.mark.parametrize(
    "source",
    [
        "import hilbot.core",
        "from hilbot import core",
        "from hilbot.core.api import Run",
        "from hilbot.adapters import mcp",
        "from ..core import api",
        "handler._current_run()",
    ],
)
def test_a_trespass_is_noticed(source):
    assert list(trespasses(source))


def uninstall(monkeypatch, adapter, package):
    for name in list(sys.modules):
        if name.split(".")[0] == package:
            monkeypatch.delitem(sys.modules, name)
    monkeypatch.delitem(sys.modules, f"hilbot.adapters.{adapter}", raising=False)
    monkeypatch.setitem(sys.modules, package, None)


@pytest.mark.parametrize(
    ("adapter", "package"), [("lazybridge", "lazybridge"), ("claude", "claude_agent_sdk"), ("mcp", "mcp")]
)
def test_a_missing_extra_says_what_to_install(monkeypatch, adapter, package):
    uninstall(monkeypatch, adapter, package)

    with pytest.raises(ImportError, match=rf"pip install '\.\[{adapter}\]'"):
        importlib.import_module(f"hilbot.adapters.{adapter}")


def test_the_mcp_command_says_so_too(slack, monkeypatch):
    uninstall(monkeypatch, "mcp", "mcp")

    with pytest.raises(SetupError, match=r"pip install '\.\[mcp\]'"):
        frameworks.mcp()
