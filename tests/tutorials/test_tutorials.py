"""Runs each tutorial's `sh` blocks as one script. A `shell` block needs the user's own account, and is not run."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from hubbub import Workspace
from hubbub.demo.phrases import read_phrases
from tests.conftest import missing

TUTORIALS = Path(__file__).parents[2] / "docs" / "tutorials"
TELLING_LINES = {
    "customer-voice": [
        r"^facebook-brisaltarail +facebook +ok +[1-9]\d\d +0 +0 +0 +0",
        r"^x-\S+ +x +ok +[1-9]\d{3} +0 +0 +0 +0",
        r"^[1-9]\d* matches; 3 shown",
        r"^retraso +\d+",
        r"^Coimbra +\d+",
        r"^2026-03-04 17:\d\d:00 +angry: \d+ accounts in 30m",
        r"^signals +\d{3} .*negatives\.geojson",
    ],
    "news-and-markets": [
        r"^1 match\.\n(?s:.*)^3 matches\.",
        r"^2025-12-09 00:00:00 +0\.0476",
    ],
    "live-event": [
        r"^time +Iker Solanes +Tiago Valdemar$(?s:.*)^2026-02-28 20:12:00 +\d +\d\d$",
        r"^2026-02-28 20:30:00 +-[01](?s:.*)^2026-02-28 21:30:00 +[01]",
        r"^(?:(?:en|es|pt) +\d.*\n){3}",
    ],
    "bi": [
        r"^south,west,posts,negative\r?\n40,-9,\d+,\d+",
        r"^ Aveiro, Coimbra \| 371912 \|",
        r"^ delay +\| +\d\d",
    ],
    "signals": [
        r"^Utilities +\d+",
        r"^425 new, 361 known",
        r"conviction and returns move together .* 67 points",
    ],
}


def follow(name, folder, **variables):
    script = "".join(re.findall(r"^```sh\n(.*?)^```$", (TUTORIALS / f"{name}.md").read_text("utf-8"), re.M | re.S))
    for program in ("bash", "curl", "psql"):
        if program in f"bash {script}" and not shutil.which(program):
            missing(program)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = {key: value for key, value in os.environ.items() if not key.startswith("HUBBUB_")}
    environment |= {"PORT": str(port), "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    (folder / "workspace").mkdir()
    # A file, since a server that a failed script left behind would hold a pipe open.
    with (folder / "output").open("wb") as output:
        shell = subprocess.Popen(
            ["bash", "-euo", "pipefail", "-c", script],
            cwd=folder / "workspace",
            env=environment | variables,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        status = shell.wait(600)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)
    printed = (folder / "output").read_text("utf-8")
    assert status == 0 and "Traceback" not in printed, printed
    return printed


@pytest.mark.parametrize("name", sorted(path.stem for path in TUTORIALS.glob("*.md")))
def test_a_tutorial_shows_what_it_says(name, tmp_path, request):
    variables = {"WAREHOUSE": request.getfixturevalue("warehouse")} if name == "bi" else {}
    printed = follow(name, tmp_path, **variables)
    for line in TELLING_LINES[name]:
        assert re.search(line, printed, re.M), f"No line matches {line}:\n{printed}"
    if name == "news-and-markets":
        assert "Kept the feed's own text" not in printed
        with Workspace(tmp_path / "workspace") as ws:
            chiefs = {company[6] for company in read_phrases("business")["companies"]}
            assert len(chiefs & set(ws.top("people", limit=50).column("value"))) >= len(chiefs) - 2
            targets = [deal["roles"].get("target") for deal in ws.facts(kind="acquisition")]
            once = [
                name for name in ("Heliodra Solar", "Lunavia Sleepers", "Pellucid Maps") if targets.count(name) == 1
            ]
            assert len(once) >= 2
    if name == "live-event":
        with Workspace(tmp_path / "workspace") as ws:
            panels = ws.dashboard("Cup final").panels
            assert len(panels) == 4 and all(len(ws.ask(panel.kind, panel.arguments)) for panel in panels)


@pytest.fixture
def warehouse(postgresql_url):
    """A database of its own, since other tests export tables of the same names."""
    import psycopg

    server = postgresql_url.replace("+psycopg", "")
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute("CREATE DATABASE tutorial")
        yield f"{server.rpartition('/')[0]}/tutorial"
        connection.execute("DROP DATABASE tutorial WITH (FORCE)")
