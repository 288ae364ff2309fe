"""The public helper that adapters are built from."""

import asyncio
import importlib
import sys

import pytest

from hilbot import ApprovalUsed, Pending, RunStopped
from hilbot.adapters.calls import GatedCall, stoppable
from tests.adapters.examples import example
from tests.adapters.reviewing import edit, results


async def test_a_key_releases_one_call_and_the_refusal_is_worded_for_the_model(slack, human):
    call = GatedCall(human, "refund", {"amount": 1}, "call-1")
    claiming = asyncio.create_task(call.claim())
    await slack.alice.click(await slack.card("refund"), "Approve")
    async with await claiming as claimed:
        assert (claimed.arguments, claimed.notice) == ({"amount": 1}, "")

    with pytest.raises(ApprovalUsed, match="Do not repeat it"):
        await call.claim()


async def test_a_check_that_breaks_releases_nothing(slack, human):
    async def broken(claimed):
        raise KeyError("amount")

    claiming = asyncio.create_task(GatedCall(human, "refund", {"amount": 1}, editable=True).claim(broken))
    await edit(slack, await slack.card("refund"), {"amount": 2})

    with pytest.raises(KeyError):
        await claiming
    assert results() == ["failed"]


@pytest.mark.parametrize(
    ("cause", "raised"),
    [(RunStopped("fraud"), RunStopped), (Pending("1"), Pending), (OSError(), RuntimeError)],
)
def test_only_a_stop_or_a_pending_request_is_unwrapped(cause, raised):
    with pytest.raises(raised), stoppable():
        raise RuntimeError from ExceptionGroup("tasks", [ValueError(), cause])


@pytest.mark.parametrize(
    ("adapter", "package", "hint"),
    [
        ("google_adk", "google.adk.events", "google-adk"),
        ("crewai", "crewai", "crewai"),
        ("exo", "exo", "midsphere-ai"),
    ],
)
def test_a_missing_framework_says_what_to_install(monkeypatch, adapter, package, hint):
    monkeypatch.setitem(sys.modules, package, None)

    with pytest.raises(ImportError, match=f"This adapter needs .*{hint}"):
        importlib.import_module(f"hilbot.adapters.{adapter}")


async def test_the_example(slack):
    async with example("own_adapter.py") as script:
        await edit(slack, await script.card(slack, "A-17"), {"amount": 25})

        assert (await script.output()).startswith("Refunded 25 on A-17.\nA person edited this call")
    assert results() == ["succeeded"]
