import pytest

from hubbub import Workspace
from hubbub.server.running import running
from tests.fixtures.serving import clients


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """One server for a whole module."""
    with Workspace(tmp_path_factory.mktemp("site")).create() as ws, running(ws) as server:
        yield server


@pytest.fixture(scope="module")
def caller(site):
    with clients(site) as make:
        yield make
