"""The exo adapter, with exo's real source. No registry has it, so HILBOT_EXO names a checkout."""

import os
from pathlib import Path

import pytest

from tests.integration.frameworks import framework, run_suite

CHECKOUT = os.environ.get("HILBOT_EXO")
NEEDED = CHECKOUT and framework("exo", "RestrictedPython")


@pytest.mark.skipif(not CHECKOUT, reason="Set HILBOT_EXO to a checkout of github.com/midsphere-ai/exo.")
@pytest.mark.timeout(900)
def test_the_adapter(tmp_path):
    packages = Path(CHECKOUT).absolute() / "packages"

    run_suite(NEEDED, "with_exo", tmp_path, packages / "exo-core/src", packages / "exo-observability/src")
