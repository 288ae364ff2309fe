"""The CrewAI adapter, with the real CrewAI."""

import pytest

from tests.integration.frameworks import framework, run_suite

CREWAI = framework("crewai", "crewai==1.15.44")


@pytest.mark.timeout(900)
def test_the_adapter(tmp_path):
    run_suite(
        CREWAI, "with_crewai", tmp_path, CREWAI_DISABLE_TELEMETRY="true", CREWAI_TRACING_ENABLED="false"
    )
