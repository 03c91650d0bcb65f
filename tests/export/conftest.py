import pytest

from hubbub import Workspace
from tests.export.samples import Destination, signals


@pytest.fixture(scope="package")
def filled(tmp_path_factory):
    """Not to be changed. Its zone is an hour ahead of UTC."""
    with Workspace(tmp_path_factory.mktemp("filled")) as workspace:
        workspace.init(timezone="Europe/Madrid")
        workspace.put(signals())
        yield workspace


@pytest.fixture(params=["postgresql", "mariadb", "sqlite"])
def destination(request, tmp_path):
    if request.param == "sqlite":
        return Destination(f"sqlite:///{tmp_path}/bi.db")
    return Destination(request.getfixturevalue(f"{request.param}_url"))
