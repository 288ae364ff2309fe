"""`make live`: the checks of `hilbot doctor --live`, in the workspace that your tokens are for.

It posts there, and needs you to click and type. Its name keeps it out of `make test`.
"""

import asyncio

import pytest

from hilbot.cli.live import CHECKS, check_live
from hilbot.settings import load_settings

pytestmark = pytest.mark.timeout(0)


@pytest.fixture(scope="module")
def findings(request):
    found = []
    with request.config.pluginmanager.getplugin("capturemanager").global_and_fixture_disabled():
        asyncio.run(check_live(load_settings(), found.append, lambda words: print(words, flush=True), 90))
    return {finding.check: finding for finding in found}


@pytest.mark.parametrize("check", CHECKS)
def test_in_the_workspace(findings, check):
    """A warning fails too, as it shows where Slack and the sandbox differ."""
    verdict, _, text = findings[check]
    if verdict == "skip":
        pytest.skip("An earlier check failed.")
    assert verdict == "ok", text
