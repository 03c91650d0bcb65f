import os
import subprocess
import sys

import httpx

from hubbub import Workspace

CONTENT = "SELECT count(), sum(cityHash64(id, text, received_at)) FROM signals"


def test_it_says_what_it_found(demo_folder):
    output = (demo_folder / "output.txt").read_text("utf-8")
    assert "0 rejected" in output and "delay" in output and "Brisalta Rail Group" in output


def test_a_second_run_changes_nothing_and_serves_a_logged_in_address(demo_folder):
    def content():
        with Workspace(demo_folder / "demo") as ws:
            return list(ws.sql(CONTENT)), list(ws.saved_queries()), ws.alerts().column("name")

    before = content()
    command = [sys.executable, "-m", "hubbub", "demo", "-w", demo_folder / "demo", "--port", "0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, encoding="utf-8", env=os.environ | {"PYTHONUNBUFFERED": "1"}
    ) as process:
        try:
            assert process.stdout.readline().startswith("0 new, 0 updated")
            link = next(line.strip() for line in process.stdout if "http://" in line)
            page = httpx.get(link, follow_redirects=True, trust_env=False, timeout=90)
        finally:
            process.terminate()
    assert page.status_code == 200 and "2 – 8 Mar 2026" in page.text
    assert content() == before


def test_the_files_are_marked_as_invented_and_always_the_same(hubbub, tmp_path):
    def written(name):
        hubbub("demo", "--files", tmp_path / name)
        files = (path for path in (tmp_path / name).rglob("*") if path.is_file())
        return {path.name: path.read_text("utf-8") for path in files}

    first = written("one")
    assert first == written("two")
    assert "invented" in first["README.txt"]
    assert all(name in first["README.txt"] for name in first if name.endswith(".csv"))
    assert not (tmp_path / "workspace").exists()
