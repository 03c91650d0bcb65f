import subprocess
import sys

import pytest

from hubbub import Workspace
from tests.fixtures.browser import tab


@pytest.fixture(scope="session")
def demo_folder(tmp_path_factory):
    """Where `hubbub demo` was run, with no workspace named; `output.txt` is what it printed."""
    folder = tmp_path_factory.mktemp("examples")
    # The tests click on these names, so a dictionary finds them whatever the model makes of their one story.
    (pack := folder / "demo" / "packs" / "names").mkdir(parents=True)
    (pack / "names.csv").write_text("type,name\nperson,Rafael Ostrander\norganization,Heliodra Solar\n")
    command = [sys.executable, "-m", "hubbub", "demo", "--no-serve"]
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("HUBBUB_WORKSPACE", raising=False)
        done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    (folder / "output.txt").write_text(done.stdout, "utf-8")
    return folder


@pytest.fixture(scope="module")
def site(demo_folder):
    from hubbub.server.running import running

    with Workspace(demo_folder / "demo") as ws, running(ws, collect=False) as served:
        yield served


@pytest.fixture
def page(browser, site):
    with tab(browser, site) as opened:
        yield opened
