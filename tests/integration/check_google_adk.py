"""The Google ADK adapter, with the real ADK."""

import pytest

from tests.integration.frameworks import framework, run_suite

ADK = framework("adk", "google-adk==2.17.1")


@pytest.mark.timeout(900)
def test_the_adapter(tmp_path):
    run_suite(ADK, "with_google_adk", tmp_path)
