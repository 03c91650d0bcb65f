import json
import shutil
import subprocess
import zipfile
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hubbub.errors import HubbubError, UsageError
from hubbub.export import star
from hubbub.export.files import forms, workbooks
from hubbub.export.hiding import _Rewritten
from hubbub.resolve.pseudonyms import Pseudonyms
from hubbub.signal import Signal, Stated
from hubbub.table import spreadsheet_cell
from hubbub.workspace import saving
from tests.conftest import missing
from tests.export.samples import AWKWARD, LONG_ID, START, post, signals

READERS = {
    "csv": lambda path: pd.read_csv(path, dtype={"value": str}),
    "parquet": pd.read_parquet,
    "jsonl": lambda path: pd.DataFrame(map(json.loads, path.open(encoding="utf-8"))),
    "xlsx": lambda path: pd.read_excel(path, engine="calamine", dtype=object),
    "geojson": lambda path: pd.DataFrame(one["properties"] for one in json.loads(path.read_bytes())["features"]),
}


def ogrinfo(*arguments):
    program = shutil.which("ogrinfo") or missing("GDAL: apt install gdal-bin")
    return subprocess.run([program, "-ro", "-al", *arguments], capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("form", READERS)
def test_each_format_holds_every_table(filled, tmp_path, form):
    written = {row["table"]: row["written"] for row in filled.export(tmp_path, format=form)}
    assert {path.name for path in tmp_path.iterdir()} == {f"{table.name}.{form}" for table in star.TABLES}
    tables = {name: READERS[form](tmp_path / f"{name}.{form}") for name in written}
    assert {name: len(table) for name, table in tables.items()} == written
    found = tables["signals"].set_index("id")
    assert set(found.index) == {signal.id for signal in signals()}
    texts = [found.text[f"twitter:{number}"] for number in range(1, 6)]
    assert texts == (list(map(spreadsheet_cell, AWKWARD)) if form == "csv" else AWKWARD)
    assert pd.Timestamp(found.time[LONG_ID]).tz_localize(None) == pd.Timestamp("2026-03-03 23:30")
    assert "7700000000000000007" in set(tables["tags"].value)
    assert tables["signals"].merge(tables["places"]).set_index("id").place[LONG_ID] == "London"
    assert len(tables["entities"].merge(tables["names"], on="name_key")) == tables["entities"].name_key.count()


def test_the_command_honours_the_filter_and_keeps_noise(ws, hubbub, tmp_path):
    with (ws.folder / "hubbub.toml").open("a") as settings:
        settings.write('[rules]\noff_subject = ["apple pie"]\n')
    ws.reload_settings()
    ws.put([post(1), post(2, "An apple pie recipe is on the wifi page"), post(3, "Fine seat"), post(90)])
    hubbub("export", tmp_path / "out", "wifi", "--until", "2026-03-05", "--format", "csv")
    found = pd.read_csv(tmp_path / "out/signals.csv").sort_values("id")
    assert list(zip(found.id, found.noise, strict=True)) == [("twitter:1", False), ("twitter:2", True)]
    assert set(pd.read_csv(tmp_path / "out/topics.csv").signal_id) <= set(found.id)
    assert (tmp_path / "out/signals.csv").read_bytes().startswith(b"\xef\xbb\xbfid,")
    assert "There is no saved query" in hubbub("export", tmp_path / "out", "--saved", "nothing", status=1).stderr


def test_many_batches_come_whole(ws, tmp_path):
    count = 70_000
    ticks = {"id": [f"t:{n}" for n in range(count)], "source": ["t"] * count, "type": ["tick"] * count}
    ticks["metrics"] = pa.array([[("n", n)] * (n % 2) for n in range(count)], pa.map_(pa.string(), pa.float64()))
    ws.put([pa.table(ticks)])
    ws.save_query("ticks", "search", {"q": "type:tick", "limit": 5})
    ws.export(tmp_path / "out", saved="ticks", format="parquet")
    metrics = pd.read_parquet(tmp_path / "out/metrics.parquet")
    assert len(metrics) == count // 2 and (metrics.signal_id.str[2:].astype(float) == metrics.value).all()
    assert len(pd.read_parquet(tmp_path / "out/dates.parquet")) == 1
    ws.export(tmp_path / "all.csv", sql="SELECT id, toDateTime(time) AS time, metrics FROM signals;")
    assert pd.read_csv(tmp_path / "all.csv", parse_dates=["time"]).id.nunique() == count


def test_gdal_reads_points_and_the_grid(filled, tmp_path):
    filled.export(tmp_path / "posts.geojson")
    points = ogrinfo(tmp_path / "posts.geojson")
    assert f"Feature Count: {len(signals())}" in points and "POINT (-0.12 51.5)" in points
    assert "time: DateTime" in points and "score: Real" in points and "café" in points
    filled.export(tmp_path / "grid.geojson", "source:reddit", saved="sentiment-grid")
    grid = ogrinfo(tmp_path / "grid.geojson")
    assert "Feature Count: 1" in grid and "POLYGON ((-4.21875 40.078125," in grid and "count (Integer) = 1" in grid
    with pytest.raises(UsageError, match="lat and lon"):
        filled.export(tmp_path / "top.geojson", saved="most-criticised")


def test_a_saved_query_is_never_cut_in_silence(filled, tmp_path, monkeypatch):
    monkeypatch.setitem(saving._MOST_ROWS, "map", 1)
    with pytest.raises(UsageError, match="more than 1 rows"):
        filled.export(tmp_path, saved="sentiment-grid")


def test_excel_has_no_formulas_and_cuts_nothing(filled, tmp_path, monkeypatch):
    monkeypatch.setattr(workbooks, "ROWS_IN_A_SHEET", 5)
    sql = "SELECT number, 1900000000000000001 + number AS id, '=1+1' AS `=f`, repeat('🚆é', 12000 * (number = 6)) AS long FROM (SELECT arrayJoin(range(10)) AS number)"  # noqa: E501
    done = filled.export(tmp_path / "big.xlsx", sql=sql)
    assert len(done.about["notes"]) == 2
    sheets = pd.read_excel(tmp_path / "big.xlsx", None, engine="calamine", dtype=object)
    [rest] = sheets.pop("long texts").to_dict("records")
    rows = pd.concat(sheets.values()).set_index("number")
    assert list(sheets) == ["result", "result 2", "result 3"]
    assert list(rows.id) == [str(1900000000000000001 + number) for number in range(10)]
    assert sheets[rest["sheet"]][rest["column"]][rest["row"] - 2] + rest["text"] == "🚆é" * 12000
    with zipfile.ZipFile(tmp_path / "big.xlsx") as book:
        assert set(rows["=f"]) == {"=1+1"} and b"<f>" not in book.read("xl/worksheets/sheet1.xml")


@given(st.lists(st.none() | st.text("=+-@\t\r a1é'", max_size=4), min_size=1))
def test_csv_cells_are_guarded_as_everywhere(texts):
    assert forms._cells(pa.array(texts, pa.string())).to_pylist() == list(map(spreadsheet_cell, texts))


def test_other_files_are_kept_and_a_failure_leaves_the_last_export(filled, tmp_path, monkeypatch):
    (tmp_path / "places.csv").write_text("mine")
    with pytest.raises(HubbubError, match="did not write"):
        filled.export(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    filled.export(tmp_path, replace=True)
    filled.export(tmp_path, "source:reddit")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}

    def full(self, rows):
        raise OSError("No space left on device")

    monkeypatch.setattr(forms.Csv, "write", full)
    with pytest.raises(OSError, match="No space"):
        filled.export(tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_pseudonyms_hide_every_trace_and_keep_offsets(ws, tmp_path):
    stated = Stated([("person", "@cy_dune")], [("appointment", {"person": "@cy_dune", "by": "cy@dune.example"})])
    titled = post(40, "Thanks @bo_marsh, great seat", title="u/bo_marsh on the wifi", tags={"reply_to": [LONG_ID]})
    bare = Signal(id="twitter:1900000000000000002", source="twitter", type="post", time=START)
    ws.put([*signals(), titled, bare, post(41, stated=stated)])
    ws.merge("@bo_marsh", "Acme Rail")
    ws.export(tmp_path / "out", format="jsonl", pseudonymise=True)
    everything = "".join(path.read_text("utf-8") for path in (tmp_path / "out").iterdir()).lower()
    traces = ("ada_quill", "bo_marsh", "dune", "19000000000", "77000000000", "example.invalid")
    assert [trace for trace in traces if trace in everything] == []

    tables = {path.stem: READERS["jsonl"](path) for path in (tmp_path / "out").iterdir()}
    found = tables["signals"].set_index("id")
    mentions = pd.concat([tables["entities"], tables["topics"]]).query("char_end > 0")
    assert len(mentions) > 8
    for one in mentions.itertuples():
        assert found["title" if one.paragraph < 0 else "text"][one.signal_id][one.char_start : one.char_end] == one.text
    handles = tables["entities"].query("type == 'handle'")
    assert len(handles) and (handles.name == handles.text).all()
    assert tables["tags"].query("name == 'reply_to'").value.item() in found.index

    ws.export(tmp_path / "grid.csv", saved="sentiment-grid", pseudonymise=True)
    with pytest.raises(UsageError, match="may name authors"):
        ws.export(tmp_path / "authors.csv", sql="SELECT author AS a FROM signals", pseudonymise=True)


@given(st.lists(st.sampled_from(["@ada", "http://a.example/b", "a@b.example", "u/bo", "late", "🚆", "é"]), min_size=1))
def test_any_word_is_found_again_after_pseudonyms(words):
    pseudonyms = Pseudonyms("00" * 32)
    rewritten, start = _Rewritten(" ".join(words), pseudonyms), 0
    assert rewritten.text == pseudonyms.text(rewritten.original)
    for word in words:
        hidden = pseudonyms.text(word)
        assert rewritten.text[slice(*rewritten.moved(start, start + len(word)))] == hidden
        if hidden != word:
            assert rewritten.text[slice(*rewritten.moved(start + 1, start + 3))] == hidden
        start += len(word) + 1


def test_the_manual_names_every_column():
    manual = (Path(__file__).parents[2] / "docs/export.md").read_text("utf-8")
    for table in star.TABLES:
        [line] = [line for line in manual.splitlines() if line.startswith(f"| `{table.name}` |")]
        own = set(table.schema.names) - ({"signal_key", "signal_id", "number"} if table in star.PARTS else set())
        assert set(line.split("|")[3].replace("`", "").replace(",", " ").replace("*", "").split()) == own
