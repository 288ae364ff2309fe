"""What holds for every file in adapters/."""

import ast
import importlib
import subprocess
import sys
from pathlib import Path

import pytest

import hilbot
from hilbot import SetupError
from hilbot.cli import mcp

ROOT = Path(__file__).parents[2] / "adapters"
FILES = sorted(path.relative_to(ROOT) for path in ROOT.rglob("*.py"))
PUBLIC_TYPES = (hilbot.SlackHandler(), hilbot.Supervisor(), hilbot.HumanInputTool(), hilbot.Connection(None))
PRIVATE = {name for value in PUBLIC_TYPES for name in dir(value) if name[0] == "_" and name[1] != "_"}


def violations(source, depth=1):
    """Where `source` reaches past hilbot's public names. `depth` is 1 directly in adapters/."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import(names=names):
                yield from (it.name for it in names if it.name.split(".")[0] in ("hilbot", "adapters"))
            case ast.ImportFrom(module="hilbot", level=0, names=names):
                yield from (it.name for it in names if it.name not in hilbot.__all__)
            case ast.ImportFrom(module=module, level=level):
                if level > depth or (level == 0 and module.split(".")[0] in ("hilbot", "adapters")):
                    yield module
            case ast.Attribute(value=ast.Name(id="self") | ast.Call(func=ast.Name(id="super"))):
                pass
            case ast.Attribute(value=ast.Attribute(attr="session")):  # The MCP SDK's own.
                pass
            case ast.Attribute(attr=name) if name in PRIVATE:
                yield name


@pytest.mark.parametrize("path", FILES, ids=str)
def test_adapters_use_only_public_names(path):
    assert list(violations((ROOT / path).read_text(), len(path.parts))) == []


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
def test_a_violation_is_noticed(source):
    assert list(violations(source))


def test_a_relative_import_may_not_leave_the_adapters():
    assert list(violations("from .._shared import digest", depth=2)) == []
    assert list(violations("from ...core import protocol", depth=2)) == ["core"]


def uninstall(monkeypatch, adapter, package):
    for name in list(sys.modules):
        if name.split(".")[0] == package or name.split(".")[:3] == ["hilbot", "adapters", adapter]:
            monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, package, None)


@pytest.mark.parametrize(
    ("adapter", "package"), [("lazybridge", "lazybridge"), ("claude", "claude_agent_sdk"), ("mcp", "mcp")]
)
def test_a_missing_extra_says_what_to_install(monkeypatch, adapter, package):
    uninstall(monkeypatch, adapter, package)

    with pytest.raises(ImportError, match=rf"pip install '\.\[{adapter}\]'"):
        module = importlib.import_module(f"hilbot.adapters.{adapter}")
        getattr(module, module.__all__[0])  # Claude's names load on first use.


def test_claudes_permission_code_imports_without_the_sdk():
    source = "import sys; sys.modules['claude_agent_sdk'] = None; import hilbot.adapters.claude.permission"

    assert subprocess.run([sys.executable, "-c", source]).returncode == 0


def test_the_mcp_command_says_so_too(slack, monkeypatch):
    uninstall(monkeypatch, "mcp", "mcp")

    with pytest.raises(SetupError, match=r"pip install '\.\[mcp\]'"):
        mcp.mcp()
