import json
import os
import shutil
import subprocess
import sys
from datetime import datetime
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest

from hubbub.errors import UsageError
from hubbub.pipeline.enriching import Enrichers
from hubbub.plugin import Checkpoint, Deletion, Enricher, EnricherSettings, check_reader
from hubbub.signal import signal_table, table_signals
from hubbub.sources import plugins
from tests.fixtures.service import Answer, quick_context
from tests.live.scripted import SCRIPTS, ScriptedReader, tick

EXAMPLES = [Path(__file__).parents[2] / "examples" / name for name in ("hubbub-tickets", "hubbub-train-numbers")]


@pytest.fixture
def desk(service, monkeypatch):
    monkeypatch.setenv("DESK_TOKEN", "desk-token-0123456789")
    tickets = [{"number": n, "opened": "2026-03-01T10:00:00Z", "text": f"IC{n}0 is late"} for n in range(1, 6)]
    service.on("/tickets", Answer(status=503), lambda request: tickets[int(request.query["after"]) :][:2])
    return tickets


def test_the_examples_install_and_run(hubbub, tmp_path, service, desk, monkeypatch):
    assert all(len(path.read_text().splitlines()) < 40 for folder in EXAMPLES for path in folder.glob("*.py"))
    copies = [shutil.copytree(folder, tmp_path / folder.name) for folder in EXAMPLES]
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--disable-pip-version-check", "--quiet"]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", *offline, "--target", tmp_path / "site", *copies], check=True
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)

    hubbub("add", "tickets", service.url, "--name", "desk")
    (tmp_path / "workspace/hubbub.toml").write_text("[sources.enrichers.train_numbers]\nenabled = true\n")
    assert json.loads(hubbub("collect", "--once", "-f", "jsonl").stdout)["new"] == 5
    found = hubbub("sql", "SELECT tags['train'][1] AS train FROM signals ORDER BY train", "-f", "csv").stdout
    assert found.split() == ["train", "IC10", "IC20", "IC30", "IC40", "IC50"]


def test_the_example_reader_passes_the_test_kit(service, desk, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES[0])
    from hubbub_tickets import TicketReader

    def grow():
        desk.append(desk[0] | {"number": 6})

    assert len(check_reader(TicketReader, service.url, grow=grow, context=quick_context)) == 5


def checkpoint_too_early(reader, cursor):
    for number in range(cursor or 0, 3):
        yield Checkpoint(number + 1)
        yield tick(id=f"test:{number}")


def numbered_from_the_cursor(reader, cursor):
    for place, number in enumerate(range(cursor or 0, 3)):
        yield tick(id=f"test:{place}", text=str(number))
        yield Checkpoint(number + 1)


@pytest.mark.parametrize(
    ("script", "words"),
    [
        (lambda reader, cursor: [tick()], "second read"),
        (lambda reader, cursor: [tick(id="17")], "namespace"),
        (lambda reader, cursor: [tick(time=datetime(2026, 1, 1))], "no zone"),
        (lambda reader, cursor: [tick(id="a:1", text="a"), tick(id="a:1", text="b")], "share the id"),
        (lambda reader, cursor: [tick(id="a:1"), Checkpoint(object())], "must be JSON"),
        (lambda reader, cursor: [], "no signal"),
        (checkpoint_too_early, "loses"),
        (numbered_from_the_cursor, "Resuming"),
    ],
)
def test_the_test_kit_catches_faulty_readers(script, words, monkeypatch):
    monkeypatch.setitem(SCRIPTS, "faulty", script)
    with pytest.raises(AssertionError, match=words):
        check_reader(ScriptedReader, "faulty")


class Lengths(Enricher[EnricherSettings]):
    types = ("note",)

    def enrich(self, signals):
        for signal in signals:
            signal.metrics["inverse_length"] = 1 / len(signal.text)


def test_an_enricher_sees_its_types_in_order_and_its_failure_loses_nothing(monkeypatch):
    point = EntryPoint("lengths", f"{__name__}:Lengths", "hubbub.enrichers")
    monkeypatch.setitem(plugins._points("hubbub.enrichers"), "lengths", point)
    table = signal_table([tick(type="note", text="abcd"), tick()])
    records = [tick(type="note", text="ab"), tick(type="note"), Deletion("a:1"), tick(), table]
    *loose, rows = Enrichers({"lengths": {"enabled": True}}, quick_context())(records)
    assert loose == records[:-1] and rows["digest"] == table["digest"]
    assert (loose[0].metrics, loose[1].tags, loose[3].metrics) == (
        {"inverse_length": 0.5},
        {"enricher_failed": ["lengths"]},
        {},
    )
    assert [signal.metrics for signal in table_signals(rows)] == [{"inverse_length": 0.25}, {}]

    assert next(Enrichers({}, quick_context())([tick(type="note", text="a")])).metrics == {}
    for settings, words in [({"lenghts": {}}, "no enricher"), ({"lengths": {"on": True}}, "no such setting")]:
        with pytest.raises(UsageError, match=words):
            Enrichers(settings, quick_context())
