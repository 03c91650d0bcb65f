import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from hubbub import Workspace

# Each module in tests/fixtures is a plugin, so that its fixtures serve every test.
pytest_plugins = [f"tests.fixtures.{path.stem}" for path in sorted(Path(__file__).parent.glob("fixtures/[a-z]*.py"))]

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


def missing(what):
    """Skips on a user's machine, and fails in CI."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


@pytest.fixture(scope="session")
def shared():
    """The folder with `data` and `corpora`."""
    folder = Path(os.environ.get("HUBBUB_DATA") or Path(__file__).parents[2] / "shared")
    if not (folder / "corpora").is_dir():
        missing("the real data: set HUBBUB_DATA to the folder with `data` and `corpora`")
    return folder


@pytest.fixture
def ws(tmp_path):
    with Workspace(tmp_path / "workspace").create() as workspace:
        yield workspace


@pytest.fixture
def hubbub(tmp_path):
    """Runs the real command on the same folder as `ws`."""

    def run(*arguments, status=0, stdin=None):
        command = [sys.executable, "-m", "hubbub", "-w", tmp_path / "workspace", *arguments]
        done = subprocess.run(list(map(str, command)), input=stdin, capture_output=True, encoding="utf-8")
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run
