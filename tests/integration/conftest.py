import pytest

from tests.integration.offline import is_offline


@pytest.fixture(autouse=True, scope="session")
def _only_offline() -> None:
    if not is_offline():
        pytest.exit("These checks start real agents, and run only offline. Use `make integration`.", 2)
