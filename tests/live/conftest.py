from importlib.metadata import EntryPoint

import pytest

from hubbub import Workspace
from hubbub.sources import plugins
from hubbub.workspace.periodic import PROVIDERS
from tests.live.scripted import SCRIPTS


@pytest.fixture(scope="module")
def module_workspace(tmp_path_factory):
    with Workspace(tmp_path_factory.mktemp("workspace")).create() as workspace:
        yield workspace


@pytest.fixture
def space(module_workspace, monkeypatch):
    """A workspace with no sources and no jobs, in which the kind `scripted` exists."""
    point = EntryPoint("scripted", "tests.live.scripted:ScriptedReader", "hubbub.readers")
    monkeypatch.setitem(plugins._points("hubbub.readers"), "scripted", point)
    for name in list(PROVIDERS):
        monkeypatch.delitem(PROVIDERS, name)
    yield module_workspace
    for name in module_workspace.status().column("name"):
        module_workspace.remove_source(name)
    SCRIPTS.clear()
